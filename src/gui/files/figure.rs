//! The panes as a figure: which pictures go into it, and their labels.

use std::sync::Arc;

use eframe::egui::epaint::text::{Fonts, TextOptions};
use eframe::egui::{Color32, FontId};

use super::saving::result_of;
use crate::cancel::Cancel;
use crate::compare;
use crate::error::{Error, Result};
use crate::gui::context::{AppContext, Mode, PaneContent, PaneImage};
use crate::gui::{text, theme};
use crate::preview::{DisplayImage, FigurePart, Mapping, figure};
use crate::raster::{Channels, Raster};

type Fetch = Box<dyn FnOnce(&Cancel) -> Result<Arc<DisplayImage>> + Send>;

/// Takes what the panes show now, and gives the work of drawing it.
pub fn of_panes(cx: &AppContext) -> impl FnOnce(&Cancel) -> Result<Raster> + use<> {
    let panes = cx.panes.as_ref().map_or(&[][..], |panes| &panes.images);
    let steps_differ = matches!(panes, [first, second] if first.steps != second.steps);
    let wanted: Vec<_> = panes.iter().map(|pane| (fetch(pane, cx), pane.mapping, label(pane, steps_differ))).collect();
    let gain = (cx.view.mode == Mode::Difference).then_some(cx.view.gain);
    move |cancel| {
        let part = |(fetch, mapping, label): (Fetch, _, _)| Ok(FigurePart { image: fetch(cancel)?, mapping, label });
        let mut parts = wanted.into_iter().map(part).collect::<Result<Vec<_>>>()?;
        if let (Some(gain), [first, second]) = (gain, parts.as_slice())
            && let Some(map) = compare::difference_map(first.image.raster(), second.image.raster(), gain)
        {
            let label = format!("Difference, gain {gain:.0}×");
            parts.push(FigurePart {
                image: DisplayImage::new(map.into(), cancel)?,
                mapping: Mapping::default(),
                label,
            });
        }
        figure(&parts, draw_text, cancel)
    }
}

/// A figure never holds a draft. The CPU finishes its own result, but cannot stand in for the GPU.
fn fetch(pane: &PaneImage, cx: &AppContext) -> Fetch {
    let title = pane.title;
    let steps = pane.steps.clone().filter(|_| pane.content != PaneContent::Gpu);
    match (pane.image.clone().filter(|_| pane.is_final), steps.and_then(|steps| result_of(steps, cx))) {
        (Some(image), _) => Box::new(|_| Ok(image)),
        (None, Some(compute)) => Box::new(|cancel| DisplayImage::new(compute(cancel)?, cancel)),
        (None, None) => Box::new(move |_| Err(Error::invalid(format!("the {title} pane has no finished picture")))),
    }
}

fn label(pane: &PaneImage, steps_differ: bool) -> String {
    let words = match pane.steps.as_deref() {
        Some([]) if steps_differ => "Original".into(),
        Some(steps) if steps_differ => text::chain_in_full(steps),
        Some(steps) => format!("{}: {}", pane.title, text::chain_in_full(steps)),
        None => format!("{}: {}", pane.title, pane.caption),
    };
    match text::mapping(pane.mapping, pane.white()) {
        Some(mapping) => format!("{words} (shown with {mapping})"),
        None => words,
    }
}

/// The text's coverage as a grey picture, in letters `size` pixels high and no wider than `width`.
fn draw_text(text: &str, size: usize, width: usize) -> Raster {
    let mut fonts = Fonts::new(TextOptions { max_texture_side: 4096, ..TextOptions::default() }, theme::fonts());
    let font = FontId::proportional(size as f32);
    let galley = fonts.with_pixels_per_point(1.0).layout(text.into(), font, Color32::WHITE, width as f32);
    let atlas = fonts.image();
    let height = (galley.size().y.ceil() as usize).max(1);
    let mut coverage = vec![0u8; width * height];
    for row in &galley.rows {
        let indent = (width as f32 - row.size.x) / 2.0;
        for glyph in &row.glyphs {
            let corner = row.pos + glyph.pos.to_vec2() + glyph.uv_rect.offset;
            let [left, top] = [corner.x + indent, corner.y].map(|edge| edge.round().max(0.0) as usize);
            let [columns, rows] =
                [0, 1].map(|axis| usize::from(glyph.uv_rect.min[axis])..glyph.uv_rect.max[axis].into());
            for (y, atlas_y) in (top..height).zip(rows) {
                for (x, atlas_x) in (left..width).zip(columns.clone()) {
                    let covered = &mut coverage[y * width + x];
                    *covered = atlas[(atlas_x, atlas_y)].a().max(*covered);
                }
            }
        }
    }
    Raster::from_samples(width, height, Channels::Grey, &coverage)
}

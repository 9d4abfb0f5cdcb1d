//! The note on a traced pixel: its thread, its line, and a close-up of the input that it came from.

use eframe::egui::{Align2, Color32, FontId, Frame, Rect, RichText, Sense, StrokeKind, Ui, Vec2, vec2};

use super::ViewerRequest;
use crate::gui::context::{AppContext, Kernel, KernelChange, Shown, Traced};
use crate::gui::theme::{BLOCK, GAP, MARK, RADIUS, READ, VEIL, palette};
use crate::gui::widgets::{code, from_right, icon_button, note, one_line, remainder, strong, wrapped};
use crate::gui::{icons, text};

const WIDTH: f32 = 400.0;
const LOUPE_SIDE: f32 = 130.0;
/// In pixels. Sources that lie further apart are left to the pane.
const WIDEST_LOUPE: usize = 43;

pub fn show(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, shown: &Shown, clicked: [usize; 2]) {
    let (pixel @ [x, y], answer) =
        kernel.inquiry.trace().map_or((clicked, None), |(pixel, answer)| (pixel, Some(answer)));
    if let Some(Ok(Some(traced))) = answer {
        loupe(ui, shown, traced);
    }
    ui.vertical(|ui| {
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing = Vec2::splat(GAP / 2.0);
        from_right(ui, |ui| {
            if icon_button(ui, icons::CLOSE, "Stop tracing", false).clicked() {
                cx.send(KernelChange::Trace(None));
            }
            if icon_button(ui, icons::TARGET, "Zoom to the pixel", false).clicked() {
                let size = shown.image.full_size();
                cx.send(ViewerRequest::LookCloselyAt([0, 1].map(|axis| (pixel[axis] as f64 + 0.5) / size[axis])));
            }
            remainder(ui, |ui| {
                ui.label(strong(format!("Pixel {x}, {y}")));
                let raster = &shown.trial.raster;
                let values =
                    (0..raster.shape().channels.count()).map(|channel| text::short_sample(raster.value(x, y, channel)));
                one_line(ui, RichText::new(format!("is {}", values.collect::<Vec<_>>().join(", "))).weak());
            });
        });
        match answer {
            Some(Ok(Some(traced))) => story(ui, shown, traced),
            Some(Ok(None)) => _ = ui.label("No thread wrote it."),
            Some(Err(error)) if !kernel.is_working() => _ = wrapped(ui, text::sentence(error)),
            _ => _ = ui.label(note("Tracing…")),
        }
    });
}

fn story(ui: &mut Ui, shown: &Shown, Traced { trace, .. }: &Traced) {
    ui.spacing_mut().interact_size.y = 18.0;
    keyed(ui, BLOCK, format!("Written by {}", text::thread(trace.thread, trace.block)));
    let from = match trace.reads.len() {
        0 => "From none of the input's pixels".into(),
        count => format!("From {} of the input", text::counted(count, "pixel")),
    };
    keyed(ui, READ, from);
    Frame::new().fill(palette(ui).panel).corner_radius(RADIUS).inner_margin(vec2(GAP, GAP * 0.75)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        one_line(ui, note(format!("{}, in {}", text::place(&trace.file, trace.line), trace.kernel)));
        shown.line(&trace.file, trace.line).into_iter().for_each(|line| _ = one_line(ui, code(line)));
    });
}

/// Words after the colour that their subject has on the pictures.
fn keyed(ui: &mut Ui, colour: Color32, words: String) {
    ui.horizontal(|ui| {
        let (swatch, _) = ui.allocate_exact_size(Vec2::splat(10.0), Sense::hover());
        ui.painter().rect(swatch, 2, colour.gamma_multiply(0.35), (1.0, colour), StrokeKind::Inside);
        ui.add_space(GAP / 4.0);
        one_line(ui, words);
    });
}

/// The input around the sources, with the rest dimmed, so that a gap among them stands out.
fn loupe(ui: &mut Ui, shown: &Shown, Traced { trace, reads, .. }: &Traced) {
    let extent = |axis: usize| {
        let along = trace.reads.iter().map(|pixel| pixel[axis]);
        along.clone().min().zip(along.max()).map(|(least, most)| (least, most - least + 1))
    };
    let [Some(across), Some(down)] = [0, 1].map(extent) else { return };
    let cells = (across.1.max(down.1) + 2).max(5);
    if cells > WIDEST_LOUPE {
        return;
    }
    let (area, response) = ui.allocate_exact_size(Vec2::splat(LOUPE_SIDE), Sense::hover());
    let (painter, side, input) = (ui.painter(), LOUPE_SIDE / cells as f32, &shown.trial.input);
    painter.rect_filled(area, 0, palette(ui).viewer);
    let place = |(least, length): (usize, usize), cell: usize, side: usize| {
        (least + cell).checked_sub((cells - length) / 2).filter(|at| *at < side)
    };
    for (column, row) in (0..cells).flat_map(|row| (0..cells).map(move |column| (column, row))) {
        let Some((x, y)) = place(across, column, input.width()).zip(place(down, row, input.height())) else { continue };
        let cell = Rect::from_min_size(area.min + vec2(column as f32, row as f32) * side, Vec2::splat(side));
        let position = [(x as f64 + 0.5) / input.width() as f64, (y as f64 + 0.5) / input.height() as f64];
        let [red, green, blue] = shown.input.colour_at(position).unwrap_or_default();
        painter.rect_filled(cell, 0, Color32::from_rgb(red, green, blue));
        if !reads.contains([x, y]) {
            painter.rect_filled(cell, 0, VEIL);
            continue;
        }
        painter.rect_stroke(cell, 0, ((side / 16.0).min(1.0), READ), StrokeKind::Inside);
        if side > 24.0
            && input.shape().channels.count() == 1
            && !input.shape().depth.is_float()
            && input.value(x, y, 0) < 1000.0
        {
            let ink = if green > 127 { Color32::BLACK } else { MARK };
            painter.text(
                cell.center(),
                Align2::CENTER_CENTER,
                text::sample(input.value(x, y, 0)),
                FontId::proportional(10.5),
                ink,
            );
        }
    }
    response.on_hover_text(format!(
        "The input, from {}, {} to {}, {}",
        across.0,
        down.0,
        across.0 + across.1 - 1,
        down.0 + down.1 - 1
    ));
}

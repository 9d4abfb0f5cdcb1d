//! How a batch went: its counts, its messages, and its results as thumbnails, the doubtful ones first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use eframe::egui::{
    Color32, ColorImage, Image, Layout, ProgressBar, Rect, RichText, Role, ScrollArea, Sense, StrokeKind, TextStyle,
    TextureHandle, TextureOptions, Ui, Vec2, WidgetInfo, vec2,
};

use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::engine::Report;
use crate::error::{Error, Result};
use crate::gui::theme::{GAP, RADIUS, palette};
use crate::gui::widgets::{note, one_line, within};
use crate::gui::{icons, text};
use crate::ops::resize::rescaled;
use crate::preview::{DisplayImage, Mapping, Viewport};

/// In points, and in pixels.
const SIDE: usize = 108;
const CAPTION_HEIGHT: f32 = 18.0;

pub enum News {
    Total(usize),
    Computed(PathBuf, Thumbnail),
    /// One file's notices, or why it failed.
    Ended(PathBuf, Result<Vec<String>>),
}

pub struct Thumbnail {
    image: ColorImage,
    /// Made when it first comes into view.
    texture: Option<TextureHandle>,
    doubt: Option<&'static str>,
    is_corrected: bool,
}

impl Thumbnail {
    /// `is_corrected` if the picture had marks of its own, and so has been looked at.
    pub fn new(report: &Report, is_corrected: bool, cancel: &Cancel) -> Result<Self> {
        let own = report.picture.raster.shape().size();
        let size = own.map(|side| (side * SIDE).div_ceil(own[0].max(own[1])));
        let small =
            Picture { raster: rescaled(&report.picture.raster, size, cancel)?.into(), ..report.picture.clone() };
        let pixels = DisplayImage::new(small, cancel)?
            .render(Viewport { whole: size, offset: [0; 2], size }, Mapping::default())?;
        let image = ColorImage::from_rgba_premultiplied(size, pixels.as_flattened());
        Ok(Self { image, texture: None, doubt: report.outcome.doubt.filter(|_| !is_corrected), is_corrected })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Failed,
    Doubtful,
    Saved,
}

#[derive(Default)]
pub struct Tally {
    total: usize,
    /// In the order in which they are shown.
    ended: Vec<(Standing, PathBuf)>,
    thumbnails: BTreeMap<PathBuf, Thumbnail>,
    failures: Vec<String>,
    notices: Vec<String>,
    /// How the whole batch ended.
    pub ending: Option<Result<()>>,
}

impl Tally {
    pub fn note(&mut self, news: News) {
        match news {
            News::Total(total) => self.total = total,
            News::Computed(input, thumbnail) => _ = self.thumbnails.insert(input, thumbnail),
            News::Ended(input, outcome) => {
                let standing = match self.thumbnails.get(&input) {
                    _ if outcome.is_err() => Standing::Failed,
                    Some(Thumbnail { doubt: Some(_), .. }) => Standing::Doubtful,
                    _ => Standing::Saved,
                };
                match outcome {
                    Ok(notices) => self.notices.extend(notices),
                    Err(error) => self.failures.push(text::sentence(error)),
                }
                let entry = (standing, input);
                self.ended.insert(self.ended.partition_point(|known| *known < entry), entry);
            }
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let (done, failed) = (self.ended.len(), self.failures.len());
        ui.add(ProgressBar::new(done as f32 / self.total.max(1) as f32).desired_height(6.0))
            .accessible_name("Batch progress");
        let doubtful = self.ended.iter().filter(|(standing, _)| *standing == Standing::Doubtful).count();
        let others = [(failed, "failed"), (doubtful, "to check")].into_iter().filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, words)| format!(", {count} {words}")).collect();
        let counts = format!("{} of {} saved{others}", done - failed, self.total);
        match &self.ending {
            None => ui.label(counts),
            Some(Ok(())) => ui.label(format!("Finished: {counts}")),
            Some(Err(Error::Cancelled)) => ui.label(format!("Stopped: {counts}")),
            Some(Err(error)) => ui.colored_label(palette(ui).warning, text::sentence(error)),
        };
        let (rows, row_height) = (failed + self.notices.len(), ui.text_style_height(&TextStyle::Small));
        let list = ScrollArea::vertical().id_salt("messages").max_height(70.0).auto_shrink([false, true]);
        list.show_rows(ui, row_height, rows, |ui, rows| {
            for row in rows {
                match self.failures.get(row) {
                    Some(failure) => one_line(ui, RichText::new(failure).small().color(palette(ui).warning)),
                    None => one_line(ui, note(&self.notices[row - failed])),
                };
            }
        });
    }

    /// Gives the picture whose thumbnail was clicked.
    pub fn thumbnails(&mut self, ui: &mut Ui, can_open: bool) -> Option<PathBuf> {
        ui.label(note(if can_open { "Click a result to correct it." } else { "The results so far" }));
        let columns = ((ui.available_width() / (SIDE as f32 + GAP)) as usize).max(1);
        let height = (ui.content_rect().height() - 260.0).min(420.0);
        let mut chosen = None;
        let area = ScrollArea::vertical()
            .id_salt("thumbnails")
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink(false);
        area.show_rows(ui, SIDE as f32 + CAPTION_HEIGHT, self.ended.len().div_ceil(columns), |ui, rows| {
            for row in self.ended.chunks(columns).skip(rows.start).take(rows.len()) {
                ui.horizontal(|ui| {
                    for (standing, input) in row {
                        if tile(ui, *standing, input, self.thumbnails.get_mut(input)) && can_open {
                            chosen = Some(input.clone());
                        }
                    }
                });
            }
        });
        chosen
    }
}

/// Returns whether it was clicked.
fn tile(ui: &mut Ui, standing: Standing, input: &Path, thumbnail: Option<&mut Thumbnail>) -> bool {
    let (colours, name) = (palette(ui), text::file_name(input));
    let (whole, response) = ui.allocate_exact_size(vec2(SIDE as f32, SIDE as f32 + CAPTION_HEIGHT), Sense::click());
    let (square, caption) = whole.split_top_bottom_at_y(whole.top() + SIDE as f32);
    let (icon, words) = match (standing, &thumbnail) {
        (Standing::Failed, _) => (icons::WARNING, format!("{name}: not saved")),
        (_, Some(Thumbnail { doubt: Some(doubt), .. })) => (icons::WARNING, format!("{name}: {doubt}")),
        (_, Some(Thumbnail { is_corrected: true, .. })) => (icons::TICK, format!("{name}: with its own marks")),
        _ => ("", format!("{name}: saved")),
    };
    ui.painter().rect_filled(square, 0, colours.checker[1]);
    if let Some(Thumbnail { image, texture, .. }) = thumbnail.filter(|_| standing != Standing::Failed) {
        let texture =
            texture.get_or_insert_with(|| ui.load_texture("thumbnail", image.clone(), TextureOptions::LINEAR));
        let size = Vec2::from(image.resolution().map(|side| side as f32));
        Image::new((texture.id(), size)).paint_at(ui, Rect::from_center_size(square.center(), size));
    }
    let outline = match standing {
        _ if response.hovered() => colours.accent,
        Standing::Saved => Color32::TRANSPARENT,
        _ => colours.warning,
    };
    ui.painter().rect_stroke(square, RADIUS / 3, (2.0, outline), StrokeKind::Inside);
    let ink = if standing == Standing::Saved { colours.weak } else { colours.warning };
    within(ui, caption, Layout::default(), |ui| {
        one_line(ui, RichText::new(format!("{icon} {name}").trim()).small().color(ink))
    });
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &words));
    response.on_hover_text(words).clicked()
}

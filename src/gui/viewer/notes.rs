//! What the viewer says over its pictures: a hint, a failure, a diagnosis or a legend.

use eframe::egui::{
    Align2, Area, Color32, Frame, Id, Label, Mesh, Rect, RichText, Sense, Slider, StrokeKind, TextStyle, TextWrapMode,
    Ui, pos2, vec2,
};

use super::trace_note;
use crate::compare;
use crate::error::Error;
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, ComputeRequest, Mode, PaneImage, State, Tool, ViewChange};
use crate::gui::dialogs::DialogRequest;
use crate::gui::files::{FileRequest, Intent};
use crate::gui::theme::{GAP, MARK, PADDING, RADIUS, ROW, VEIL, bold, palette};
use crate::gui::tools::{self, cutout};
use crate::gui::widgets::{command_widget, main_button, note};
use crate::gui::{icons, text};
use crate::param::Brush;
use crate::preview::{Mapping, NAN_COLOUR, diverging_colour};

/// One note at a time, at the foot of `rect`. Returns where it is.
pub fn show(ui: &mut Ui, cx: &AppContext, rect: Rect, sides: &[PaneImage; 2], is_dragging: bool) -> Option<Rect> {
    let mut states = sides.iter().filter_map(|side| side.content.lane(cx)).map(|lane| &lane.state);
    let error = states.find_map(|state| if let State::Failed(error) = state { Some(error) } else { None });
    let finding = cx.comparison.analysis().and_then(|analysis| analysis.diagnosis.as_ref());
    let kernel = cx.panes.as_ref().and_then(|panes| panes.kernel(cx));
    let doubt = cx
        .compute
        .processors
        .cpu
        .result()
        .and_then(|result| result.doubt)
        .map(|doubt| format!("Check the result: {doubt}"));
    let hint = tools::hint(cx).map(String::from).or(doubt).filter(|_| !is_dragging);
    let is_mapped = sides.iter().any(|side| side.mapping != Mapping::default() || nans(side) > 0);
    let area = |name| Area::new(Id::unique(name));
    Some(if let Some(error) = error {
        bubble(ui, rect, area("failure"), |ui| failure(ui, cx, error))
    } else if let Some((kernel, shown)) = kernel
        && let Some(pixel) = kernel.inquiry.pixel
    {
        bubble(ui, rect, area("trace"), |ui| trace_note::show(ui, cx, kernel, shown, pixel))
    } else if cx.view.mode == Mode::Difference {
        bubble(ui, rect, area("legend"), |ui| difference_legend(ui, cx, sides))
    } else if let Some(finding) = finding {
        bubble(ui, rect, area("finding"), |ui| wrapped(ui, finding.clone()))
    } else if is_mapped {
        bubble(ui, rect, area("mapping").interactable(false), |ui| mapping_legend(ui, sides))
    } else {
        let hint = hint?;
        // A drag may start right through the hint.
        bubble(ui, rect, area("hint").interactable(false), |ui| _ = ui.label(hint))
    })
}

fn failure(ui: &mut Ui, cx: &AppContext, error: &Error) {
    match error {
        Error::NothingToCut => {
            ui.label("Nothing stands out. Paint a stroke on the object.");
            command_widget(ui, cx, Command::Use(Tool::Brush(Brush::Keep)), |ui, _| main_button(ui, "Keep brush"));
        }
        Error::Model(_) => {
            let missing = "Recognising objects needs a model that is not on this computer.";
            wrapped(
                ui,
                if cx.compute.resolver.model().is_downloaded() { text::sentence(error) } else { missing.into() },
            );
            if main_button(ui, "Get the model…").clicked() {
                cx.send(DialogRequest::Model);
            }
            if ui.button("Go by colour").clicked() {
                cutout::go_by_colour(cx);
            }
        }
        error => {
            wrapped(ui, if *error == Error::Cancelled { "Stopped.".into() } else { text::sentence(error) });
            if !matches!(error, Error::Invalid(_)) && main_button(ui, "Run again").clicked() {
                cx.send(ComputeRequest::RunAgain);
            }
        }
    }
}

/// A strip of the colours that a map gives from 0 to 1.
fn colour_bar(ui: &mut Ui, width: f32, colour: impl Fn(f32) -> [u8; 3]) {
    let (bar, _) = ui.allocate_exact_size(vec2(width, 10.0), Sense::hover());
    let mut mesh = Mesh::default();
    for step in 0..32 {
        let [red, green, blue] = colour(step as f32 / 31.0);
        let left = bar.left() + bar.width() * step as f32 / 32.0;
        let slice = Rect::from_min_max(pos2(left, bar.top()), pos2(left + bar.width() / 32.0, bar.bottom()));
        mesh.add_colored_rect(slice, Color32::from_rgb(red, green, blue));
    }
    ui.painter().add(mesh);
}

fn difference_legend(ui: &mut Ui, cx: &AppContext, sides: &[PaneImage; 2]) {
    let outcome = cx.comparison.outcome().map(|(difference, _)| difference);
    if let Some(None) = outcome {
        ui.label("Pictures of different sizes have no difference map. Pin a result (P) to compare two settings.");
        return;
    }
    let is_float = sides.iter().flat_map(|side| &side.image).any(|image| image.raster().shape().depth.is_float());
    let white = outcome.flatten().map_or(sides[1].white(), |difference| difference.white as f32);
    let mut gain = cx.view.gain;
    ui.label(note("0"));
    colour_bar(ui, 128.0, compare::heat);
    let top = if is_float {
        format!("{}+", text::short_sample(white / gain))
    } else {
        format!("{}+ levels", (white / gain).ceil())
    };
    ui.add_sized([72.0, ROW], Label::new(note(top)));
    let label = ui.label("Gain");
    ui.spacing_mut().interact_size.y = 16.0;
    // Two kernels' floats often differ only in the last bits.
    let most = if is_float { 1e9 } else { white };
    let slider = Slider::new(&mut gain, 1.0..=most).logarithmic(true).max_decimals(0).suffix("×");
    ui.label_inputs_by(label.id, |ui| ui.add(slider));
    if gain != cx.view.gain {
        cx.send(ViewChange::Gain(gain));
    }
    command_widget(ui, cx, Command::WorstPixel, |ui, _| ui.button(format!("{}  Worst pixel", icons::TARGET)));
}

fn nans(side: &PaneImage) -> u64 {
    side.image.as_ref().and_then(|image| image.extremes).map_or(0, |extremes| extremes.nans)
}

/// Says how the screen differs from the plain picture.
fn mapping_legend(ui: &mut Ui, sides: &[PaneImage; 2]) {
    if let Some(side) = sides.iter().rfind(|side| side.mapping.diverging) {
        let limit = text::short_sample(side.mapping.diverging_limit() * side.white());
        ui.label(note(format!("−{limit}")));
        colour_bar(ui, 128.0, |along| diverging_colour(2.0 * along - 1.0));
        ui.label(note(format!("+{limit}")));
    } else if let Some(words) = text::mapping(sides[1].mapping, sides[1].white()) {
        ui.label(note(format!("On the screen only: {words}")));
    }
    if sides.iter().any(|side| nans(side) > 0) {
        colour_bar(ui, 10.0, |_| NAN_COLOUR);
        ui.label(note("NaN"));
    }
}

pub fn no_picture(ui: &mut Ui, cx: &AppContext) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.3);
        ui.label(RichText::new(icons::PICTURE).size(48.0).weak());
        if cx.is_loading {
            ui.weak("Opening…");
            return;
        }
        ui.label("Drop a picture here, or paste one");
        ui.add_space(GAP);
        if main_button(ui, "Open a picture…").clicked() {
            cx.send(Command::Open);
        }
        if ui.button("Try the sample").clicked() {
            cx.send(FileRequest::Attempt(Intent::Sample));
        }
    });
}

/// While a file is dragged over the window.
pub fn drop_sign(ui: &mut Ui, cx: &AppContext, area: Rect) {
    let Some(path) = ui.input(|input| input.raw.hovered_files.first().map(|file| file.path.clone())) else { return };
    if cx.is_modal {
        return;
    }
    ui.painter().rect_filled(area, 0, VEIL);
    ui.painter().rect_stroke(area.shrink(PADDING), RADIUS * 2, (2.0, palette(ui).accent), StrokeKind::Inside);
    let words = format!("Drop to open {}", path.as_deref().map_or("it".into(), text::file_name));
    ui.place(area.shrink(2.0 * PADDING), Label::new(RichText::new(words).font(bold(18.0)).color(MARK)));
}

fn wrapped(ui: &mut Ui, text: String) {
    let galley = ui.painter().layout(text, TextStyle::Body.resolve(ui.style()), palette(ui).text, 480.0);
    ui.label(galley);
}

/// A floating row, centred at the bottom of `rect`.
fn bubble(ui: &Ui, rect: Rect, area: Area, contents: impl FnOnce(&mut Ui)) -> Rect {
    let shown = area.pivot(Align2::CENTER_BOTTOM).fixed_pos(rect.center_bottom()).fade_in(false).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        Frame::popup(ui.style()).inner_margin(vec2(PADDING, GAP * 0.75)).show(ui, |ui| ui.horizontal(contents));
    });
    shown.response.rect
}

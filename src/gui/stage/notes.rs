//! What the stage says over its pictures: a hint, a failure, a diagnosis or the map's legend.

use eframe::egui::{
    Align2, Area, Color32, Frame, Id, Label, Mesh, Rect, RichText, Sense, Slider, TextStyle, TextWrapMode, Ui, pos2,
    vec2,
};

use super::{Mode, Side, Tool};
use crate::compare;
use crate::error::Error;
use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::dialogs::{Dialog, ModelDialog};
use crate::gui::files::Intent;
use crate::gui::processors::State;
use crate::gui::theme::{GAP, PADDING, ROW, palette};
use crate::gui::widgets::{main_button, note};
use crate::gui::{icons, text};
use crate::param::Brush;

impl App {
    /// One note at a time, at the foot of the stage.
    pub(super) fn stage_notes(&mut self, ui: &mut Ui, rect: Rect, sides: &[Side; 2]) {
        let states = sides.iter().filter_map(|side| side.origin.lane(&self.processors)).map(|lane| &lane.state);
        let failure =
            states.filter_map(|state| if let State::Failed(error) = state { Some(error.clone()) } else { None }).next();
        let finding = self.stage.comparison.insight().and_then(|insight| insight.findings.first()).cloned();
        let is_waiting = self.work.cutout().is_some_and(|link| link.is_waiting()) && self.stage.drag.is_none();
        let area = |name| Area::new(Id::unique(name));
        match (failure, finding) {
            (Some(error), _) => bubble(ui, rect, area("failure"), |ui| match error {
                Error::NothingToCut => {
                    ui.label("Nothing stands out in the rectangle. Paint a stroke on the object.");
                    self.bind(ui, Command::Use(Tool::Brush(Brush::Keep)), |ui, _| main_button(ui, "Keep brush"));
                }
                Error::Model(_) => {
                    wrapped(
                        ui,
                        match self.resolver.model().is_downloaded() {
                            true => text::sentence(&error),
                            false => "Recognising objects needs a model that is not on this computer.".into(),
                        },
                    );
                    if main_button(ui, "Get the model…").clicked() {
                        self.dialog = Some(Dialog::Model(ModelDialog::default()));
                    }
                    if ui.button("Go by colour").clicked() {
                        for link in self.work.chain.links.iter_mut().filter(|link| link.is_cutout()) {
                            self.toasts.check(link.set("guide", None));
                        }
                    }
                }
                error => {
                    let is_stop = error == Error::Cancelled;
                    wrapped(ui, if is_stop { "Stopped.".into() } else { text::sentence(&error) });
                    if !matches!(error, Error::Invalid(_)) && main_button(ui, "Run again").clicked() {
                        self.processors.run_again(&self.resolver);
                    }
                }
            }),
            _ if self.stage.mode == Mode::Difference => bubble(ui, rect, area("legend"), |ui| self.legend(ui, sides)),
            (_, Some(finding)) => bubble(ui, rect, area("finding"), |ui| wrapped(ui, finding)),
            // A drag may start right through the hint.
            _ if is_waiting => bubble(ui, rect, area("hint").interactable(false), |ui| {
                ui.label(RichText::new(icons::RECTANGLE).size(16.0));
                ui.label("Drag a rectangle around an object to cut it out");
            }),
            _ => {}
        }
    }

    fn legend(&mut self, ui: &mut Ui, sides: &[Side; 2]) {
        if let Some((None, _)) = self.stage.comparison.outcome() {
            ui.label("Pictures of different sizes have no difference map. Pin a result (P) to compare two settings.");
            return;
        }
        let white = sides
            .iter()
            .flat_map(|side| &side.exhibit)
            .map(|shown| shown.raster().shape().depth.white())
            .reduce(f32::max);
        ui.label(note("0"));
        let (bar, _) = ui.allocate_exact_size(vec2(128.0, 10.0), Sense::hover());
        let mut mesh = Mesh::default();
        for step in 0..32 {
            let [red, green, blue] = compare::heat(step as f32 / 31.0);
            let left = bar.left() + bar.width() * step as f32 / 32.0;
            let slice = Rect::from_min_max(pos2(left, bar.top()), pos2(left + bar.width() / 32.0, bar.bottom()));
            mesh.add_colored_rect(slice, Color32::from_rgb(red, green, blue));
        }
        ui.painter().add(mesh);
        let top = (white.unwrap_or(255.0) / self.stage.gain).ceil();
        ui.add_sized([72.0, ROW], Label::new(note(format!("{top}+ levels"))));
        let label = ui.label("Gain");
        ui.spacing_mut().interact_size.y = 16.0;
        let slider = Slider::new(&mut self.stage.gain, 1.0..=255.0).logarithmic(true).max_decimals(0).suffix("×");
        ui.label_inputs_by(label.id, |ui| ui.add(slider));
        self.bind(ui, Command::WorstPixel, |ui, _| ui.button(format!("{}  Worst pixel", icons::TARGET)));
    }

    pub(super) fn empty_stage(&mut self, ui: &mut Ui) {
        ui.vertical_centered(|ui| {
            ui.add_space(ui.available_height() * 0.3);
            ui.label(RichText::new(icons::PICTURE).size(48.0).weak());
            if self.files.is_loading() {
                ui.weak("Opening…");
                return;
            }
            ui.label("Drop a picture here, or paste one");
            ui.add_space(GAP);
            if main_button(ui, "Open a picture…").clicked() {
                self.perform(Command::Open);
            }
            if ui.button("Try the sample").clicked() {
                self.attempt(Intent::Sample);
            }
        });
    }
}

fn wrapped(ui: &mut Ui, text: String) {
    let galley = ui.painter().layout(text, TextStyle::Body.resolve(ui.style()), palette(ui).text, 480.0);
    ui.label(galley);
}

/// A floating row, centred at the bottom of `rect`.
fn bubble(ui: &Ui, rect: Rect, area: Area, contents: impl FnOnce(&mut Ui)) {
    area.pivot(Align2::CENTER_BOTTOM).fixed_pos(rect.center_bottom()).fade_in(false).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        Frame::popup(ui.style()).inner_margin(vec2(PADDING, GAP * 0.75)).show(ui, |ui| ui.horizontal(contents));
    });
}

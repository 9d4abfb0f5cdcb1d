//! "Add a step": the operations by group, with a search.

use eframe::egui::{Button, Key, Popup, PopupCloseBehavior, TextEdit, Ui, vec2};

use crate::document::MOST_STEPS;
use crate::gui::context::{AppContext, Edit};
use crate::gui::theme::{GAP, ROW};
use crate::gui::tools;
use crate::gui::widgets::{note, section_title};
use crate::ops::{Operation, operations};

#[derive(Default)]
pub struct Catalogue {
    search: String,
    wants_focus: bool,
}

impl Catalogue {
    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext) {
        let width = ui.available_width();
        let has_room = cx.work.chain().links.len() < MOST_STEPS;
        let button =
            ui.add_enabled_ui(has_room, |ui| ui.add_sized([width, ROW + GAP / 2.0], Button::new("Add a step…"))).inner;
        if button.clicked() {
            *self = Self { search: String::new(), wants_focus: true };
        }
        let popup = Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        popup.gap(GAP / 2.0).show(|ui| {
            ui.set_width(width - 2.0 * GAP);
            if let Some(operation) = self.list(ui) {
                cx.send(Edit::Add(tools::new_link(operation, cx)));
                ui.close();
            }
        });
    }

    /// Gives the operation that is clicked, or the best match on Enter.
    fn list(&mut self, ui: &mut Ui) -> Option<&'static Operation> {
        let field = TextEdit::singleline(&mut self.search).hint_text("Search").margin(vec2(GAP, GAP / 2.0));
        let field = ui.add(field.desired_width(f32::INFINITY)).accessible_name("Search the steps");
        if self.wants_focus && !ui.is_sizing_pass() {
            field.request_focus();
            self.wants_focus = false;
        }
        let search = self.search.trim().to_lowercase();
        let found: Vec<_> =
            operations().iter().copied().filter(|operation| rank(operation, &search).is_some()).collect();
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !search.is_empty();
        let mut chosen = found.iter().copied().min_by_key(|operation| rank(operation, &search)).filter(|_| is_entered);
        if found.is_empty() {
            ui.label(note("No step matches."));
        }
        for group in found.chunk_by(|first, second| first.group == second.group) {
            ui.add_space(GAP / 4.0);
            section_title(ui, group[0].group.title());
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing = vec2(GAP, GAP) / 2.0;
                for operation in group {
                    let button = ui.button(operation.title).accessible_name(format!("Add {}", operation.title));
                    if button.on_hover_text(operation.about).clicked() {
                        chosen = Some(operation);
                    }
                }
            });
        }
        chosen
    }
}

/// How well an operation matches, where less is better: by its name, its description or its settings.
fn rank(operation: &Operation, search: &str) -> Option<usize> {
    let settings: Vec<_> = operation.params.iter().flat_map(|param| [param.name, param.label]).collect();
    let texts = [operation.name, operation.title, operation.about, &settings.join(" "), operation.group.title()];
    texts.iter().position(|text| text.to_lowercase().contains(search))
}

//! The chain at the left: a card a step, with the selected one open.

use eframe::egui::{Atom, AtomExt, Button, Checkbox, Frame, Response, RichText, ScrollArea, Sense, Stroke, Ui, vec2};

use crate::document::{MOST_STEPS, PRESETS, Preset};
use crate::gui::app::App;
use crate::gui::theme::{GAP, PADDING, RADIUS, ROW, palette};
use crate::gui::widgets::{from_right, icon_button, note, remainder, section_title, strong};
use crate::gui::{icons, text};
use crate::ops::operations;

/// A change to the list, which waits until the list has been drawn.
enum Change {
    Remove(usize),
    Move { from: usize, to: usize },
}

/// The index of the card that is being dragged.
struct DraggedCard(usize);

impl App {
    pub fn steps_panel(&mut self, ui: &mut Ui) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            Frame::new().inner_margin(PADDING).show(ui, |ui| {
                self.kernel_card(ui);
                section_title(ui, "Steps");
                if self.work.chain.links.is_empty() {
                    ui.weak("None yet, so the result is the original.");
                }
                let mut change = None;
                for index in 0..self.work.chain.links.len() {
                    ui.push_id(index, |ui| self.card(ui, index, &mut change));
                }
                match change {
                    Some(Change::Remove(index)) => self.work.remove(index),
                    Some(Change::Move { from, to }) => self.work.reorder(from, to),
                    None => {}
                }
                ui.add_space(GAP);
                self.additions(ui);
            });
        });
    }

    fn additions(&mut self, ui: &mut Ui) {
        section_title(ui, "Add a step");
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = GAP / 2.0;
            ui.spacing_mut().button_padding.x = GAP - 1.0;
            for operation in operations() {
                let button = ui.add_enabled(self.work.chain.links.len() < MOST_STEPS, Button::new(operation.title));
                if button.accessible_name(format!("Add {}", operation.title)).on_hover_text(operation.about).clicked() {
                    self.work.add(operation);
                }
            }
        });
        ui.add_space(GAP);
        section_title(ui, "Presets");
        let size = vec2((ui.available_width() - GAP / 2.0) / 2.0, ROW);
        ui.spacing_mut().item_spacing = vec2(GAP, GAP) / 2.0;
        for pair in PRESETS.chunks(2) {
            ui.horizontal(|ui| {
                for preset in pair {
                    if ui.add_sized(size, Button::new(preset.title)).on_hover_text(preset.about).clicked() {
                        self.apply(preset);
                    }
                }
            });
        }
    }

    fn apply(&mut self, preset: &Preset) {
        if let Some(chain) = self.toasts.check(preset.applied_to(&self.work.chain)) {
            self.work.replace_chain(chain);
        }
    }

    fn card(&mut self, ui: &mut Ui, index: usize, change: &mut Option<Change>) {
        let (colours, is_open) = (palette(ui), self.work.selected == Some(index));
        let outline = Stroke::new(1.0, if is_open { colours.accent } else { colours.line });
        let frame =
            Frame::new().fill(colours.card).stroke(outline).corner_radius(RADIUS + 2).inner_margin(vec2(GAP, 6.0));
        let card = frame.show(ui, |ui| {
            ui.set_width(ui.available_width());
            if self.work.viewed.is_some_and(|viewed| index > viewed) {
                ui.multiply_opacity(0.5);
            }
            self.card_header(ui, index, change);
            if is_open {
                self.step_controls(ui, index);
            }
        });
        drop_target(ui, &card.response, index, change);
    }

    fn card_header(&mut self, ui: &mut Ui, index: usize, change: &mut Option<Change>) {
        let work = &mut self.work;
        let (last, title, is_open) =
            (work.chain.links.len() - 1, work.chain.links[index].step.operation.title, work.selected == Some(index));
        from_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if icon_button(ui, icons::CLOSE, &format!("Remove {title}"), false).clicked() {
                *change = Some(Change::Remove(index));
            }
            let is_viewed = work.viewed == Some(index);
            if index < last
                && icon_button(ui, icons::EYE, &format!("Look at the output of {title}"), is_viewed).clicked()
            {
                work.viewed = (!is_viewed).then_some(index);
                work.selected = work.selected.map(|selected| if is_viewed { selected } else { selected.min(index) });
            }
            for (icon, direction, to) in [(icons::DOWN, "down", index + 1), (icons::UP, "up", index.wrapping_sub(1))] {
                if is_open && to <= last && icon_button(ui, icon, &format!("Move {title} {direction}"), false).clicked()
                {
                    *change = Some(Change::Move { from: index, to });
                }
            }
            remainder(ui, |ui| {
                let link = &mut work.chain.links[index];
                ui.spacing_mut().interact_size.x = 0.0;
                let switch = ui.add(Checkbox::new(&mut link.enabled, ""));
                switch.accessible_name(format!("{title} on")).on_hover_text("Switch this step on or off");
                let name = if link.enabled { strong(title) } else { strong(title).weak() };
                let summary = match is_open {
                    true => RichText::default(),
                    false => {
                        note(if link.is_waiting() { "no rectangle yet".into() } else { text::summary(&link.step) })
                    }
                };
                let button = Button::new((name, summary.atom_shrink(true), Atom::grow()))
                    .gap(GAP)
                    .frame(false)
                    .truncate()
                    .sense(Sense::click_and_drag());
                let response =
                    ui.add(button.min_size(vec2(ui.available_width(), ROW))).accessible_name(format!("{title} step"));
                response.dnd_set_drag_payload(DraggedCard(index));
                if response.clicked() {
                    if is_open { work.selected = None } else { work.select(index) }
                }
            });
        });
    }
}

fn drop_target(ui: &Ui, card: &Response, index: usize, change: &mut Option<Change>) {
    let Some(from) = card.dnd_hover_payload::<DraggedCard>().map(|dragged| dragged.0).filter(|from| *from != index)
    else {
        return;
    };
    let y = if from < index { card.rect.bottom() + 3.0 } else { card.rect.top() - 3.0 };
    ui.painter().hline(card.rect.x_range(), y, Stroke::new(2.0, palette(ui).accent));
    if card.dnd_release_payload::<DraggedCard>().is_some() {
        *change = Some(Change::Move { from, to: index });
    }
}

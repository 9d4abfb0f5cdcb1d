//! The chain at the left: a card a step, with the selected one open.

use eframe::egui::{Atom, AtomExt, Button, Checkbox, Frame, Response, RichText, ScrollArea, Sense, Stroke, Ui, vec2};

use super::catalogue::Catalogue;
use super::controls::Controls;
use super::kernel;
use crate::document::{Link, PRESETS};
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, Edit, Tool, ViewChange};
use crate::gui::theme::{GAP, PADDING, RADIUS, ROW, palette};
use crate::gui::tools::cutout;
use crate::gui::widgets::{command_widget, from_right, icon_button, note, remainder, section_title, strong};
use crate::gui::{icons, text};

/// The index of the card that is being dragged.
struct DraggedCard(usize);

#[derive(Default)]
pub struct StepsPanel {
    controls: Controls,
    catalogue: Catalogue,
}

impl StepsPanel {
    pub fn is_busy(&self) -> bool {
        self.controls.levels.counted.is_running()
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext) {
        self.controls.levels.counted.collect();
        let count = cx.work.chain().links.len();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            Frame::new().inner_margin(PADDING).show(ui, |ui| {
                kernel::card(ui, cx);
                from_right(ui, |ui| {
                    if count > 1 {
                        command_widget(ui, cx, Command::ClearSteps, |ui, _| {
                            ui.add(Button::selectable(false, note("Clear")))
                        });
                    }
                    remainder(ui, |ui| section_title(ui, "Steps"));
                });
                if count == 0 {
                    ui.weak("None yet, so the result is the original.");
                }
                for index in 0..count {
                    ui.push_id(index, |ui| self.card(ui, cx, index));
                }
                self.catalogue.show(ui, cx);
                ui.add_space(GAP);
                presets(ui, cx);
            });
        });
    }

    fn card(&mut self, ui: &mut Ui, cx: &AppContext, index: usize) {
        let colours = palette(ui);
        let is_open = cx.work.selected == Some(index);
        let outline = Stroke::new(1.0, if is_open { colours.accent } else { colours.line });
        let frame =
            Frame::new().fill(colours.card).stroke(outline).corner_radius(RADIUS + 2).inner_margin(vec2(GAP, 6.0));
        let card = frame.show(ui, |ui| {
            ui.set_width(ui.available_width());
            if cx.work.viewed.is_some_and(|viewed| index > viewed) {
                ui.multiply_opacity(0.5);
            }
            card_header(ui, cx, index, is_open);
            if is_open {
                self.controls.show(ui, cx, index);
            }
        });
        drop_target(ui, cx, &card.response, index);
    }
}

fn presets(ui: &mut Ui, cx: &AppContext) {
    section_title(ui, "Presets");
    let size = vec2((ui.available_width() - GAP / 2.0) / 2.0, ROW);
    ui.spacing_mut().item_spacing = vec2(GAP, GAP) / 2.0;
    for pair in PRESETS.chunks(2) {
        ui.horizontal(|ui| {
            for preset in pair {
                if ui.add_sized(size, Button::new(preset.title)).on_hover_text(preset.about).clicked()
                    && let Some(chain) =
                        cx.check(preset.applied_to(cx.work.chain()).and_then(|chain| cutout::with_the_model(chain, cx)))
                {
                    cx.send(Edit::ReplaceChain(chain));
                    cx.send(ViewChange::Limit(preset.limit));
                    // Its cutout is what may need correcting.
                    preset.limit.iter().for_each(|_| cx.send(Command::Use(Tool::Rectangle)));
                }
            }
        });
    }
}

fn card_header(ui: &mut Ui, cx: &AppContext, index: usize, is_open: bool) {
    let link = &cx.work.chain().links[index];
    let title = link.step.operation.title;
    let last = cx.work.chain().links.len() - 1;
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if icon_button(ui, icons::CLOSE, &format!("Remove {title}"), false).clicked() {
            cx.send(Edit::Remove(index));
        }
        let is_viewed = cx.work.viewed == Some(index);
        if index < last && icon_button(ui, icons::EYE, &format!("Look at the output of {title}"), is_viewed).clicked() {
            cx.send(Edit::LookAt((!is_viewed).then_some(index)));
        }
        for (icon, direction, to) in [(icons::DOWN, "down", index + 1), (icons::UP, "up", index.wrapping_sub(1))] {
            if is_open && to <= last && icon_button(ui, icon, &format!("Move {title} {direction}"), false).clicked() {
                cx.send(Edit::Move { from: index, to });
            }
        }
        remainder(ui, |ui| {
            ui.spacing_mut().interact_size.x = 0.0;
            let mut enabled = link.enabled;
            let switch = ui.add(Checkbox::new(&mut enabled, "")).accessible_name(format!("{title} on"));
            if switch.on_hover_text("Switch this step on or off").changed() {
                cx.send(Edit::Replace(index, Link { enabled, ..link.clone() }));
            }
            let name = if link.enabled { strong(title) } else { strong(title).weak() };
            let summary = match is_open {
                true => RichText::default(),
                false if link.step.is_ready() => note(text::summary(&link.step)),
                false => note("no object yet"),
            };
            let button = Button::new((name, summary.atom_shrink(true), Atom::grow())).gap(GAP).frame(false).truncate();
            let button = button.sense(Sense::click_and_drag()).min_size(vec2(ui.available_width(), ROW));
            let response = ui.add(button).accessible_name(format!("{title} step"));
            response.dnd_set_drag_payload(DraggedCard(index));
            if response.clicked() {
                cx.send(Edit::Select((!is_open).then_some(index)));
            }
        });
    });
}

fn drop_target(ui: &Ui, cx: &AppContext, card: &Response, index: usize) {
    let Some(from) = card.dnd_hover_payload::<DraggedCard>().map(|dragged| dragged.0).filter(|from| *from != index)
    else {
        return;
    };
    let y = if from < index { card.rect.bottom() + 3.0 } else { card.rect.top() - 3.0 };
    ui.painter().hline(card.rect.x_range(), y, Stroke::new(2.0, palette(ui).accent));
    if card.dnd_release_payload::<DraggedCard>().is_some() {
        cx.send(Edit::Move { from, to: index });
    }
}

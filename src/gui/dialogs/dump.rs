//! Asking what a raw dump does not say about itself.

use std::path::PathBuf;

use eframe::egui::{Key, TextEdit, vec2};

use super::chooser::ChooserMemory;
use super::{Dialog, Ending, buttons, modal};
use crate::codec::{Dump, Layout};
use crate::gui::context::AppContext;
use crate::gui::files::FileRequest;
use crate::gui::text::{file_name, sentence};
use crate::gui::theme::GAP;
use crate::gui::widgets::{main_button, note};

pub struct DumpDialog {
    pane: usize,
    path: PathBuf,
    description: String,
}

impl DumpDialog {
    /// It offers the size and the kind of the result.
    pub fn new(pane: usize, path: PathBuf, cx: &AppContext) -> Self {
        let description = cx.compute.processors.result().map(|result| result.raster().shape()).map(|shape| {
            let layout = Layout { channels: shape.channels, blue_first: false, sample_bytes: shape.depth.bytes() };
            format!("{}x{},{layout}", shape.width, shape.height)
        });
        Self { pane, path, description: description.unwrap_or_default() }
    }
}

impl Dialog for DumpDialog {
    fn show(mut self: Box<Self>, cx: &AppContext, _: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        let ending = modal(&cx.egui, &format!("What does {} hold?", file_name(&self.path)), 420.0, |ui| {
            let field =
                TextEdit::singleline(&mut self.description).margin(vec2(GAP, GAP / 2.0)).desired_width(f32::INFINITY);
            let field = ui.add(field).accessible_name("Size, layout and pitch");
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let dump = self.description.parse::<Dump>();
            ui.label(note(
                dump.as_ref()
                    .map_or_else(sentence, |_| "Size, layout and any pitch in bytes, as in 640x480,bgr8,2048.".into()),
            ));
            buttons(ui, |ui| {
                let is_chosen =
                    ui.add_enabled_ui(dump.is_ok(), |ui| main_button(ui, "Compare")).inner.clicked() || is_entered;
                match (dump, ui.button("Cancel").clicked()) {
                    (_, true) => Ending::Cancelled,
                    (Ok(dump), _) if is_chosen => Ending::Chosen(dump),
                    _ => Ending::NotYet,
                }
            })
        });
        match ending {
            Ending::NotYet => return Some(self),
            Ending::Chosen(dump) => {
                cx.send(FileRequest::Compare { pane: self.pane, path: self.path, dump: Some(dump) })
            }
            Ending::Cancelled => {}
        }
        None
    }
}

//! What recognising objects needs, and its download.

use std::time::Duration;

use eframe::egui::ProgressBar;

use super::chooser::{ChooserMemory, FileChooser, Want};
use super::{Dialog, Ending, buttons, modal};
use crate::engine::MODEL_MEGABYTES;
use crate::error::Error;
use crate::gui::context::AppContext;
use crate::gui::messages::Message;
use crate::gui::text;
use crate::gui::theme::palette;
use crate::gui::tools::cutout::start_recognising;
use crate::gui::widgets::{main_button, note};
use crate::preview::Task;

#[derive(Default)]
pub struct ModelDialog {
    download: Option<Task<()>>,
    failure: Option<Error>,
    chooser: Option<FileChooser>,
}

#[derive(Clone, Copy)]
enum Answer {
    Download,
    ChooseFolder,
    UsualFolder,
}

impl Dialog for ModelDialog {
    fn show(mut self: Box<Self>, cx: &AppContext, memory: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        match self.chooser.as_mut().map(|chooser| chooser.show(cx, memory)) {
            Some(Ending::Chosen(folder)) => {
                cx.send(Message::ModelFolder(Some(folder)));
                return None;
            }
            Some(Ending::NotYet) => return Some(self),
            Some(Ending::Cancelled) | None => self.chooser = None,
        }
        match Task::take_finished(&mut self.download) {
            Some(Ok(())) => {
                start_recognising(cx);
                return None;
            }
            Some(Err(error)) => self.failure = Some(error),
            None => {}
        }
        let ending = modal(&cx.egui, "Recognise objects", 500.0, |ui| {
            ui.label(format!(
                "This needs a model, Meta's SAM 2.1 tiny: a download of {MODEL_MEGABYTES} MB from Hugging Face, \
                 under the Apache-2.0 licence. It runs on this computer, and no picture ever leaves it."
            ));
            ui.label(note(format!("It is kept as {}", cx.compute.resolver.model().file().display())));
            if let Some(error) = &self.failure {
                ui.colored_label(palette(ui).warning, text::sentence(error) + " The cutout still works without it.");
            }
            if let Some(progress) = self.download.as_ref().map(Task::progress) {
                ui.add(ProgressBar::new(progress).desired_height(6.0)).accessible_name("Download progress");
                ui.label(format!("{:.0} of {MODEL_MEGABYTES} MB", progress * MODEL_MEGABYTES as f32));
                ui.ctx().request_repaint_after(Duration::from_millis(100));
            }
            buttons(ui, |ui| {
                let mut answers = Vec::new();
                if self.download.is_none() {
                    answers.push((main_button(ui, "Download"), Answer::Download));
                    answers.push((ui.button("Use a folder…"), Answer::ChooseFolder));
                    answers.extend(
                        cx.preferences.model.as_ref().map(|_| (ui.button("Usual folder"), Answer::UsualFolder)),
                    );
                }
                let answer = answers.iter().find(|(button, _)| button.clicked()).map(|(_, answer)| *answer);
                if ui.button("Cancel").clicked() {
                    Ending::Cancelled
                } else {
                    answer.map_or(Ending::NotYet, Ending::Chosen)
                }
            })
        });
        match ending {
            Ending::Chosen(Answer::Download) => {
                let resolver = cx.compute.resolver.clone();
                let download = Task::spawn(&cx.wake, move |cancel| resolver.model().fetch(cancel));
                self.download = Some(download);
                self.failure = None;
            }
            Ending::Chosen(Answer::ChooseFolder) => {
                self.chooser =
                    Some(FileChooser::new("Choose the folder for model.safetensors", Want::Folder, cx, memory));
            }
            Ending::Chosen(Answer::UsualFolder) => {
                cx.send(Message::ModelFolder(None));
                return None;
            }
            Ending::Cancelled => return None,
            Ending::NotYet => {}
        }
        Some(self)
    }
}

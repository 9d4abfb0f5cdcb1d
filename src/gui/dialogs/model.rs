//! What recognising objects needs, and its download.

use std::path::PathBuf;
use std::time::Duration;

use eframe::egui::ProgressBar;

use super::{Dialog, Ending, buttons, modal};
use crate::engine::{MODEL_MEGABYTES, Resolver};
use crate::error::Error;
use crate::gui::app::App;
use crate::gui::files::Purpose;
use crate::gui::text;
use crate::gui::theme::palette;
use crate::gui::widgets::{main_button, note};
use crate::preview::{Derived, Task};

#[derive(Default)]
pub struct ModelDialog {
    download: Option<Task<()>>,
    failure: Option<Error>,
}

#[derive(Clone, Copy)]
enum Answer {
    Download,
    ChooseFolder,
    UsualFolder,
}

impl App {
    pub(super) fn model_dialog(&mut self, mut dialog: ModelDialog) -> Option<Dialog> {
        match Task::take_finished(&mut dialog.download) {
            Some(Ok(())) => {
                self.start_recognising();
                return None;
            }
            Some(Err(error)) => dialog.failure = Some(error),
            None => {}
        }
        let ending = modal(&self.ctx, "Recognise objects", 500.0, |ui| {
            ui.label(format!(
                "This needs a model, Meta's SAM 2.1 tiny: a download of {MODEL_MEGABYTES} MB from Hugging Face, \
                 under the Apache-2.0 licence. It runs on this computer, and no picture ever leaves it."
            ));
            ui.label(note(format!("It is kept as {}", self.resolver.model().file().display())));
            if let Some(error) = &dialog.failure {
                ui.colored_label(palette(ui).warning, text::sentence(error) + " The cutout still works without it.");
            }
            if let Some(progress) = dialog.download.as_ref().map(Task::progress) {
                ui.add(ProgressBar::new(progress).desired_height(6.0)).accessible_name("Download progress");
                ui.label(format!("{:.0} of {MODEL_MEGABYTES} MB", progress * MODEL_MEGABYTES as f32));
                ui.ctx().request_repaint_after(Duration::from_millis(100));
            }
            buttons(ui, |ui| {
                let mut answers = Vec::new();
                if dialog.download.is_none() {
                    answers.push((main_button(ui, "Download"), Answer::Download));
                    answers.push((ui.button("Use a folder…"), Answer::ChooseFolder));
                    answers.extend(
                        self.preferences.model.as_ref().map(|_| (ui.button("Usual folder"), Answer::UsualFolder)),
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
                let resolver = self.resolver.clone();
                let download = Task::spawn(&self.wake, move |cancel| resolver.model().fetch(cancel));
                dialog = ModelDialog { download: Some(download), failure: None };
            }
            Ending::Chosen(Answer::ChooseFolder) => self.choose(Purpose::ModelFolder),
            Ending::Chosen(Answer::UsualFolder) => {
                self.use_model_folder(None);
                return self.dialog.take();
            }
            Ending::Cancelled => return None,
            Ending::NotYet => {}
        }
        Some(Dialog::Model(dialog))
    }

    pub fn use_model_folder(&mut self, folder: Option<PathBuf>) {
        self.resolver = Resolver::new(folder.clone());
        // One name that is not text would keep all the preferences from being stored.
        self.preferences.model = folder.filter(|folder| folder.to_str().is_some());
        self.ask_to_recognise();
    }

    /// Switches recognition on, once the model is there.
    pub fn ask_to_recognise(&mut self) {
        self.dialog = (!self.resolver.model().is_downloaded()).then(|| Dialog::Model(ModelDialog::default()));
        if self.dialog.is_none() {
            self.start_recognising();
        }
    }

    fn start_recognising(&mut self) {
        if let Some(link) = self.work.selected_link().filter(|link| link.is_cutout()) {
            self.toasts.check(link.step.settings.set_text("guide", "model"));
        }
        self.encoding_ahead = Derived::default();
        self.processors.run_again(&self.resolver);
    }
}

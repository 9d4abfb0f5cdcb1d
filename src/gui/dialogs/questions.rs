//! The questions that keep work from being lost.

use eframe::egui::Context;

use super::{Dialog, Ending, buttons, modal};
use crate::gui::app::App;
use crate::gui::files::{Intent, Orphan, Project, Purpose};
use crate::gui::text::{chain_summary, file_name};
use crate::gui::widgets::main_button;

/// Ends with the answer's index. The first is the one that Enter gives.
fn ask(ctx: &Context, title: &str, words: &str, answers: &[&str]) -> Ending<usize> {
    modal(ctx, title, 420.0, |ui| {
        ui.label(words);
        buttons(ui, |ui| {
            let first = main_button(ui, answers[0]);
            if ui.memory(|memory| memory.focused().is_none()) {
                first.request_focus();
            }
            let others = answers[1..].iter().map(|answer| ui.button(*answer).clicked());
            let clicks: Vec<_> = [first.clicked()].into_iter().chain(others).collect();
            clicks.iter().position(|clicked| *clicked).map_or(Ending::NotYet, Ending::Chosen)
        })
    })
}

impl App {
    pub(super) fn ask_about_unsaved(&mut self, intent: Intent) -> Option<Dialog> {
        let words = format!("The steps and marks on {} are not saved. A project keeps them for later.", self.work.name);
        match ask(&self.ctx, "Keep your work?", &words, &["Save project", "Discard", "Cancel"]) {
            Ending::NotYet => return Some(Dialog::Unsaved(intent)),
            Ending::Chosen(0) => self.save_project_then(Some(intent)),
            Ending::Chosen(1) => self.proceed(intent),
            _ => {}
        }
        None
    }

    pub(super) fn ask_for_image(&mut self, project: Project) -> Option<Dialog> {
        let words = format!("The project's picture is no longer at {}.", project.image.display());
        match ask(&self.ctx, "Where is the picture?", &words, &["Find it…", "Cancel"]) {
            Ending::NotYet => {}
            Ending::Chosen(0) => self.choose(Purpose::Locate(project.clone())),
            _ => return None,
        }
        Some(Dialog::ImageMissing(project))
    }

    pub(super) fn offer_recovery(&mut self, orphan: Orphan) -> Option<Dialog> {
        let (name, steps) = (file_name(&orphan.project.image), chain_summary(&orphan.project.chain.steps()));
        let words = format!("Diptych did not close properly, and has kept your work on {name}: {steps:.200}.");
        match ask(&self.ctx, "Go on where you left off?", &words, &["Restore", "Discard", "Not now"]) {
            Ending::NotYet => return Some(Dialog::Recover(orphan)),
            Ending::Chosen(0) => {
                let project = self.recovery.adopt(orphan);
                self.open_project(project);
            }
            Ending::Chosen(1) => orphan.discard(),
            _ => {}
        }
        None
    }
}

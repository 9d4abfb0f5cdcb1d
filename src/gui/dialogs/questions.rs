//! The questions that keep work from being lost.

use std::path::PathBuf;

use eframe::egui::Context;

use super::chooser::{ChooserMemory, FileChooser, Want};
use super::{Dialog, Ending, Purpose, buttons, modal};
use crate::gui::context::{AppContext, DocumentId};
use crate::gui::files::{AbandonedWork, FileRequest, Intent, Project, Saving};
use crate::gui::text::{chain_summary, file_name};
use crate::gui::widgets::main_button;

/// Ends with the answer's index. The first is the one that Enter gives.
fn ask(ctx: &Context, title: &str, words: &str, answers: &[&str]) -> Ending<usize> {
    modal(ctx, title, 460.0, |ui| {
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

pub struct Unsaved {
    pub document: DocumentId,
    pub intent: Intent,
}

impl Dialog for Unsaved {
    fn show(self: Box<Self>, cx: &AppContext, _: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        let document = self.document;
        let name = &cx.work.find(document)?.name;
        let more = match &self.intent {
            Intent::Quit { given_up } => {
                cx.work.unsaved().filter(|other| other.id != document && !given_up.contains(&other.id)).count()
            }
            _ => 0,
        };
        let others = match more {
            0 => String::new(),
            1 => " One more picture has unsaved work.".into(),
            _ => format!(" {more} more pictures have unsaved work."),
        };
        let words = format!("The steps and marks on {name} are not saved. A project keeps them for later.{others}");
        let answers = ["Save project", "Discard", "Cancel", "Discard all"];
        let answer = ask(&cx.egui, "Keep your work?", &words, &answers[..3 + more.min(1)]);
        if matches!(answer, Ending::NotYet) {
            return Some(self);
        }
        let quit = |given_up| cx.send(FileRequest::Attempt(Intent::Quit { given_up }));
        match (answer, self.intent) {
            (Ending::Chosen(0), intent) => cx.send(FileRequest::SaveProject { document, then: Some(intent) }),
            (Ending::Chosen(1), Intent::Quit { given_up }) => quit([given_up, vec![document]].concat()),
            (Ending::Chosen(1), Intent::Open(path)) => cx.send(FileRequest::OpenDiscarding(path)),
            (Ending::Chosen(3), _) => quit(cx.work.unsaved().map(|document| document.id).collect()),
            _ => {}
        }
        None
    }

    fn is_question(&self) -> bool {
        true
    }
}

pub struct Conflict {
    pub document: DocumentId,
    pub path: PathBuf,
    pub then: Option<Intent>,
}

impl Dialog for Conflict {
    fn show(self: Box<Self>, cx: &AppContext, _: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        let name = file_name(&self.path);
        let words = format!(
            "Another window or program has changed {name} since it was opened here. To keep both, save yours under another name."
        );
        let answer = ask(&cx.egui, "The project has changed", &words, &["Save as…", "Replace it", "Cancel"]);
        let Self { document, path, then } = match answer {
            Ending::NotYet => return Some(self),
            _ => *self,
        };
        match answer {
            Ending::Chosen(0) => cx.send(Purpose::Project { document, then }),
            Ending::Chosen(1) => cx.send(FileRequest::Save(path, Saving::Project { document, replaces: true, then })),
            _ => {}
        }
        None
    }

    fn is_question(&self) -> bool {
        true
    }
}

pub struct ImageMissing {
    pub project: Box<Project>,
    pub chooser: Option<FileChooser>,
}

impl Dialog for ImageMissing {
    fn show(mut self: Box<Self>, cx: &AppContext, memory: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        match self.chooser.as_mut().map(|chooser| chooser.show(cx, memory)) {
            Some(Ending::Chosen(path)) => {
                cx.send(FileRequest::OpenProject(Box::new(self.project.with_image(path))));
                return None;
            }
            Some(Ending::Cancelled) => self.chooser = None,
            Some(Ending::NotYet) => {}
            None => {
                let words = format!("The project's picture is no longer at {}.", self.project.image.display());
                match ask(&cx.egui, "Where is the picture?", &words, &["Find it…", "Cancel"]) {
                    Ending::NotYet => {}
                    Ending::Chosen(0) => {
                        self.chooser = Some(FileChooser::new("Find the project's picture", Want::Existing, cx, memory));
                    }
                    _ => return None,
                }
            }
        }
        Some(self)
    }

    fn is_question(&self) -> bool {
        true
    }
}

pub struct Recover(pub AbandonedWork);

impl Dialog for Recover {
    fn show(self: Box<Self>, cx: &AppContext, _: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        let ((image, chain), others) = self.0.projects.split_first()?;
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let name = file_name(image);
        let steps = chain_summary(&chain.steps());
        let words = format!("Diptych did not close properly, and has kept your work on {name}{more}: {steps:.200}.");
        match ask(&cx.egui, "Go on where you left off?", &words, &["Restore", "Discard", "Not now"]) {
            Ending::NotYet => return Some(self),
            Ending::Chosen(0) => cx.send(FileRequest::OpenProject(Box::new(Project::recovered(self.0)))),
            Ending::Chosen(1) => self.0.discard(),
            _ => {}
        }
        None
    }

    fn is_question(&self) -> bool {
        true
    }
}

//! Files on their way in and out. All reading and writing happens off the window's thread.

mod clipboard;
mod figure;
mod opening;
mod recovery;
mod saving;

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::ColorImage;

use self::clipboard::Clipboard;
pub use self::clipboard::{CopiedFile, file_on_system_clipboard};
use self::opening::Opener;
pub use self::opening::Project;
pub use self::recovery::AbandonedWork;
use self::recovery::Recovery;
use self::saving::Saver;
pub use self::saving::{Saving, lossless_extension};
use super::context::{AppContext, ComputeRequest, DocumentId, Kernel, Tool, ViewChange};
use super::dialogs::{DialogRequest, Purpose};
use super::messages::Message;
use crate::codec::Dump;
use crate::document::{Chain, Recipe};

/// Something that takes the place of what is open.
#[derive(Clone)]
pub enum Intent {
    /// A picture, a folder, a project, a recipe, a kernel or a raw dump.
    Open(PathBuf),
    /// A picture of a batch, with the chain that the batch gives it.
    Correct(PathBuf, Chain),
    Paste(Arc<ColorImage>),
    Sample,
    /// To a picture that was left behind.
    Return(DocumentId),
    /// The user has agreed to lose the work of the documents in `given_up`.
    Quit {
        given_up: Vec<DocumentId>,
    },
}

impl Intent {
    pub const QUIT: Self = Self::Quit { given_up: Vec::new() };
}

pub enum FileRequest {
    /// Asks first if work would be lost.
    Attempt(Intent),
    /// Opens a project or a recipe in place of steps that the user has agreed to lose.
    OpenDiscarding(PathBuf),
    OpenProject(Box<Project>),
    Walk(isize),
    Compare {
        pane: usize,
        path: PathBuf,
        dump: Option<Dump>,
    },
    /// To its project's file, or else to one that the user is asked for.
    SaveProject {
        document: DocumentId,
        then: Option<Intent>,
    },
    Save(PathBuf, Saving),
    Paste,
    CopyResult,
    CopyCommandLine,
    /// Gives up opening and copying. Saves go on, since Esc is pressed for many reasons.
    Stop,
    StopSaving,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Saving,
    Opening,
    Copying,
}

pub struct Files {
    opener: Opener,
    saver: Saver,
    clipboard: Clipboard,
    recovery: Recovery,
}

impl Files {
    pub fn new(recovery_folder: Option<PathBuf>, copied_file: Option<CopiedFile>, cx: &AppContext) -> Self {
        let recovery = Recovery::new(recovery_folder);
        recovery.find_abandoned().into_iter().for_each(|work| cx.send(DialogRequest::Recover(work)));
        Self { opener: Opener::default(), saver: Saver::default(), clipboard: Clipboard::new(copied_file), recovery }
    }

    pub fn activity(&self) -> Option<Activity> {
        let all = [
            (self.saver.is_busy(), Activity::Saving),
            (self.opener.is_busy(), Activity::Opening),
            (self.clipboard.is_busy(), Activity::Copying),
        ];
        all.into_iter().find(|(is_under_way, _)| *is_under_way).map(|(_, activity)| activity)
    }

    /// Whether anything is being read or written, but for a picture that waits for a dialog to close.
    pub fn is_busy(&self, cx: &AppContext) -> bool {
        let is_waiting =
            |activity: &Activity| *activity == Activity::Opening && cx.is_modal && cx.work.picture().is_some();
        self.activity().filter(|activity| !is_waiting(activity)).is_some() || self.recovery.is_busy()
    }

    /// Whether a picture is on its way that will take the open one's place.
    pub fn is_loading(&self) -> bool {
        self.opener.is_loading()
    }

    pub fn handle(&mut self, request: FileRequest, cx: &AppContext) {
        match request {
            FileRequest::Attempt(intent) => self.attempt(intent, cx),
            FileRequest::OpenDiscarding(path) => self.opener.open(path, Some(cx.work.chain().clone()), cx),
            FileRequest::OpenProject(project) => self.opener.open_project(*project, cx),
            FileRequest::Walk(offset) => self.opener.walk(offset, cx),
            FileRequest::Compare { pane, path, dump } => self.opener.compare_with(pane, path, dump, cx),
            FileRequest::SaveProject { document, then } => {
                match cx.work.find(document).and_then(|found| found.project.clone()) {
                    Some(file) => self.saver.save(file.path, Saving::Project { document, replaces: false, then }, cx),
                    None => cx.send(Purpose::Project { document, then }),
                }
            }
            FileRequest::Save(path, saving) => self.saver.save(path, saving, cx),
            FileRequest::Paste => self.clipboard.paste(cx),
            FileRequest::CopyResult => self.clipboard.copy_result(cx),
            FileRequest::CopyCommandLine => clipboard::copy_command_line(cx),
            FileRequest::Stop => {
                self.opener = Opener::default();
                self.clipboard.stop();
                self.saver.waiting = None;
            }
            FileRequest::StopSaving => self.saver.stop(),
        }
    }

    /// Another picture loses nothing: the steps go along, and the marks stay with their own.
    fn attempt(&mut self, intent: Intent, cx: &AppContext) {
        let open = &cx.work.document;
        let ask = |document, intent| cx.send(DialogRequest::Unsaved(document, intent));
        match intent {
            // A save may be writing the very file that is to be opened, and it settles what is unsaved.
            intent if self.saver.is_busy() => self.saver.waiting = Some(intent),
            Intent::Quit { ref given_up } => {
                match cx.work.unsaved().find(|document| !given_up.contains(&document.id)) {
                    Some(document) => ask(document.id, intent),
                    None => cx.send(Message::Close),
                }
            }
            Intent::Open(path) if Kernel::is_named_like_one(&path) => open_kernel(path, false, cx),
            Intent::Open(path) if Dump::is_named_like_one(&path) && open.picture.is_some() => {
                cx.send(DialogRequest::Dump { pane: 0, path });
            }
            Intent::Open(ref path)
                if Recipe::is_named_like_one(path) && open.is_unsaved() && open.picture.is_some() =>
            {
                ask(open.id, intent);
            }
            Intent::Open(path) => self.opener.open(path, None, cx),
            Intent::Correct(path, chain) => self.opener.open_from_batch(path, chain, cx),
            Intent::Paste(image) => self.opener.paste(image, cx),
            Intent::Sample => self.opener.open_sample(cx),
            Intent::Return(document) => self.opener.return_to(document, cx),
        }
    }

    /// Picks up finished work.
    pub fn receive(&mut self, cx: &AppContext) {
        self.saver.receive(cx);
        self.clipboard.receive(cx);
        // A dialog is about the picture that was on the screen when it opened, and a save must
        // report on that one too, so the next picture waits for both.
        let is_held_back = cx.work.picture().is_some() && (cx.is_modal || self.saver.is_busy());
        if !is_held_back && let Some(folder) = self.opener.receive(cx) {
            self.recovery.adopt(folder);
        }
    }

    pub fn keep_for_recovery(&mut self, cx: &AppContext) {
        self.recovery.follow(&cx.work, &cx.wake);
    }

    /// For when the window has gone. `was_agreed` if the user was asked about unsaved work.
    pub fn finish(&mut self, cx: &AppContext, was_agreed: bool) {
        self.saver.wait();
        if was_agreed { self.recovery.clear() } else { self.recovery.flush(&cx.work, &cx.wake) }
    }
}

pub fn open_kernel(path: PathBuf, is_new: bool, cx: &AppContext) {
    cx.send(ComputeRequest::OpenKernel { path, is_new });
    cx.send(ViewChange::UsualPanes);
    // A click is then for tracing.
    cx.send(ViewChange::Tool(Tool::Pan));
}

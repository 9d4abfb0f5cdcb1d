//! Files on their way in and out. All reading and writing happens off the window's thread.

mod browser;
mod chooser;
mod clipboard;
mod opening;
mod recovery;
mod saving;

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use eframe::egui::ColorImage;

use self::chooser::Chooser;
pub use self::chooser::Purpose;
use self::opening::Opened;
pub use self::opening::{Intent, Project};
pub use self::recovery::{Orphan, Recovery};
pub use self::saving::Contents;
use self::saving::{Capture, Saved};
use super::app::App;
use super::stage::Kept;
use crate::preview::Task;

#[derive(Default)]
pub struct Files {
    pub chooser: Option<Chooser>,
    /// Cleared once the system has turned out to have none.
    system_dialogs: bool,
    /// Where the last file was chosen.
    folder: Option<PathBuf>,
    loading: Option<Task<Opened>>,
    /// How far the arrow keys have gone from the open picture.
    walked: isize,
    /// How far from it the picture that is being loaded lies.
    walking: Option<isize>,
    comparing: Option<Task<(usize, Kept)>>,
    copying: Option<Task<ColorImage>>,
    saving: Vec<Task<Saved>>,
    /// Closes when the last of them ends.
    last_save: Option<Receiver<()>>,
    /// What waits for the saves to end.
    after_saving: Option<Intent>,
    capture: Option<Capture>,
}

impl Files {
    pub fn new(system_dialogs: bool) -> Self {
        Self { system_dialogs, ..Self::default() }
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some() || self.comparing.is_some()
    }

    pub fn is_capturing(&self) -> bool {
        self.capture.is_some()
    }

    pub fn activity(&self) -> Option<&'static str> {
        let all = [
            (!self.saving.is_empty(), "Saving…"),
            (self.is_loading(), "Opening…"),
            (self.copying.is_some(), "Copying…"),
        ];
        all.into_iter().find(|(is_under_way, _)| *is_under_way).map(|(_, words)| words)
    }

    pub fn stop(&mut self) {
        (self.loading, self.comparing, self.copying, self.after_saving) = (None, None, None, None);
        (self.walked, self.walking) = (0, None);
        self.saving.iter().for_each(Task::cancel);
    }

    /// For when the window has gone, and there is nobody to tell how a save went.
    pub fn finish_saving(&mut self) {
        self.saving.drain(..).for_each(|save| _ = save.wait());
    }
}

impl App {
    pub fn receive_files(&mut self) {
        if let Some(result) = Task::take_finished(&mut self.files.loading) {
            let further = self.files.walking.take().map_or(0, |distance| self.files.walked - distance);
            if let Some(opened) = self.toasts.check(result) {
                self.adopt(opened);
                self.files.walked = further;
            }
            if further != 0 {
                self.walk(0);
            }
        }
        if let Some((side, file)) =
            Task::take_finished(&mut self.files.comparing).and_then(|result| self.toasts.check(result))
        {
            self.stage.sides.set_file(side, file);
        }
        if let Some(image) = Task::take_finished(&mut self.files.copying).and_then(|result| self.toasts.check(result)) {
            self.ctx.copy_image(image);
            self.toasts.tell("copied the result");
        }
        self.receive_saves();
    }
}

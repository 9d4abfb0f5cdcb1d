//! Asking for a file: by the system's dialog, or by our own where the system has none.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::browser::Browser;
use super::{Ending, buttons, modal};
use crate::codec;
use crate::document::Recipe;
use crate::gui::context::{AppContext, Kernel, is_same_file};
use crate::gui::text::file_name;
use crate::gui::toasts::Toast;
use crate::preview::Task;

/// rfd answers "cancelled" when it has no dialog to show. Nobody cancels this quickly.
const QUICKER_THAN_A_PERSON: Duration = Duration::from_millis(400);

/// What one choice of a file leaves for the next.
pub struct ChooserMemory {
    /// Cleared once the system has turned out to have none.
    pub system_dialogs: bool,
    /// Where the last file was chosen.
    pub folder: Option<PathBuf>,
}

#[derive(Clone)]
pub enum Want {
    Existing,
    Folder,
    /// A name to offer, and the extensions allowed.
    New(String, Vec<&'static str>),
}

#[derive(Clone)]
pub struct FileQuery {
    pub title: &'static str,
    pub want: Want,
    pub folder: PathBuf,
    /// The files that a new one must not replace.
    in_use: Vec<PathBuf>,
}

impl FileQuery {
    /// Gives a new file the offered extension, unless it has one that will do.
    pub fn completed(&self, path: PathBuf) -> PathBuf {
        match &self.want {
            Want::New(offered, allowed)
                if !allowed
                    .iter()
                    .any(|known| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(known))) =>
            {
                path.with_added_extension(Path::new(offered).extension().unwrap_or_default())
            }
            _ => path,
        }
    }

    /// Why this name cannot be given to a new file, if it cannot.
    pub fn objection(&self, path: &Path) -> Option<String> {
        let is_in_use = matches!(self.want, Want::New(..)) && self.in_use.iter().any(|used| is_same_file(used, path));
        is_in_use.then(|| format!("Your work starts from {}. Choose another name.", file_name(path)))
    }

    pub fn lists(&self, path: &Path) -> bool {
        !matches!(self.want, Want::Folder)
            && [
                codec::looks_like_picture,
                Recipe::is_named_like_one,
                Kernel::is_named_like_one,
                codec::Dump::is_named_like_one,
            ]
            .iter()
            .any(|is| is(path))
    }

    fn ask_system(&self) -> Option<PathBuf> {
        let dialog = rfd::AsyncFileDialog::new().set_title(self.title).set_directory(&self.folder);
        let chosen = match &self.want {
            Want::Existing => pollster::block_on(dialog.pick_file()),
            Want::Folder => pollster::block_on(dialog.pick_folder()),
            Want::New(name, _) => pollster::block_on(dialog.set_file_name(name).save_file()),
        };
        chosen.map(|file| file.path().into())
    }
}

enum Asking {
    System(Task<Option<PathBuf>>, Instant),
    Own(Box<Browser>),
}

pub struct FileChooser {
    query: FileQuery,
    asking: Asking,
}

impl FileChooser {
    pub fn new(title: &'static str, want: Want, cx: &AppContext, memory: &ChooserMemory) -> Self {
        let project = cx.work.document.project.as_ref().map(|file| &file.path);
        let known = project.into_iter().chain(&cx.work.place).chain(&cx.preferences.recent);
        let beside = || known.filter_map(|path| path.parent()).find(|folder| folder.is_dir()).map(Path::to_path_buf);
        let folder = memory.folder.clone().or_else(beside).or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        let query = FileQuery { title, want, folder, in_use: cx.work.files_in_use() };
        Self { asking: Asking::start(query.clone(), cx, memory), query }
    }

    pub(super) fn show(&mut self, cx: &AppContext, memory: &mut ChooserMemory) -> Ending<PathBuf> {
        let ending = match &mut self.asking {
            Asking::Own(browser) => browser.show(&cx.egui, &cx.wake),
            Asking::System(task, since) => match task.finished().map(|answer| answer.ok().flatten()) {
                Some(Some(path)) => self.accept_from_system(path, cx, memory),
                Some(None) if since.elapsed() < QUICKER_THAN_A_PERSON => {
                    memory.system_dialogs = false;
                    self.asking = Asking::start(self.query.clone(), cx, memory);
                    cx.egui.request_repaint();
                    Ending::NotYet
                }
                Some(None) => Ending::Cancelled,
                None => modal(&cx.egui, self.query.title, 320.0, |ui| {
                    ui.weak("Choose in the system's file dialog.");
                    if buttons(ui, |ui| ui.button("Cancel").clicked()) { Ending::Cancelled } else { Ending::NotYet }
                }),
            },
        };
        if let Ending::Chosen(path) = &ending {
            memory.folder = path.parent().map(Path::to_path_buf);
        }
        ending
    }

    fn accept_from_system(&mut self, typed: PathBuf, cx: &AppContext, memory: &ChooserMemory) -> Ending<PathBuf> {
        let whole = self.query.completed(typed.clone());
        if let Some(objection) = self.query.objection(&whole) {
            cx.send(Toast::error(objection));
            self.asking = Asking::start(self.query.clone(), cx, memory);
        } else if whole != typed && whole.exists() {
            // The system has asked before replacing only the name that was typed.
            self.asking = Asking::Own(Box::new(Browser::replacing(self.query.clone(), whole)));
        } else {
            return Ending::Chosen(whole);
        }
        Ending::NotYet
    }
}

impl Asking {
    fn start(query: FileQuery, cx: &AppContext, memory: &ChooserMemory) -> Self {
        match memory.system_dialogs {
            true => Self::System(Task::spawn(&cx.wake, move |_| Ok(query.ask_system())), Instant::now()),
            false => Self::Own(Box::new(Browser::new(query))),
        }
    }
}

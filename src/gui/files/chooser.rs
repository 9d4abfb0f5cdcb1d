//! Asking for a file: by the system's dialog, or by our own where the system has none.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::browser::Browser;
use super::{Contents, Intent, Project};
use crate::codec::{self, Format};
use crate::document::{PROJECT_EXTENSION, Recipe};
use crate::gui::app::App;
use crate::gui::dialogs::{Dialog, DumpDialog, Ending, waiting_for_system};
use crate::gui::kernel::Kernel;
use crate::param::Value;
use crate::preview::{Sweep, Task};

/// rfd answers "cancelled" when it has no dialog to show. Nobody cancels this quickly.
const QUICKER_THAN_A_PERSON: Duration = Duration::from_millis(400);

/// What the file is for.
pub enum Purpose {
    Open,
    /// To show on this side.
    Compare(usize),
    /// For this parameter of the selected step.
    Mask(&'static str),
    Locate(Project),
    Result(Contents),
    /// With what to do once it is saved.
    Project(Option<Intent>),
    View,
    NewKernel,
    Nvrtc,
    ModelFolder,
    Csv(Sweep),
    Json(Sweep),
    /// The batch's input folder, or its output folder.
    BatchFolder(usize),
}

#[derive(Clone)]
pub enum Want {
    Existing,
    Folder,
    /// A name to offer, and the extensions allowed.
    New(String, Vec<&'static str>),
}

#[derive(Clone)]
pub struct Question {
    pub title: &'static str,
    pub want: Want,
    pub folder: PathBuf,
}

impl Question {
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

pub struct Chooser {
    purpose: Purpose,
    question: Question,
    asking: Asking,
}

impl App {
    pub fn choose(&mut self, purpose: Purpose) {
        let (stem, pictures) =
            (self.work.stem(), || Format::ALL.iter().flat_map(|format| format.extensions()).copied().collect());
        let (title, want) = match &purpose {
            Purpose::Open => ("Open a picture or a project", Want::Existing),
            Purpose::Compare(_) => ("Compare with a file", Want::Existing),
            Purpose::Mask(_) => ("Choose a mask", Want::Existing),
            Purpose::Locate(_) => ("Find the project's picture", Want::Existing),
            Purpose::Result(contents) => {
                let ending = if *contents == Contents::Mask { "mask" } else { "result" };
                ("Save the result", Want::New(format!("{stem}-{ending}.{}", self.preferences.extension), pictures()))
            }
            Purpose::Project(_) => {
                ("Save the project", Want::New(format!("{stem}.{PROJECT_EXTENSION}"), Recipe::EXTENSIONS.into()))
            }
            Purpose::View => ("Export this view", Want::New(format!("{stem}-view.png"), pictures())),
            Purpose::NewKernel => ("Start a new kernel", Want::New("kernel.cu".into(), vec!["cu"])),
            Purpose::Nvrtc => ("Choose the folder with NVRTC's library", Want::Folder),
            Purpose::ModelFolder => ("Choose the folder for model.safetensors", Want::Folder),
            Purpose::Csv(_) => ("Export the times", Want::New("times.csv".into(), vec!["csv"])),
            Purpose::Json(_) => ("Export the times", Want::New("times.json".into(), vec!["json"])),
            Purpose::BatchFolder(_) => ("Choose a folder", Want::Folder),
        };
        let known = [&self.work.project, &self.work.image].into_iter().flatten().chain(&self.preferences.recent);
        let beside = known.filter_map(|path| path.parent()).find(|folder| folder.is_dir()).map(Path::to_path_buf);
        let folder = self.files.folder.clone().or(beside).or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        let question = Question { title, want, folder };
        let asking = match (self.files.system_dialogs, question.clone()) {
            (true, question) => {
                Asking::System(Task::spawn(&self.wake, move |_| Ok(question.ask_system())), Instant::now())
            }
            (false, question) => Asking::Own(Box::new(Browser::new(question))),
        };
        self.files.chooser = Some(Chooser { purpose, question, asking });
    }

    pub fn show_chooser(&mut self) {
        let Some(mut chooser) = self.files.chooser.take() else { return };
        let ending = match &mut chooser.asking {
            Asking::Own(browser) => browser.show(&self.ctx, &self.wake),
            Asking::System(task, since) => match task.finished().map(|answer| answer.ok().flatten()) {
                // The system has asked before replacing only the name that was typed.
                Some(Some(path)) => match chooser.question.completed(path.clone()) {
                    whole if whole != path && whole.exists() => {
                        chooser.asking = Asking::Own(Box::new(Browser::replacing(chooser.question.clone(), whole)));
                        Ending::NotYet
                    }
                    whole => Ending::Chosen(whole),
                },
                Some(None) if since.elapsed() < QUICKER_THAN_A_PERSON => {
                    self.files.system_dialogs = false;
                    chooser.asking = Asking::Own(Box::new(Browser::new(chooser.question.clone())));
                    self.ctx.request_repaint();
                    Ending::NotYet
                }
                Some(None) => Ending::Cancelled,
                None => waiting_for_system(&self.ctx, chooser.question.title),
            },
        };
        match ending {
            Ending::NotYet => self.files.chooser = Some(chooser),
            Ending::Cancelled => self.ctx.request_repaint(),
            Ending::Chosen(path) => self.use_file(chooser.purpose, path),
        }
    }

    fn use_file(&mut self, purpose: Purpose, path: PathBuf) {
        self.files.folder = path.parent().map(Path::to_path_buf);
        self.ctx.request_repaint();
        match purpose {
            Purpose::Open => self.attempt(Intent::Open(path)),
            Purpose::Compare(side) if codec::Dump::is_named_like_one(&path) => {
                self.dialog = Some(Dialog::Dump(DumpDialog::new(side, path, self)))
            }
            Purpose::Compare(side) => self.compare_with(side, path, None),
            Purpose::NewKernel => self.open_kernel(path, true),
            Purpose::Nvrtc => self.preferences.nvrtc = Some(path),
            Purpose::ModelFolder => self.use_model_folder(Some(path)),
            Purpose::Mask(name) => {
                if let Some(link) = self.work.selected_link() {
                    self.toasts.check(link.set(name, Some(Value::File(path))));
                }
            }
            Purpose::Locate(project) => {
                self.dialog = None;
                self.open_project(Project { image: path, is_changed: true, ..project });
            }
            Purpose::Result(contents) => self.save_result(path, contents),
            Purpose::Project(next) => self.save_project(path, next),
            Purpose::View => self.save_view(path),
            Purpose::Csv(sweep) => self.save_text(path, sweep.to_csv()),
            Purpose::Json(sweep) => self.save_text(path, sweep.to_json()),
            Purpose::BatchFolder(which) => {
                if let Some(Dialog::Batch(batch)) = &mut self.dialog {
                    batch.folders[which] = path.to_string_lossy().into();
                }
            }
        }
    }
}

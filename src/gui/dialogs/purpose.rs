//! What a file is asked for, and what then becomes of it.

use std::path::PathBuf;

use super::chooser::{ChooserMemory, FileChooser, Want};
use super::{Dialog, DialogRequest, Ending};
use crate::codec::{Dump, Format, SaveOptions};
use crate::document::{PROJECT_EXTENSION, Recipe};
use crate::gui::context::{AppContext, DocumentId, ExportSettings, KernelChange, PreferenceChange};
use crate::gui::files::{FileRequest, Intent, Saving, lossless_extension, open_kernel};
use crate::gui::messages::Message;
use crate::gui::tools::cutout::Contents;
use crate::param::{Param, Value};

pub enum Purpose {
    Open,
    /// To show in this pane.
    Compare(usize),
    /// For this parameter of the selected step.
    Setting(&'static Param),
    Result,
    Export(ExportSettings),
    /// With what to do once it is saved.
    Project {
        document: DocumentId,
        then: Option<Intent>,
    },
    Figure,
    NewKernel,
    Nvrtc,
    Headers,
    /// To write `text` to. The file is offered as `name`, whose extension it must have.
    Text {
        name: &'static str,
        text: String,
    },
}

impl From<Purpose> for Message {
    fn from(purpose: Purpose) -> Self {
        DialogRequest::Choose(purpose).into()
    }
}

pub struct ChooseDialog {
    purpose: Purpose,
    chooser: FileChooser,
}

impl ChooseDialog {
    pub fn new(purpose: Purpose, cx: &AppContext, memory: &ChooserMemory) -> Self {
        let stem = cx.work.document.stem();
        let picture = |ending: &str, extension: &str| {
            let allowed = Format::ALL.iter().flat_map(|format| format.extensions()).copied().collect();
            Want::New(format!("{stem}-{ending}.{extension}"), allowed)
        };
        let (title, want) = match &purpose {
            Purpose::Open => ("Open a picture or a project", Want::Existing),
            Purpose::Compare(_) => ("Compare with a file", Want::Existing),
            Purpose::Setting(param) if param.in_colour => ("Choose a picture", Want::Existing),
            Purpose::Setting(_) => ("Choose a mask", Want::Existing),
            Purpose::Result => ("Save the result", picture("result", usual_extension(cx))),
            Purpose::Export(settings) => {
                let ending = if settings.contents == Contents::Mask { "mask" } else { "result" };
                ("Export the result", picture(ending, settings.format.extensions()[0]))
            }
            Purpose::Project { document, .. } => {
                let stem = cx.work.find(*document).map_or(stem.clone(), |document| document.stem());
                ("Save the project", Want::New(format!("{stem}.{PROJECT_EXTENSION}"), Recipe::EXTENSIONS.into()))
            }
            Purpose::Figure => ("Export a figure", picture("figure", "png")),
            Purpose::NewKernel => ("Start a new kernel", Want::New("kernel.cu".into(), vec!["cu"])),
            Purpose::Nvrtc => ("Choose the folder with NVRTC's library", Want::Folder),
            Purpose::Headers => ("Choose a folder of headers", Want::Folder),
            Purpose::Text { name, .. } => {
                ("Export the numbers", Want::New((*name).into(), name.rsplit('.').take(1).collect()))
            }
        };
        Self { purpose, chooser: FileChooser::new(title, want, cx, memory) }
    }
}

/// The last one used, unless the picture holds floats, which that might clip.
fn usual_extension(cx: &AppContext) -> &str {
    let floats = cx
        .work
        .picture()
        .map(|picture| &picture.image.picture)
        .filter(|picture| picture.raster.shape().depth.is_float());
    floats.map_or(&cx.preferences.extension, |picture| lossless_extension(picture))
}

impl Dialog for ChooseDialog {
    fn show(mut self: Box<Self>, cx: &AppContext, memory: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        match self.chooser.show(cx, memory) {
            Ending::NotYet => return Some(self),
            Ending::Chosen(path) => use_file(self.purpose, path, cx),
            Ending::Cancelled => {}
        }
        None
    }

    fn is_question(&self) -> bool {
        true
    }
}

fn use_file(purpose: Purpose, path: PathBuf, cx: &AppContext) {
    let save = |path, saving| cx.send(FileRequest::Save(path, saving));
    match purpose {
        Purpose::Open => cx.send(FileRequest::Attempt(Intent::Open(path))),
        Purpose::Compare(pane) if Dump::is_named_like_one(&path) => cx.send(DialogRequest::Dump { pane, path }),
        Purpose::Compare(pane) => cx.send(FileRequest::Compare { pane, path, dump: None }),
        Purpose::Setting(param) => cx.edit_selected(|link| link.step.set(param.name, Some(Value::File(path)))),
        Purpose::Result => save(path, Saving::Result(Contents::Result, SaveOptions::default())),
        Purpose::Export(settings) => {
            settings.encoding.quality.into_iter().for_each(|quality| cx.send(PreferenceChange::Quality(quality)));
            save(path, Saving::Result(settings.contents, settings.options()));
            cx.send(Message::Export(None));
        }
        Purpose::Project { document, then } => save(path, Saving::Project { document, replaces: true, then }),
        Purpose::Figure => save(path, Saving::Figure),
        Purpose::NewKernel => open_kernel(path, true, cx),
        Purpose::Nvrtc => cx.send(PreferenceChange::Nvrtc(Some(path))),
        Purpose::Headers => cx.send(KernelChange::IncludeFolder(path, true)),
        Purpose::Text { text, .. } => save(path, Saving::Text(text)),
    }
}

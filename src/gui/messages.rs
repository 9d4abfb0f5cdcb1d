//! What the window's parts ask of each other. A part changes only its own state, and sends a
//! message for anything else. `App` hands each message to the owner of the state that it is about.

use std::cell::RefCell;
use std::path::PathBuf;

use super::commands::Command;
use super::context::{ComputeRequest, Edit, ExportSettings, PreferenceChange, ViewChange, WorkEvent};
use super::dialogs::DialogRequest;
use super::files::FileRequest;
use super::toasts::Toast;
use super::viewer::ViewerRequest;

pub enum Message {
    Command(Command),
    Edit(Edit),
    Work(WorkEvent),
    View(ViewChange),
    Preference(PreferenceChange),
    Compute(ComputeRequest),
    Viewer(ViewerRequest),
    File(FileRequest),
    Dialog(DialogRequest),
    Toast(Toast),
    /// Starts or changes an export, or ends it.
    Export(Option<ExportSettings>),
    /// Looks for the model in this folder, or in its usual one.
    ModelFolder(Option<PathBuf>),
    /// The user has agreed to close the window.
    Close,
}

macro_rules! messages_from {
    ($($Variant:ident($Type:ty)),+) => {
        $(impl From<$Type> for Message {
            fn from(content: $Type) -> Self {
                Self::$Variant(content)
            }
        })+
    };
}

messages_from!(
    Command(Command),
    Edit(Edit),
    Work(WorkEvent),
    View(ViewChange),
    Preference(PreferenceChange),
    Compute(ComputeRequest),
    Viewer(ViewerRequest),
    File(FileRequest),
    Dialog(DialogRequest),
    Toast(Toast)
);

#[derive(Default)]
pub struct Outbox(RefCell<Vec<Message>>);

impl Outbox {
    pub fn send(&self, message: impl Into<Message>) {
        self.0.borrow_mut().push(message.into());
    }

    pub fn take(&self) -> Vec<Message> {
        self.0.take()
    }
}

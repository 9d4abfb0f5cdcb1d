//! Shortcuts, the clipboard and dropped files, turned into messages.

use std::path::Path;

use eframe::egui::{Event, Key};

use super::commands::Command;
use super::context::AppContext;
use super::files::{FileRequest, Intent};
use super::toasts::Toast;

/// `was_typing` if a text field had the focus as the last frame ended. egui takes it away before a frame that has an
/// Esc, and that Esc means no more than leaving the field.
pub fn read(cx: &AppContext, was_typing: bool) {
    if cx.is_modal {
        return;
    }
    let attempt = |intent| cx.send(FileRequest::Attempt(intent));
    if let Some(path) = cx.egui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_path_buf())) {
        attempt(Intent::Open(path));
    }
    if cx.egui.text_edit_focused() || (was_typing && cx.egui.input(|input| input.key_pressed(Key::Escape))) {
        return;
    }
    for event in cx.egui.input(|input| input.events.clone()) {
        match event {
            Event::Copy => cx.send(Command::Copy),
            Event::PasteImage(image) => attempt(Intent::Paste(image)),
            // A file's name, copied as text.
            Event::Paste(text) if Path::new(text.trim()).is_file() => attempt(Intent::Open(text.trim().into())),
            Event::Paste(_) => cx.send(Toast::error("the clipboard holds no picture")),
            _ => {}
        }
    }
    Command::pressed(&cx.egui).into_iter().for_each(|command| cx.send(command));
}

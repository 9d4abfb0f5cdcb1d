//! The keys that cut, copy and paste. Left to eframe, Ctrl+V would be dropped when the clipboard holds only a file,
//! which is how Explorer copies one.

use eframe::egui::{Event, Key, Modifiers, ViewportCommand};

use super::commands::Command;
use super::context::AppContext;

/// Turns those keys into what they stand for, before a frame sees them.
pub fn translate(events: &mut Vec<Event>, cx: &AppContext) {
    events.retain_mut(|event| {
        let Event::Key { key, modifiers, pressed: true, .. } = *event else { return true };
        match meaning(key, modifiers) {
            Key::Cut => *event = Event::Cut,
            Key::Copy => *event = Event::Copy,
            Key::Paste if cx.egui.text_edit_focused() => cx.egui.send_viewport_cmd(ViewportCommand::RequestPaste),
            Key::Paste if !cx.is_modal => cx.send(Command::Paste),
            _ => {}
        }
        meaning(key, modifiers) != Key::Paste
    });
}

fn meaning(key: Key, modifiers: Modifiers) -> Key {
    match key {
        Key::X if modifiers.command_only() => Key::Cut,
        Key::C if modifiers.command_only() => Key::Copy,
        Key::V if modifiers.command_only() => Key::Paste,
        Key::Delete if cfg!(windows) && modifiers.shift => Key::Cut,
        Key::Insert if cfg!(windows) && modifiers.ctrl => Key::Copy,
        Key::Insert if cfg!(windows) && modifiers.shift => Key::Paste,
        key => key,
    }
}

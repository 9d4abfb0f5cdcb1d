//! The window. It draws state and carries out commands; the arithmetic is in `preview`.
//!
//! The shared state is in `context`. Each part (the `viewer`, the `panels`, the `dialogs` and `files`)
//! owns its own state, reads the context and sends `messages`, which `App` delivers. Every command that
//! a user can give is a row of `commands`, and `actions` says what it does.

mod actions;
mod app;
mod clipboard_keys;
mod commands;
mod context;
mod dialogs;
mod files;
mod icons;
mod input;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod messages;
mod panels;
mod probe;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod toasts;
mod tools;
mod viewer;
mod widgets;

use std::path::PathBuf;

use eframe::egui;

use crate::error::{Error, Result};
use app::{App, Environment};
pub use probe::Probe;

const APP_ID: &str = "diptych";

/// Opens the window on a picture or a project, or on the sample photo, and returns when it closes.
pub fn run(path: Option<PathBuf>, model_folder: Option<PathBuf>) -> Result<()> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/diptych.png")).unwrap_or_default();
    let viewport = egui::ViewportBuilder::default()
        .with_app_id(APP_ID)
        .with_icon(icon)
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([960.0, 560.0]);
    let options = eframe::NativeOptions {
        viewport,
        // Dithering would change the pixels that people are here to judge.
        dithering: false,
        clipboard_shortcuts: false,
        #[cfg(target_os = "linux")]
        event_loop_builder: linux::prefer_x11(),
        ..Default::default()
    };
    let environment = Environment {
        recovery_folder: eframe::storage_dir(APP_ID).map(|folder| folder.join("recovery")),
        system_dialogs: true,
        copied_file: Some(files::file_on_system_clipboard),
        look_for_gpu: true,
        chosen_gpu: crate::gpu::chosen_device(),
        model_folder,
    };
    let create: eframe::AppCreator = Box::new(|creation| {
        #[cfg(target_os = "macos")]
        macos::quit_by_closing();
        Ok(Box::new(App::new(creation, environment, path)))
    });
    eframe::run_native("Diptych", options, create).map_err(|cause| match cause {
        eframe::Error::WinitEventLoop(_) => {
            Error::invalid("there is no display to open the window on; the commands in diptych --help need none")
        }
        cause => Error::invalid(format!("the display cannot show the window: {cause}")),
    })
}

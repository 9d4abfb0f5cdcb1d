//! The window. It draws state and carries out commands; the arithmetic is in `preview`.
//!
//! `App` holds the state: the `work` being edited, the `processors` that compute it, the `stage`
//! that shows it, and the `files` on their way in and out. Every command is a row of `commands`.

mod actions;
mod app;
mod commands;
mod dialogs;
mod files;
mod icons;
mod kernel;
mod panels;
mod preferences;
mod processors;
mod stage;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod toasts;
mod widgets;
mod work;

use std::path::PathBuf;

use eframe::egui;

use crate::error::{Error, Result};
use app::{App, Surroundings};

const APP_ID: &str = "diptych";

/// Opens the window on a picture or a project, or on the sample photo, and returns when it closes.
pub fn run(path: Option<PathBuf>, model_folder: Option<PathBuf>) -> Result<()> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/diptych.png")).unwrap_or_default();
    let viewport = egui::ViewportBuilder::default()
        .with_app_id(APP_ID)
        .with_icon(icon)
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([960.0, 560.0]);
    // Dithering would change the pixels that people are here to judge.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let surroundings = Surroundings {
        recovery_folder: eframe::storage_dir(APP_ID).map(|folder| folder.join("recovery")),
        system_dialogs: true,
        look_for_gpu: true,
        model_folder,
    };
    eframe::run_native("Diptych", options, Box::new(|creation| Ok(Box::new(App::new(creation, surroundings, path)))))
        .map_err(|cause| match cause {
            eframe::Error::WinitEventLoop(_) => {
                Error::invalid("there is no display to open the window on; the commands in diptych --help need none")
            }
            cause => Error::invalid(format!("the display cannot show the window: {cause}")),
        })
}

//! Copying and pasting.

use std::path::{Path, PathBuf};

use eframe::egui::ColorImage;

use super::Intent;
use crate::codec::{self, Loaded};
use crate::document::command_line;
use crate::error::Result;
use crate::gui::app::App;
use crate::preview::{Task, apart};
use crate::raster::{Channels, Depth, Raster, Shape};

/// With alpha only if some of it is transparent.
pub fn picture(image: &ColorImage) -> Result<Loaded> {
    let [width, height] = image.resolution();
    Shape { width, height, channels: Channels::Rgba, depth: Depth::U8 }.checked()?;
    let samples: Vec<_> = image.pixels().iter().flat_map(|colour| colour.to_srgba_unmultiplied()).collect();
    let raster = Raster::from_samples(width, height, Channels::Rgba, &samples);
    let raster =
        if raster.has_transparency() { raster } else { raster.converted(Channels::Rgb, Depth::U8).into_owned() };
    Ok(Loaded { picture: raster.into(), notices: Vec::new() })
}

impl App {
    pub fn copy_result(&mut self) {
        let Some(result) = self.processors.result().cloned() else { return };
        let convert = move || {
            let srgb = codec::to_srgb(&result.picture);
            let rgba = srgb.converted(Channels::Rgba, Depth::U8);
            Ok(ColorImage::from_rgba_unmultiplied([rgba.width(), rgba.height()], rgba.bytes()))
        };
        self.files.copying = Some(Task::spawn(&self.wake, |_| apart(convert)));
    }

    pub fn copy_command_line(&mut self) {
        let input = self.work.image.as_deref().unwrap_or(Path::new("input.png"));
        let output = PathBuf::from(format!("{}-result.png", self.work.stem()));
        if let Some(line) = self.toasts.check(command_line(&self.work.steps(), input, &output)) {
            self.ctx.copy_text(line);
            self.toasts.tell("copied the steps as a command line");
        }
    }

    /// File managers copy a file as its name.
    pub fn paste_text(&mut self, text: &str) {
        match Path::new(text.trim()) {
            path if path.is_file() => self.attempt(Intent::Open(path.into())),
            _ => self.toasts.error("the clipboard holds no picture"),
        }
    }
}

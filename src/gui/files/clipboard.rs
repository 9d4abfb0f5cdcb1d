//! Copying and pasting.

use std::path::{Path, PathBuf};

use eframe::egui::{ColorImage, ViewportCommand};

use super::saving::{remarks, result_of};
use super::{FileRequest, Intent};
use crate::codec::{self, Picture};
use crate::document::{Shell, command_line};
use crate::error::Result;
use crate::gui::context::AppContext;
use crate::preview::{Task, in_own_pool};
use crate::raster::{Channels, Depth, Raster, Shape};

/// With alpha only if some of it is transparent.
pub fn picture(image: &ColorImage) -> Result<Picture> {
    let [width, height] = image.resolution();
    Shape { width, height, channels: Channels::Rgba, depth: Depth::U8 }.checked()?;
    let samples: Vec<_> = image.pixels().iter().flat_map(|colour| colour.to_srgba_unmultiplied()).collect();
    let raster = Raster::from_samples(width, height, Channels::Rgba, &samples);
    let raster =
        if raster.has_transparency() { raster } else { raster.converted(Channels::Rgb, Depth::U8).into_owned() };
    Ok(raster.into())
}

/// Asks a clipboard for a file that was copied in a file manager.
pub type CopiedFile = fn() -> Option<PathBuf>;

pub fn file_on_system_clipboard() -> Option<PathBuf> {
    arboard::Clipboard::new().ok()?.get().file_list().ok()?.into_iter().find(|path| path.exists())
}

pub struct Clipboard {
    copied_file: Option<CopiedFile>,
    copying: Option<Task<(ColorImage, Vec<String>)>>,
}

impl Clipboard {
    pub fn new(copied_file: Option<CopiedFile>) -> Self {
        Self { copied_file, copying: None }
    }

    /// A file comes first, since its name or its icon may be there as well. The rest arrives as an event.
    pub fn paste(&self, cx: &AppContext) {
        match self.copied_file.and_then(|ask| ask()) {
            Some(path) => cx.send(FileRequest::Attempt(Intent::Open(path))),
            None => cx.egui.send_viewport_cmd(ViewportCommand::RequestPaste),
        }
    }

    pub fn stop(&mut self) {
        self.copying = None;
    }

    pub fn is_busy(&self) -> bool {
        self.copying.is_some()
    }

    pub fn copy_result(&mut self, cx: &AppContext) {
        let Some(compute) = result_of(cx.work.export_steps(), cx) else { return };
        let remarks = remarks(cx);
        self.copying = Some(Task::spawn(&cx.wake, move |cancel| {
            in_own_pool(|| {
                let result = compute(cancel)?;
                let srgb = codec::to_srgb(&result);
                let rgba = srgb.converted(Channels::Rgba, Depth::U8);
                Ok((ColorImage::from_rgba_unmultiplied([rgba.width(), rgba.height()], rgba.bytes()), remarks))
            })
        }));
    }

    pub fn receive(&mut self, cx: &AppContext) {
        if let Some((image, remarks)) = Task::take_finished(&mut self.copying).and_then(|result| cx.check(result)) {
            cx.egui.copy_image(image);
            cx.tell("copied the result");
            remarks.into_iter().for_each(|remark| cx.tell(remark));
        }
    }
}

pub fn copy_command_line(cx: &AppContext) {
    let document = &cx.work.document;
    let input = document.image_path.as_deref().unwrap_or(Path::new("input.png"));
    let output = PathBuf::from(format!("{}-result.png", document.stem()));
    let shell = Shell::of_user();
    if let Some(line) = cx.check(command_line(&cx.work.export_steps(), input, &output, shell)) {
        cx.egui.copy_text(line);
        cx.tell(format!("copied the steps as a command line for {}", shell.name()));
    }
}

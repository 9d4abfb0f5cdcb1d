//! Why a kernel has not run, and the control that gets it further.

use eframe::egui::{RichText, Ui};

use super::call;
use crate::error::Error;
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, Kernel, KernelChange, split_line};
use crate::gui::dialogs::Purpose;
use crate::gui::text;
use crate::gui::theme::palette;
use crate::gui::widgets::{code, main_button, note, wrapped};
use crate::lab::OFFER;

/// How the lab's messages start a line that they ask for, and tell of headers that were not found.
const ASKS_FOR_LINE: &str = "\"// @";
const ASKS_FOR_HEADERS: &str = "; add its folder with -I";
const ASKS_FOR_COMPILER: &str = "--fetch-compiler";

pub fn show(ui: &mut Ui, cx: &AppContext, kernel: &Kernel) {
    let warn = |ui: &mut Ui, words: &str| _ = wrapped(ui, RichText::new(words).small().color(palette(ui).warning));
    let Some(error) = &kernel.error else {
        let mut notices = kernel.shown.iter().flat_map(|shown| &shown.trial.notices);
        if notices.any(|notice| notice.contains(ASKS_FOR_COMPILER)) {
            compiler(ui, cx, kernel);
        }
        return;
    };
    let words = error.to_string();
    let asked: Vec<_> = words.split(ASKS_FOR_LINE).skip(1).map(|line| split_line(line).0).collect();
    let arrays: Vec<_> = asked.iter().filter_map(|subject| subject.strip_prefix("fill ")).collect();
    if kernel.lacks_compiler {
        let is_plain = words.contains(ASKS_FOR_COMPILER);
        warn(
            ui,
            &if is_plain {
                "Compiling a kernel needs NVRTC, and none was found.".into()
            } else {
                text::sentence(words)
            },
        );
        compiler(ui, cx, kernel);
    } else if !arrays.is_empty() {
        warn(ui, &format!("The file does not say what is in {}.", arrays.join(" and ")));
        arrays.iter().for_each(|name| call::row(ui, cx, kernel, &format!("fill {name}"), ""));
        wrapped(
            ui,
            note(
                "Type its numbers, or \"gaussian 2\" for a row with a sigma of 2, or \"gaussian2d 2\" for the square.",
            ),
        );
    } else if asked == ["kernel"] {
        warn(ui, "Nothing launches its kernels. Which one should run?");
        for name in kernel.source.iter().flat_map(|source| source.kernels()) {
            if ui.button(name).clicked() {
                cx.send(KernelChange::Line(format!("kernel {name}")));
            }
        }
    } else {
        match words.replace(ASKS_FOR_HEADERS, "") {
            _ if *error == Error::Cancelled => warn(ui, "Stopped."),
            log if log.contains('\n') => _ = wrapped(ui, code(shortened(&log, kernel)).color(palette(ui).warning)),
            cause => warn(ui, &cause),
        }
        if words.contains(ASKS_FOR_HEADERS) && main_button(ui, "Find the headers…").clicked() {
            cx.send(Purpose::Headers);
        }
        if !matches!(error, Error::Invalid(_)) && ui.button("Run it again").clicked() {
            cx.send(KernelChange::RunAgain);
        }
    }
}

/// A compiler's log without the kernel's folder, and without the carets, which point nowhere once lines are wrapped.
fn shortened(log: &str, kernel: &Kernel) -> String {
    let file = std::path::absolute(&kernel.path).unwrap_or_default();
    let log = file.parent().map_or(log.into(), |folder| log.replace(&folder.join("").display().to_string(), ""));
    log.lines().filter(|line| !matches!(line.trim(), "" | "^")).collect::<Vec<_>>().join("\n")
}

fn compiler(ui: &mut Ui, cx: &AppContext, kernel: &Kernel) {
    wrapped(ui, note(OFFER));
    ui.horizontal(|ui| {
        if kernel.is_installing() {
            ui.label("Installing…");
            if ui.button("Cancel").clicked() {
                cx.send(Command::Stop);
            }
            return;
        }
        if main_button(ui, "Install NVRTC").clicked() {
            cx.send(KernelChange::InstallCompiler);
        }
        if ui.button("Find NVRTC…").clicked() {
            cx.send(Purpose::Nvrtc);
        }
    });
}

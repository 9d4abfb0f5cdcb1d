//! The chain applied to a folder.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use eframe::egui::{Checkbox, Grid, ProgressBar, RichText, ScrollArea, TextEdit, TextStyle, Ui, vec2};

use super::chooser::{ChooserMemory, FileChooser, Want};
use super::{Dialog, Ending, buttons, modal};
use crate::codec::Format;
use crate::engine::batch::{Batch, Destination};
use crate::engine::{Backend, Processors};
use crate::error::{Error, Result};
use crate::gui::context::{AppContext, Encoding, PreferenceChange};
use crate::gui::panels::encoding_controls;
use crate::gui::text;
use crate::gui::theme::{GAP, palette};
use crate::gui::widgets::{dropdown, main_button, note, one_line};
use crate::preview::Task;

enum News {
    Total(usize),
    /// One file's notices, or why it failed.
    File(Result<Vec<String>>),
}

#[derive(Default)]
struct Tally {
    total: usize,
    saved: usize,
    failures: Vec<String>,
    notices: Vec<String>,
    /// How the whole batch ended.
    ending: Option<Result<()>>,
}

pub struct BatchDialog {
    /// To read from, and to write to.
    folders: [String; 2],
    /// For one of the two folders.
    chooser: Option<(usize, FileChooser)>,
    format: Option<Format>,
    encoding: Encoding,
    with_strokes: bool,
    running: Option<Task<()>>,
    news: Option<(Receiver<News>, Tally)>,
}

impl BatchDialog {
    pub fn new(cx: &AppContext) -> Self {
        let beside = cx.work.place.as_deref().and_then(Path::parent);
        let folders = beside
            .map(|folder| [folder.into(), folder.join("results")].map(|path: PathBuf| path.to_string_lossy().into()));
        Self {
            folders: folders.unwrap_or_default(),
            chooser: None,
            format: None,
            encoding: Encoding::default(),
            with_strokes: false,
            running: None,
            news: None,
        }
    }

    fn start(&mut self, cx: &AppContext) {
        let [from, to] = self.folders.clone().map(PathBuf::from);
        let mut chain = cx.work.chain().clone();
        if !self.with_strokes {
            chain.links.iter_mut().for_each(|link| _ = cx.check(link.clear_strokes()));
        }
        let shown = chain.ready_steps(cx.work.viewed.map_or(usize::MAX, |viewed| viewed + 1));
        let steps: Vec<_> = shown.iter().map(|step| step.for_export()).collect();
        let backend = if cx.compute.processors.card.is_ok() { Backend::Auto } else { Backend::Cpu };
        let format = self.format;
        let options = self.encoding.options(format);
        options.quality.into_iter().for_each(|quality| cx.send(PreferenceChange::Quality(quality)));
        let in_use = cx.work.files_in_use();
        let resolver = cx.compute.resolver.clone();
        let wake = cx.wake.clone();
        let (sender, news) = channel();
        self.news = Some((news, Tally::default()));
        self.running = Some(Task::spawn(&cx.wake, move |cancel| {
            let tell = |news| sender.send(news).map_or((), |()| wake());
            from.metadata().map_err(|cause| Error::open(&from, cause))?;
            let protected: Vec<_> = in_use.iter().map(PathBuf::as_path).collect();
            let destination = Destination { format, protected: &protected, ..Destination::new(&to) };
            let batch = Batch { options, ..Batch::new(&[from], destination, &steps)? };
            tell(News::Total(batch.items.len()));
            let mut processors = Processors::new(backend, resolver)?;
            let compute = |_: &_, picture: &_| processors.run(picture, &steps, cancel).map(|report| report.picture);
            batch.run(compute, |_, outcome| tell(News::File(outcome)), cancel)
        }));
    }

    fn receive(&mut self) {
        let ending = Task::take_finished(&mut self.running);
        let Some((news, tally)) = &mut self.news else { return };
        tally.ending = ending.or(tally.ending.take());
        for news in news.try_iter() {
            match news {
                News::Total(total) => tally.total = total,
                News::File(Err(error)) => tally.failures.push(text::sentence(error)),
                News::File(Ok(notices)) => {
                    tally.saved += 1;
                    tally.notices.extend(notices);
                }
            }
        }
    }

    /// Gives the folder whose Browse button was clicked.
    fn settings(&mut self, ui: &mut Ui, cx: &AppContext) -> Option<usize> {
        let mut browse = None;
        Grid::new("settings").spacing([GAP * 2.0, GAP]).show(ui, |ui| {
            for (which, title) in ["Pictures from", "Results to"].into_iter().enumerate() {
                let label = ui.label(title);
                ui.horizontal(|ui| {
                    let field = TextEdit::singleline(&mut self.folders[which])
                        .hint_text("A folder")
                        .margin(vec2(GAP, GAP / 2.0));
                    ui.add(field.desired_width(356.0)).labelled_by(label.id);
                    if ui.button("Browse…").accessible_name(format!("Browse: {title}")).clicked() {
                        browse = Some(which);
                    }
                });
                ui.end_row();
            }
            let label = ui.label("Format");
            let name = |format: Option<Format>| format.map_or("As each file; PNG for a cutout", Format::name);
            let list =
                dropdown("format").width(220.0).height(320.0).selected_text(name(self.format)).show_ui(ui, |ui| {
                    for format in [None].into_iter().chain(Format::ALL.map(Some)) {
                        ui.selectable_value(&mut self.format, format, name(format));
                    }
                });
            list.response.labelled_by(label.id);
            ui.end_row();
        });
        ui.scope(|ui| {
            ui.set_max_width(318.0);
            encoding_controls(ui, cx, self.format, &mut self.encoding);
        });
        browse
    }
}

impl Tally {
    fn show(&self, ui: &mut Ui) {
        let done = self.saved + self.failures.len();
        ui.add(ProgressBar::new(done as f32 / self.total.max(1) as f32).desired_height(6.0))
            .accessible_name("Batch progress");
        let failed = if self.failures.is_empty() { String::new() } else { format!(", {} failed", self.failures.len()) };
        let counts = format!("{} of {} saved{failed}", self.saved, self.total);
        match &self.ending {
            None => ui.label(counts),
            Some(Ok(())) => ui.label(format!("Finished: {counts}")),
            Some(Err(Error::Cancelled)) => ui.label(format!("Stopped: {counts}")),
            Some(Err(error)) => ui.colored_label(palette(ui).warning, text::sentence(error)),
        };
        let (rows, row_height) = (self.failures.len() + self.notices.len(), ui.text_style_height(&TextStyle::Small));
        ScrollArea::vertical().max_height(110.0).auto_shrink([false, true]).show_rows(
            ui,
            row_height,
            rows,
            |ui, rows| {
                for row in rows {
                    match self.failures.get(row) {
                        Some(failure) => one_line(ui, RichText::new(failure).small().color(palette(ui).warning)),
                        None => one_line(ui, note(&self.notices[row - self.failures.len()])),
                    };
                }
            },
        );
    }
}

impl Dialog for BatchDialog {
    fn show(mut self: Box<Self>, cx: &AppContext, memory: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        if let Some((which, chooser)) = &mut self.chooser {
            match chooser.show(cx, memory) {
                Ending::NotYet => return Some(self),
                Ending::Chosen(folder) => self.folders[*which] = folder.to_string_lossy().into(),
                Ending::Cancelled => {}
            }
            self.chooser = None;
            cx.egui.request_repaint();
            return Some(self);
        }
        self.receive();
        let is_running = self.running.is_some();
        let mut browse = None;
        let ending = modal(&cx.egui, "Apply to a folder", 560.0, |ui| {
            one_line(ui, text::chain_summary(&cx.work.export_steps()));
            browse = ui.add_enabled_ui(!is_running, |ui| self.settings(ui, cx)).inner;
            if cx.work.chain().has_strokes() {
                let words = "Use the same strokes, for pictures that are all framed alike";
                ui.add_enabled(!is_running, Checkbox::new(&mut self.with_strokes, words));
            }
            ui.label(note("No input is overwritten. A rectangle keeps its place as fractions of each picture."));
            self.news.iter().for_each(|(_, tally)| tally.show(ui));
            buttons(ui, |ui| {
                let can_start = !is_running && self.folders.iter().all(|folder| !folder.trim().is_empty());
                let start = ui.add_enabled_ui(can_start, |ui| main_button(ui, "Start")).inner;
                match [start, ui.button(if is_running { "Stop" } else { "Close" })].map(|button| button.clicked()) {
                    [true, _] => Ending::Chosen(()),
                    [_, true] => Ending::Cancelled,
                    _ => Ending::NotYet,
                }
            })
        });
        self.chooser = browse.map(|which| (which, FileChooser::new("Choose a folder", Want::Folder, cx, memory)));
        match (ending, &self.running) {
            (Ending::Chosen(()), _) => self.start(cx),
            (Ending::Cancelled, Some(task)) => task.cancel(),
            (Ending::Cancelled, None) => return None,
            (Ending::NotYet, _) => {}
        }
        Some(self)
    }
}

//! The chain applied to a folder.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use eframe::egui::{Checkbox, Grid, TextEdit, Ui, vec2};

use super::batch_results::{News, Tally, Thumbnail};
use super::chooser::{ChooserMemory, FileChooser, Want};
use super::{Dialog, DialogRequest, Ending, buttons, modal};
use crate::codec::{FileSize, Format};
use crate::document::{Chain, Link};
use crate::engine::batch::{Batch, Destination, Item};
use crate::engine::{Backend, Processors};
use crate::error::{Error, Result};
use crate::gui::context::{AppContext, Encoding, PreferenceChange, is_same_file};
use crate::gui::files::{FileRequest, Intent};
use crate::gui::panels::encoding_controls;
use crate::gui::text;
use crate::gui::theme::GAP;
use crate::gui::widgets::{dropdown, main_button, note, one_line};
use crate::ops::Step;
use crate::preview::Task;

const SETTINGS_WIDTH: f32 = 520.0;
const RESULTS_WIDTH: f32 = 490.0;

pub struct BatchDialog {
    /// The open picture's folder and the preset's limit, as they were when it first opened.
    beside: Option<PathBuf>,
    limit: Option<FileSize>,
    /// To read from, and to write to.
    folders: [String; 2],
    /// For one of the two folders.
    chooser: Option<(usize, FileChooser)>,
    format: Option<Format>,
    encoding: Encoding,
    finds_subjects: bool,
    with_strokes: bool,
    /// The pictures that were opened to be corrected, and the chain that the others had then.
    corrected: Vec<PathBuf>,
    before_correcting: Chain,
    running: Option<Task<()>>,
    news: Option<(Receiver<News>, Tally)>,
}

impl BatchDialog {
    /// The `last` one goes on if the open picture and the preset are still those of its job.
    pub fn open(last: Option<Box<Self>>, cx: &AppContext) -> Box<Self> {
        let beside = cx.work.place.as_deref().and_then(Path::parent);

        let goes_on = |last: &Self| {
            let is_source = beside.is_some_and(|folder| is_same_file(folder, last.folders[0].as_ref()));
            last.limit == cx.view.limit && (is_source || last.beside.as_deref() == beside)
        };
        if let Some(last) = last.filter(|last| goes_on(last)) {
            return last;
        }
        let folders = beside
            .map(|folder| [folder.into(), folder.join("results")].map(|path: PathBuf| path.to_string_lossy().into()));
        Box::new(Self {
            beside: beside.map(Path::to_owned),
            limit: cx.view.limit,
            folders: folders.unwrap_or_default(),
            chooser: None,
            format: cx.view.limit.map(|_| Format::Jpeg),
            encoding: Encoding { max_size: cx.view.limit, ..Encoding::default() },
            finds_subjects: cx.view.limit.is_some(),
            with_strokes: false,
            corrected: Vec::new(),
            before_correcting: Chain::default(),
            running: None,
            news: None,
        })
    }

    /// The open chain, but for marks that were made to correct one picture: those must not spread to the others.
    fn marked_chain(&self, cx: &AppContext) -> Result<Chain> {
        let is_correcting = cx
            .work
            .document
            .image_path
            .as_ref()
            .is_some_and(|open| self.corrected.iter().any(|path| is_same_file(path, open)));
        if is_correcting { cx.work.chain().with_marks_of(&self.before_correcting) } else { Ok(cx.work.chain().clone()) }
    }

    /// For the pictures that have no marks of their own.
    fn common_chain(&self, cx: &AppContext) -> Result<Chain> {
        let mut chain = self.marked_chain(cx)?;
        for link in chain.links.iter_mut().filter(|link| link.runs() && link.strokes_param().is_some()) {
            if self.finds_subjects || link.finds_subject() {
                link.step = link.step.without_picture_settings();
                link.find_subject()?;
            } else if !self.with_strokes {
                link.clear_strokes()?;
            }
        }
        Ok(chain)
    }

    fn start(&mut self, cx: &AppContext) -> Result<()> {
        let [from, to] = self.folders.clone().map(PathBuf::from);
        let chain = self.common_chain(cx)?;
        let count = cx.work.viewed.map_or(usize::MAX, |viewed| viewed + 1);
        let steps_of = |chain: &Chain| chain.ready_steps(count).iter().map(Step::for_export).collect::<Vec<_>>();
        let common = steps_of(&chain);
        let mut own = Vec::new();
        for document in cx.work.documents().filter(|document| document.has_own_marks()) {
            let steps = steps_of(&chain.with_marks_of(&document.chain)?);
            own.extend(document.image_path.clone().filter(|_| steps != common).map(|path| (path, steps)));
        }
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
            let batch = Batch { options, ..Batch::new(&[from], destination, &common)? };
            tell(News::Total(batch.items.len()));
            let mut processors = Processors::new(backend, resolver)?;
            let compute = |item: &Item, picture: &_| {
                let steps = own.iter().find(|(path, _)| is_same_file(path, &item.input)).map(|(_, steps)| steps);
                let report = processors.run(picture, steps.unwrap_or(&common), cancel)?;
                tell(News::Computed(item.input.clone(), Thumbnail::new(&report, steps.is_some(), cancel)?));
                Ok(report.picture)
            };
            batch.run(compute, |item, outcome| tell(News::Ended(item.input.clone(), outcome)), cancel)
        }));
        Ok(())
    }

    fn receive(&mut self) {
        let ending = Task::take_finished(&mut self.running);
        let Some((news, tally)) = &mut self.news else { return };
        tally.ending = ending.or(tally.ending.take());
        news.try_iter().for_each(|news| tally.note(news));
    }

    /// Which marks the pictures get that have none of their own.
    fn marks(&mut self, ui: &mut Ui, cx: &AppContext) {
        let Ok(chain) = self.marked_chain(cx) else { return };
        let has_no_rectangle = chain.links.iter().any(Link::finds_subject);
        if chain.links.iter().any(|link| link.runs() && link.strokes_param().is_some()) {
            let is_on = if has_no_rectangle { &mut true } else { &mut self.finds_subjects };
            ui.add_enabled(!has_no_rectangle, Checkbox::new(is_on, "Find each picture's subject"))
                .on_hover_text("If not, the rectangle keeps its place as fractions of each picture");
        }
        if chain.has_strokes() && !self.finds_subjects && !has_no_rectangle {
            ui.checkbox(&mut self.with_strokes, "Use the same strokes, for pictures that are all framed alike");
        }
        ui.label(note("No input is overwritten. A picture that you have marked keeps its own marks."));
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
                    ui.add(field.desired_width(316.0)).labelled_by(label.id);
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
        let mut chosen = None;
        let width = SETTINGS_WIDTH + if self.news.is_some() { RESULTS_WIDTH } else { 0.0 };
        let ending = modal(&cx.egui, "Apply to a folder", width, |ui| {
            one_line(ui, text::chain_summary(&cx.work.export_steps()));
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.set_width(SETTINGS_WIDTH);
                    ui.add_enabled_ui(!is_running, |ui| {
                        browse = self.settings(ui, cx);
                        self.marks(ui, cx);
                    });
                    self.news.iter().for_each(|(_, tally)| tally.show(ui));
                });
                if let Some((_, tally)) = &mut self.news {
                    chosen = ui.vertical(|ui| tally.thumbnails(ui, !is_running)).inner;
                }
            });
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
        if let Some((path, chain)) = chosen.and_then(|path| Some((path, cx.check(self.common_chain(cx))?))) {
            self.corrected.push(path.clone());
            self.before_correcting = chain.clone();
            cx.send(FileRequest::Attempt(Intent::Correct(path, chain)));
            cx.tell("correct it here, and run the batch again: it keeps its own marks");
            cx.send(DialogRequest::PutAway(self));
            return None;
        }
        match (ending, &self.running) {
            (Ending::Chosen(()), _) => _ = cx.check(self.start(cx)),
            (Ending::Cancelled, Some(task)) => task.cancel(),
            (Ending::Cancelled, None) => {
                cx.send(DialogRequest::PutAway(self));
                return None;
            }
            (Ending::NotYet, _) => {}
        }
        Some(self)
    }
}

//! The window's state, and the order of a frame.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, CentralPanel, Context, Event, Frame, Margin, Panel, Ui, ViewportCommand};

use super::commands::Command;
use super::dialogs::Dialog;
use super::files::{Files, Intent, Recovery};
use super::kernel::Kernel;
use super::panels::Inspector;
use super::preferences::Preferences;
use super::processors::Processors;
use super::stage::Stage;
use super::theme::{self, GAP, palette};
use super::toasts::Toasts;
use super::work::Work;
use crate::engine::Resolver;
use crate::preview::{Derived, Wake};

/// What the window may use of the computer that it runs on.
pub struct Surroundings {
    pub recovery_folder: Option<PathBuf>,
    pub system_dialogs: bool,
    pub look_for_gpu: bool,
    /// Wins over the one in the preferences.
    pub model_folder: Option<PathBuf>,
}

pub struct App {
    pub ctx: Context,
    pub wake: Wake,
    pub preferences: Preferences,
    pub work: Work,
    pub processors: Processors,
    pub resolver: Resolver,
    /// The encoding of a picture that has no rectangle yet, by its exhibit.
    pub encoding_ahead: Derived<u64, ()>,
    pub kernel: Option<Kernel>,
    pub stage: Stage,
    pub inspector: Inspector,
    pub files: Files,
    pub recovery: Recovery,
    pub dialog: Option<Dialog>,
    pub toasts: Toasts,
    /// Set once the user has agreed to close.
    pub closing: bool,
    title: String,
}

impl App {
    pub fn new(creation: &eframe::CreationContext, surroundings: Surroundings, path: Option<PathBuf>) -> Self {
        let (ctx, waker) = (creation.egui_ctx.clone(), creation.egui_ctx.clone());
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let preferences = Preferences::load(creation.storage);
        theme::install(&ctx);
        ctx.set_theme(preferences.theme);
        let recovery = Recovery::new(surroundings.recovery_folder);
        let mut app = Self {
            work: Work::default(),
            processors: Processors::new(&wake),
            resolver: Resolver::new(surroundings.model_folder.or(preferences.model.clone())),
            encoding_ahead: Derived::default(),
            kernel: None,
            stage: Stage::new(&ctx),
            inspector: Inspector::default(),
            files: Files::new(surroundings.system_dialogs),
            dialog: recovery.find_orphan().map(Dialog::Recover),
            recovery,
            toasts: Toasts::default(),
            closing: false,
            title: String::new(),
            ctx,
            wake,
            preferences,
        };
        if surroundings.look_for_gpu {
            app.processors.start_gpu(crate::gpu::chosen_device().or(app.preferences.gpu), &app.wake);
        }
        if path.as_deref().is_none_or(Kernel::is_named_like_one) {
            app.proceed(Intent::Sample);
        }
        path.into_iter().for_each(|path| app.proceed(Intent::Open(path)));
        app
    }

    /// Whether a dialog has the user's attention.
    pub fn is_modal(&self) -> bool {
        self.dialog.is_some() || self.files.chooser.is_some()
    }

    pub fn request_results(&mut self) {
        self.processors.request(&self.work, &self.resolver, self.stage.wants_input());
    }

    fn encode_ahead(&mut self) {
        let will_need_it = self.work.cutout().is_some_and(|link| link.is_waiting() && link.step.wants_prior());
        match self.processors.input(&self.work).filter(|_| will_need_it) {
            Some(input) => {
                let resolver = self.resolver.clone();
                self.encoding_ahead
                    .request(input.id, &self.wake, move |cancel| resolver.prepare(input.raster(), cancel));
            }
            None => self.encoding_ahead = Derived::default(),
        }
    }

    fn take_input(&mut self) {
        let events = self.ctx.input(|input| input.events.clone());
        let dropped = self.ctx.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_path_buf()));
        if self.is_modal() || self.ctx.text_edit_focused() {
            return;
        }
        if let Some(path) = dropped {
            self.attempt(Intent::Open(path));
        }
        for event in events {
            match event {
                Event::Copy if self.ctx.input(|input| input.modifiers.shift) => self.perform(Command::CopyCommandLine),
                Event::Copy => self.perform(Command::Copy),
                Event::PasteImage(image) => self.attempt(Intent::Paste(image)),
                Event::Paste(text) => self.paste_text(&text),
                _ => {}
            }
        }
        Command::pressed(&self.ctx).into_iter().for_each(|command| self.perform(command));
    }

    fn lay_out(&mut self, ui: &mut Ui) {
        let colours = palette(ui);
        let bar = |vertical| Frame::new().fill(colours.panel).inner_margin(Margin::symmetric(GAP as i8, vertical));
        Panel::top("toolbar").resizable(false).frame(bar(6)).show(ui, |ui| self.toolbar(ui));
        Panel::bottom("status").resizable(false).frame(bar(2)).show(ui, |ui| self.status_line(ui));
        let plain = Frame::new().fill(colours.panel);
        Panel::left("steps").resizable(false).exact_size(304.0).frame(plain).show(ui, |ui| self.steps_panel(ui));
        if self.preferences.inspector {
            let panel = Panel::bottom("inspector").resizable(false).exact_size(168.0);
            panel.frame(plain.inner_margin(theme::PADDING)).show(ui, |ui| self.inspector_panel(ui));
        }
        CentralPanel::no_frame().frame(Frame::new().fill(colours.stage)).show(ui, |ui| self.stage_panel(ui));
    }

    fn end_frame(&mut self) {
        // Whatever happens while a button or a key is held is one step to undo.
        if self.ctx.input(|input| !input.pointer.any_down() && input.keys_down.is_empty()) {
            self.work.commit();
        }
        self.request_results();
        self.encode_ahead();
        self.follow_kernel();
        // Often while a newer request may be waiting its turn. Later, frames would only slow the work.
        if let Some((since, _)) = self.processors.lanes().find_map(|lane| lane.progress()) {
            let is_young = since.elapsed() < Duration::from_millis(250);
            self.ctx.request_repaint_after(Duration::from_millis(if is_young { 50 } else { 250 }));
        }
        self.recovery.follow(&self.work, &self.wake);

        let title = format!("{}{} – Diptych", if self.work.is_unsaved() { "• " } else { "" }, self.work.title());
        if title != self.title {
            self.ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    /// Runs before each frame, and also while the window is hidden.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.receive_files();
        self.processors.receive(&self.wake, &mut self.toasts);
        if ctx.input(|input| input.viewport().close_requested()) && !self.closing {
            self.perform(Command::Quit);
            if !self.closing {
                ctx.send_viewport_cmd(ViewportCommand::CancelClose);
                ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.take_input();
        self.request_results();
        self.follow_kernel();
        self.lay_out(ui);
        self.show_dialog();
        if !self.files.is_capturing() {
            self.toasts.show(&self.ctx, self.stage.area);
        }
        self.end_frame();
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.preferences);
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.files.finish_saving();
        if self.closing {
            self.recovery.clear();
        }
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}

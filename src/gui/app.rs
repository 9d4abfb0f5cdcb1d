//! The window's parts, the order of a frame, and the delivery of messages.

use std::path::PathBuf;
use std::time::Duration;

use eframe::egui::{self, Context, Frame, Layout, Margin, Panel, Rect, Ui, ViewportCommand, pos2};

use super::commands::Command;
use super::context::{AppContext, Compute, ComputeRequest, Kernel, PreferenceChange, Preferences};
use super::dialogs::Dialogs;
use super::files::{CopiedFile, FileRequest, Files, Intent};
use super::messages::Message;
use super::panels::{self, Inspector, StepsPanel};
use super::theme::{self, GAP, PADDING, palette};
use super::toasts::Toasts;
use super::viewer::Viewer;
use super::widgets::{focus_ring, within};
use super::{actions, clipboard_keys, input, tools};
use crate::engine::Resolver;

const TOOLBAR_HEIGHT: f32 = 37.0;
const STATUS_HEIGHT: f32 = 29.0;
const STEPS_WIDTH: f32 = 304.0;
const INSPECTOR_HEIGHT: f32 = 168.0;

/// What the window may use of the computer that it runs on.
#[derive(Default)]
pub struct Environment {
    pub recovery_folder: Option<PathBuf>,
    pub system_dialogs: bool,
    pub copied_file: Option<CopiedFile>,
    pub look_for_gpu: bool,
    /// From the command line. It wins over the one in the preferences, as `model_folder` does.
    pub chosen_gpu: Option<usize>,
    pub model_folder: Option<PathBuf>,
}

pub struct App {
    pub(super) cx: AppContext,
    pub(super) viewer: Viewer,
    pub(super) steps: StepsPanel,
    pub(super) inspector: Inspector,
    pub(super) files: Files,
    dialogs: Dialogs,
    toasts: Toasts,
    /// Set once the user has agreed to close.
    closing: bool,
    was_typing: bool,
    title: String,
}

impl Environment {
    pub(super) fn gpu(&self, preferences: &Preferences) -> Option<usize> {
        self.chosen_gpu.or(preferences.gpu)
    }
}

impl App {
    pub fn new(creation: &eframe::CreationContext, environment: Environment, path: Option<PathBuf>) -> Self {
        let preferences = Preferences::load(creation.storage);
        theme::install(&creation.egui_ctx);
        creation.egui_ctx.set_theme(preferences.theme);
        let gpu = environment.gpu(&preferences);
        let model_folder = environment.model_folder.or(preferences.model.clone());
        let cx = AppContext::new(&creation.egui_ctx, preferences, |wake| Compute::new(model_folder, wake));
        if environment.look_for_gpu {
            cx.send(ComputeRequest::StartGpu(gpu));
        }
        if path.as_deref().is_none_or(Kernel::is_named_like_one) {
            cx.send(FileRequest::Attempt(Intent::Sample));
        }
        path.into_iter().for_each(|path| cx.send(FileRequest::Attempt(Intent::Open(path))));
        Self {
            viewer: Viewer::new(&cx.egui),
            steps: StepsPanel::default(),
            inspector: Inspector::default(),
            files: Files::new(environment.recovery_folder, environment.copied_file, &cx),
            dialogs: Dialogs::new(environment.system_dialogs),
            toasts: Toasts::default(),
            closing: false,
            was_typing: false,
            title: String::new(),
            cx,
        }
    }

    /// Delivers the waiting messages. Those that one of them causes go before the next.
    fn deliver(&mut self) {
        for message in self.cx.outbox.take() {
            self.handle(message);
            self.cx.is_modal = self.dialogs.is_open();
            self.cx.is_loading = self.files.is_loading();
            self.deliver();
            self.cx.update();
            self.cx.egui.request_repaint();
        }
    }

    fn handle(&mut self, message: Message) {
        let cx = &mut self.cx;
        match message {
            Message::Command(command) => {
                cx.work.commit();
                if command == Command::Stop {
                    cx.comparison.stop();
                }
                actions::perform(command, cx);
            }
            Message::Edit(edit) => cx.work.apply(edit),
            Message::Work(event) => {
                let outcome = cx.work.note(event);
                cx.check(outcome);
            }
            Message::View(change) => cx.view.apply(change),
            Message::Preference(change) => cx.preferences.apply(change),
            Message::Compute(request) => cx.compute.apply(request, &cx.work, &cx.wake),
            Message::Viewer(request) => self.viewer.handle(request, cx),
            Message::File(request) => self.files.handle(request, cx),
            Message::Dialog(request) => self.dialogs.open(request, cx),
            Message::Toast(toast) => self.toasts.add(toast),
            Message::Export(settings) => cx.set_export(settings),
            Message::ModelFolder(folder) => {
                cx.compute.resolver = Resolver::new(folder.clone());
                cx.send(PreferenceChange::Model(folder));
                tools::cutout::start_recognising(cx);
            }
            Message::Close => {
                self.closing = true;
                cx.egui.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn lay_out(&mut self, ui: &mut Ui) {
        let cx = &self.cx;
        // The viewer is drawn before the panels around it, which makes the pictures the first stop for Tab.
        let window = ui.max_rect();
        let foot = STATUS_HEIGHT + if cx.preferences.inspector { INSPECTOR_HEIGHT } else { 0.0 };
        let corner = pos2(window.left() + STEPS_WIDTH, window.top() + TOOLBAR_HEIGHT);
        let middle = Rect::from_min_max(corner, pos2(window.right(), window.bottom() - foot));
        within(ui, middle, Layout::default(), |ui| self.viewer.show(ui, cx));

        let plain = Frame::new().fill(palette(ui).panel);
        let bar = |vertical| plain.inner_margin(Margin::symmetric(GAP as i8, vertical));
        let fixed = |panel: Panel, size, frame| panel.resizable(false).exact_size(size).frame(frame);
        fixed(Panel::top("toolbar"), TOOLBAR_HEIGHT, bar(6))
            .show(ui, |ui| panels::toolbar(ui, cx, self.viewer.magnification(cx)));
        fixed(Panel::bottom("status"), STATUS_HEIGHT, bar(2))
            .show(ui, |ui| panels::status_line(ui, cx, self.viewer.pointed, self.files.activity()));
        fixed(Panel::left("steps"), STEPS_WIDTH, plain).show(ui, |ui| match &cx.export {
            Some(export) => panels::export_panel(ui, cx, export),
            None => self.steps.show(ui, cx),
        });
        if cx.preferences.inspector {
            fixed(Panel::bottom("inspector"), INSPECTOR_HEIGHT, plain.inner_margin(PADDING))
                .show(ui, |ui| self.inspector.show(ui, cx));
        }
    }

    fn end_frame(&mut self) {
        let cx = &mut self.cx;
        // Whatever happens while a button or a key is held is one step to undo.
        if cx.egui.input(|input| !input.pointer.any_down() && input.keys_down.is_empty()) {
            cx.work.commit();
        }
        // A newer request may be waiting for its turn, so frames come often at first. Later they would slow the work.
        if let Some((since, _)) = cx.compute.processors.lanes().find_map(|lane| lane.progress()) {
            let is_young = since.elapsed() < Duration::from_millis(250);
            cx.egui.request_repaint_after(Duration::from_millis(if is_young { 50 } else { 250 }));
        }
        self.files.keep_for_recovery(cx);
        self.was_typing = cx.egui.text_edit_focused();

        let document = &cx.work.document;
        let title = format!("{}{} – Diptych", if document.is_unsaved() { "• " } else { "" }, document.title());
        if title != self.title {
            cx.egui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn raw_input_hook(&mut self, _: &Context, input: &mut egui::RawInput) {
        clipboard_keys::translate(&mut input.events, &self.cx);
    }

    /// Runs before each frame, and also while the window is hidden.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.files.receive(&self.cx);
        self.cx.is_loading = self.files.is_loading();
        self.cx.compute.receive(&self.cx.work, &self.cx.outbox, &self.cx.wake);
        self.deliver();
        if ctx.input(|input| input.viewport().close_requested()) && !self.closing {
            self.dialogs.close_questions();
            self.cx.send(Command::Quit);
            self.deliver();
            if !self.closing {
                ctx.send_viewport_cmd(ViewportCommand::CancelClose);
                ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        input::read(&self.cx, self.was_typing);
        self.deliver();
        self.cx.update();
        self.lay_out(ui);
        self.dialogs.show(&self.cx);
        self.cx.is_modal = self.dialogs.is_open();
        self.toasts.show(ui, self.viewer.free_area);
        focus_ring(ui, palette(ui).accent);
        self.deliver();
        self.end_frame();
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        self.cx.preferences.store(storage);
    }

    /// The system may end the program without asking, as at a logout. Unsaved work is then kept as for a crash.
    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.cx.work.commit();
        self.files.finish(&self.cx, self.closing);
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}

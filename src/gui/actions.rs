//! What each command does, and when it can.

use eframe::egui::{Button, Response, Ui, ViewportCommand};

use super::app::App;
use super::commands::Command;
use super::dialogs::{BatchDialog, Dialog, SweepDialog};
use super::files::{Contents, Intent, Purpose};
use super::kernel::Kernel;
use super::stage::{Mode, Tool};
use super::text;

impl App {
    pub fn can(&self, command: Command) -> bool {
        let work = &self.work;
        match command {
            Command::Open | Command::Quit | Command::Paste | Command::Help | Command::Inspector | Command::Stop => true,
            Command::Undo => work.history.can_undo() || work.chain != *work.history.present(),
            Command::Redo => work.history.can_redo(),
            Command::RemoveStep => work.selected.is_some(),
            Command::Walk(_) => work.image.is_some(),
            Command::Pin | Command::Copy => self.processors.result().is_some(),
            Command::WorstPixel => self.stage.comparison.worst().is_some(),
            Command::MoveWipe(_) => self.stage.mode == Mode::Wipe,
            Command::Sweep => work.source.is_some() && !work.steps().is_empty(),
            _ => work.source.is_some(),
        }
    }

    /// Whether a command stands for a state that holds now.
    pub fn is_on(&self, command: Command) -> bool {
        match command {
            Command::Use(tool) => self.stage.tool_for(&self.work) == tool,
            Command::Show(mode) => self.stage.mode == mode,
            Command::Inspector => self.preferences.inspector,
            _ => false,
        }
    }

    pub fn perform(&mut self, command: Command) {
        if !self.can(command) {
            return;
        }
        self.work.commit();
        self.ctx.request_repaint();
        match command {
            Command::Open => self.choose(Purpose::Open),
            Command::NewKernel => self.choose(Purpose::NewKernel),
            Command::Walk(offset) => self.walk(offset),
            Command::Save => self.choose(Purpose::Result(Contents::Result)),
            Command::Export => self.dialog = Some(Dialog::Export(Contents::Result)),
            Command::SaveProject => self.save_project_then(None),
            Command::SaveProjectAs => self.choose(Purpose::Project(None)),
            Command::ExportView => self.choose(Purpose::View),
            Command::Batch => self.dialog = Some(Dialog::Batch(BatchDialog::new(&self.work))),
            Command::Quit => self.attempt(Intent::Quit),
            Command::Undo => self.work.undo(),
            Command::Redo => self.work.redo(),
            Command::Copy => self.copy_result(),
            Command::Paste => self.ctx.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::CopyCommandLine => self.copy_command_line(),
            Command::RemoveStep => self.work.selected.into_iter().for_each(|index| self.work.remove(index)),
            Command::Stop => {
                self.processors.stop();
                self.encoding_ahead.stop();
                self.resolver.model().stop();
                self.kernel.iter().for_each(Kernel::stop);
                self.stage.stop();
                self.files.stop();
            }
            Command::Use(tool) => {
                match tool {
                    Tool::Rectangle | Tool::Brush(_) => self.work.select_cutout(),
                    Tool::Line => self.preferences.inspector = true,
                    Tool::Pan => {}
                }
                self.stage.tool = tool;
            }
            Command::BrushSize(factor) => self.stage.scale_brush(factor),
            Command::Fit => self.stage.camera.fit(),
            Command::ActualPixels => self.stage.set_magnification(1.0),
            Command::Zoom(factor) => self.stage.zoom_step(factor),
            Command::Inspector => self.preferences.inspector ^= true,
            Command::Sweep => self.dialog = SweepDialog::start(self).map(Dialog::Sweep),
            Command::Show(mode) => self.stage.mode = mode,
            Command::MoveWipe(amount) => self.stage.wipe = (self.stage.wipe + amount).clamp(0.0, 1.0),
            Command::Pin => {
                if let Some(result) = self.processors.result() {
                    // The step being tuned is what will differ, and a whole chain would not fit the header.
                    let tuned = self.work.links_from_selected().first().map(|link| vec![link.step.clone()]);
                    self.stage.sides.pin(result.clone(), text::chain_summary(&tuned.unwrap_or(self.work.steps())));
                }
            }
            Command::CompareWithFile => self.choose(Purpose::Compare(0)),
            Command::WorstPixel => self.stage.go_to_worst_pixel(),
            Command::Help => self.dialog = Some(Dialog::Help),
        }
    }

    /// Makes a button, as `add` draws it, stand for a command: its name, its keys and its effect.
    pub fn bind(&mut self, ui: &mut Ui, command: Command, add: impl FnOnce(&mut Ui, bool) -> Response) {
        let Some(entry) = command.entry() else { return };
        let tip = entry.keys(ui).map_or(entry.title.into(), |keys| format!("{}  ({keys})", entry.title));
        let response = ui.add_enabled_ui(self.can(command), |ui| add(ui, self.is_on(command))).inner;
        if response.accessible_name(entry.title).on_hover_text(tip).clicked() {
            self.perform(command);
        }
    }

    pub fn command_button(&mut self, ui: &mut Ui, command: Command, text: &str) {
        self.bind(ui, command, |ui, on| ui.add(Button::selectable(on, text)));
    }

    pub fn command_icon(&mut self, ui: &mut Ui, command: Command, icon: &str) {
        self.bind(ui, command, |ui, on| super::widgets::square_button(ui, icon, on));
    }
}

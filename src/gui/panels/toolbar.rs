//! The bar on top: menus, the commonest commands, and the badge that names the GPU.

use eframe::egui::containers::menu::MenuButton;
use eframe::egui::{Align, Button, DragValue, Label, Layout, MenuBar, RichText, ThemePreference, Ui, vec2};

use crate::gui::app::App;
use crate::gui::commands::{Command, Entry, MENUS};
use crate::gui::files::Intent;
use crate::gui::stage::Mode;
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::widgets::{from_right, main_button, note, remainder, segmented, strong};
use crate::gui::{icons, text};

impl App {
    pub fn toolbar(&mut self, ui: &mut Ui) {
        // Buttons that the menus repeat make way on a narrow window.
        let (style, is_wide) = (ui.style().clone(), ui.available_width() > 1180.0);
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding.x = GAP;
            ui.spacing_mut().item_spacing.x = 0.0;
            for menu in &MENUS {
                ui.menu_button(menu.title, |ui| {
                    ui.set_min_width(230.0);
                    ui.spacing_mut().button_padding.x = GAP;
                    ui.spacing_mut().item_spacing.y = 2.0;
                    for (index, group) in menu.groups.iter().enumerate() {
                        if index > 0 {
                            ui.separator();
                        }
                        group.iter().for_each(|entry| self.menu_item(ui, entry));
                    }
                });
            }
            ui.set_style(style);
            ui.spacing_mut().item_spacing.x = GAP / 2.0;
            ui.add_space(GAP);
            ui.separator();
            self.command_icon(ui, Command::Open, icons::OPEN);
            self.command_icon(ui, Command::Undo, icons::UNDO);
            self.command_icon(ui, Command::Redo, icons::REDO);
            ui.separator();
            from_right(ui, |ui| {
                self.bind(ui, Command::Save, |ui, _| main_button(ui, &format!("{}  Save", icons::SAVE)));
                if is_wide {
                    self.command_button(ui, Command::Batch, &format!("{}  Batch", icons::PICTURES));
                }
                self.badge(ui);
                remainder(ui, |ui| self.view_controls(ui, is_wide));
            });
        });
    }

    fn view_controls(&mut self, ui: &mut Ui, is_wide: bool) {
        segmented(ui, |ui| {
            for command in [Mode::SideBySide, Mode::Wipe, Mode::Flip, Mode::Difference].map(Command::Show) {
                self.command_button(ui, command, command.entry().map_or("", |entry| entry.title));
            }
        });
        if !is_wide {
            return;
        }
        self.command_button(ui, Command::Pin, &format!("{}  Pin", icons::PIN));
        ui.separator();
        if let Some(magnification) = self.stage.magnification() {
            let mut percent = magnification * 100.0;
            let (speed, decimals) = (percent / 100.0, usize::from(percent < 10.0));
            let field = DragValue::new(&mut percent)
                .range(0.01..=1e6)
                .clamp_existing_to_range(false)
                .speed(speed)
                .fixed_decimals(decimals)
                .suffix("%");
            if ui.add(field.update_while_editing(false).min_size(vec2(64.0, ROW))).accessible_name("Zoom").changed() {
                self.stage.set_magnification(percent / 100.0);
            }
        }
        self.command_icon(ui, Command::Fit, icons::FIT);
        self.command_icon(ui, Command::Inspector, icons::CHART);
    }

    fn menu_item(&mut self, ui: &mut Ui, entry: &Entry) {
        let tick = if self.is_on(entry.command) { format!("  {}", icons::TICK) } else { String::new() };
        let button = Button::new(format!("{}{tick}", entry.title)).shortcut_text(entry.keys(ui).unwrap_or_default());
        if ui.add_enabled(self.can(entry.command), button).accessible_name(entry.title).clicked() {
            self.perform(entry.command);
        }
        match entry.command {
            Command::Open => self.recent_menu(ui),
            Command::Inspector => self.theme_menu(ui),
            _ => {}
        }
    }

    fn recent_menu(&mut self, ui: &mut Ui) {
        ui.menu_button("Open recent", |ui| {
            for path in self.preferences.recent.clone() {
                if ui.button(text::file_name(&path)).on_hover_text(path.display().to_string()).clicked() {
                    self.attempt(Intent::Open(path));
                }
            }
            if ui.button("The sample photo").clicked() {
                self.attempt(Intent::Sample);
            }
        });
    }

    fn theme_menu(&mut self, ui: &mut Ui) {
        use ThemePreference::{Dark, Light, System};
        ui.menu_button("Theme", |ui| {
            for (theme, title) in [(Dark, "Dark"), (Light, "Light"), (System, "As the system")] {
                if ui.selectable_value(&mut self.preferences.theme, theme, title).clicked() {
                    ui.set_theme(theme);
                }
            }
        });
    }

    fn badge(&mut self, ui: &mut Ui) {
        let (face, explanation) = match &self.processors.card {
            Ok(gpu) => {
                (RichText::new(format!("{}  GPU ready", icons::GPU)).color(palette(ui).good), gpu.device().name.clone())
            }
            Err(why) => {
                let face = if self.processors.is_starting() { "Starting…" } else { "CPU only" };
                (RichText::new(format!("{}  {face}", icons::CPU)).weak(), text::sentence(why))
            }
        };
        let (response, _) = MenuButton::from_button(Button::new(face).frame_when_inactive(false)).ui(ui, |ui| {
            ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
                ui.set_width(280.0);
                self.gpu_menu(ui, &explanation);
            })
        });
        response.accessible_name(format!("GPU: {explanation}")).on_hover_text(explanation);
    }

    fn gpu_menu(&mut self, ui: &mut Ui, explanation: &str) {
        let current = self.processors.card.as_ref().ok().map(|gpu| gpu.device().index);
        if current.is_none() {
            ui.add(Label::new(explanation).wrap());
            ui.label(note("Everything works on the CPU, with the same results."));
            if ui.button(strong("Look again")).clicked() {
                self.processors.start_gpu(self.preferences.gpu, &self.wake);
            }
        }
        for device in self.processors.devices.clone() {
            let title = format!("{}: {}, {} GB", device.index, device.name, device.memory_bytes >> 30);
            if ui.selectable_label(current == Some(device.index), title).clicked() && current != Some(device.index) {
                self.preferences.gpu = Some(device.index);
                self.processors.start_gpu(self.preferences.gpu, &self.wake);
            }
        }
    }
}

//! The bar on top: menus, the commonest commands, and the badge that names the GPU.

use eframe::egui::containers::menu::MenuButton;
use eframe::egui::{Align, Button, DragValue, Label, Layout, MenuBar, RichText, ThemePreference, Ui, vec2};

use crate::gui::commands::{Command, Entry, MENUS};
use crate::gui::context::{AppContext, ComputeRequest, Mode, PreferenceChange};
use crate::gui::files::{FileRequest, Intent};
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::viewer::ViewerRequest;
use crate::gui::widgets::{
    command_button, command_icon, command_widget, dropdown, from_right, main_button, note, remainder, segmented, strong,
};
use crate::gui::{actions, icons, text};

pub fn toolbar(ui: &mut Ui, cx: &AppContext, magnification: Option<f64>) {
    // On a narrow window, buttons lose their words and the views fold into a list.
    let is_wide = ui.available_width() > 1180.0;
    let style = ui.style().clone();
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
                    group.iter().for_each(|entry| menu_item(ui, cx, entry));
                }
            });
        }
        ui.set_style(style);
        ui.spacing_mut().item_spacing.x = GAP / 2.0;
        ui.add_space(GAP);
        ui.separator();
        command_icon(ui, cx, Command::Open, icons::OPEN);
        command_icon(ui, cx, Command::Undo, icons::UNDO);
        command_icon(ui, cx, Command::Redo, icons::REDO);
        ui.separator();
        from_right(ui, |ui| {
            command_widget(ui, cx, Command::Save, |ui, _| main_button(ui, &format!("{}  Save", icons::SAVE)));
            worded_icon(ui, cx, Command::Batch, [icons::PICTURES, "Batch"], is_wide);
            badge(ui, cx);
            remainder(ui, |ui| view_controls(ui, cx, magnification, is_wide));
        });
    });
}

fn worded_icon(ui: &mut Ui, cx: &AppContext, command: Command, [icon, word]: [&str; 2], is_wide: bool) {
    if is_wide {
        command_button(ui, cx, command, &format!("{icon}  {word}"))
    } else {
        command_icon(ui, cx, command, icon)
    }
}

fn view_controls(ui: &mut Ui, cx: &AppContext, magnification: Option<f64>, is_wide: bool) {
    let title = |mode| Command::Show(mode).entry().map_or("", |entry| entry.title);
    let modes = |ui: &mut Ui| {
        for mode in [Mode::SideBySide, Mode::Wipe, Mode::Flip, Mode::Difference] {
            command_button(ui, cx, Command::Show(mode), title(mode));
        }
    };
    if is_wide {
        segmented(ui, modes);
    } else {
        dropdown("mode")
            .width(116.0)
            .selected_text(title(cx.view.mode))
            .show_ui(ui, modes)
            .response
            .accessible_name("Way of comparing");
    }
    worded_icon(ui, cx, Command::Pin, [icons::PIN, "Pin"], is_wide);
    ui.separator();
    if let Some(magnification) = magnification {
        let mut percent = magnification * 100.0;
        let decimals = usize::from(percent < 10.0);
        let field = DragValue::new(&mut percent)
            .range(0.01..=1e6)
            .clamp_existing_to_range(false)
            .speed(magnification)
            .fixed_decimals(decimals)
            .suffix("%");
        if ui.add(field.update_while_editing(false).min_size(vec2(64.0, ROW))).accessible_name("Zoom").changed() {
            cx.send(ViewerRequest::Magnify(percent / 100.0));
        }
    }
    command_icon(ui, cx, Command::Fit, icons::FIT);
    command_icon(ui, cx, Command::Inspector, icons::CHART);
}

fn menu_item(ui: &mut Ui, cx: &AppContext, entry: &Entry) {
    let tick = if actions::is_on(entry.command, cx) { format!("  {}", icons::TICK) } else { String::new() };
    let button = Button::new(format!("{}{tick}", entry.title)).shortcut_text(entry.keys(ui).unwrap_or_default());
    if ui.add_enabled(actions::can(entry.command, cx), button).accessible_name(entry.title).clicked() {
        cx.send(entry.command);
    }
    match entry.command {
        Command::Open => recent_menu(ui, cx),
        Command::Inspector => theme_menu(ui, cx),
        _ => {}
    }
}

fn recent_menu(ui: &mut Ui, cx: &AppContext) {
    ui.menu_button("Open recent", |ui| {
        // Unsaved work comes first, since a pasted picture can be reached in no other way.
        for document in cx.work.unsaved().filter(|document| document.id != cx.work.document.id) {
            if ui.button(format!("• {}", document.title())).on_hover_text("It has unsaved work").clicked() {
                cx.send(FileRequest::Attempt(Intent::Return(document.id)));
            }
        }
        for path in cx.preferences.recent.clone() {
            if ui.button(text::file_name(&path)).on_hover_text(path.display().to_string()).clicked() {
                cx.send(FileRequest::Attempt(Intent::Open(path)));
            }
        }
        if ui.button("The sample photo").clicked() {
            cx.send(FileRequest::Attempt(Intent::Sample));
        }
    });
}

fn theme_menu(ui: &mut Ui, cx: &AppContext) {
    use ThemePreference::{Dark, Light, System};
    ui.menu_button("Theme", |ui| {
        for (theme, title) in [(Dark, "Dark"), (Light, "Light"), (System, "As the system")] {
            if ui.selectable_label(cx.preferences.theme == theme, title).clicked() {
                cx.send(PreferenceChange::Theme(theme));
                ui.set_theme(theme);
            }
        }
    });
}

/// With no card it is the simulator's switch, and its menu is on an arrow beside it.
fn badge(ui: &mut Ui, cx: &AppContext) {
    let processors = &cx.compute.processors;
    let (face, explanation) = match &processors.card {
        Ok(gpu) => {
            (RichText::new(format!("{}  GPU ready", icons::GPU)).color(palette(ui).good), gpu.device().name.clone())
        }
        Err(why) => (note(icons::EXPAND), text::sentence(why)),
    };
    let (response, _) = MenuButton::from_button(Button::new(face).frame_when_inactive(false)).ui(ui, |ui| {
        ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
            ui.set_width(280.0);
            gpu_menu(ui, cx, &explanation);
        })
    });
    response.accessible_name(format!("GPU: {explanation}")).on_hover_text(explanation);
    if processors.card.is_err() {
        let face = match processors.is_simulating() {
            true => "Simulator",
            false if processors.is_starting() => "Starting…",
            false => "CPU only",
        };
        ui.add_space(-GAP / 2.0);
        command_button(ui, cx, Command::Simulate, &format!("{}  {face}", icons::CPU));
    }
}

fn gpu_menu(ui: &mut Ui, cx: &AppContext, explanation: &str) {
    let current = cx.compute.processors.card.as_ref().ok().map(|gpu| gpu.device().index);
    if current.is_none() {
        ui.add(Label::new(explanation).wrap());
        ui.label(note("Everything works on the CPU, with the same results. A click on the badge runs the CUDA kernels on a simulator."));
        if ui.button(strong("Look again")).clicked() {
            cx.send(ComputeRequest::StartGpu(crate::gpu::chosen_device().or(cx.preferences.gpu)));
        }
    }
    for device in &cx.compute.processors.devices {
        let title = format!("{}: {}, {} GB", device.index, device.name, device.memory_bytes >> 30);
        if ui.selectable_label(current == Some(device.index), title).clicked() && current != Some(device.index) {
            cx.send(PreferenceChange::Gpu(device.index));
            cx.send(ComputeRequest::StartGpu(Some(device.index)));
        }
    }
}

//! The call that was worked out. Each field stands for a `// @` line, which changing it adds.

use eframe::egui::{Align2, CollapsingHeader, Key, RichText, TextEdit, Ui, vec2};

use crate::gui::context::{AppContext, Kernel, KernelChange, split_line};
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::widgets::{code, dropdown, from_right, icon_button, note, one_line, remainder};
use crate::gui::{icons, text};
use crate::lab::{Call, Launched, sides_text};

const FIELD_WIDTH: f32 = 116.0;
/// Of a longer call, the rest are only counted.
const MOST_LAUNCHES: usize = 6;

pub fn show(ui: &mut Ui, cx: &AppContext, kernel: &Kernel) {
    let call = kernel.shown.as_ref().map(|shown| &shown.trial.call);
    let title = match call.map_or(0, |call| call.guesses.len()) {
        0 => "The call".into(),
        guesses => format!("The call, with {guesses} guessed"),
    };
    CollapsingHeader::new(title).id_salt("call").default_open(true).show_unindented(ui, |ui| {
        ui.spacing_mut().item_spacing.y = GAP / 4.0;
        choice_of_kernel(ui, cx, kernel);
        let mut listed = vec!["kernel".to_owned()];
        if let Some(call) = call {
            for (index, launch) in call.launches.iter().enumerate().take(MOST_LAUNCHES) {
                ui.push_id(index, |ui| listed.extend(launch_rows(ui, cx, kernel, launch)));
            }
            if call.launches.len() > MOST_LAUNCHES {
                ui.label(note(format!("and {} more", call.launches.len() - MOST_LAUNCHES)));
            }
            listed.extend(picture_rows(ui, cx, kernel, call));
        }
        let others = call.iter().flat_map(|call| &call.guesses).chain(&kernel.options.lines);
        for (subject, value) in others.map(|line| split_line(line)) {
            if !listed.contains(&subject) {
                row(ui, cx, kernel, &subject, &value);
                listed.push(subject);
            }
        }
        ui.add_space(GAP / 2.0);
        if let Some(line) =
            field(ui, "Another line", "", "Another line, such as: fill taps 1 2 1", ui.available_width())
        {
            cx.send(KernelChange::Line(line));
        }
        ui.add_space(GAP / 2.0);
        folders(ui, cx, kernel);
    });
}

fn own_value(kernel: &Kernel, subject: &str) -> Option<String> {
    kernel.options.lines.iter().map(|line| split_line(line)).find(|(known, _)| known == subject).map(|(_, value)| value)
}

fn choice_of_kernel(ui: &mut Ui, cx: &AppContext, kernel: &Kernel) {
    const AS_WRITTEN: &str = "As the program has it";
    let names = kernel.source.as_ref().map(|source| source.kernels()).unwrap_or_default();
    let chosen = own_value(kernel, "kernel");
    if names.len() < 2 && chosen.is_none() {
        return;
    }
    let list = dropdown("kernel")
        .width(ui.available_width())
        .truncate()
        .selected_text(chosen.as_deref().unwrap_or(AS_WRITTEN))
        .show_ui(ui, |ui| {
            for name in [None].into_iter().chain(names.into_iter().map(Some)) {
                if ui.selectable_label(name == chosen.as_deref(), name.unwrap_or(AS_WRITTEN)).clicked() {
                    cx.send(KernelChange::Line(format!("kernel {}", name.unwrap_or_default())));
                }
            }
        });
    list.response.accessible_name("Kernel to run");
}

/// Draws a row for each subject with its value, and gives the subjects back.
fn rows(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, all: Vec<(String, String)>) -> Vec<String> {
    all.iter().for_each(|(subject, value)| row(ui, cx, kernel, subject, value));
    all.into_iter().map(|(subject, _)| subject).collect()
}

fn launch_rows(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, launch: &Launched) -> Vec<String> {
    let (numbers, buffers): (Vec<_>, Vec<_>) =
        launch.arguments.iter().partition(|passed| passed.value.parse::<f64>().is_ok());
    let buffers: Vec<_> =
        buffers.iter().map(|passed| passed.value.as_str()).chain((!numbers.is_empty()).then_some("…")).collect();
    let origin = launch
        .launched_at
        .as_ref()
        .map_or("Nothing in the file launches it".into(), |place| format!("Launched at {place}"));
    one_line(ui, code(format!("{}({})", launch.kernel, buffers.join(", ")))).on_hover_text(origin);
    let mut all = vec![("block".into(), sides_text(launch.block)), ("grid".into(), sides_text(launch.grid))];
    all.extend((launch.shared_bytes > 0).then(|| ("shared".into(), launch.shared_bytes.to_string())));
    all.extend(numbers.iter().map(|passed| (format!("argument {}", passed.name), passed.value.clone())));
    rows(ui, cx, kernel, all)
}

fn picture_rows(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, call: &Call) -> Vec<String> {
    let layouts = ["input", "output"]
        .into_iter()
        .zip(call.layouts.clone())
        .filter_map(|(subject, layout)| Some((subject.into(), layout?)));
    let size = kernel
        .shown
        .iter()
        .map(|shown| ("size".into(), format!("{}x{}", shown.trial.raster.width(), shown.trial.raster.height())));
    ui.add_space(GAP / 2.0);
    call.inputs.iter().chain([&call.output]).for_each(|picture| _ = one_line(ui, code(picture)));
    rows(ui, cx, kernel, layouts.chain(size).collect())
}

/// A field for the line on this subject, which shows `worked_out` unless the user has changed it.
pub fn row(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, subject: &str, worked_out: &str) {
    let own = own_value(kernel, subject);
    let mut guesses = kernel.shown.iter().flat_map(|shown| &shown.trial.call.guesses);
    let is_guess = own.is_none() && guesses.any(|guess| split_line(guess).0 == subject);
    let title = subject.split_once(' ').map_or_else(|| text::capitalised(subject), |(_, name)| name.into());
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = GAP / 4.0;
        let reset =
            ui.add_enabled_ui(own.is_some(), |ui| icon_button(ui, icons::RESET, &format!("Reset @{subject}"), false));
        let typed = field(ui, &format!("@{subject}"), own.as_deref().unwrap_or(worked_out), "1 2 1", FIELD_WIDTH);
        if let Some(value) = reset.inner.clicked().then(String::new).or(typed) {
            cx.send(KernelChange::Line(format!("{subject} {value}")));
        }
        if is_guess {
            let mark = RichText::new("guess ").small().color(palette(ui).warning);
            ui.label(mark).on_hover_text("The file leaves it open");
        }
        remainder(ui, |ui| one_line(ui, title));
    });
}

/// Gives what was typed when the field is left, unless that is by Esc or nothing has changed.
fn field(ui: &mut Ui, name: &str, value: &str, hint: &str, width: f32) -> Option<String> {
    let id = ui.make_persistent_id(name);
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| value.into());
    let edit =
        TextEdit::singleline(&mut text).id(id).hint_text(note(hint)).margin(vec2(6.0, 2.0)).align(Align2::LEFT_CENTER);
    let response = ui.add_sized([width, ROW - 3.0], edit).accessible_name(name);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    (response.lost_focus() && !ui.input(|input| input.key_pressed(Key::Escape)) && text != value).then_some(text)
}

fn folders(ui: &mut Ui, cx: &AppContext, kernel: &Kernel) {
    for folder in &kernel.options.compiler.include_folders {
        from_right(ui, |ui| {
            let name = text::file_name(folder);
            if icon_button(ui, icons::CLOSE, &format!("Leave out {name}"), false).clicked() {
                cx.send(KernelChange::IncludeFolder(folder.clone(), false));
            }
            remainder(ui, |ui| {
                one_line(ui, format!("{}  {name}", icons::FOLDER)).on_hover_text(folder.display().to_string())
            });
        });
    }
    ui.horizontal(|ui| {
        if ui.button("Headers…").on_hover_text("Add a folder of headers").clicked() {
            cx.send(Purpose::Headers);
        }
        let lines = &kernel.options.lines;
        if !lines.is_empty()
            && ui.button("Copy my lines").on_hover_text("To keep your changes, paste them into the file").clicked()
        {
            ui.copy_text(lines.iter().map(|line| format!("// @{line}\n")).collect());
        }
    });
}

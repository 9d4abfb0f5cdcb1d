//! The card of a user's kernel: what stands in its way, how it did, and how it was called.

mod call;
mod findings;
mod obstacle;

use eframe::egui::{CollapsingHeader, Frame, RichText, Slider, Stroke, Ui, vec2};

use crate::document::Link;
use crate::gui::context::{AppContext, ComputeRequest, Edit, Kernel, KernelChange, Shown};
use crate::gui::theme::{GAP, RADIUS, palette};
use crate::gui::widgets::{code, from_right, icon_button, note, one_line, remainder, section_title, strong, wrapped};
use crate::gui::{icons, text};
use crate::lab::{Trial, is_fault};

/// Of what the kernel or the compiler has printed.
const MOST_LINES: usize = 100;

pub fn card(ui: &mut Ui, cx: &AppContext) {
    let Some(kernel) = &cx.compute.kernel else { return };
    let colours = palette(ui);
    section_title(ui, "Your kernel");
    let frame = Frame::new().fill(colours.card).stroke(Stroke::new(1.0, colours.line)).corner_radius(RADIUS + 2);
    frame.inner_margin(vec2(GAP, 6.0)).show(ui, |ui| {
        from_right(ui, |ui| {
            if icon_button(ui, icons::CLOSE, "Close the kernel", false).clicked() {
                cx.send(ComputeRequest::CloseKernel);
            }
            let tip = format!("{}\nIt runs again when you save it or one of its headers.", kernel.path.display());
            remainder(ui, |ui| one_line(ui, strong(text::file_name(&kernel.path))).on_hover_text(tip));
        });
        sliders(ui, cx, kernel);
        obstacle::show(ui, cx, kernel);
        ui.push_id("outcome", |ui| {
            ui.multiply_opacity(if kernel.error.is_some() { 0.5 } else { 1.0 });
            match &kernel.shown {
                Some(shown) => outcome(ui, cx, kernel, shown),
                None if kernel.error.is_none() => _ = ui.label(note("Compiling and running…")),
                None => {}
            }
        });
        if let Some(last) =
            kernel.last_step(&cx.work.steps()).filter(|_| kernel.source.iter().all(|source| source.against().is_none()))
        {
            let mut is_on = kernel.replaces_last_step;
            let switch = ui.checkbox(&mut is_on, format!("In place of {}", last.operation.title));
            if switch.on_hover_text("If not, it gets the steps' result, and Diptych finds the reference").changed() {
                cx.send(KernelChange::ReplacesLastStep(is_on));
            }
        }
        call::show(ui, cx, kernel);
    });
    ui.add_space(GAP);
}

fn outcome(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, shown: &Shown) {
    let (trial, colours) = (&shown.trial, palette(ui));
    ui.label(match trial.findings.iter().filter(|finding| is_fault(finding)).count() {
        _ if trial.is_right() => strong(format!("{}  No fault found", icons::GOOD)).color(colours.good),
        0 => strong(format!("{}  It differs, for no known cause", icons::WARNING)).color(colours.warning),
        faults => strong(format!("{}  {}", icons::WARNING, text::counted(faults, "fault"))).color(colours.warning),
    });
    speed(ui, trial);
    findings::show(ui, cx, kernel, shown, &trial.findings, false);
    reference(ui, cx, shown);
    trial.notices.iter().for_each(|notice| _ = wrapped(ui, note(text::sentence(notice))));
    if !trial.advice.is_empty() {
        section_title(ui, "Advice");
        findings::show(ui, cx, kernel, shown, &trial.advice, true);
    }
    printed(ui, "Printed", &trial.printed);
    printed(ui, "Compiler's warnings", &trial.warnings);
}

fn speed(ui: &mut Ui, trial: &Trial) {
    let Some(speed) = trial.speed else { return };
    let [bandwidth, most] = [speed.gigabytes_a_second, speed.card_gigabytes_a_second].map(text::number);
    wrapped(ui, format!("{} · {bandwidth} of {most} GB/s", text::duration(speed.time)));
    if let Some(time) = trial.comparison.as_ref().and_then(|comparison| comparison.reference.time) {
        let ratio = text::number(time.div_duration_f64(speed.time));
        wrapped(ui, note(format!("{ratio}× the speed of the reference, which takes {}", text::duration(time))));
    }
}

fn reference(ui: &mut Ui, cx: &AppContext, shown: &Shown) {
    let Some((comparison, name)) = shown.trial.comparison.as_ref().zip(shown.reference_name()) else {
        wrapped(ui, note("It is like none of Diptych's operations, so its values were not checked."));
        return;
    };
    let reference = &comparison.reference;
    let words = format!("{} {name}.", if reference.was_found { "It comes closest to" } else { "Against" });
    wrapped(ui, RichText::new(words).small());
    if let Some(step) = reference.step.clone().filter(|_| reference.was_found)
        && ui.small_button("Make that a step, to tune it").clicked()
    {
        cx.send(Edit::Add(Link { step, enabled: true }));
        cx.send(KernelChange::ReplacesLastStep(true));
    }
    comparison.pattern.iter().filter(|_| !comparison.matches()).for_each(|pattern| _ = wrapped(ui, note(pattern)));
}

fn printed(ui: &mut Ui, title: &str, text: &str) {
    let lines = text.trim().lines();
    let count = lines.clone().count();
    if count > 0 {
        CollapsingHeader::new(format!("{title}: {}", text::counted(count, "line")))
            .id_salt(title)
            .default_open(count < 5)
            .show_unindented(ui, |ui| {
                wrapped(ui, code(lines.take(MOST_LINES).collect::<Vec<_>>().join("\n")));
                if count > MOST_LINES && ui.button("Copy all").clicked() {
                    ui.copy_text(text.into());
                }
            });
    }
}

fn sliders(ui: &mut Ui, cx: &AppContext, kernel: &Kernel) {
    for slider in kernel.source.iter().flat_map(|source| source.sliders()) {
        let moved = kernel.sliders.iter().position(|(name, _)| *name == slider.name);
        let before = moved.map_or(slider.default, |index| kernel.sliders[index].1);
        let mut value = before;
        from_right(ui, |ui| {
            if ui
                .add_enabled_ui(moved.is_some(), |ui| {
                    icon_button(ui, icons::RESET, &format!("Reset {}", slider.name), false)
                })
                .inner
                .clicked()
            {
                value = slider.default;
            }
            remainder(ui, |ui| one_line(ui, &slider.name));
        });
        ui.spacing_mut().slider_width = ui.available_width() - 64.0;
        ui.spacing_mut().interact_size.y = 16.0;
        let control = Slider::new(&mut value, slider.min..=slider.max).max_decimals(3).trailing_fill(true);
        ui.add(if slider.whole { control.integer() } else { control }).accessible_name(&slider.name);
        if value != before {
            cx.send(KernelChange::Slider(slider.name.clone(), (value != slider.default).then_some(value)));
        }
    }
}

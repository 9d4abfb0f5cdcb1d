//! The card of a user's kernel: its sliders, its figures, and what is wrong with it.

use eframe::egui::{Frame, Label, RichText, Slider, Stroke, Ui, vec2};

use crate::error::Error;
use crate::gui::context::{AppContext, ComputeRequest, Kernel};
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, RADIUS, palette};
use crate::gui::widgets::{from_right, icon_button, note, one_line, remainder, section_title, strong};
use crate::gui::{icons, text};
use crate::lab::{LIBRARY_VARIABLE, Trial};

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
            remainder(ui, |ui| one_line(ui, strong(text::file_name(&kernel.path))));
        });
        ui.label(note("It takes the last step's place, and runs again when you save it."));
        sliders(ui, cx, kernel);
        if let Some(error) = &kernel.error {
            let words = if *error == Error::Cancelled { "Stopped.".into() } else { error.to_string() };
            wrapped(ui, RichText::new(&words).small().color(colours.warning));
            if (words.contains(LIBRARY_VARIABLE) || words.contains("NVRTC library"))
                && ui.button("Find NVRTC…").clicked()
            {
                cx.send(Purpose::Nvrtc);
            }
        }
        if let Some(shown) = &kernel.shown {
            ui.multiply_opacity(if kernel.error.is_some() { 0.5 } else { 1.0 });
            figures(ui, &shown.trial);
        }
    });
    ui.add_space(GAP);
}

fn wrapped(ui: &mut Ui, words: RichText) {
    ui.add(Label::new(words).wrap());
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
            cx.send(ComputeRequest::KernelSlider(slider.name.clone(), (value != slider.default).then_some(value)));
        }
    }
}

fn figures(ui: &mut Ui, trial: &Trial) {
    if let Some(speed) = trial.speed {
        let [bandwidth, most] = [speed.gigabytes_a_second, speed.card_gigabytes_a_second].map(text::number);
        wrapped(ui, format!("{} · {bandwidth} of {most} GB/s", text::duration(speed.time)).into());
        if let Some(time) = trial.comparison.as_ref().and_then(|comparison| comparison.reference.time) {
            let ratio = text::number(time.div_duration_f64(speed.time));
            wrapped(ui, note(format!("{ratio}× the speed of Diptych's, which takes {}", text::duration(time))));
        }
    }
    for fault in trial.findings.iter().filter(|finding| finding.is_misbehaviour) {
        wrapped(ui, RichText::new(fault.to_string()).small().color(palette(ui).warning));
    }
}

//! A bar for each processor, split into its upload, each step and its download.

use std::time::Duration;

use eframe::egui::{Align, Color32, Layout, Rect, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::inspector::{chart_area, heading, placeholder};
use crate::engine::Timings;
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, Lane};
use crate::gui::text;
use crate::gui::theme::{GAP, palette};
use crate::gui::widgets::{command_button, note, one_line, strong, within};

const BAR_HEIGHT: f32 = 14.0;
const LANE_HEIGHT: f32 = 48.0;

/// In order, each with its name and its colour.
fn parts(ui: &Ui, timings: &Timings, titles: &[&'static str]) -> Vec<(&'static str, Duration, Color32)> {
    let colours = palette(ui);
    let transfer = |name, time: Option<Duration>| time.map(|time| (name, time, colours.weak.gamma_multiply(0.6)));
    let shade = |index: usize| colours.accent.lerp_to_gamma(Color32::WHITE, [0.0, 0.45, 0.22][index % 3]);
    let steps =
        titles.iter().zip(&timings.steps).enumerate().map(|(index, (title, time))| (*title, *time, shade(index)));
    transfer("Upload", timings.upload).into_iter().chain(steps).chain(transfer("Download", timings.download)).collect()
}

pub fn show(ui: &mut Ui, cx: &AppContext) {
    let processors = &cx.compute.processors;
    let model = processors.cpu.result().and_then(|result| result.model).map(|times| {
        let [encoding, prompts] = [times.encoding, times.prompts].map(text::duration);
        format!("Model: encoding {encoding} · prompts {prompts}")
    });
    heading(ui, "Time", &model.unwrap_or_default(), |ui| command_button(ui, cx, Command::Sweep, "Over sizes…"));
    if cx.work.steps().is_empty() {
        return placeholder(ui, "Each step's time shows here");
    }
    let rect = chart_area(ui).shrink2(vec2(GAP, GAP * 1.5));
    let totals = processors.lanes().flat_map(|lane| &lane.timings).map(|(timings, _)| timings.total());
    let longest = totals.max().unwrap_or_default().max(Duration::from_nanos(1));
    let on_card = processors.gpu.as_ref().filter(|_| !processors.is_simulating());
    for (row, (name, lane)) in [("CPU", Some(&processors.cpu)), ("GPU", on_card)].into_iter().enumerate() {
        let top = rect.top() + row as f32 * LANE_HEIGHT;
        let place = Rect::from_x_y_ranges(rect.x_range(), top..=top + 2.0 * BAR_HEIGHT + GAP);
        if lane.is_none() && processors.is_simulating() {
            within(ui, place, Layout::default(), |ui| {
                ui.label(note("The simulator is never timed: its speed says nothing of a card's."))
            });
            continue;
        }
        let (label, bar) = place.split_left_right_at_x(rect.left() + 38.0);
        within(ui, label, Layout::default(), |ui| match lane {
            Some(lane) => ui.label(strong(name)).on_hover_text(&lane.name),
            None => ui.label(strong(name).weak()),
        });
        within(ui, bar, Layout::default(), |ui| match (lane, &processors.card) {
            (Some(lane), _) => lane_bar(ui, name, lane, longest),
            (None, why) => _ = ui.label(note(why.as_ref().err().map(text::sentence).unwrap_or_default())),
        });
    }
}

fn lane_bar(ui: &mut Ui, name: &str, lane: &Lane, longest: Duration) {
    let Some((timings, titles)) = &lane.timings else { return };
    if lane.result().is_none() {
        ui.multiply_opacity(0.4);
    }
    let (upper, lower) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + BAR_HEIGHT + 2.0);
    let parts = parts(ui, timings, titles);
    let room = upper.width() - 64.0;
    let mut left = upper.left();
    for (index, (title, time, colour)) in parts.iter().enumerate() {
        let width = (room * time.div_duration_f32(longest)).max(2.0);
        let part = Rect::from_x_y_ranges(left..=left + width - 1.0, upper.shrink(1.0).y_range());
        let words = format!("{name} {title}: {}", text::duration(*time));
        ui.painter().rect_filled(part, 2, *colour);
        let response = ui.interact(part, ui.make_persistent_id((name, index)), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &words));
        response.on_hover_text(words);
        left += width;
    }
    let total = RichText::new(text::duration(timings.total())).small();
    within(
        ui,
        upper.with_min_x((left + GAP / 2.0).min(upper.right() - 56.0)),
        Layout::left_to_right(Align::Center),
        |ui| ui.label(total),
    );
    let words: Vec<_> = parts.iter().map(|(title, time, _)| format!("{title} {}", text::duration(*time))).collect();
    within(ui, lower, Layout::left_to_right(Align::Center), |ui| one_line(ui, note(words.join(" · "))));
}

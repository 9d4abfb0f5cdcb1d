//! The drawer under the viewer: the histogram, the profile and the times.

use eframe::egui::{Align, Color32, Direction, Layout, Rect, Ui};

use super::histogram::HistogramSection;
use super::{profile, timing};
use crate::gui::context::AppContext;
use crate::gui::theme::{GAP, PADDING, RADIUS, palette};
use crate::gui::widgets::{from_right, note, one_line, remainder, section_title, within};

#[derive(Default)]
pub struct Inspector {
    pub histogram: HistogramSection,
}

pub fn channel_colour(ui: &Ui, channel: usize, channels: usize) -> Color32 {
    match (channel, channels) {
        (0..3, 3..) => palette(ui).channels[channel],
        (0, _) => palette(ui).text,
        _ => palette(ui).warning,
    }
}

/// A section's title, with whatever belongs at its right.
pub fn heading(ui: &mut Ui, title: &str, subject: &str, at_right: impl FnOnce(&mut Ui)) {
    from_right(ui, |ui| {
        at_right(ui);
        remainder(ui, |ui| section_title(ui, title).union(one_line(ui, note(subject))));
    });
}

/// Takes the rest of a section for a chart.
pub fn chart_area(ui: &Ui) -> Rect {
    let rect = ui.available_rect_before_wrap();
    ui.painter().rect_filled(rect, RADIUS, palette(ui).card);
    rect
}

pub fn placeholder(ui: &mut Ui, text: &str) {
    let rect = chart_area(ui).shrink(GAP);
    within(ui, rect, Layout::centered_and_justified(Direction::TopDown).with_cross_justify(false), |ui| {
        ui.label(note(text))
    });
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext) {
        let whole = ui.available_rect_before_wrap();
        let whole = whole.with_min_y(whole.top() - GAP * 0.75);
        ui.take_available_space();
        let part = |from: f32, to: f32| {
            let x = |share: f32| (whole.left() + share * (whole.width() + PADDING)).round();
            whole.with_min_x(x(from)).with_max_x(x(to) - PADDING)
        };
        let layout = Layout::top_down(Align::Min);
        within(ui, part(0.0, 0.32), layout, |ui| self.histogram.show(ui, cx));
        within(ui, part(0.32, 0.64), layout, |ui| profile::show(ui, cx));
        within(ui, part(0.64, 1.0), layout, |ui| timing::show(ui, cx));
    }
}

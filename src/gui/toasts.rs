//! Messages that come and go by themselves.

use std::fmt::Display;
use std::time::Duration;

use eframe::egui::{Align2, Area, Context, Frame, Id, Label, Order, Rect, RichText, accesskit::Live, vec2};

use super::theme::{GAP, PADDING, palette};
use super::widgets::icon_button;
use super::{icons, text};

const MOST_SHOWN: usize = 4;

pub struct Toast {
    text: String,
    is_error: bool,
    /// By egui's clock, from when it is first shown.
    ends: Option<f64>,
}

#[derive(Default)]
pub struct Toasts(Vec<Toast>);

impl Toast {
    pub fn notice(message: impl Display) -> Self {
        Self { text: text::sentence(message), is_error: false, ends: None }
    }

    pub fn error(message: impl Display) -> Self {
        Self { is_error: true, ..Self::notice(message) }
    }
}

impl Toasts {
    pub fn add(&mut self, toast: Toast) {
        self.0.retain(|shown| shown.text != toast.text);
        self.0.push(toast);
        self.0.drain(..self.0.len().saturating_sub(MOST_SHOWN));
    }

    /// In the bottom right corner of `over`.
    pub fn show(&mut self, ctx: &Context, over: Rect) {
        let now = ctx.input(|input| input.time);
        self.0.retain(|toast| toast.ends.is_none_or(|ends| ends > now));
        if self.0.is_empty() {
            return;
        }
        // A notice would only hide a dialog's buttons, but an error may be about that dialog.
        let order = if self.0.iter().any(|toast| toast.is_error) { Order::Tooltip } else { Order::Middle };
        let area = Area::new(Id::unique("toasts")).order(order).pivot(Align2::RIGHT_BOTTOM);
        area.fixed_pos(over.right_bottom() - vec2(PADDING, PADDING)).show(ctx, |ui| {
            for toast in &mut self.0 {
                let reading_time = if toast.is_error { 10.0 } else { 2.5 + toast.text.len() as f64 / 20.0 };
                let ends = toast.ends.get_or_insert(now + reading_time);
                let (icon, colour) = if toast.is_error {
                    (icons::WARNING, palette(ui).warning)
                } else {
                    (icons::INFO, palette(ui).weak)
                };
                let shown = Frame::popup(ui.style()).inner_margin(GAP).show(ui, |ui| {
                    ui.horizontal(|ui| {
                        ui.label(RichText::new(icon).size(16.0).color(colour));
                        ui.vertical(|ui| {
                            ui.set_width(300.0);
                            ui.add_space(GAP / 2.0);
                            let label = ui.add(Label::new(&toast.text).wrap());
                            ui.accesskit_node_builder(label.id, |node| node.set_live(Live::Polite));
                        });
                        icon_button(ui, icons::CLOSE, "Dismiss", false).clicked()
                    })
                });
                if shown.inner.inner {
                    *ends = now;
                } else if shown.response.contains_pointer() {
                    *ends = ends.max(now + 2.0);
                }
                ctx.request_repaint_after(Duration::from_secs_f64(*ends - now));
            }
        });
    }
}

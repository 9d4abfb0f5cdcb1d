//! The drawer under the stage: the histogram, the profile and the times.

use eframe::egui::{
    Align, Align2, Color32, Direction, FontId, Layout, Mesh, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, pos2,
    vec2,
};
use egui_plot::{HoverPosition, Line, LineStyle, Plot};

use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::stage::{Side, Tool};
use crate::gui::theme::{GAP, PADDING, RADIUS, palette};
use crate::gui::widgets::{from_right, icon_button, note, one_line, remainder, section_title, within};
use crate::gui::{icons, text};
use crate::preview::{Derived, Histogram, profile};

#[derive(Default)]
pub struct Inspector {
    pub histogram: Derived<u64, Histogram>,
}

fn channel_colour(ui: &Ui, channel: usize, channels: usize) -> Color32 {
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
    within(ui, rect, Layout::centered_and_justified(Direction::TopDown), |ui| ui.label(note(text)));
}

impl App {
    pub fn inspector_panel(&mut self, ui: &mut Ui) {
        let whole = ui.available_rect_before_wrap();
        let whole = whole.with_min_y(whole.top() - GAP * 0.75);
        ui.take_available_space();
        let sides = self.stage.showing.clone();
        let part = |from: f32, to: f32| {
            let x = |share: f32| (whole.left() + share * (whole.width() + PADDING)).round();
            whole.with_min_x(x(from)).with_max_x(x(to) - PADDING)
        };
        let layout = Layout::top_down(Align::Min);
        within(ui, part(0.0, 0.28), layout, |ui| self.histogram(ui, sides.as_ref().map(|sides| &sides[1])));
        within(ui, part(0.28, 0.58), layout, |ui| self.profile(ui, sides.as_ref()));
        within(ui, part(0.58, 1.0), layout, |ui| self.timing(ui));
    }

    fn histogram(&mut self, ui: &mut Ui, side: Option<&Side>) {
        self.inspector.histogram.collect();
        heading(ui, "Histogram", side.map_or("", |side| side.origin.title()), |_| {});
        let Some(exhibit) = side.and_then(|side| side.exhibit.clone()) else { return placeholder(ui, "No picture") };
        // Counting a large picture while a processor runs would spoil its time.
        if exhibit.is_draft() || !self.processors.is_working() {
            self.inspector
                .histogram
                .request(exhibit.id, &self.wake, move |cancel| Histogram::of(exhibit.raster(), cancel));
        }
        let rect = chart_area(ui);
        if let Some((_, histogram)) = self.inspector.histogram.latest() {
            let (chart, foot) = rect.shrink2(vec2(GAP, 2.0)).split_top_bottom_at_y(rect.bottom() - 20.0);
            draw_histogram(ui, chart.with_min_y(rect.top() + GAP), histogram);
            clipping_marks(ui, foot, histogram);
        }
    }

    fn profile(&mut self, ui: &mut Ui, sides: Option<&[Side; 2]>) {
        let subject =
            sides.filter(|_| self.stage.line.is_some()).map(|[first, _]| format!("dashed: {}", first.origin.title()));
        heading(ui, "Profile", &subject.unwrap_or_default(), |ui| {
            ui.spacing_mut().item_spacing.x = GAP / 2.0;
            let is_in_use = self.stage.tool == Tool::Line || self.stage.line.is_some();
            if is_in_use && icon_button(ui, icons::CLOSE, "Put the line away", false).clicked() {
                (self.stage.tool, self.stage.line) = (Tool::Rectangle, None);
            }
            self.command_button(ui, Command::Use(Tool::Line), &format!("{}  Line", icons::LINE));
            ui.spacing_mut().item_spacing.x = GAP;
        });
        let (Some(line), Some([first, second])) = (self.stage.line, sides) else {
            return placeholder(ui, "Choose Line, and drag across the picture");
        };
        let sample = |side: &Side| {
            side.exhibit.as_ref().map(|shown| (profile(shown.raster(), line), shown.raster().shape().depth.white()))
        };
        let profiles = [sample(first), sample(second)];
        // Both are drawn to the second picture's length and levels.
        let extent = |(channels, white): &(Vec<Vec<[f64; 2]>>, f32)| {
            [channels[0].last().map_or(1.0, |end| end[0]).max(1e-9), f64::from(*white)]
        };
        let Some([length, white]) = profiles.iter().flatten().map(extent).next_back() else {
            return placeholder(ui, "No picture");
        };
        let mut lines = Vec::new();
        for (style, profile) in [LineStyle::dashed_dense(), LineStyle::Solid].into_iter().zip(&profiles) {
            let Some(profile @ (channels, _)) = profile else { continue };
            let [own_length, own_white] = extent(profile);
            for (channel, points) in channels.iter().enumerate() {
                let points: Vec<_> =
                    points.iter().map(|[x, y]| [x * length / own_length, y * white / own_white]).collect();
                let colour = channel_colour(ui, channel, channels.len()).gamma_multiply(if style == LineStyle::Solid {
                    1.0
                } else {
                    0.5
                });
                lines.push(Line::new("", points).color(colour).style(style).width(1.0));
            }
        }
        let rect = chart_area(ui).shrink(GAP / 2.0);
        // The labels stand clear of the lines.
        within(
            ui,
            Rect::from_min_max(rect.min + vec2(16.0, 0.0), rect.max - vec2(0.0, 10.0)),
            Layout::default(),
            |ui| {
                let plot = Plot::new("profile")
                    .include_y(0.0)
                    .include_y(white)
                    .show_background(false)
                    .show_axes([false, false])
                    .show_grid(false);
                let plot = plot
                    .allow_drag(false)
                    .allow_zoom(false)
                    .allow_scroll(false)
                    .allow_boxed_zoom(false)
                    .label_formatter(|at| match at {
                        HoverPosition::NearDataPoint { position, .. } => {
                            Some(format!("{:.0} at {:.0} px", position.y, position.x))
                        }
                        HoverPosition::Elsewhere { .. } => None,
                    });
                let shown =
                    plot.min_size(vec2(8.0, 8.0)).show(ui, |plot| lines.into_iter().for_each(|line| plot.line(line)));
                shown.response.accessible_name(format!("Profile over {length:.0} pixels"));
                for (anchor, text) in [
                    (Align2::LEFT_TOP, format!("{white}")),
                    (Align2::LEFT_BOTTOM, "0".into()),
                    (Align2::RIGHT_BOTTOM, format!("{length:.0} px")),
                ] {
                    ui.painter().text(
                        anchor.pos_in_rect(&rect),
                        anchor,
                        text,
                        FontId::proportional(10.0),
                        palette(ui).weak,
                    );
                }
            },
        );
    }
}

fn draw_histogram(ui: &Ui, rect: Rect, histogram: &Histogram) {
    // The two ends are left out of the scale, or a clipped picture would flatten the rest.
    let tallest = histogram.channels.iter().flat_map(|counts| &counts[1..255]).copied().max().unwrap_or(0).max(1);
    for (channel, counts) in histogram.channels.iter().enumerate() {
        let colour = channel_colour(ui, channel, histogram.channels.len());
        let top = |level: usize| {
            let height = (counts[level] as f32 / tallest as f32).sqrt().min(1.0);
            pos2(rect.left() + rect.width() * level as f32 / 255.0, rect.bottom() - rect.height() * height)
        };
        let mut fill = Mesh::default();
        for level in 0..256 {
            fill.colored_vertex(top(level), colour.gamma_multiply(0.22));
            fill.colored_vertex(pos2(top(level).x, rect.bottom()), colour.gamma_multiply(0.22));
        }
        (0..510).for_each(|first| fill.add_triangle(first, first + 1, first + 2));
        ui.painter().extend([fill.into(), Shape::line((0..256).map(top).collect(), Stroke::new(1.0, colour))]);
    }
    let response = ui.interact(rect, ui.make_persistent_id("histogram"), Sense::hover());
    response
        .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Histogram of {} pixels", histogram.pixels)));
}

fn clipping_marks(ui: &mut Ui, rect: Rect, histogram: &Histogram) {
    let ends = [(Layout::left_to_right(Align::Center), "black"), (Layout::right_to_left(Align::Center), "white")];
    for ((layout, end), clipped) in ends.into_iter().zip(histogram.clipped) {
        let percent = 100.0 * clipped as f64 / histogram.pixels.max(1) as f64;
        let text = match percent {
            0.0 => note(format!("0% {end}")),
            ..0.1 => note(format!("<0.1% {end}")),
            _ => note(format!("{percent:.1}% {end}")).color(palette(ui).warning),
        };
        let tip = format!("{} pixels have a channel clipped to {end}", text::count(clipped));
        within(ui, rect, layout, |ui| ui.label(text).on_hover_text(tip));
    }
}

//! Both panes' values along a line.

use eframe::egui::{Align2, FontId, Layout, Rect, Ui, vec2};
use egui_plot::{HoverPosition, Line, LineStyle, Plot};

use super::inspector::{channel_colour, chart_area, heading, placeholder};
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, PaneImage, Tool, ViewChange};
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, palette};
use crate::gui::widgets::{command_button, icon_button, within};
use crate::gui::{icons, text};
use crate::preview::{profile, profile_csv};

pub fn show(ui: &mut Ui, cx: &AppContext) {
    let drawn = cx.view.line.zip(cx.panes.as_ref().map(|panes| &panes.images));
    let subject = drawn.map(|(_, [first, _])| format!("dashed: {}", first.title));
    heading(ui, "Profile", &subject.unwrap_or_default(), |ui| {
        ui.spacing_mut().item_spacing.x = GAP / 4.0;
        let is_in_use = cx.view.tool == Tool::Line || cx.view.line.is_some();
        if is_in_use && icon_button(ui, icons::CLOSE, "Put the line away", false).clicked() {
            cx.send(ViewChange::Tool(Tool::Rectangle));
            cx.send(ViewChange::Line(None));
        }
        if let Some((line, sides)) = drawn {
            export_button(ui, cx, line, sides);
        }
        command_button(ui, cx, Command::Use(Tool::Line), &format!("{}  Line", icons::LINE));
        ui.spacing_mut().item_spacing.x = GAP;
    });
    match drawn {
        Some((line, sides)) => chart(ui, line, sides),
        None => placeholder(ui, "Choose Line, and drag across the picture"),
    }
}

fn export_button(ui: &mut Ui, cx: &AppContext, line: [[f64; 2]; 2], sides: &[PaneImage; 2]) {
    let button = |ui: &mut Ui| icon_button(ui, icons::SAVE, "Export the profile as CSV…", false);
    if ui.add_enabled_ui(sides.iter().all(|side| side.is_final), button).inner.clicked() {
        let pictures: Vec<_> =
            sides.iter().filter_map(|side| Some((side.title, &**side.image.as_ref()?.raster()))).collect();
        cx.send(Purpose::Text { name: "profile.csv", text: profile_csv(&pictures, line) });
    }
}

fn chart(ui: &mut Ui, line: [[f64; 2]; 2], sides: &[PaneImage; 2]) {
    let profiles =
        sides.each_ref().map(|side| Some((profile(side.image.as_ref()?.raster(), line), f64::from(side.white()))));
    // Both are drawn to the second picture's length and levels.
    let length_of = |channels: &[Vec<[f64; 2]>]| channels[0].last().map_or(1.0, |end| end[0]).max(1e-9);
    let Some((length, white)) =
        profiles.iter().flatten().map(|(channels, white)| (length_of(channels), *white)).next_back()
    else {
        return placeholder(ui, "No picture");
    };
    let is_float = sides.iter().flat_map(|side| &side.image).any(|image| image.raster().shape().depth.is_float());
    let [mut low, mut high] = [0.0, if is_float { 0.0 } else { white }];
    let mut lines = Vec::new();
    for ((style, strength), profile) in
        [(LineStyle::dashed_dense(), 0.5), (LineStyle::Solid, 1.0)].into_iter().zip(&profiles)
    {
        let Some((channels, own_white)) = profile else { continue };
        let stretch = length / length_of(channels);
        for (channel, points) in channels.iter().enumerate() {
            let colour = channel_colour(ui, channel, channels.len()).gamma_multiply(strength);
            // A NaN or an infinity leaves a gap.
            for stretch_of_line in points.split(|[_, value]| !value.is_finite()) {
                let points: Vec<_> =
                    stretch_of_line.iter().map(|[x, y]| [x * stretch, y * white / own_white]).collect();
                [low, high] = points.iter().fold([low, high], |[low, high], [_, y]| [y.min(low), y.max(high)]);
                lines.push(Line::new("", points).color(colour).style(style).width(1.0));
            }
        }
    }
    let rect = chart_area(ui).shrink(GAP / 2.0);
    // The labels stand clear of the lines.
    let inner = Rect::from_min_max(rect.min + vec2(16.0, 0.0), rect.max - vec2(0.0, 10.0));
    within(ui, inner, Layout::default(), |ui| {
        let plot = Plot::new("profile").include_y(low).include_y(high).include_x(0.0).include_x(length);
        let plot = plot.show_background(false).show_axes([false, false]).show_grid(false).min_size(vec2(8.0, 8.0));
        let plot = plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
        let plot = plot.label_formatter(|at| match at {
            HoverPosition::NearDataPoint { position, .. } => {
                Some(format!("{} at {:.0} px", text::short_sample(position.y as f32), position.x))
            }
            HoverPosition::Elsewhere { .. } => None,
        });
        let shown = plot.show(ui, |plot| lines.into_iter().for_each(|line| plot.line(line)));
        shown.response.accessible_name(format!("Profile over {length:.0} pixels"));
    });
    let [low, high] = [low, high].map(|end| text::short_sample(end as f32));
    for (anchor, text) in
        [(Align2::LEFT_TOP, high), (Align2::LEFT_BOTTOM, low), (Align2::RIGHT_BOTTOM, format!("{length:.0} px"))]
    {
        ui.painter().text(anchor.pos_in_rect(&rect), anchor, text, FontId::proportional(10.0), palette(ui).weak);
    }
}

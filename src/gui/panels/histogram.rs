//! The second pane's histogram, and the controls for how values are shown.

use eframe::egui::{
    Align, Button, DragValue, Layout, Mesh, Popup, PopupCloseBehavior, Rect, Role, Sense, Shape, Slider, Stroke, Ui,
    WidgetInfo, pos2, vec2,
};

use super::inspector::{channel_colour, chart_area, heading, placeholder};
use crate::gui::context::{AppContext, PaneImage, ViewChange};
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::widgets::{from_right, icon_button, note, remainder, segmented, within};
use crate::gui::{icons, text};
use crate::preview::{AsyncCache, BINS, Histogram, MOST_STOPS, Mapping};

#[derive(Default)]
pub struct HistogramSection {
    /// By the picture's id, and the range that the user has set.
    pub counted: AsyncCache<(u64, Option<[f32; 2]>), Histogram>,
}

impl HistogramSection {
    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext) {
        self.counted.collect();
        let Some((side, image)) =
            cx.panes.as_ref().and_then(|panes| Some((&panes.images[1], panes.images[1].image.clone()?)))
        else {
            heading(ui, "Histogram", "", |_| {});
            return placeholder(ui, "No picture");
        };
        let is_float = image.raster().shape().depth.is_float();
        let range = Some(side.mapping.range).filter(|range| *range != Mapping::default().range);
        let key @ (_, range) = (image.id, range.map(|range| range.map(|end| end * side.white())));
        // Counting a large picture while a processor runs would spoil its time.
        if image.is_draft() || !cx.compute.processors.is_working() {
            self.counted.request(key, &cx.wake, move |cancel| Histogram::of(image.raster(), range, cancel));
        }
        let finished = self.counted.get(&key).filter(|_| side.is_final);
        heading(ui, "Histogram", side.title, |ui| {
            ui.spacing_mut().item_spacing.x = GAP / 4.0;
            let button = |ui: &mut Ui| icon_button(ui, icons::SAVE, "Export the histogram as CSV…", false);
            if ui.add_enabled_ui(finished.is_some(), button).inner.clicked()
                && let Some(histogram) = finished
            {
                cx.send(Purpose::Text { name: "histogram.csv", text: histogram.to_csv(is_float) });
            }
            let is_changed = cx.view.mapping != Mapping::default() || cx.view.diverging.is_some();
            let button = ui
                .add(Button::selectable(is_changed, "Display"))
                .on_hover_text("Exposure, range and colour map, for the screen only");
            let popup =
                Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            popup.show(|ui| display_controls(ui, cx, side, self.counted.latest().map(|(_, histogram)| histogram)));
            ui.spacing_mut().item_spacing.x = GAP;
        });
        let rect = chart_area(ui);
        if let Some((_, histogram)) = self.counted.latest() {
            let (chart, foot) = rect.shrink2(vec2(GAP, 2.0)).split_top_bottom_at_y(rect.bottom() - 20.0);
            let chart = chart.with_min_y(rect.top() + GAP);
            draw_histogram(ui, chart, histogram);
            let response = ui.interact(chart, ui.make_persistent_id("histogram"), Sense::hover());
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Image, true, format!("Histogram of {} pixels", histogram.pixels))
            });
            if is_float || range.is_some() {
                range_marks(ui, foot, histogram)
            } else {
                clipping_marks(ui, foot, histogram)
            }
        }
    }
}

fn display_controls(ui: &mut Ui, cx: &AppContext, side: &PaneImage, histogram: Option<&Histogram>) {
    ui.set_width(280.0);
    let white = side.white();
    let mut mapping = cx.view.mapping;
    let mut diverging = cx.view.diverging;
    let field_size = vec2(72.0, ROW - 2.0);
    from_right(ui, |ui| {
        let field = DragValue::new(&mut mapping.exposure).range(-MOST_STOPS..=MOST_STOPS).speed(0.05).max_decimals(1);
        ui.add(field.update_while_editing(false).min_size(field_size)).accessible_name("Exposure value");
        remainder(ui, |ui| ui.label("Exposure").union(ui.label(note("in stops"))));
    });
    ui.scope(|ui| {
        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().interact_size.y = 16.0;
        let slider = Slider::new(&mut mapping.exposure, -10.0..=10.0).clamping(eframe::egui::SliderClamping::Never);
        ui.add(slider.max_decimals(1).show_value(false).trailing_fill(false)).accessible_name("Exposure");
    });
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = GAP / 2.0;
        let fit =
            ui.button("Fit").accessible_name("Fit the range").on_hover_text("From the least value to the greatest");
        if let Some(histogram) = histogram.filter(|_| fit.clicked()) {
            mapping = Mapping { range: histogram.extremes.range.map(|end| end / white), ..Mapping::default() };
        }
        let speed = (mapping.range[1] - mapping.range[0]) * white / 200.0;
        for (end, name) in mapping.range.iter_mut().zip(["Range from", "Range to"]).rev() {
            let mut value = *end * white;
            let field =
                DragValue::new(&mut value).speed(speed).custom_formatter(|value, _| text::short_sample(value as f32));
            if ui.add(field.update_while_editing(false).min_size(field_size)).accessible_name(name).changed() {
                *end = value / white;
            }
        }
        remainder(ui, |ui| ui.label("Range"));
    });
    ui.horizontal(|ui| {
        ui.label("Colours");
        segmented(ui, |ui| {
            for (choice, title) in [(None, "Auto"), (Some(false), "Plain"), (Some(true), "Signed")] {
                ui.selectable_value(&mut diverging, choice, title);
            }
        });
        from_right(ui, |ui| {
            if icon_button(ui, icons::RESET, "Reset the display", false).clicked() {
                mapping = Mapping::default();
                diverging = None;
            }
        });
    });
    let width = mapping.range[1] - mapping.range[0];
    if mapping != cx.view.mapping && width.is_normal() && width > 0.0 && mapping.exposure.is_finite() {
        cx.send(ViewChange::Mapping(mapping));
    }
    if diverging != cx.view.diverging {
        cx.send(ViewChange::Diverging(diverging));
    }
}

/// On a square-root scale.
pub fn draw_histogram(ui: &Ui, rect: Rect, histogram: &Histogram) {
    // The two ends are left out of the scale, or a clipped picture would flatten the rest.
    let tallest = histogram.channels.iter().flat_map(|counts| &counts[1..BINS - 1]).copied().max().unwrap_or(0).max(1);
    for (channel, counts) in histogram.channels.iter().enumerate() {
        let colour = channel_colour(ui, channel, histogram.channels.len());
        let top = |bin: usize| {
            let height = (counts[bin] as f32 / tallest as f32).sqrt().min(1.0);
            pos2(rect.left() + rect.width() * bin as f32 / (BINS - 1) as f32, rect.bottom() - rect.height() * height)
        };
        let mut fill = Mesh::default();
        for bin in 0..BINS {
            fill.colored_vertex(top(bin), colour.gamma_multiply(0.22));
            fill.colored_vertex(pos2(top(bin).x, rect.bottom()), colour.gamma_multiply(0.22));
        }
        (0..2 * (BINS as u32 - 1)).for_each(|first| fill.add_triangle(first, first + 1, first + 2));
        ui.painter().extend([fill.into(), Shape::line((0..BINS).map(top).collect(), Stroke::new(1.0, colour))]);
    }
}

fn ends() -> [Layout; 2] {
    [Layout::left_to_right(Align::Center), Layout::right_to_left(Align::Center)]
}

/// The values at the two ends, and between them how many pixels are NaN.
fn range_marks(ui: &mut Ui, rect: Rect, histogram: &Histogram) {
    for (layout, end) in ends().into_iter().zip(histogram.range) {
        within(ui, rect, layout, |ui| ui.label(note(text::short_sample(end))));
    }
    if histogram.extremes.nans > 0 {
        let words = note(format!("{} NaN", text::count(histogram.extremes.nans))).color(palette(ui).warning);
        ui.place(rect, eframe::egui::Label::new(words));
    }
}

fn clipping_marks(ui: &mut Ui, rect: Rect, histogram: &Histogram) {
    for ((layout, end), clipped) in ends().into_iter().zip(["black", "white"]).zip(histogram.clipped) {
        let percent = 100.0 * clipped as f64 / histogram.pixels.max(1) as f64;
        let text = match percent {
            0.0 => note(format!("0% {end}")),
            ..0.1 => note(format!("<0.1% {end}")),
            _ => note(format!("{percent:.1}% {end}")).color(palette(ui).warning),
        };
        let tip = format!("{} pixels are {end} in every channel", text::count(clipped));
        within(ui, rect, layout, |ui| ui.label(text).on_hover_text(tip));
    }
}

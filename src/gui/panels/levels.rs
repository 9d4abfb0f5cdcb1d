//! The histogram of a step's input, with handles for its black point, its gamma and its white point.

use eframe::egui::{self, Color32, CursorIcon, Key, Pos2, Rect, Sense, Shape, Ui, WidgetInfo, pos2, vec2};

use super::histogram::draw_histogram;
use crate::gui::context::AppContext;
use crate::gui::theme::{GAP, RADIUS, palette};
use crate::param::{Role, Value};
use crate::preview::{AsyncCache, Histogram};

const CHART_HEIGHT: f32 = 64.0;
const HANDLE: f32 = 14.0;

#[derive(Default)]
pub struct LevelsEditor {
    /// By the input's id.
    pub counted: AsyncCache<u64, Histogram>,
}

impl LevelsEditor {
    /// Draws nothing for a step that has no such parameters.
    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext, index: usize) {
        let step = &cx.work.chain().links[index].step;
        let numbers = [Role::BlackPoint, Role::WhitePoint, Role::Gamma].map(|role| step.number_for(role));
        let [Some(black), Some(white), Some(gamma)] = numbers else { return };
        let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), CHART_HEIGHT + HANDLE), Sense::hover());
        let (chart, track) = whole.split_top_bottom_at_y(whole.top() + CHART_HEIGHT);
        ui.painter().rect_filled(chart, RADIUS, palette(ui).panel);
        let track = track.shrink2(vec2(HANDLE / 2.0, 0.0));
        let [low, high] =
            self.chart(ui, cx, chart.shrink2(vec2(HANDLE / 2.0, 0.0)).with_min_y(chart.top() + GAP / 2.0));

        // The middle handle stands on the level that becomes mid-grey.
        let middle = black + (white - black) * 0.5f64.powf(gamma);
        let mut drag = |name, level: f64, fill| {
            let place = ((level - low) / (high - low)).clamp(0.0, 1.0);
            handle(ui, track, name, place as f32, fill).map(|place| low + f64::from(place) * (high - low))
        };
        let set = |role, number| cx.edit_link(index, |link| link.step.set_for(role, Some(Value::Real(number))));
        if let Some(level) = drag("Black handle", black, Color32::BLACK) {
            set(Role::BlackPoint, level.round().min(white - 1.0));
        }
        if let Some(level) = drag("Gamma handle", middle, Color32::GRAY).filter(|_| white != black) {
            let share = ((level - black) / (white - black)).clamp(0.001, 0.93);
            set(Role::Gamma, (-share.log2() * 100.0).round() / 100.0);
        }
        if let Some(level) = drag("White handle", white, Color32::WHITE) {
            set(Role::WhitePoint, level.round().max(black + 1.0));
        }
    }

    /// Gives the 8-bit levels at its two ends. For floats they may lie beyond black and white.
    fn chart(&mut self, ui: &Ui, cx: &AppContext, rect: Rect) -> [f64; 2] {
        let Some(input) = cx.compute.processors.input(&cx.work) else { return [0.0, 255.0] };
        let white = input.raster().shape().depth.white();
        let [least, most] = input.extremes.map_or([0.0, white], |extremes| extremes.range);
        let range = [least.min(0.0), most.max(white)];
        self.counted.request(input.id, &cx.wake, move |cancel| Histogram::of(input.raster(), Some(range), cancel));
        if let Some((_, histogram)) = self.counted.latest() {
            draw_histogram(ui, rect, histogram);
        }
        range.map(|end| f64::from(end) / f64::from(white) * 255.0)
    }
}

/// A triangle at `place`, from 0 to 1 along the track. Gives where it has been moved to.
fn handle(ui: &mut Ui, track: Rect, name: &str, place: f32, fill: Color32) -> Option<f32> {
    let tip = pos2(track.left() + place * track.width(), track.top());
    // It can be taken hold of anywhere up the chart.
    let grip = Rect::from_min_max(tip - vec2(HANDLE / 2.0, CHART_HEIGHT), tip + vec2(HANDLE / 2.0, HANDLE));
    let response = ui.interact(grip, ui.make_persistent_id(name), Sense::drag());
    let response = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
    response.widget_info(|| WidgetInfo::slider(true, place.into(), name));
    let colours = palette(ui);
    let outline = if response.hovered() || response.dragged() { colours.accent } else { colours.weak };
    ui.painter().vline(tip.x, grip.top()..=tip.y, (1.0, outline.gamma_multiply(0.5)));
    let corners: Vec<Pos2> = vec![tip, tip + vec2(6.0, 11.0), tip + vec2(-6.0, 11.0)];
    ui.painter().add(Shape::convex_polygon(corners, fill, (1.0, outline)));

    if response.has_focus() {
        let arrows = egui::EventFilter { horizontal_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let presses =
            ui.input(|input| input.num_presses(Key::ArrowRight) as f32 - input.num_presses(Key::ArrowLeft) as f32);
        if presses != 0.0 {
            return Some((place + presses / 255.0).clamp(0.0, 1.0));
        }
    }
    let pointer = response.interact_pointer_pos().filter(|_| response.drag_delta().x != 0.0)?;
    Some(((pointer.x - track.left()) / track.width()).clamp(0.0, 1.0))
}

//! What a drag on the pictures does, from its start to its end.

use eframe::egui::{CursorIcon, Pos2};

use super::camera::Placement;
use super::layout::Layout;
use super::pointer::Pointer;
use crate::gui::context::{AppContext, ComputeRequest, KernelChange, Mode, Pick, Tool, ViewChange};
use crate::gui::tools::{self, cutout, framing};
use crate::param::{Stroke, Value};
use crate::preview::pixel;

/// How near a handle or the divider counts as on it, in points.
const REACH: f32 = 8.0;
/// How far the pointer may move during a click.
const SLIP: f32 = 3.0;

/// Which of a rectangle's left, top, right and bottom edges follow the pointer.
type Grip = [bool; 4];
const WHOLE: Grip = [true; 4];

pub struct Drag {
    /// Where it has got to.
    pub pointer: Pointer,
    /// That of the picture which it is on.
    size: [f64; 2],
    /// Where it started, on the screen and in fractions of the picture, until it has gone too far to be a click.
    click: Option<(Pos2, [f64; 2])>,
    pub action: Action,
}

pub enum Action {
    Pan,
    Wipe,
    /// From this place on the picture.
    Line([f64; 2]),
    /// The edges are in the input's pixels, and `from` is where the pointer took hold.
    Rectangle {
        start: [f64; 4],
        now: [f64; 4],
        grip: Grip,
        from: [f64; 2],
    },
    Stroke(Stroke),
    /// Along a line on this side's picture. `is_on_input` unless that picture has the step's rotation already.
    Straighten {
        side: usize,
        ends: [Pos2; 2],
        is_on_input: bool,
    },
    /// For this parameter.
    Colour(&'static str, Option<[u8; 3]>),
}

impl Drag {
    /// The drag that a press here would start.
    pub fn start(pointer: Pointer, only_pans: bool, cx: &AppContext, layout: &Layout) -> Self {
        let point = pointer.point;
        let view = &layout.views[pointer.view];
        let is_on_divider = cx.view.mode == Mode::Wipe
            && (point.x - layout.views[0].clip.right()).abs() <= REACH
            && !pointer.by_keyboard;
        let marking =
            cx.panes.as_ref().and_then(|panes| panes.marking.as_ref()).filter(|marking| marking.aligned[view.side]);
        let size = marking.map_or(view.picture_size(cx), |marking| marking.input.full_size());
        let placement = layout.camera.place(&view.pane, size);
        let action = match cx.tool() {
            _ if only_pans => Action::Pan,
            _ if is_on_divider => Action::Wipe,
            Tool::Line => Action::Line(placement.on_picture(point)),
            Tool::Straighten => {
                Action::Straighten { side: view.side, ends: [point; 2], is_on_input: marking.is_some() }
            }
            Tool::Eyedropper(name) => Action::Colour(name, None),
            Tool::Brush(brush) if marking.is_some() => {
                let radius = (cx.view.brush_size * 500.0).round() / 1e5;
                Action::Stroke(Stroke { brush, radius, points: vec![stroke_point(&placement, point)] })
            }
            Tool::Rectangle if marking.is_some() => take_rectangle(cx, &placement, size, point),
            _ => Action::Pan,
        };
        Self {
            pointer,
            size,
            click: (!only_pans && !is_on_divider).then(|| (point, placement.on_picture(point))),
            action,
        }
    }

    pub fn move_to(&mut self, point: Pos2, cx: &AppContext, layout: &mut Layout) {
        let Some(&view) = layout.views.get(self.pointer.view) else { return };
        let size = self.size;
        let placement = layout.camera.place(&view.pane, size);
        let position = placement.on_picture(point);
        self.click = self.click.filter(|(start, on_picture)| {
            start.distance(point).max(placement.on_screen(*on_picture).distance(point)) < SLIP
        });
        match &mut self.action {
            Action::Pan if self.click.is_some() && !self.pointer.by_keyboard => return,
            Action::Pan if point == self.pointer.point => {}
            Action::Pan => layout.camera.pan(&view.pane, point - self.pointer.point),
            Action::Wipe => layout.wipe = ((point.x - view.pane.rect.left()) / view.pane.rect.width()).clamp(0.0, 1.0),
            Action::Line(start) => {
                let ends = [*start, position].map(|end| end.map(|part| part.clamp(0.0, 1.0)));
                cx.send(ViewChange::Line((*start != position).then_some(ends)));
            }
            Action::Rectangle { start, now, grip, from } => {
                let by = [0, 1].map(|axis| position[axis] * size[axis] - from[axis]);
                *now = match cx.work.tuned_link().and_then(|link| framing::ratio(cx.view.aspect, link, size)) {
                    Some(ratio) if *grip != WHOLE && by != [0.0; 2] => dragged_in_ratio(*start, *grip, by, size, ratio),
                    _ => dragged(*start, *grip, by, size),
                };
            }
            Action::Straighten { ends, .. } => ends[1] = point,
            Action::Stroke(stroke) => {
                let last = stroke.points.last().map(|last| placement.on_screen(last.map(f64::from)));
                if last.is_none_or(|last| last.distance(point) >= 2.0) {
                    stroke.points.push(stroke_point(&placement, point));
                }
            }
            Action::Colour(_, colour) => {
                *colour =
                    cx.panes.as_ref().and_then(|panes| panes.images[view.side].image.as_ref()?.colour_at(position));
            }
        }
        self.pointer.point = point;
    }

    pub fn finish(&self, cx: &AppContext) {
        if let Some((_, position)) = self.click.filter(|_| tools::traces(cx)) {
            let shown = cx.compute.kernel.as_ref().and_then(|kernel| kernel.shown.as_ref());
            return cx.send(KernelChange::Trace(shown.and_then(|shown| pixel(&shown.trial.raster, position))));
        }
        match self.action {
            Action::Rectangle { .. }
                if let Some((_, position)) = self.click
                    && cutout::picks(cx)
                    && position.iter().all(|part| (0.0..=1.0).contains(part)) =>
            {
                cx.send(ComputeRequest::Pick(Pick::Click(position.map(|part| part as f32))));
            }
            Action::Stroke(ref stroke) => cutout::paint(stroke.clone(), cx),
            // A click, or a slip of the hand, leaves the rectangle as it was.
            Action::Rectangle { start, now, .. }
                if now != start && now[2] - now[0] >= 2.0 && now[3] - now[1] >= 2.0 =>
            {
                cx.edit_selected(|link| cutout::forget_clicks(link).and(link.set_rectangle(now, self.size)));
            }
            Action::Straighten { ends, is_on_input, .. } if ends[0].distance(ends[1]) > REACH => {
                cx.edit_selected(|link| match is_on_input {
                    true => link.set_rotation(link.right_angle() - tilt(ends)),
                    false => link.turn(-tilt(ends)),
                });
                cx.send(ViewChange::Tool(Tool::Rectangle));
            }
            Action::Colour(name, Some(colour)) => {
                cx.edit_selected(|link| link.step.set(name, Some(Value::Colour(colour))));
                cx.send(ViewChange::Tool(Tool::Rectangle));
            }
            _ => {}
        }
    }

    pub fn cursor(&self, is_held: bool, cx: &AppContext) -> CursorIcon {
        match self.action {
            Action::Pan if self.click.is_some() && tools::traces(cx) => CursorIcon::Crosshair,
            Action::Pan if is_held => CursorIcon::Grabbing,
            Action::Pan => CursorIcon::Default,
            Action::Wipe => CursorIcon::ResizeHorizontal,
            Action::Rectangle { start, grip, .. } if start[0] < start[2] => cursor_for(grip),
            _ => CursorIcon::Crosshair,
        }
    }
}

/// Takes the step's rectangle by a handle or by its inside, or else starts a new one.
fn take_rectangle(cx: &AppContext, placement: &Placement, size: [f64; 2], point: Pos2) -> Action {
    let from @ [x, y] = [0, 1].map(|axis| placement.on_picture(point)[axis] * size[axis]);
    let edges = cx.work.tuned_link().and_then(|link| link.rectangle(size));
    let held = edges.and_then(|edges| Some((edges, grip_at(placement, edges, size, point)?)));
    // Inside one that came from the last picture, or that has no room to move, a new one is meant.
    let can_move = |edges| cx.work.document.has_own_marks() && edges != [0.0, 0.0, size[0], size[1]];
    let held = held.filter(|(edges, grip)| *grip != WHOLE || can_move(*edges));
    let (start, grip) = held.unwrap_or(([x, y, x, y], [false, false, true, true]));
    Action::Rectangle { start, now: dragged(start, grip, [0.0; 2], size), grip, from }
}

fn grip_at(placement: &Placement, edges: [f64; 4], size: [f64; 2], point: Pos2) -> Option<Grip> {
    let [min, max] = [0, 2].map(|corner| placement.on_screen([0, 1].map(|axis| edges[corner + axis] / size[axis])));
    let mut grip = [false; 4];
    for axis in 0..2 {
        let past_start = point[axis] - min[axis];
        let short_of_end = max[axis] - point[axis];
        if past_start < -REACH || short_of_end < -REACH {
            return None;
        }
        grip[axis] = past_start <= REACH && past_start < short_of_end;
        grip[axis + 2] = short_of_end <= REACH && !grip[axis];
    }
    Some(if grip == [false; 4] { WHOLE } else { grip })
}

fn cursor_for(grip: Grip) -> CursorIcon {
    match grip {
        WHOLE => CursorIcon::Move,
        [true, true, _, _] | [_, _, true, true] => CursorIcon::ResizeNwSe,
        [true, _, _, true] | [_, true, true, _] => CursorIcon::ResizeNeSw,
        [true, ..] | [_, _, true, _] => CursorIcon::ResizeHorizontal,
        _ => CursorIcon::ResizeVertical,
    }
}

/// On whole pixels, inside the picture, and the right way round.
fn dragged(start: [f64; 4], grip: Grip, by: [f64; 2], size: [f64; 2]) -> [f64; 4] {
    let mut edges = start;
    for axis in 0..2 {
        let moves_whole = grip[axis] && grip[axis + 2];
        let by = if moves_whole { by[axis].clamp(-start[axis], size[axis] - start[axis + 2]) } else { by[axis] };
        let [a, b] =
            [axis, axis + 2].map(|i| (start[i] + if grip[i] { by } else { 0.0 }).round().clamp(0.0, size[axis]));
        edges[axis] = a.min(b);
        edges[axis + 2] = a.max(b);
    }
    edges
}

/// One axis of a rectangle that is being resized.
struct Span {
    /// The place that stays where it is.
    anchor: f64,
    /// The share of the length that lies before the anchor.
    before: f64,
    /// The length that the pointer asks for, and the most that fits in the picture.
    wanted: f64,
    room: f64,
}

impl Span {
    fn edges(&self, length: f64) -> [f64; 2] {
        let start = (self.anchor - self.before * length.round()).round();
        [start, start + length.round()]
    }
}

/// As `dragged`, with the width held to `ratio` times the height. The side or corner opposite the grip stays.
fn dragged_in_ratio(start: [f64; 4], grip: Grip, by: [f64; 2], size: [f64; 2], ratio: f64) -> [f64; 4] {
    let [across, down] = [0, 1].map(|axis| {
        if !grip[axis] && !grip[axis + 2] {
            let middle = start[axis].midpoint(start[axis + 2]);
            return Span { anchor: middle, before: 0.5, wanted: 0.0, room: 2.0 * middle.min(size[axis] - middle) };
        }
        let [held, fixed] = if grip[axis] { [start[axis], start[axis + 2]] } else { [start[axis + 2], start[axis]] };
        let anchor = fixed.round().clamp(0.0, size[axis]);
        match held + by[axis] - anchor {
            reach @ ..0.0 => Span { anchor, before: 1.0, wanted: -reach, room: anchor },
            reach => Span { anchor, before: 0.0, wanted: reach, room: size[axis] - anchor },
        }
    });
    let width = across.wanted.max(down.wanted * ratio).min(across.room).min(down.room * ratio);
    let [left, right] = across.edges(width);
    let [top, bottom] = down.edges(width / ratio);
    [left, top, right, bottom]
}

/// How many degrees clockwise a line is from level or upright, whichever is nearer.
pub fn tilt([from, to]: [Pos2; 2]) -> f64 {
    (f64::from((to - from).angle()).to_degrees() + 45.0).rem_euclid(90.0) - 45.0
}

/// Rounded to keep a project's text short.
fn stroke_point(placement: &Placement, point: Pos2) -> [f32; 2] {
    placement.on_picture(point).map(|part| ((part * 1e5).round() / 1e5) as f32)
}

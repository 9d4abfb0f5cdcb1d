//! What the pointer does on the stage. With the keyboard's focus there, the pane's middle is the pointer.

use eframe::egui::{CursorIcon, Event, EventFilter, Key, PointerButton, Popup, Pos2, Response, Ui, Vec2, vec2};

use super::camera::Placement;
use super::{Marking, Mode, Tool, View};
use crate::gui::app::App;
use crate::param::Stroke;

/// How near a handle or the divider counts as on it, in points.
const REACH: f32 = 8.0;

/// Which of a rectangle's left, top, right and bottom edges follow the pointer.
type Grip = [bool; 4];

pub struct Drag {
    view: usize,
    last: Pos2,
    by_keyboard: bool,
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
}

/// The view that is pointed at, and where.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub view: usize,
    pub point: Pos2,
    pub by_keyboard: bool,
}

fn grip_at(placement: &Placement, edges: [f64; 4], size: [f64; 2], point: Pos2) -> Option<Grip> {
    let [min, max] = [0, 2].map(|corner| placement.on_screen([0, 1].map(|axis| edges[corner + axis] / size[axis])));
    let mut grip = [false; 4];
    for axis in 0..2 {
        let (past_start, short_of_end) = (point[axis] - min[axis], max[axis] - point[axis]);
        if past_start < -REACH || short_of_end < -REACH {
            return None;
        }
        grip[axis] = past_start <= REACH && past_start < short_of_end;
        grip[axis + 2] = short_of_end <= REACH && !grip[axis];
    }
    Some(if grip == [false; 4] { [true; 4] } else { grip })
}

fn cursor_for(grip: Grip) -> CursorIcon {
    match grip {
        [true, true, true, true] => CursorIcon::Move,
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
        (edges[axis], edges[axis + 2]) = (a.min(b), a.max(b));
    }
    edges
}

impl App {
    pub(super) fn follow_pointer(
        &mut self,
        ui: &Ui,
        response: &Response,
        marking: Option<&Marking>,
    ) -> Option<Pointer> {
        let is_free = !self.is_modal() && !Popup::is_any_open(ui);
        let (events, hover, space) = ui.input(|i| (i.events.clone(), i.pointer.hover_pos(), i.key_down(Key::Space)));
        let is_over = is_free && (response.hovered() || response.drag_stopped());
        for event in events {
            let by_mouse = self.stage.drag.as_ref().is_some_and(|drag| !drag.by_keyboard);
            match event {
                Event::PointerButton { pos, button, pressed: true, .. } if is_over && !by_mouse => {
                    let only_pans = space || button != PointerButton::Primary;
                    self.stage.drag = self.pointer_at(pos).map(|pointer| self.take_hold(pointer, only_pans, marking));
                }
                Event::PointerMoved(point) if by_mouse => self.drag_to(point, marking),
                Event::PointerButton { pos, pressed: false, .. } if by_mouse => {
                    self.drag_to(pos, marking);
                    self.let_go(marking);
                }
                _ => {}
            }
        }

        let pointer = match &self.stage.drag {
            _ if is_free && response.has_focus() && self.stage.drag.as_ref().is_none_or(|drag| drag.by_keyboard) => {
                self.follow_keys(ui, response, marking)
            }
            Some(drag) if drag.view < self.stage.views.len() => {
                Some(Pointer { view: drag.view, point: drag.last, by_keyboard: false })
            }
            _ => None,
        };
        let mouse = hover.filter(|_| is_over).and_then(|point| self.pointer_at(point));
        if let Some(mouse) = mouse {
            self.zoom_by_wheel(ui, mouse);
            let held = self.stage.drag.as_ref().map(|drag| cursor(&drag.action, true));
            ui.set_cursor_icon(held.unwrap_or_else(|| cursor(&self.take_hold(mouse, space, marking).action, false)));
        }
        let pointer = pointer.or(mouse);
        let pointed = pointer.map(|at| self.stage.placement(&self.stage.views[at.view]).on_picture(at.point));
        // The status line, which reads this, has been drawn already.
        if std::mem::replace(&mut self.stage.pointed, pointed) != pointed {
            ui.request_repaint();
        }
        pointer
    }

    fn pointer_at(&self, point: Pos2) -> Option<Pointer> {
        let view = self.stage.views.iter().position(|view| view.clip.contains(point))?;
        Some(Pointer { view, point, by_keyboard: false })
    }

    fn zoom_by_wheel(&mut self, ui: &Ui, Pointer { view, point, .. }: Pointer) {
        let (stage, factor) =
            (&mut self.stage, ui.input(|i| i.zoom_delta() * (i.smooth_scroll_delta().y / 200.0).exp()));
        if factor != 1.0 {
            let (pane, size) = (stage.views[view].pane, stage.size_of(&stage.views[view]));
            stage.camera.magnify(&pane, size, stage.camera.magnification(&pane, size) * f64::from(factor), point);
        }
    }

    fn follow_keys(&mut self, ui: &Ui, response: &Response, marking: Option<&Marking>) -> Option<Pointer> {
        let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let (movement, enter) = ui.input(|input| {
            let axis = |less, more| input.num_presses(less) as f32 - input.num_presses(more) as f32;
            let movement = vec2(axis(Key::ArrowLeft, Key::ArrowRight), axis(Key::ArrowUp, Key::ArrowDown));
            (movement * if input.modifiers.shift { 1.0 } else { 16.0 }, input.key_pressed(Key::Enter))
        });
        let can_mark = |view: &View| marking.is_none_or(|marking| marking.aligned[view.side]);
        let view = self.stage.views.iter().position(can_mark).unwrap_or(0);
        let pane = self.stage.views[view].pane;
        let pointer = Pointer { view, point: pane.rect.center(), by_keyboard: true };
        if movement != Vec2::ZERO {
            self.stage.camera.pan(&pane, movement);
            self.drag_to(pointer.point, marking);
        }
        match self.stage.drag {
            Some(_) if enter => self.let_go(marking),
            None if enter => self.stage.drag = Some(self.take_hold(pointer, false, marking)),
            _ => {}
        }
        Some(pointer)
    }

    /// The drag that a press here would start.
    fn take_hold(
        &self,
        Pointer { view: index, point, by_keyboard }: Pointer,
        only_pans: bool,
        marking: Option<&Marking>,
    ) -> Drag {
        let (stage, view) = (&self.stage, &self.stage.views[index]);
        let on_divider =
            stage.mode == Mode::Wipe && (point.x - stage.views[0].clip.right()).abs() <= REACH && !by_keyboard;
        let size = marking.filter(|marking| marking.aligned[view.side]).map(|marking| marking.input.full_size());
        let action = match (stage.tool, size.map(|size| (size, stage.camera.place(&view.pane, size)))) {
            _ if only_pans => Action::Pan,
            _ if on_divider => Action::Wipe,
            (Tool::Line, _) => Action::Line(stage.placement(view).on_picture(point)),
            (Tool::Brush(brush), Some((_, placement))) => {
                let points = vec![stroke_point(&placement, point)];
                Action::Stroke(Stroke { brush, radius: (stage.brush_size * 500.0).round() / 1e5, points })
            }
            (Tool::Rectangle, Some((size, placement))) => {
                let from @ [x, y] = [0, 1].map(|axis| placement.on_picture(point)[axis] * size[axis]);
                let edges = self.work.cutout().and_then(|link| link.rectangle(size));
                let held = edges.and_then(|edges| Some((edges, grip_at(&placement, edges, size, point)?)));
                let (start, grip) = held.unwrap_or(([x, y, x, y], [false, false, true, true]));
                Action::Rectangle { start, now: dragged(start, grip, [0.0; 2], size), grip, from }
            }
            _ => Action::Pan,
        };
        Drag { view: index, last: point, by_keyboard, action }
    }

    fn drag_to(&mut self, point: Pos2, marking: Option<&Marking>) {
        let stage = &mut self.stage;
        let Some(mut drag) = stage.drag.take() else { return };
        let Some(&view) = stage.views.get(drag.view) else { return };
        let size = marking.map_or(stage.size_of(&view), |marking| marking.input.full_size());
        let placement = stage.camera.place(&view.pane, size);
        match &mut drag.action {
            Action::Pan if point == drag.last => {}
            Action::Pan => stage.camera.pan(&view.pane, point - drag.last),
            Action::Wipe => stage.wipe = ((point.x - view.pane.rect.left()) / view.pane.rect.width()).clamp(0.0, 1.0),
            Action::Line(start) => {
                let ends = [*start, placement.on_picture(point)];
                stage.line = (ends[0] != ends[1]).then_some(ends.map(|end| end.map(|part| part.clamp(0.0, 1.0))));
            }
            Action::Rectangle { start, now, grip, from } => {
                let by = [0, 1].map(|axis| placement.on_picture(point)[axis] * size[axis] - from[axis]);
                *now = dragged(*start, *grip, by, size);
            }
            Action::Stroke(stroke) => {
                let last = stroke.points.last().map(|last| placement.on_screen(last.map(f64::from)));
                if last.is_none_or(|last| last.distance(point) >= 2.0) {
                    stroke.points.push(stroke_point(&placement, point));
                }
            }
        }
        stage.drag = Some(Drag { last: point, ..drag });
    }

    fn let_go(&mut self, marking: Option<&Marking>) {
        let (Some(drag), Some(marking), Some(link)) = (self.stage.drag.take(), marking, self.work.selected_link())
        else {
            return;
        };
        let size = marking.input.full_size();
        let changed = match drag.action {
            Action::Stroke(stroke) => link.add_stroke(stroke),
            // A click, or a slip of the hand, leaves the rectangle as it was.
            Action::Rectangle { start, now, .. }
                if now != start && now[2] - now[0] >= 2.0 && now[3] - now[1] >= 2.0 =>
            {
                link.set_rectangle(now, size)
            }
            _ => Ok(()),
        };
        self.toasts.check(changed);
        self.ctx.request_repaint();
    }
}

/// Rounded to keep a project's text short.
fn stroke_point(placement: &Placement, point: Pos2) -> [f32; 2] {
    placement.on_picture(point).map(|part| ((part * 1e5).round() / 1e5) as f32)
}

fn cursor(action: &Action, is_held: bool) -> CursorIcon {
    match action {
        Action::Pan if is_held => CursorIcon::Grabbing,
        Action::Pan => CursorIcon::Default,
        Action::Wipe => CursorIcon::ResizeHorizontal,
        Action::Rectangle { start, grip, .. } if start[0] < start[2] => cursor_for(*grip),
        _ => CursorIcon::Crosshair,
    }
}

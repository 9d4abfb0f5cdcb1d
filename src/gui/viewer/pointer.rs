//! The pointer on the pictures. With the keyboard's focus there, the pane's middle is the pointer.

use eframe::egui::{Event, EventFilter, Key, PointerButton, Popup, Pos2, Response, Ui, Vec2, vec2};

use super::drag::Drag;
use super::layout::{Layout, View};
use crate::gui::context::AppContext;

/// The view that is pointed at, and where.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub view: usize,
    pub point: Pos2,
    pub by_keyboard: bool,
}

#[derive(Default)]
pub struct Pointing {
    pub drag: Option<Drag>,
    /// One that ended in this frame. It is still drawn, since the chain changes only after the frame.
    pub released: Option<Drag>,
}

impl Pointing {
    pub fn follow(&mut self, ui: &Ui, cx: &AppContext, response: &Response, layout: &mut Layout) -> Option<Pointer> {
        self.released = None;
        let is_free = !cx.is_modal && !Popup::is_any_open(ui);
        let is_over = is_free && (response.hovered() || response.drag_stopped());
        let holds_space = ui.input(|input| input.key_down(Key::Space));
        let mouse_at =
            |point, layout: &Layout| Some(Pointer { view: layout.view_at(point)?, point, by_keyboard: false });
        for event in ui.input(|input| input.events.clone()) {
            match (event, self.drag.as_mut().filter(|drag| !drag.pointer.by_keyboard)) {
                (Event::PointerButton { pos, button, pressed: true, .. }, None) if is_over => {
                    let only_pans = holds_space || button != PointerButton::Primary;
                    self.drag = mouse_at(pos, layout).map(|pointer| Drag::start(pointer, only_pans, cx, layout));
                }
                (Event::PointerMoved(point), Some(drag)) => drag.move_to(point, cx, layout),
                (Event::PointerButton { pos, pressed: false, .. }, Some(drag)) => {
                    drag.move_to(pos, cx, layout);
                    self.release(cx);
                }
                _ => {}
            }
        }

        let held = self.drag.as_ref().map(|drag| drag.pointer).filter(|pointer| pointer.view < layout.views.len());
        let has_keys = is_free && response.has_focus() && held.is_none_or(|pointer| pointer.by_keyboard);
        let pointer = if has_keys { Some(self.follow_keys(ui, cx, response, layout)) } else { held };
        let mouse =
            ui.input(|input| input.pointer.hover_pos()).filter(|_| is_over).and_then(|point| mouse_at(point, layout));
        if let Some(mouse) = mouse {
            zoom_by_wheel(ui, cx, mouse, layout);
            ui.set_cursor_icon(match &self.drag {
                Some(drag) => drag.cursor(true, cx),
                None => Drag::start(mouse, holds_space, cx, layout).cursor(false, cx),
            });
        }
        pointer.or(mouse)
    }

    fn release(&mut self, cx: &AppContext) {
        self.released = self.drag.take();
        self.released.iter().for_each(|drag| drag.finish(cx));
        cx.egui.request_repaint();
    }

    fn follow_keys(&mut self, ui: &Ui, cx: &AppContext, response: &Response, layout: &mut Layout) -> Pointer {
        let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let movement = ui.input(|input| {
            let axis = |less, more| input.num_presses(less) as f32 - input.num_presses(more) as f32;
            let movement = vec2(axis(Key::ArrowLeft, Key::ArrowRight), axis(Key::ArrowUp, Key::ArrowDown));
            movement * if input.modifiers.shift { 1.0 } else { 16.0 }
        });
        let marking = cx.panes.as_ref().and_then(|panes| panes.marking.as_ref());
        let can_mark = |view: &View| marking.is_none_or(|marking| marking.aligned[view.side]);
        let view = layout.views.iter().position(can_mark).unwrap_or(0);
        let pane = layout.views[view].pane;
        let pointer = Pointer { view, point: pane.rect.center(), by_keyboard: true };
        if movement != Vec2::ZERO {
            layout.camera.pan(&pane, movement);
            self.drag.iter_mut().for_each(|drag| drag.move_to(pointer.point, cx, layout));
        }
        if ui.input(|input| input.key_pressed(Key::Enter)) {
            match self.drag {
                Some(_) => self.release(cx),
                None => self.drag = Some(Drag::start(pointer, false, cx, layout)),
            }
        }
        pointer
    }
}

fn zoom_by_wheel(ui: &Ui, cx: &AppContext, mouse: Pointer, layout: &mut Layout) {
    let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / 200.0).exp());
    if factor != 1.0 {
        let view = layout.views[mouse.view];
        let size = view.picture_size(cx);
        let magnification = layout.camera.magnification(&view.pane, size) * f64::from(factor);
        layout.camera.magnify(&view.pane, size, magnification, mouse.point);
    }
}

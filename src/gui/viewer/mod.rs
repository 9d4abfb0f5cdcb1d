//! The two pictures: how they are laid out, drawn and drawn on.

mod camera;
mod drag;
mod header;
mod highlight;
mod layer;
mod layout;
mod notes;
mod overlay;
mod paint;
mod pointer;
mod trace;
mod trace_note;

use eframe::egui::emath::GuiRounding;
use eframe::egui::{Context, Id, Rect, Role, Sense, Ui, WidgetInfo};

use self::camera::Pane;
use self::layout::Layout;
use self::paint::Canvas;
use self::pointer::Pointing;
use super::commands::FLIP_KEY;
use super::context::{AppContext, Mode};
use super::theme::{GAP, palette};

const LEGEND_ROOM: f32 = 46.0;
/// A pixel's side in points: just short of where each pixel gets its own grid, which would hide the blocks'.
const CLOSE_UP: f64 = 10.0;

pub enum ViewerRequest {
    Fit,
    /// To this many of the screen's pixels for one of the picture's.
    Magnify(f64),
    /// To the next power of this factor, so that the steps pass through actual size.
    ZoomStep(f64),
    MoveWipe(f32),
    GoToWorstPixel,
    /// Close enough to tell the pixels around this place apart. It is in fractions of the picture.
    LookCloselyAt([f64; 2]),
    GiveUpDrag,
}

pub struct Viewer {
    pub(super) layout: Layout,
    pointing: Pointing,
    pub(super) canvas: Canvas,
    /// The part that no header or note covers, as in the last frame.
    pub free_area: Rect,
    /// The place on the picture that is being pointed at, in fractions of it.
    pub pointed: Option<[f64; 2]>,
}

impl Viewer {
    pub fn new(ctx: &Context) -> Self {
        Self {
            layout: Layout::default(),
            pointing: Pointing::default(),
            canvas: Canvas::new(ctx),
            free_area: Rect::ZERO,
            pointed: None,
        }
    }

    pub fn magnification(&self, cx: &AppContext) -> Option<f64> {
        self.layout.magnification(cx)
    }

    pub fn handle(&mut self, request: ViewerRequest, cx: &AppContext) {
        let layout = &mut self.layout;
        match request {
            ViewerRequest::Fit => layout.camera.fit(),
            ViewerRequest::Magnify(magnification) => layout.magnify(magnification, cx),
            ViewerRequest::ZoomStep(factor) => {
                if let Some(now) = layout.magnification(cx) {
                    layout.magnify(factor.powf((now.log(factor) + 1.1).floor()), cx);
                }
            }
            ViewerRequest::MoveWipe(amount) => layout.wipe = (layout.wipe + amount).clamp(0.0, 1.0),
            ViewerRequest::GoToWorstPixel => layout.go_to_worst_pixel(cx),
            ViewerRequest::LookCloselyAt(position) => layout.look_at(position, CLOSE_UP, cx),
            ViewerRequest::GiveUpDrag => self.pointing.drag = None,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext) {
        let area = ui.max_rect();
        ui.set_clip_rect(area);
        ui.painter().rect_filled(area, 0, palette(ui).viewer);
        self.free_area = area;
        if let Some((picture, panes)) = cx.work.picture().zip(cx.panes.as_ref()) {
            let (header, below) = area.split_top_bottom_at_y(area.top() + header::HEIGHT);
            let foot = if cx.view.mode == Mode::Difference { LEGEND_ROOM } else { 0.0 };
            let bottom = (below.bottom() - foot).max(below.top() + GAP);
            let rect = below.with_max_y(bottom).round_to_pixels(ui.pixels_per_point());
            let whole = Pane { rect, pixels_per_point: ui.pixels_per_point().into(), frame: picture.image.full_size() };
            let is_flipped =
                ui.input(|input| input.key_down(FLIP_KEY) && input.modifiers.is_none()) && !ui.text_edit_focused();
            self.layout.arrange(whole, cx.view.mode, is_flipped);

            let response = ui.interact(rect, Id::unique("pictures"), Sense::click_and_drag());
            response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Pictures"));
            let pointer = self.pointing.follow(ui, cx, &response, &mut self.layout);
            // A drag may have moved the wipe.
            self.layout.arrange(whole, cx.view.mode, is_flipped);
            self.pointed =
                pointer.map(|at| self.layout.placement(&self.layout.views[at.view], cx).on_picture(at.point));

            let drag = self.pointing.drag.as_ref().or(self.pointing.released.as_ref());
            let scene = paint::Scene {
                cx,
                panes,
                layout: &self.layout,
                action: drag.map(|drag| &drag.action),
                pointer,
                pointed: self.pointed,
            };
            self.canvas.paint(ui, &scene);
            header::show(ui, cx, header, &panes.images, is_flipped && self.layout.views.len() == 2);
            let note = notes::show(ui, cx, below.shrink(GAP), &panes.images, drag.is_some());
            self.free_area = below.with_max_y(note.map_or(below.bottom(), |note| note.top()));
        } else {
            notes::no_picture(ui, cx);
        }
        notes::drop_sign(ui, cx, area);
    }
}

//! The two pictures: how they are laid out, compared, drawn and drawn on.

mod camera;
mod comparison;
mod header;
mod layer;
mod notes;
mod overlay;
mod paint;
mod pointer;
mod sides;

use std::sync::Arc;

use eframe::egui::emath::GuiRounding;
use eframe::egui::{
    Color32, ColorImage, Context, Id, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, WidgetInfo,
};

use self::camera::{Camera, Pane, Placement};
use self::comparison::Comparison;
use self::layer::Layer;
use self::pointer::Drag;
use self::sides::Sides;
pub use self::sides::{Kept, Origin, Side};
use super::app::App;
use super::commands::FLIP_KEY;
use super::theme::GAP;
use super::work::Work;
use crate::param::{Brush, Value};
use crate::preview::Exhibit;

/// A brush's diameter, in percent of the picture's width.
pub const BRUSH_SIZES: std::ops::RangeInclusive<f32> = 0.05..=30.0;
const GUTTER: f32 = 2.0;
const LEGEND_ROOM: f32 = 46.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    SideBySide,
    Wipe,
    Flip,
    Difference,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Pan,
    Rectangle,
    Brush(Brush),
    Line,
}

#[derive(Default)]
pub struct Layers {
    pub sides: [Layer; 2],
    pub input: Layer,
    pub difference: Layer,
    pub strokes: Layer,
}

/// A part of the stage that shows one side.
#[derive(Clone, Copy)]
pub struct View {
    pub pane: Pane,
    /// Less than the pane in a wipe.
    pub clip: Rect,
    pub side: usize,
}

pub struct Stage {
    pub mode: Mode,
    pub tool: Tool,
    pub brush_size: f32,
    /// The divider's place across the pane, from 0 to 1.
    pub wipe: f32,
    pub gain: f32,
    /// The profile's ends, in fractions of the picture.
    pub line: Option<[[f64; 2]; 2]>,
    pub camera: Camera,
    pub sides: Sides,
    pub comparison: Comparison,
    pub layers: Layers,
    drag: Option<Drag>,
    checker: TextureHandle,

    // As in the last frame.
    /// The pictures and their headers.
    pub area: Rect,
    pub views: Vec<View>,
    pub showing: Option<[Side; 2]>,
    /// The place on the picture that is being pointed at.
    pub pointed: Option<[f64; 2]>,
}

/// The cutout that the tools act on.
struct Marking {
    input: Arc<Exhibit>,
    /// Whether each side's picture lies over the input, as a cropped one does not.
    aligned: [bool; 2],
}

impl Stage {
    pub fn new(ctx: &Context) -> Self {
        let squares =
            ColorImage::new([2, 2], vec![Color32::WHITE, Color32::TRANSPARENT, Color32::TRANSPARENT, Color32::WHITE]);
        Self {
            mode: Mode::SideBySide,
            tool: Tool::Rectangle,
            brush_size: 3.0,
            wipe: 0.5,
            gain: 4.0,
            line: None,
            camera: Camera::default(),
            sides: Sides::default(),
            comparison: Comparison::default(),
            layers: Layers::default(),
            drag: None,
            checker: ctx.load_texture("checkerboard", squares, TextureOptions::NEAREST_REPEAT),
            area: Rect::ZERO,
            views: Vec::new(),
            showing: None,
            pointed: None,
        }
    }

    /// With no cutout to act on, its tools move the view.
    pub fn tool_for(&self, work: &Work) -> Tool {
        match self.tool {
            Tool::Rectangle | Tool::Brush(_) if work.cutout().is_none() => Tool::Pan,
            tool => tool,
        }
    }

    pub fn wants_input(&self) -> bool {
        self.sides.chosen.contains(&Some(Origin::Input))
    }

    pub fn scale_brush(&mut self, factor: f32) {
        self.brush_size = (self.brush_size * factor).clamp(*BRUSH_SIZES.start(), *BRUSH_SIZES.end());
    }

    pub fn stop(&mut self) {
        self.drag = None;
        self.comparison.stop();
    }

    /// The size of a side's picture, or the original's while it has none.
    fn size_of(&self, view: &View) -> [f64; 2] {
        let exhibit = self.showing.as_ref().and_then(|sides| sides[view.side].exhibit.as_ref());
        exhibit.map_or(view.pane.frame, |exhibit| exhibit.full_size())
    }

    pub fn placement(&self, view: &View) -> Placement {
        self.camera.place(&view.pane, self.size_of(view))
    }

    /// The screen's pixels to one of the last pane's picture.
    pub fn magnification(&self) -> Option<f64> {
        self.views.last().map(|view| self.camera.magnification(&view.pane, self.size_of(view)))
    }

    pub fn set_magnification(&mut self, magnification: f64) {
        if let Some(view) = self.views.last() {
            self.camera.magnify(&view.pane, self.size_of(view), magnification, view.pane.rect.center());
        }
    }

    /// To the next power of `factor`, so that the steps pass through actual size.
    pub fn zoom_step(&mut self, factor: f64) {
        if let Some(now) = self.magnification() {
            self.set_magnification(factor.powf((now.log(factor) + 1.1).floor()));
        }
    }

    /// The middle of the pixel that differs most, in fractions of the picture.
    fn worst_position(&self) -> Option<[f64; 2]> {
        let ((x, y), [width, height]) = (self.comparison.worst()?, self.size_of(self.views.last()?));
        Some([(x as f64 + 0.5) / width, (y as f64 + 0.5) / height])
    }

    pub fn go_to_worst_pixel(&mut self) {
        if let (Some(position), Some(&view)) = (self.worst_position(), self.views.last()) {
            self.set_magnification(64.0 * view.pane.pixels_per_point);
            self.camera.look_at(&view.pane, self.size_of(&view), position);
        }
    }

    fn lay_out(&self, whole: Pane, flipped: bool) -> Vec<View> {
        let (rect, scale) = (whole.rect, whole.pixels_per_point as f32);
        let view = |pane: Pane, clip, side: usize| View { pane, clip, side: side ^ usize::from(flipped) };
        match self.mode {
            Mode::SideBySide => {
                let halves = |axis: usize| {
                    let mut size = rect.size();
                    size[axis] = ((size[axis] - GUTTER) / 2.0 * scale).floor() / scale;
                    [rect.min, rect.max - size].map(|corner| Pane { rect: Rect::from_min_size(corner, size), ..whole })
                };
                let (beside, stacked) = (halves(0), halves(1));
                let panes = if stacked[0].fitting_zoom() > 1.2 * beside[0].fitting_zoom() { stacked } else { beside };
                (0..2).map(|side| view(panes[side], panes[side].rect, side)).collect()
            }
            Mode::Wipe => {
                let (left, right) =
                    rect.split_left_right_at_x((rect.left() + self.wipe * rect.width()).round_to_pixels(scale));
                vec![view(whole, left, 0), view(whole, right, 1)]
            }
            Mode::Flip | Mode::Difference => vec![view(whole, rect, 1)],
        }
    }
}

impl App {
    pub fn stage_panel(&mut self, ui: &mut Ui) {
        self.stage.area = ui.max_rect();
        let Some(frame) = self.work.source.as_ref().map(|source| source.exhibit.full_size()) else {
            return self.empty_stage(ui);
        };
        let (header, rect) = self.stage.area.split_top_bottom_at_y(self.stage.area.top() + header::HEIGHT);
        let (notes, foot) = (rect.shrink(GAP), if self.stage.mode == Mode::Difference { LEGEND_ROOM } else { 0.0 });
        let rect = rect.with_max_y((rect.bottom() - foot).max(rect.top() + GAP)).round_to_pixels(ui.pixels_per_point());
        let flipped =
            ui.input(|input| input.key_down(FLIP_KEY) && input.modifiers.is_none()) && !ui.text_edit_focused();
        let whole = Pane { rect, pixels_per_point: ui.pixels_per_point().into(), frame };
        self.stage.views = self.stage.lay_out(whole, flipped);

        let (sides, marking) = self.sides_and_marking();
        let gain = (self.stage.mode == Mode::Difference).then_some(self.stage.gain);
        let tolerance = self.tolerance(&sides);
        self.stage.comparison.update(&sides, &self.processors, tolerance, gain, &self.wake);
        self.stage.showing = Some(sides.clone());
        self.stage_header(ui, header, &sides, flipped && self.stage.views.len() == 2);

        let response = ui.interact(rect, Id::unique("stage"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Pictures"));
        let pointer = self.follow_pointer(ui, &response, marking.as_ref());
        self.stage.views = self.stage.lay_out(whole, flipped);
        self.paint_stage(ui, &sides, marking.as_ref(), pointer);
        self.stage_notes(ui, notes, &sides);
    }

    /// The levels by which the two sides may differ and still match.
    fn tolerance(&self, sides: &[Side; 2]) -> crate::compare::Tolerance {
        let of_side = |side: &Side| match side.origin {
            Origin::Reference | Origin::Kernel => {
                Some(self.kernel.as_ref()?.shown.as_ref()?.trial.comparison.as_ref()?.tolerance)
            }
            origin => Some(origin.lane(&self.processors)?.result()?.tolerance),
        };
        sides.iter().map(of_side).collect::<Option<Vec<_>>>().and_then(|both| both.last().copied()).unwrap_or_default()
    }

    /// Marks are made on the cutout's input. If no side lies over that, the first one shows it.
    fn sides_and_marking(&self) -> ([Side; 2], Option<Marking>) {
        let (stage, work) = (&self.stage, &self.work);
        let side = |origin| stage.sides.side(origin, self);
        let mut sides = stage.sides.origins(self).map(side);
        let is_marking =
            matches!(stage.tool_for(work), Tool::Rectangle | Tool::Brush(_)) && stage.mode != Mode::Difference;
        let Some(input) = self.processors.input(work).filter(|_| is_marking) else { return (sides, None) };

        let mut later = work.links_from_selected().iter().filter(|link| link.runs());
        let is_cropped = later.any(|link| link.step.settings.get("crop") == Some(&Value::Flag(true)));
        let aspect = |exhibit: &Exhibit| exhibit.full_size()[0] / exhibit.full_size()[1];
        let mut aligned = sides.each_ref().map(|side| {
            let same_aspect =
                side.exhibit.as_ref().is_none_or(|shown| (aspect(shown) / aspect(&input)).ln().abs() < 0.02);
            same_aspect && !(is_cropped && side.origin.lane(&self.processors).is_some())
        });
        if aligned == [false; 2] {
            (sides[0], aligned[0]) = (side(Origin::Input), true);
        }
        (sides, Some(Marking { input, aligned }))
    }
}

//! Painting the panes, from the checkerboard up.

use eframe::egui::{
    Align2, Color32, ColorImage, Context, Painter, Pos2, Rect, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui,
    vec2,
};

use super::camera::Placement;
use super::drag::{Action, tilt};
use super::highlight::Highlight;
use super::layer::{Layer, Renderer, around};
use super::layout::{Layout, View};
use super::overlay;
use super::pointer::Pointer;
use super::trace::TraceLayers;
use crate::gui::context::{AppContext, Marking, Mode, PaneContent, Panes, Tool};
use crate::gui::theme::{GAP, VEIL, backdrop_colour, brush_colour, palette};
use crate::gui::tools::cutout;
use crate::preview::Mapping;

const CHECKER_SIDE: f32 = 8.0;
/// How strongly the input shows where it has been cut away, while it is being brushed.
const GHOST: f32 = 0.3;

/// All that there is to paint in this frame.
pub struct Scene<'a> {
    pub cx: &'a AppContext,
    pub panes: &'a Panes,
    pub layout: &'a Layout,
    /// That of the drag under way.
    pub action: Option<&'a Action>,
    pub pointer: Option<Pointer>,
    /// Where the pointer is, in fractions of the picture.
    pub pointed: Option<[f64; 2]>,
}

impl Scene<'_> {
    fn dragged_rectangle(&self) -> Option<[f64; 4]> {
        // A press alone may be a click.
        if let Action::Rectangle { now, .. } = self.action? {
            Some(*now).filter(|now| now[..2] != now[2..])
        } else {
            None
        }
    }

    pub fn marking_on(&self, view: &View) -> Option<&Marking> {
        self.panes.marking.as_ref().filter(|marking| marking.aligned[view.side])
    }
}

/// The textures that the panes are painted from.
pub struct Canvas {
    pub sides: [Layer; 2],
    input: Layer,
    difference: Layer,
    strokes: Layer,
    trace: TraceLayers,
    highlight: Highlight,
    checker: TextureHandle,
}

impl Canvas {
    pub fn new(ctx: &Context) -> Self {
        let squares =
            ColorImage::new([2, 2], vec![Color32::WHITE, Color32::TRANSPARENT, Color32::TRANSPARENT, Color32::WHITE]);
        Self {
            sides: Default::default(),
            input: Layer::default(),
            difference: Layer::default(),
            strokes: Layer::default(),
            trace: TraceLayers::default(),
            highlight: Highlight::default(),
            checker: ctx.load_texture("checkerboard", squares, TextureOptions::NEAREST_REPEAT),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.sides.iter().chain([&self.input, &self.difference, &self.strokes]).any(Layer::is_busy)
            || self.trace.is_busy()
            || self.highlight.is_busy()
    }

    pub fn paint(&mut self, ui: &Ui, scene: &Scene) {
        self.render(scene);
        let Scene { cx, panes, layout, .. } = *scene;
        let mode = cx.view.mode;
        for (index, view) in layout.views.iter().enumerate() {
            let painter = ui.painter_at(view.clip);
            let side = &panes.images[view.side];
            let here = scene.pointer.filter(|pointer| pointer.view == index || mode == Mode::Wipe);
            let placement = layout.placement(view, cx);
            if mode == Mode::Difference {
                self.difference.paint(&painter, &layout.camera, &view.pane, 1.0);
                if let Some(worst) = layout.worst_position(cx) {
                    overlay::ring(&painter, placement.on_screen(worst));
                }
            } else {
                self.paint_picture(ui, &painter, scene, view, here.is_some());
            }
            if let Some(image) = side.image.as_ref().filter(|_| side.is_final) {
                let other = panes.images[1 - view.side].image.as_deref().filter(|_| mode == Mode::Difference);
                overlay::pixel_values(&painter, &placement, image, other, side.mapping != Mapping::default());
            }
            self.trace.paint(&painter, scene, view);
            if let Some(marking) = scene.marking_on(view) {
                self.paint_marks(&painter, scene, view, marking, here);
            }
            if let Some(&Action::Straighten { side, ends, .. }) = scene.action
                && side == view.side
            {
                overlay::line(&painter, ends);
                overlay::tag(&painter, ends[1] + vec2(GAP, GAP), Align2::LEFT_TOP, &format!("{:+.1}°", -tilt(ends)));
            }
            if let Some(line) = cx.view.line.filter(|_| cx.preferences.inspector) {
                overlay::line(&painter, line.map(|end| placement.on_screen(end)));
            }
            match (here, scene.pointed) {
                (Some(pointer), _) if pointer.by_keyboard => {
                    painter.rect_stroke(view.clip, 0, Stroke::new(2.0, palette(ui).accent), StrokeKind::Inside);
                    overlay::cross(&painter, pointer.point);
                }
                (None, Some(position)) => overlay::cross(&painter, placement.on_screen(position)),
                _ => {}
            }
        }
        paint_dividers(ui, scene);
    }

    fn render(&mut self, scene @ &Scene { cx, panes, layout, action, .. }: &Scene) {
        let renderer = Renderer { ctx: &cx.egui, wake: &cx.wake, camera: &layout.camera, pane: layout.views[0].pane };
        for (layer, side) in self.sides.iter_mut().zip(&panes.images) {
            layer.show_picture(&renderer, side.image.as_ref(), side.mapping);
        }
        self.trace.render(&renderer, panes.kernel(cx).map(|(kernel, _)| &kernel.inquiry));
        self.highlight.render(&renderer, scene);
        self.difference.show_picture(&renderer, cx.comparison.map(), Mapping::default());
        let input = panes.marking.as_ref().map(|marking| &marking.input);
        let original = cx.work.picture().map(|picture| &picture.image);
        let stand_in = original.filter(|_| panes.images.iter().any(|side| side.image.is_none()));
        self.input.show_picture(&renderer, input.or(stand_in), panes.images[0].mapping);

        let finished = input.and(cx.work.tuned_link()).map_or(&[][..], |link| link.strokes());
        let drawing = if let Some(Action::Stroke(stroke)) = action { Some(stroke) } else { None };
        let size = input.map_or([1.0; 2], |input| input.full_size());
        let strokes = finished.iter().chain(drawing).map(|stroke| stroke.in_fractions(size.map(|side| side as usize)));
        self.strokes.show_strokes(&renderer, strokes.collect(), size);
    }

    fn paint_picture(&self, ui: &Ui, painter: &Painter, scene: &Scene, view: &View, is_pointed_at: bool) {
        let camera = &scene.layout.camera;
        let is_marked = scene.marking_on(view).is_some();
        let is_framing = is_marked && scene.dragged_rectangle().is_some();
        let has_picture = scene.panes.images[view.side].image.is_some();
        let layer = if is_framing || !has_picture { &self.input } else { &self.sides[view.side] };
        if let Some(area) = layer.transparent_area(camera, &view.pane) {
            let [even, odd] = palette(ui).checker;
            let squares = Rect::from_min_size(Pos2::ZERO, area.size() / (2.0 * CHECKER_SIDE));
            let plain = backdrop_colour(scene.cx.view.backdrop);
            painter.rect_filled(area, 0, plain.unwrap_or(even));
            if plain.is_none() {
                painter.image(self.checker.id(), area, squares, odd);
            }
            // A plain backdrop is there to judge the edge by, so only a brush puts anything on it.
            let needs_input = matches!(scene.cx.tool(), Tool::Brush(_)) || (plain.is_none() && cutout::picks(scene.cx));
            if is_pointed_at && is_marked && needs_input {
                self.input.paint(painter, camera, &view.pane, GHOST);
            }
        }
        // With no result to show, the input stands in, too faint to be taken for one.
        layer.paint(painter, camera, &view.pane, if has_picture || is_framing { 1.0 } else { GHOST });
    }

    fn paint_marks(&self, painter: &Painter, scene: &Scene, view: &View, marking: &Marking, pointer: Option<Pointer>) {
        let cx = scene.cx;
        let size = marking.input.full_size();
        let placement = scene.layout.camera.place(&view.pane, size);
        // The first pane carries the marks, and the other stays clean until it is pointed at.
        let in_full = view.side == 0 || !marking.aligned[0] || cx.view.mode != Mode::SideBySide || pointer.is_some();
        let dragged = scene.dragged_rectangle();
        if let Some(edges) = dragged.or_else(|| cx.work.tuned_link()?.rectangle(size).filter(|_| in_full)) {
            let [min, max] =
                [0, 2].map(|corner| placement.on_screen([0, 1].map(|axis| edges[corner + axis] / size[axis])));
            let shows_input =
                matches!(scene.panes.images[view.side].content, PaneContent::Original | PaneContent::Input);
            if dragged.is_some() || shows_input {
                let veil = VEIL.gamma_multiply(if dragged.is_some() { 1.0 } else { 0.5 });
                for outside in around(Rect { min, max }, placement.visible_rect()) {
                    painter.rect_filled(outside, 0, veil);
                }
            }
            overlay::rectangle(painter, Rect { min, max }, cx.tool() == Tool::Rectangle);
            if dragged.is_some() {
                let label = format!("{} × {}", edges[2] - edges[0], edges[3] - edges[1]);
                overlay::tag(painter, min + vec2(GAP, GAP), Align2::LEFT_TOP, &label);
            }
        }
        if pointer.is_some() {
            self.highlight.paint(painter, scene, view);
        }
        if in_full && dragged.is_none() {
            paint_straightened(painter, cx, &placement, marking);
        }
        if in_full {
            self.strokes.paint(painter, &scene.layout.camera, &view.pane, 0.55);
        }
        if let (Tool::Brush(brush), Some(pointer)) = (cx.tool(), pointer) {
            let radius = cx.view.brush_size / 200.0 * placement.width() as f32;
            overlay::circle(painter, pointer.point, radius, brush_colour(brush));
        }
    }
}

/// Outlines what is left of the rectangle once the step has straightened it.
fn paint_straightened(painter: &Painter, cx: &AppContext, placement: &Placement, marking: &Marking) {
    let Some(link) = cx.work.tuned_link().filter(|link| link.rotation() != link.right_angle()) else { return };
    let Ok(output) = link.step.output(marking.input.raster().shape()) else { return };
    let size = marking.input.full_size();
    let edges = link.rectangle(size).unwrap_or([0.0, 0.0, size[0], size[1]]);
    let centre = placement.on_screen([0, 1].map(|axis| edges[axis].midpoint(edges[axis + 2]) / size[axis]));
    let sides = output.size().map(|side| (side as f64 * placement.width() / size[0]) as f32);
    overlay::turned_rectangle(painter, centre, sides.into(), -link.rotation() as f32);
}

/// Where the headers do not stand over their pictures, tags say which is which.
fn paint_dividers(ui: &Ui, scene: &Scene) {
    let name = |view: &View, anchor: Align2, suffix: &str| {
        let text = format!("{}{suffix}", scene.panes.images[view.side].title);
        overlay::tag(&ui.painter_at(view.clip), anchor.pos_in_rect(&view.clip.shrink(GAP)), anchor, &text);
    };
    match (scene.cx.view.mode, scene.layout.views.as_slice()) {
        (Mode::Wipe, [left, right]) => {
            name(left, Align2::RIGHT_TOP, "");
            name(right, Align2::LEFT_TOP, "");
            overlay::divider(&ui.painter_at(left.pane.rect), left.clip.right());
        }
        (Mode::SideBySide, [first, second]) => {
            ui.painter().rect_filled(Rect::from_two_pos(first.clip.max, second.clip.min), 0, palette(ui).line);
            if first.clip.top() < second.clip.top() {
                name(first, Align2::LEFT_TOP, "");
                name(second, Align2::LEFT_TOP, "");
            }
        }
        (Mode::Flip, [view]) => name(view, Align2::LEFT_TOP, if view.side == 1 { "  ·  hold B to flip" } else { "" }),
        _ => {}
    }
}

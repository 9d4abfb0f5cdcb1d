//! Painting the panes, from the checkerboard up.

use eframe::egui::{Align2, Painter, Pos2, Rect, Stroke, StrokeKind, Ui, vec2};

use super::layer::{Easel, around};
use super::pointer::{Action, Pointer};
use super::{Marking, Mode, Origin, Side, Tool, View, overlay};
use crate::gui::app::App;
use crate::gui::theme::{GAP, VEIL, brush_colour, palette};

const CHECKER_SIDE: f32 = 8.0;
/// How strongly the input shows where it has been cut away, while it is being brushed.
const GHOST: f32 = 0.3;

impl App {
    pub(super) fn paint_stage(
        &mut self,
        ui: &Ui,
        sides: &[Side; 2],
        marking: Option<&Marking>,
        pointer: Option<Pointer>,
    ) {
        self.render_layers(sides, marking);
        let stage = &self.stage;
        for (index, view) in stage.views.iter().enumerate() {
            let (painter, side) = (ui.painter_at(view.clip), &sides[view.side]);
            let here = pointer.filter(|pointer| pointer.view == index || stage.mode == Mode::Wipe);
            let marking = marking.filter(|marking| marking.aligned[view.side]);
            let placement = stage.placement(view);
            if stage.mode == Mode::Difference {
                stage.layers.difference.paint(&painter, &stage.camera, &view.pane, 1.0);
                stage
                    .worst_position()
                    .into_iter()
                    .for_each(|worst| overlay::ring(&painter, placement.on_screen(worst)));
            } else {
                self.paint_picture(ui, &painter, view, side, marking, here.is_some());
            }
            if let Some(exhibit) = side.exhibit.as_ref().filter(|_| side.is_final) {
                let other = sides[1 - view.side].exhibit.as_deref().filter(|_| stage.mode == Mode::Difference);
                overlay::pixel_values(&painter, &placement, exhibit, other);
            }
            if let Some(marking) = marking {
                // The first pane carries the marks, and the other stays clean until it is pointed at.
                let is_first = view.side == 0 || !marking.aligned[0] || stage.mode != Mode::SideBySide;
                self.paint_marks(&painter, view, marking, is_first || here.is_some(), here);
            }
            if let Some(line) = stage.line.filter(|_| self.preferences.inspector) {
                overlay::line(&painter, line.map(|end| placement.on_screen(end)));
            }
            match (here, stage.pointed) {
                (Some(pointer), _) if pointer.by_keyboard => {
                    painter.rect_stroke(view.clip, 0, Stroke::new(2.0, palette(ui).accent), StrokeKind::Inside);
                    overlay::cross(&painter, pointer.point);
                }
                (None, Some(position)) => overlay::cross(&painter, placement.on_screen(position)),
                _ => {}
            }
        }
        self.paint_dividers(ui, sides);
    }

    fn render_layers(&mut self, sides: &[Side; 2], marking: Option<&Marking>) {
        let stage = &mut self.stage;
        let easel = Easel { ctx: &self.ctx, wake: &self.wake, camera: &stage.camera, pane: stage.views[0].pane };
        for (layer, side) in stage.layers.sides.iter_mut().zip(sides) {
            layer.show_picture(&easel, side.exhibit.as_ref());
        }
        stage.layers.difference.show_picture(&easel, stage.comparison.map());
        let original = self.work.source.as_ref().map(|source| &source.exhibit);
        let stand_in = original.filter(|_| sides.iter().any(|side| side.exhibit.is_none()));
        stage.layers.input.show_picture(&easel, marking.map(|marking| &marking.input).or(stand_in));

        let cutout = marking.zip(self.work.cutout());
        let drawing =
            stage.drag.iter().filter_map(|drag| if let Action::Stroke(new) = &drag.action { Some(new) } else { None });
        let strokes = cutout.iter().flat_map(|(_, link)| link.strokes()).chain(drawing).cloned().collect();
        stage.layers.strokes.show_strokes(
            &easel,
            strokes,
            marking.map_or([1.0; 2], |marking| marking.input.full_size()),
        );
    }

    fn dragged_rectangle(&self) -> Option<[f64; 4]> {
        if let Action::Rectangle { now, .. } = self.stage.drag.as_ref()?.action { Some(now) } else { None }
    }

    fn paint_picture(
        &self,
        ui: &Ui,
        painter: &Painter,
        view: &View,
        side: &Side,
        marking: Option<&Marking>,
        is_pointed_at: bool,
    ) {
        let (stage, layers) = (&self.stage, &self.stage.layers);
        let is_framing = marking.is_some() && self.dragged_rectangle().is_some();
        let layer = if is_framing || side.exhibit.is_none() { &layers.input } else { &layers.sides[view.side] };
        if let Some(area) = layer.transparent_area(&stage.camera, &view.pane) {
            let [even, odd] = palette(ui).checker;
            let squares = Rect::from_min_size(Pos2::ZERO, area.size() / (2.0 * CHECKER_SIDE));
            painter.rect_filled(area, 0, even);
            painter.image(stage.checker.id(), area, squares, odd);
            if is_pointed_at && marking.is_some() && matches!(stage.tool, Tool::Brush(_)) {
                layers.input.paint(painter, &stage.camera, &view.pane, GHOST);
            }
        }
        // With no result to show, the input stands in, too faint to be taken for one.
        layer.paint(painter, &stage.camera, &view.pane, if side.exhibit.is_some() || is_framing { 1.0 } else { GHOST });
    }

    fn paint_marks(&self, painter: &Painter, view: &View, marking: &Marking, in_full: bool, pointer: Option<Pointer>) {
        let (stage, size, dragged) = (&self.stage, marking.input.full_size(), self.dragged_rectangle());
        let placement = stage.camera.place(&view.pane, size);
        let edges = dragged.or_else(|| self.work.cutout()?.rectangle(size)).filter(|_| in_full || dragged.is_some());
        if let Some(edges) = edges {
            let [min, max] =
                [0, 2].map(|corner| placement.on_screen([0, 1].map(|axis| edges[corner + axis] / size[axis])));
            let shows_input = matches!(
                stage.showing.as_ref().map(|sides| sides[view.side].origin),
                Some(Origin::Original | Origin::Input)
            );
            if dragged.is_some() || shows_input {
                let veil = VEIL.gamma_multiply(if dragged.is_some() { 1.0 } else { 0.5 });
                for outside in around(Rect { min, max }, placement.visible_rect()) {
                    painter.rect_filled(outside, 0, veil);
                }
            }
            overlay::rectangle(painter, Rect { min, max }, stage.tool == Tool::Rectangle);
            if dragged.is_some() {
                let label = format!("{} × {}", edges[2] - edges[0], edges[3] - edges[1]);
                overlay::tag(painter, min + vec2(GAP, GAP), Align2::LEFT_TOP, &label);
            }
        }
        if in_full {
            stage.layers.strokes.paint(painter, &stage.camera, &view.pane, 0.55);
        }
        if let (Tool::Brush(brush), Some(pointer)) = (stage.tool, pointer) {
            let radius = stage.brush_size / 200.0 * placement.width() as f32;
            overlay::circle(painter, pointer.point, radius, brush_colour(brush));
        }
    }

    /// Where the headers do not stand over their pictures, tags say which is which.
    fn paint_dividers(&self, ui: &Ui, sides: &[Side; 2]) {
        let name = |view: &View, anchor: Align2, suffix: &str| {
            let text = format!("{}{suffix}", sides[view.side].origin.title());
            overlay::tag(&ui.painter_at(view.clip), anchor.pos_in_rect(&view.clip.shrink(GAP)), anchor, &text);
        };
        match (self.stage.mode, self.stage.views.as_slice()) {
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
            (Mode::Flip, [view]) => {
                name(view, Align2::LEFT_TOP, if view.side == 1 { "  ·  hold B to flip" } else { "" })
            }
            _ => {}
        }
    }
}

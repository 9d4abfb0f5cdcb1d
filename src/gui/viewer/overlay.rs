//! The marks that are drawn over pictures. Each has a dark rim, so that it shows on any colour.

use eframe::egui::emath::Rot2;
use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, pos2, vec2};

use super::camera::Placement;
use crate::gui::theme::{MARK, SMALL_TEXT, TAG, VEIL};
use crate::gui::{icons, text};
use crate::preview::{DisplayImage, pixel};

/// From these widths of a pixel, in points, it gets a grid and then its numbers.
const GRID_FROM: f32 = 16.0;
const NUMBERS_FROM: f32 = 56.0;

fn rimmed(width: f32, colour: Color32) -> [Stroke; 2] {
    [Stroke::new(width + 2.0, VEIL.gamma_multiply(0.7)), Stroke::new(width, colour)]
}

pub fn circle(painter: &Painter, centre: Pos2, radius: f32, colour: Color32) {
    for stroke in rimmed(1.5, colour) {
        painter.circle_stroke(centre, radius - stroke.width / 2.0, stroke);
    }
}

pub fn ring(painter: &Painter, centre: Pos2) {
    circle(painter, centre, 26.0, MARK);
}

/// Around a pixel, which it leaves free.
pub fn outline(painter: &Painter, rect: Rect) {
    for stroke in rimmed(1.5, MARK) {
        painter.rect_stroke(rect, 0, stroke, StrokeKind::Outside);
    }
}

pub fn cross(painter: &Painter, centre: Pos2) {
    for stroke in rimmed(1.0, MARK) {
        for arm in [Vec2::LEFT, Vec2::RIGHT, Vec2::UP, Vec2::DOWN] {
            painter.line_segment([centre + arm * 3.0, centre + arm * 8.0], stroke);
        }
    }
}

pub fn line(painter: &Painter, ends: [Pos2; 2]) {
    for stroke in rimmed(1.5, MARK) {
        painter.line_segment(ends, stroke);
    }
    painter.circle(ends[0], 3.5, MARK, Stroke::new(1.0, VEIL));
}

pub fn rectangle(painter: &Painter, rect: Rect, with_handles: bool) {
    for stroke in rimmed(1.0, if with_handles { MARK } else { MARK.gamma_multiply(0.5) }) {
        painter.rect_stroke(rect, 0, stroke, StrokeKind::Middle);
    }
    for place in (0..9).filter(|place| with_handles && *place != 4) {
        let centre = rect.min + rect.size() * vec2((place % 3) as f32, (place / 3) as f32) / 2.0;
        painter.rect(
            Rect::from_center_size(centre, Vec2::splat(8.0)),
            2,
            MARK,
            Stroke::new(1.0, VEIL),
            StrokeKind::Outside,
        );
    }
}

/// A rectangle of this size, turned clockwise about its centre.
pub fn turned_rectangle(painter: &Painter, centre: Pos2, size: Vec2, degrees: f32) {
    let turn = Rot2::from_angle(degrees.to_radians());
    let corners =
        [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|corner| centre + turn * (size * Vec2::from(corner)));
    for stroke in rimmed(1.0, MARK.gamma_multiply(0.7)) {
        painter.add(Shape::closed_line(corners.into(), stroke));
    }
}

pub fn divider(painter: &Painter, x: f32) {
    for stroke in rimmed(1.5, MARK) {
        painter.vline(x, painter.clip_rect().y_range(), stroke);
    }
    let knob = pos2(x, painter.clip_rect().center().y);
    painter.circle(knob, 14.0, MARK, Stroke::new(1.0, VEIL));
    painter.text(knob, Align2::CENTER_CENTER, icons::WIPE, FontId::proportional(16.0), Color32::BLACK);
}

pub fn tag(painter: &Painter, at: Pos2, anchor: Align2, text: &str) {
    let galley = painter.layout_no_wrap(text.into(), FontId::proportional(SMALL_TEXT), MARK);
    let padding = vec2(7.0, 3.0);
    let rect = anchor.anchor_size(at, galley.size() + 2.0 * padding);
    painter.rect_filled(rect, 4, TAG);
    painter.galley(rect.min + padding, galley, MARK);
}

/// Far enough in: a grid, and each pixel's samples, or how far they are above those of `base`.
/// `is_remapped` if the samples do not tell how bright the pixel is on the screen.
pub fn pixel_values(
    painter: &Painter,
    placement: &Placement,
    image: &DisplayImage,
    base: Option<&DisplayImage>,
    is_remapped: bool,
) {
    let raster = image.raster();
    let [width, height] = image.full_size();
    let side = (placement.width() / width) as f32;
    let seen = placement.visible_rect().intersect(painter.clip_rect());
    let corner = |point| pixel(raster, placement.on_picture(point).map(|part| part.clamp(0.0, 1.0)));
    let (Some([left, top]), Some([right, bottom])) = (corner(seen.min), corner(seen.max)) else { return };
    if side < GRID_FROM || !seen.is_positive() {
        return;
    }
    let at = |x: f64, y: f64| placement.on_screen([x / width, y / height]);
    let grid = Stroke::new(1.0 / painter.pixels_per_point(), Color32::from_rgba_unmultiplied(128, 128, 128, 70));
    (left..=right).for_each(|x| _ = painter.vline(at(x as f64, 0.0).x, seen.y_range(), grid));
    (top..=bottom).for_each(|y| _ = painter.hline(seen.x_range(), at(0.0, y as f64).y, grid));

    let shape = raster.shape();
    if side < NUMBERS_FROM || base.is_some_and(|base| base.raster().shape() != shape) {
        return;
    }
    let channels = shape.channels.count();
    let font = FontId::proportional(10.5);
    let has_backing = base.is_some() || is_remapped || shape.depth.is_float();
    for (x, y) in (top..=bottom).flat_map(|y| (left..=right).map(move |x| (x, y))) {
        let level = |channel| raster.value(x, y, channel);
        let is_light = level(usize::from(channels > 2)) > shape.depth.mid_grey();
        let is_faint = shape.channels.has_alpha() && level(channels - 1) < shape.depth.mid_grey();
        let colour = match has_backing {
            false if is_faint => Color32::GRAY,
            false if is_light => Color32::BLACK,
            _ => MARK,
        };
        if has_backing {
            let size = vec2(if shape.depth.is_float() { 54.0 } else { 40.0 }, channels as f32 * 12.0 + 4.0);
            painter.rect_filled(Rect::from_center_size(at(x as f64 + 0.5, y as f64 + 0.5), size), 4, VEIL);
        }
        for channel in 0..channels {
            let text = match base.map(|base| level(channel) - base.raster().value(x, y, channel)) {
                Some(change) if change > 0.0 => format!("+{}", text::short_sample(change)),
                change => text::short_sample(change.unwrap_or(level(channel))),
            };
            let line = vec2(0.0, (channel as f32 - (channels - 1) as f32 / 2.0) * 12.0);
            painter.text(at(x as f64 + 0.5, y as f64 + 0.5) + line, Align2::CENTER_CENTER, text, font.clone(), colour);
        }
    }
}

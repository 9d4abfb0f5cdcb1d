//! The zoom and pan that the panes share, and where a picture lands on the screen.
//!
//! Every picture is fitted into the original's frame, so pictures of different sizes line up.
//! Positions on a picture are fractions of it. All is rounded to the screen's own pixels.

use eframe::egui::{Pos2, Rect, Vec2, pos2};

use crate::preview::Viewport;

const MOST_MAGNIFICATION: f64 = 160.0;
/// Around a fitted picture, in points.
const MARGIN: f64 = 12.0;

pub struct Camera {
    /// The part of the frame that is in the middle of a pane.
    centre: [f64; 2],
    /// The screen's pixels to one of the original's. `None` fits it.
    zoom: Option<f64>,
}

/// A pane, and the original's size.
#[derive(Clone, Copy)]
pub struct Pane {
    pub rect: Rect,
    pub pixels_per_point: f64,
    pub frame: [f64; 2],
}

impl Pane {
    fn pixels(&self) -> [f64; 2] {
        [0, 1].map(|axis| (f64::from(self.rect.size()[axis]) * self.pixels_per_point).round().max(1.0))
    }

    pub fn fitting_zoom(&self) -> f64 {
        let room = self.pixels().map(|side| (side - 2.0 * MARGIN * self.pixels_per_point).max(1.0));
        (room[0] / self.frame[0]).min(room[1] / self.frame[1]).min(MOST_MAGNIFICATION)
    }

    /// The original's pixels to one of a picture's, when that is fitted into the frame.
    pub fn coarseness(&self, size: [f64; 2]) -> f64 {
        (self.frame[0] / size[0]).min(self.frame[1] / size[1])
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self { centre: [0.5; 2], zoom: None }
    }
}

impl Camera {
    pub fn fit(&mut self) {
        *self = Self::default();
    }

    fn zoom(&self, pane: &Pane) -> f64 {
        self.zoom.unwrap_or_else(|| pane.fitting_zoom())
    }

    /// The screen's pixels to one of a picture's.
    pub fn magnification(&self, pane: &Pane, size: [f64; 2]) -> f64 {
        self.zoom(pane) * pane.coarseness(size)
    }

    /// What is under `anchor` stays there.
    pub fn magnify(&mut self, pane: &Pane, size: [f64; 2], magnification: f64, anchor: Pos2) {
        let coarseness = pane.coarseness(size);
        let least = (pane.fitting_zoom() / 4.0).min(1.0 / coarseness);
        let most = MOST_MAGNIFICATION / coarseness.min(1.0);
        let before = self.zoom(pane);
        let after = (magnification / coarseness).clamp(least, most);
        self.zoom = Some(after);
        self.pan(pane, (anchor - pane.rect.center()) * (1.0 - after / before) as f32);
    }

    pub fn pan(&mut self, pane: &Pane, points: Vec2) {
        let zoom = self.zoom(pane);
        let moved = |axis: usize| f64::from(points[axis]) * pane.pixels_per_point / (pane.frame[axis] * zoom);
        self.centre = [0, 1].map(|axis| (self.centre[axis] - moved(axis)).clamp(0.0, 1.0));
        self.zoom = Some(zoom);
    }

    pub fn look_at(&mut self, pane: &Pane, size: [f64; 2], position: [f64; 2]) {
        let share = |axis: usize| size[axis] * pane.coarseness(size) / pane.frame[axis];
        self.centre = [0, 1].map(|axis| 0.5 + (position[axis] - 0.5) * share(axis));
    }

    pub fn place(&self, pane: &Pane, size: [f64; 2]) -> Placement {
        let zoom = self.zoom(pane);
        let room = pane.pixels();
        let whole = size.map(|side| (side * pane.coarseness(size) * zoom).round().max(1.0));
        let middle = |axis: usize| room[axis] / 2.0 + (0.5 - self.centre[axis]) * pane.frame[axis] * zoom;
        Placement { pane: *pane, origin: [0, 1].map(|axis| (middle(axis) - whole[axis] / 2.0).round()), whole }
    }
}

/// A picture in a pane.
#[derive(Clone, Copy)]
pub struct Placement {
    pane: Pane,
    /// From the pane's corner, in the screen's pixels like `whole`.
    origin: [f64; 2],
    whole: [f64; 2],
}

impl Placement {
    pub fn on_screen(&self, position: [f64; 2]) -> Pos2 {
        let along = |axis: usize| (self.origin[axis] + position[axis] * self.whole[axis]) / self.pane.pixels_per_point;
        pos2(along(0) as f32, along(1) as f32) + self.pane.rect.min.to_vec2()
    }

    pub fn on_picture(&self, point: Pos2) -> [f64; 2] {
        let pixels = |axis: usize| f64::from((point - self.pane.rect.min)[axis]) * self.pane.pixels_per_point;
        [0, 1].map(|axis| (pixels(axis) - self.origin[axis]) / self.whole[axis])
    }

    /// The picture's width in points.
    pub fn width(&self) -> f64 {
        self.whole[0] / self.pane.pixels_per_point
    }

    /// Where a part of the picture lies, which may have been rendered at another zoom.
    pub fn rect_of(&self, Viewport { whole, offset, size }: Viewport) -> Rect {
        let corner = |far: usize| self.on_screen([0, 1].map(|i| (offset[i] + far * size[i]) as f64 / whole[i] as f64));
        Rect::from_min_max(corner(0), corner(1))
    }

    /// What is in the pane, if anything is.
    pub fn visible(&self) -> Option<Viewport> {
        let offset = self.origin.map(|origin| (-origin).max(0.0));
        let size = [0, 1].map(|axis| self.whole[axis].min(self.pane.pixels()[axis] - self.origin[axis]) - offset[axis]);
        let [whole, offset, size] = [self.whole, offset, size].map(|pair| pair.map(|length| length as usize));
        (size[0] > 0 && size[1] > 0).then_some(Viewport { whole, offset, size })
    }

    pub fn visible_rect(&self) -> Rect {
        self.visible().map_or(Rect::NOTHING, |visible| self.rect_of(visible))
    }
}

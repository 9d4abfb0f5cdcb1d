//! Where each pane's picture lies on the screen.

use eframe::egui::emath::GuiRounding;
use eframe::egui::{Pos2, Rect};

use super::camera::{Camera, Pane, Placement};
use crate::gui::context::{AppContext, Mode};

const GUTTER: f32 = 2.0;

/// A part of the viewer that shows one of the two pictures.
#[derive(Clone, Copy)]
pub struct View {
    pub pane: Pane,
    /// Less than the pane in a wipe.
    pub clip: Rect,
    /// Which of the two it shows.
    pub side: usize,
}

pub struct Layout {
    pub camera: Camera,
    /// The divider's place across the pane, from 0 to 1.
    pub wipe: f32,
    pub views: Vec<View>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { camera: Camera::default(), wipe: 0.5, views: Vec::new() }
    }
}

impl View {
    /// The size of its picture, or the original's while it has none.
    pub fn picture_size(&self, cx: &AppContext) -> [f64; 2] {
        let image = cx.panes.as_ref().and_then(|panes| panes.images[self.side].image.as_ref());
        image.map_or(self.pane.frame, |image| image.full_size())
    }
}

impl Layout {
    pub fn view_at(&self, point: Pos2) -> Option<usize> {
        self.views.iter().position(|view| view.clip.contains(point))
    }

    pub fn placement(&self, view: &View, cx: &AppContext) -> Placement {
        self.camera.place(&view.pane, view.picture_size(cx))
    }

    /// The screen's pixels to one of the last pane's picture.
    pub fn magnification(&self, cx: &AppContext) -> Option<f64> {
        self.views.last().map(|view| self.camera.magnification(&view.pane, view.picture_size(cx)))
    }

    pub fn magnify(&mut self, magnification: f64, cx: &AppContext) {
        if let Some(view) = self.views.last() {
            self.camera.magnify(&view.pane, view.picture_size(cx), magnification, view.pane.rect.center());
        }
    }

    /// The middle of the pixel that differs most, in fractions of the picture.
    pub fn worst_position(&self, cx: &AppContext) -> Option<[f64; 2]> {
        let (x, y) = cx.comparison.worst()?;
        let [width, height] = self.views.last()?.picture_size(cx);
        Some([(x as f64 + 0.5) / width, (y as f64 + 0.5) / height])
    }

    pub fn go_to_worst_pixel(&mut self, cx: &AppContext) {
        self.worst_position(cx).into_iter().for_each(|position| self.look_at(position, 64.0, cx));
    }

    /// Puts a place in the middle, with each of the last pane's pixels this many points wide.
    pub fn look_at(&mut self, position: [f64; 2], points: f64, cx: &AppContext) {
        if let Some(&view) = self.views.last() {
            self.magnify(points * view.pane.pixels_per_point, cx);
            self.camera.look_at(&view.pane, view.picture_size(cx), position);
        }
    }

    pub fn arrange(&mut self, whole: Pane, mode: Mode, flipped: bool) {
        let rect = whole.rect;
        let scale = whole.pixels_per_point as f32;
        let view = |pane: Pane, clip, side: usize| View { pane, clip, side: side ^ usize::from(flipped) };
        self.views = match mode {
            Mode::SideBySide => {
                let halves = |axis: usize| {
                    let mut size = rect.size();
                    size[axis] = ((size[axis] - GUTTER) / 2.0 * scale).floor() / scale;
                    [rect.min, rect.max - size].map(|corner| Pane { rect: Rect::from_min_size(corner, size), ..whole })
                };
                let [beside, stacked] = [0, 1].map(halves);
                let panes = if stacked[0].fitting_zoom() > 1.2 * beside[0].fitting_zoom() { stacked } else { beside };
                (0..2).map(|side| view(panes[side], panes[side].rect, side)).collect()
            }
            Mode::Wipe => {
                let (left, right) =
                    rect.split_left_right_at_x((rect.left() + self.wipe * rect.width()).round_to_pixels(scale));
                vec![view(whole, left, 0), view(whole, right, 1)]
            }
            Mode::Flip | Mode::Difference => vec![view(whole, rect, 1)],
        };
    }
}

//! What is drawn over a kernel's pictures: a finding's pixels, and a traced pixel with its block and its sources.

use eframe::egui::{Painter, Rect};

use super::layer::{Layer, Renderer};
use super::layout::View;
use super::overlay;
use super::paint::Scene;
use crate::gui::context::{Inquiry, PaneContent};
use crate::gui::theme::{BLOCK, FAULT, MARK, READ};

/// What is smaller than this on the screen, in points, gets a ring to be found by.
const TINY: f32 = 14.0;

#[derive(Default)]
pub struct TraceLayers {
    marks: Layer,
    grid: Layer,
    block: Layer,
    reads: Layer,
}

impl TraceLayers {
    pub fn is_busy(&self) -> bool {
        [&self.marks, &self.grid, &self.block, &self.reads].into_iter().any(Layer::is_busy)
    }

    pub fn render(&mut self, renderer: &Renderer, inquiry: Option<&Inquiry>) {
        let traced = inquiry.and_then(|inquiry| inquiry.trace()?.1.ok()?);
        self.marks.show_pixels(renderer, inquiry.and_then(|inquiry| inquiry.marks()?), FAULT, 0.3);
        self.grid.show_grid(renderer, inquiry.and_then(Inquiry::blocks), BLOCK.gamma_multiply(0.4));
        self.block.show_pixels(renderer, traced.map(|traced| &traced.block), BLOCK, 0.16);
        self.reads.show_pixels(renderer, traced.map(|traced| &traced.reads), READ, 0.4);
    }

    pub fn paint(&self, painter: &Painter, scene: &Scene, view: &View) {
        let Some((kernel, shown)) = scene.panes.kernel(scene.cx) else { return };
        let camera = &scene.layout.camera;
        let content = |view: &View| scene.panes.images[view.side].content;
        let paint = |layer: &Layer| layer.paint(painter, camera, &view.pane, 1.0);
        let cell = |size: [f64; 2], pixel: [usize; 2]| {
            let placement = camera.place(&view.pane, size);
            let [min, max] =
                [0, 1].map(|far| placement.on_screen([0, 1].map(|axis| (pixel[axis] + far) as f64 / size[axis])));
            Rect { min, max }
        };
        let (is_output, sizes) =
            (content(view) == PaneContent::Kernel, [&shown.input, &shown.image].map(|image| image.full_size()));
        if is_output {
            [&self.marks, &self.grid, &self.block].into_iter().for_each(paint);
        } else if content(view) == PaneContent::KernelInput && sizes[0] == sizes[1] {
            paint(&self.grid);
        }
        // With no pane for the input, the output stands in for it where they line up.
        let has_input = scene.layout.views.iter().any(|view| content(view) == PaneContent::KernelInput);
        if content(view) == PaneContent::KernelInput || (is_output && !has_input && sizes[0] == sizes[1]) {
            paint(&self.reads);
            let reads = kernel
                .inquiry
                .trace()
                .and_then(|(_, traced)| traced.ok()?)
                .map_or(&[][..], |traced| &traced.trace.reads);
            if let Some((first, last)) = reads.first().zip(reads.last()).filter(|_| !is_output) {
                let bounds = cell(sizes[0], *first).union(cell(sizes[0], *last));
                if bounds.size().max_elem() < TINY {
                    overlay::circle(painter, bounds.center(), TINY, READ);
                }
            }
        }
        if let Some(pixel) = kernel.inquiry.pixel.filter(|_| is_output) {
            let place = cell(sizes[1], pixel);
            overlay::outline(painter, place);
            if place.width() < TINY / 2.0 {
                overlay::circle(painter, place.center(), TINY, MARK);
            }
        }
    }
}

//! The object under the pointer, which lights up before a click takes it.

use std::sync::Arc;

use eframe::egui::Painter;

use super::drag::Action;
use super::layer::{Layer, Renderer};
use super::layout::View;
use super::paint::Scene;
use crate::cancel::Cancel;
use crate::error::Error;
use crate::gui::theme::OBJECT;
use crate::gui::tools::cutout;
use crate::preview::{AsyncCache, PixelSet};

/// The model is asked again when the pointer enters another of this many cells each way.
const CELLS: f64 = 64.0;
/// Along the outline's longer side, in pixels.
const SIDE: usize = 768;

#[derive(Default)]
pub struct Highlight {
    /// By the picture's id and the pointer's cell.
    object: AsyncCache<(u64, [u8; 2]), Arc<PixelSet>>,
    layer: Layer,
}

impl Highlight {
    pub fn is_busy(&self) -> bool {
        self.object.is_running() || self.layer.is_busy()
    }

    pub fn render(&mut self, renderer: &Renderer, scene: &Scene) {
        self.object.collect();
        let object = self.follow(scene);
        self.layer.show_pixels(renderer, object.as_ref(), OBJECT, 0.25);
    }

    fn follow(&mut self, scene: &Scene) -> Option<Arc<PixelSet>> {
        let cx = scene.cx;
        let is_dragging =
            scene.action.is_some_and(|action| !matches!(action, Action::Rectangle { now, .. } if now[0] == now[2]));
        cx.work.tuned_link().filter(|link| link.step.wants_prior() && cutout::picks(cx) && !is_dragging)?;
        let pointer = scene.pointer?;
        let view = &scene.layout.views[pointer.view];
        let input = scene.marking_on(view)?.input.clone();
        let position = scene.layout.camera.place(&view.pane, input.full_size()).on_picture(pointer.point);
        let place = Some(position.map(|part| part as f32))
            .filter(|place| place.iter().all(|part| (0.0..1.0).contains(part)))?;

        let (resolver, id) = (cx.compute.resolver.clone(), input.id);
        // Asking would spoil a processor's time.
        if !cx.compute.processors.is_working() && resolver.model().is_downloaded() {
            self.object.request((id, position.map(|part| (part * CELLS) as u8)), &cx.wake, move |_| {
                // A move of the pointer must not cancel the picture's encoding. Esc stops that through the model,
                // which counts as an answer, or it would start again at once.
                let stopped = |cause| if cause == Error::Cancelled { Error::invalid("stopped") } else { cause };
                let prior = resolver.object_at(input.raster(), Some(place), &Cancel::default()).map_err(stopped)?;
                Ok(Arc::new(PixelSet::sampled(input.raster().shape().size(), SIDE, |place| {
                    prior.logit(place, false) > 0.0
                })))
            });
        }
        let (&(picture, _), object) = self.object.latest()?;
        (picture == id && object.holds(place)).then(|| object.clone())
    }

    pub fn paint(&self, painter: &Painter, scene: &Scene, view: &View) {
        self.layer.paint(painter, &scene.layout.camera, &view.pane, 1.0);
    }
}

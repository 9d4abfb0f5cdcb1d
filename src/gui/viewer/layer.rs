//! One picture in the viewer. Its visible part is rendered off the window's thread; until that is
//! there, the last rendering is stretched into place, and a small overview fills the gaps.

use std::sync::Arc;

use eframe::egui::{Color32, ColorImage, Context, Painter, Rect, TextureHandle, TextureOptions, pos2};

use super::camera::{Camera, Pane};
use crate::gui::theme::brush_colour;
use crate::param::Stroke;
use crate::preview::{AsyncCache, BlockMap, DisplayImage, Mapping, PixelSet, Viewport, Wake, render_strokes};

const OVERVIEW_SIDE: f64 = 256.0;
const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

/// Equal only to itself, which is quick to tell.
struct Same<T>(Arc<T>);

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(PartialEq)]
enum Subject {
    Picture(u64, Mapping),
    Strokes(Arc<[Stroke]>),
    Pixels(Same<PixelSet>),
    Grid(Same<BlockMap>),
}

struct Rendering {
    size: [f64; 2],
    has_alpha: bool,
    detail: TextureHandle,
    overview: Option<TextureHandle>,
}

#[derive(Default)]
pub struct Layer(AsyncCache<(Subject, Viewport), Rendering>);

/// What a layer needs in order to be rendered.
pub struct Renderer<'a> {
    pub ctx: &'a Context,
    pub wake: &'a Wake,
    pub camera: &'a Camera,
    pub pane: Pane,
}

impl Renderer<'_> {
    fn viewport(&self, size: [f64; 2]) -> Option<Viewport> {
        let visible = self.camera.place(&self.pane, size).visible()?;
        let limit = self.ctx.input(|input| input.max_texture_side);
        Some(Viewport { size: visible.size.map(|side| side.min(limit)), ..visible })
    }
}

fn texture(ctx: &Context, size: [usize; 2], pixels: Vec<[u8; 4]>) -> TextureHandle {
    let colours = pixels.into_iter().map(|[r, g, b, a]| Color32::from_rgba_premultiplied(r, g, b, a)).collect();
    ctx.load_texture("layer", ColorImage::new(size, colours), TextureOptions::LINEAR)
}

impl Layer {
    pub fn show_picture(&mut self, renderer: &Renderer, image: Option<&Arc<DisplayImage>>, mapping: Mapping) {
        let Some(image) = image.cloned() else { return *self = Self::default() };
        self.0.collect();
        let ctx = renderer.ctx.clone();
        let size = image.full_size();
        let subject = Subject::Picture(image.id, mapping);
        let Some(viewport) = renderer.viewport(size) else { return };
        let known =
            self.0.latest().filter(|((last, _), _)| *last == subject).and_then(|(_, last)| last.overview.clone());
        self.0.request((subject, viewport), renderer.wake, move |_| {
            let render =
                |viewport: Viewport| image.render(viewport, mapping).map(|pixels| texture(&ctx, viewport.size, pixels));
            let small = size.map(|side| (side * OVERVIEW_SIDE / size[0].max(size[1])).ceil() as usize);
            let overview = known.map_or_else(|| render(Viewport { whole: small, offset: [0; 2], size: small }), Ok)?;
            let has_alpha = image.raster().shape().channels.has_alpha();
            Ok(Rendering { size, has_alpha, detail: render(viewport)?, overview: Some(overview) })
        });
    }

    /// `size` is that of the picture which they were drawn on.
    pub fn show_strokes(&mut self, renderer: &Renderer, strokes: Arc<[Stroke]>, size: [f64; 2]) {
        if strokes.is_empty() {
            return *self = Self::default();
        }
        self.show_marks(renderer, Subject::Strokes(strokes.clone()), size, move |viewport| {
            render_strokes(&strokes, viewport, |brush| brush_colour(brush).to_array())
        });
    }

    /// Tinted by `opacity`, with a rim.
    pub fn show_pixels(&mut self, renderer: &Renderer, set: Option<&Arc<PixelSet>>, colour: Color32, opacity: f32) {
        let Some(set) = set.cloned() else { return *self = Self::default() };
        let colours = [colour.gamma_multiply(opacity), colour].map(|colour| colour.to_array());
        let size = set.size.map(|side| side as f64);
        self.show_marks(renderer, Subject::Pixels(Same(set.clone())), size, move |viewport| {
            set.render(viewport, colours)
        });
    }

    pub fn show_grid(&mut self, renderer: &Renderer, map: Option<&Arc<BlockMap>>, colour: Color32) {
        let Some(map) = map.cloned() else { return *self = Self::default() };
        let size = map.size.map(|side| side as f64);
        self.show_marks(renderer, Subject::Grid(Same(map.clone())), size, move |viewport| {
            map.render(viewport, colour.to_array())
        });
    }

    fn show_marks(
        &mut self,
        renderer: &Renderer,
        subject: Subject,
        size: [f64; 2],
        render: impl FnOnce(Viewport) -> Vec<[u8; 4]> + Send + 'static,
    ) {
        let Some(viewport) = renderer.viewport(size) else { return *self = Self::default() };
        let ctx = renderer.ctx.clone();
        self.0.request((subject, viewport), renderer.wake, move |_| {
            Ok(Rendering {
                size,
                has_alpha: true,
                detail: texture(&ctx, viewport.size, render(viewport)),
                overview: None,
            })
        });
    }

    /// Where a checkerboard belongs under it.
    pub fn transparent_area(&self, camera: &Camera, pane: &Pane) -> Option<Rect> {
        let (_, rendering) = self.0.latest().filter(|(_, rendering)| rendering.has_alpha)?;
        Some(camera.place(pane, rendering.size).visible_rect())
    }

    pub fn paint(&self, painter: &Painter, camera: &Camera, pane: &Pane, opacity: f32) {
        let Some(((_, viewport), rendering)) = self.0.latest() else { return };
        let placement = camera.place(pane, rendering.size);
        let tint = Color32::WHITE.gamma_multiply(opacity);
        let covered = placement.rect_of(*viewport);
        painter.image(rendering.detail.id(), covered, WHOLE, tint);
        let Some(overview) = &rendering.overview else { return };
        for gap in around(covered, placement.visible_rect()) {
            let [min, max] =
                [gap.min, gap.max].map(|corner| placement.on_picture(corner).map(|part| part as f32).into());
            painter.image(overview.id(), gap, Rect { min, max }, tint);
        }
    }

    /// The image that is on the screen.
    pub fn on_screen(&self) -> Option<u64> {
        let ((Subject::Picture(id, _), _), _) = self.0.latest()? else { return None };
        Some(*id)
    }

    pub fn is_busy(&self) -> bool {
        self.0.is_running()
    }
}

/// The parts of `outer` that `inner` leaves free.
pub fn around(inner: Rect, outer: Rect) -> impl Iterator<Item = Rect> {
    let [min, max] = [inner.min, inner.max].map(|corner| corner.max(outer.min).min(outer.max));
    let inner = Rect { min, max };
    let beside = outer.with_min_y(inner.top()).with_max_y(inner.bottom());
    let sides = [outer.with_max_y(inner.top()), outer.with_min_y(inner.bottom())];
    let all = sides.into_iter().chain([beside.with_max_x(inner.left()), beside.with_min_x(inner.right())]);
    all.filter(move |part| outer.is_positive() && part.width() > 0.01 && part.height() > 0.01)
}

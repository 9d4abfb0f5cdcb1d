//! Paints egui's triangles in software, so that tests can look at the screen.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use eframe::egui::epaint::{ClippedPrimitive, ImageData, Primitive, Vertex};
use eframe::egui::{Color32, ColorImage, Pos2, Rect, TextureId, TextureOptions, TexturesDelta, pos2};

#[derive(Clone, Default)]
pub struct Screen(Arc<Mutex<Textures>>);

#[derive(Default)]
struct Textures {
    all: HashMap<TextureId, (Arc<ColorImage>, TextureOptions)>,
    /// Freed in the last frame, which may still have drawn them.
    freed: Vec<TextureId>,
}

impl egui_kittest::TestRenderer for Screen {
    fn handle_delta(&mut self, delta: &mut TexturesDelta) {
        let Textures { all, freed } = &mut *self.0.lock().unwrap();
        freed.drain(..).for_each(|id| _ = all.remove(&id));
        freed.extend(delta.free.drain());
        for (id, change) in
            delta.set.drain().flat_map(|(id, changes)| changes.into_iter().map(move |change| (id, change)))
        {
            let ImageData::Color(image) = change.image;
            let Some([left, top]) = change.pos else {
                all.insert(id, (image, change.options));
                continue;
            };
            let whole = Arc::make_mut(&mut all.get_mut(&id).unwrap().0);
            for (index, colour) in image.pixels().iter().enumerate() {
                whole[(left + index % image.width(), top + index / image.width())] = *colour;
            }
        }
    }
}

impl Screen {
    pub fn texture_bytes(&self) -> usize {
        self.0.lock().unwrap().all.values().map(|(image, _)| image.as_raw().len()).sum()
    }

    pub fn paint(&self, primitives: &[ClippedPrimitive], points: Rect, scale: f32) -> ColorImage {
        let textures = self.0.lock().unwrap();
        let mut screen =
            ColorImage::filled([points.width(), points.height()].map(|side| (side * scale) as usize), Color32::BLACK);
        for ClippedPrimitive { clip_rect, primitive, .. } in primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            for corners in mesh.indices.as_chunks::<3>().0 {
                let corners = corners
                    .map(|index| mesh.vertices[index as usize])
                    .map(|vertex| Vertex { pos: vertex.pos * scale, ..vertex });
                fill(&mut screen, corners, clip_rect.intersect(points) * scale, &textures.all[&mesh.texture_id]);
            }
        }
        screen
    }
}

fn fill(
    screen: &mut ColorImage,
    corners: [Vertex; 3],
    clip: Rect,
    (texture, options): &(Arc<ColorImage>, TextureOptions),
) {
    let side = |a: Pos2, b: Pos2, [x, y]: [f64; 2]| {
        f64::from(b.x - a.x) * (y - f64::from(a.y)) - f64::from(b.y - a.y) * (x - f64::from(a.x))
    };
    let [a, b, c] = corners.map(|corner| corner.pos);
    let (area, bounds) =
        (side(a, b, [c.x.into(), c.y.into()]), Rect::from_points(&[a, b, c]).expand(0.1).intersect(clip));
    for y in bounds.top().round() as usize..bounds.bottom().round() as usize {
        for x in bounds.left().round() as usize..bounds.right().round() as usize {
            // A hair off centre, so that a pixel on an edge between two triangles falls in only one.
            let at = [x as f64 + 0.500_13, y as f64 + 0.500_37];
            let weights = [side(b, c, at), side(c, a, at), side(a, b, at)].map(|part| (part / area) as f32);
            if !weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
                continue;
            }
            let mix = |value: &dyn Fn(&Vertex) -> f32| (0..3).map(|i| weights[i] * value(&corners[i])).sum::<f32>();
            let texel = sample(texture, *options, pos2(mix(&|corner| corner.uv.x), mix(&|corner| corner.uv.y)));
            let colour =
                [0, 1, 2, 3].map(|channel| texel[channel] * mix(&|corner| corner.color[channel].into()) / 255.0);
            let under = screen[(x, y)];
            let [red, green, blue] =
                [0, 1, 2].map(|i| (colour[i] + f32::from(under[i]) * (1.0 - colour[3] / 255.0)).round() as u8);
            screen[(x, y)] = Color32::from_rgb(red, green, blue);
        }
    }
}

fn sample(texture: &ColorImage, options: TextureOptions, uv: Pos2) -> [f32; 4] {
    let ([width, height], texel) =
        (texture.resolution(), |x: usize, y: usize| texture[(x, y)].to_array().map(f32::from));
    let (x, y) = (uv.x * width as f32, uv.y * height as f32);
    if options == TextureOptions::NEAREST_REPEAT {
        return texel(x as usize % width, y as usize % height);
    }
    let (x, y) = ((x - 0.5).max(0.0), (y - 0.5).max(0.0));
    let blend = |a: [f32; 4], b: [f32; 4], share: f32| [0, 1, 2, 3].map(|i| a[i] + share * (b[i] - a[i]));
    let row = |y: usize| {
        let [left, right] = [0, 1].map(|step| texel((x as usize + step).min(width - 1), y.min(height - 1)));
        blend(left, right, x.fract())
    };
    blend(row(y as usize), row(y as usize + 1), y.fract())
}

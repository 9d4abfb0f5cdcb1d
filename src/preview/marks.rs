//! Brush strokes as the window shows them: tinted, with what was erased gone.

use super::Viewport;
use crate::param::{Brush, Stroke};

/// One colour for each of the viewport's pixels, and zeros where nothing is marked.
pub fn render_strokes(strokes: &[Stroke], viewport: Viewport, colour: impl Fn(Brush) -> [u8; 4]) -> Vec<[u8; 4]> {
    let Viewport { whole, offset, size } = viewport;
    let mut pixels = vec![[0; 4]; size[0] * size[1]];
    for stroke in strokes {
        let radius = (f64::from(stroke.radius) * whole[0] as f64).max(0.75);
        let paint = if stroke.brush == Brush::Erase { [0; 4] } else { colour(stroke.brush) };
        // Measured from the first pixel's centre.
        let on_screen =
            |point: &[f32; 2]| [0, 1].map(|i| f64::from(point[i]) * whole[i] as f64 - offset[i] as f64 - 0.5);
        let points = stroke.points.iter().map(on_screen);
        for (from, to) in points.clone().take(1).chain(points.clone()).zip(points) {
            let [columns, rows] = [0, 1].map(|i| {
                let (low, high) = (from[i].min(to[i]) - radius, from[i].max(to[i]) + radius + 1.0);
                low as usize..(high as usize).min(size[i])
            });
            for y in rows {
                let covered = |x: &usize| squared_distance([*x as f64, y as f64], from, to) <= radius * radius;
                if let (Some(first), Some(last)) = (columns.clone().find(covered), columns.clone().rfind(covered)) {
                    pixels[y * size[0]..][first..=last].fill(paint);
                }
            }
        }
    }
    pixels
}

fn squared_distance([x, y]: [f64; 2], from: [f64; 2], to: [f64; 2]) -> f64 {
    let ([x, y], [across, down]) = ([x - from[0], y - from[1]], [to[0] - from[0], to[1] - from[1]]);
    let along = ((x * across + y * down) / (across * across + down * down).max(1e-12)).clamp(0.0, 1.0);
    (x - along * across).powi(2) + (y - along * down).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_eraser_takes_a_bite_out_of_a_stroke() {
        let keep = Stroke { brush: Brush::Keep, radius: 0.1, points: vec![[0.15, 0.5], [0.75, 0.5]] };
        let erase = Stroke { brush: Brush::Erase, radius: 0.08, points: vec![[0.45, 0.5]] };
        let shown =
            render_strokes(&[keep, erase], Viewport { whole: [10, 3], offset: [2, 1], size: [8, 1] }, |_| [1; 4]);
        assert_eq!(shown.iter().map(|pixel| pixel[0]).collect::<Vec<_>>()[..6], [1, 1, 0, 1, 1, 1]);
        assert_eq!(shown[7], [0; 4]);
    }
}

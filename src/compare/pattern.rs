//! A sentence on where two pictures differ and how, for when no cause is known as much as for when one is.

use super::{Tolerance, alike, counted};
use crate::raster::Raster;

/// None if they match.
pub fn pattern(reference: &Raster, other: &Raster, tolerance: Tolerance) -> Option<String> {
    let Some([reference, other]) = alike(reference, other) else {
        return Some(format!(
            "The sizes differ: {}×{} against {}×{}.",
            other.width(),
            other.height(),
            reference.width(),
            reference.height()
        ));
    };
    let (shape, is_beyond) = (reference.shape(), tolerance.at(reference.shape().depth));
    let [width, height] = shape.size();
    let level = shape.depth.per_8_bit_level();
    let (mut count, mut higher, mut sum, mut depth, mut low, mut high, mut channels) =
        (0_usize, 0, 0.0, 0, [usize::MAX; 2], [0; 2], [false; 4]);
    let mut on_edges = 0;
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let mut worst = None;
        for (channel, is_touched) in channels.iter_mut().enumerate().take(shape.channels.count()) {
            let expected = reference.value(x, y, channel);
            let found = other.value(x, y, channel);
            if is_beyond(super::distance(expected, found), expected) {
                *is_touched = true;
                worst = worst.filter(|worst: &f32| worst.abs() >= (found - expected).abs()).or(Some(found - expected));
            }
        }
        let Some(worst) = worst else { continue };
        count += 1;
        higher += usize::from(worst > 0.0);
        sum += f64::from(worst.abs() / level);
        low = [low[0].min(x), low[1].min(y)];
        high = [high[0].max(x), high[1].max(y)];
        depth = depth.max(1 + x.min(y).min(width - 1 - x).min(height - 1 - y));
        let slope = |u: usize, v: usize| {
            (reference.value(u.min(width - 1), v.min(height - 1), 0) - reference.value(x, y, 0)).abs()
        };
        on_edges += usize::from(
            slope(x + 1, y).max(slope(x, y + 1)).max(slope(x.saturating_sub(1), y)).max(slope(x, y.saturating_sub(1)))
                > 8.0 * level,
        );
    }
    let area = (high[0] + 1).checked_sub(low[0]).filter(|_| count > 0)? * (high[1] + 1 - low[1]);
    let place = match () {
        () if count > 8 && 4 * depth < width.min(height) && 2 * area > shape.pixels() => {
            format!("within {} of the picture's edge", counted(depth, "pixel"))
        }
        () if 2 * area <= shape.pixels() => format!("between {},{} and {},{}", low[0], low[1], high[0], high[1]),
        () if 2 * count > shape.pixels() => "all over the picture".into(),
        () if 5 * on_edges > 4 * count => "along the edges of things".into(),
        () => "scattered over the picture".into(),
    };
    let names = [&["grey"][..], &["grey", "alpha"], &["red", "green", "blue"], &["red", "green", "blue", "alpha"]]
        [shape.channels.count() - 1];
    let touched: Vec<_> =
        names.iter().zip(channels).filter(|(_, is_touched)| *is_touched).map(|(name, _)| *name).collect();
    let only = if touched.len() < shape.channels.colours() || touched == ["alpha"] {
        format!(", in {} only", touched.join(" and "))
    } else {
        String::new()
    };
    let way = match 10 * higher / count {
        0 => "too low",
        9.. => "too high",
        _ => "too high or too low",
    };
    let amount = if sum.is_finite() {
        format!("they are {way} by {:.2} levels on average", sum / count as f64)
    } else {
        "some are not finite".into()
    };
    Some(format!("The differences are in {}, {place}{only}, and {amount}.", counted(count, "pixel")))
}

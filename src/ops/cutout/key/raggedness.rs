//! Telling hair by its outline, along which the key keeps changing.

use super::field::Field;
use super::{BLOCK, Key, RING, Samples, near};

/// A stretch is ragged where the squared changes of the key along it add up to this for each cell of its length.
const LEAST_RAGGEDNESS: f32 = 0.7;
/// A backdrop's own grain and lines make a solid object ragged here and there. So it is hair only if this share of the
/// outline is ragged for each level of that grain.
const LEAST_SHARE_PER_LEVEL: f32 = 0.005;

/// For each block, how surely it is within reach of hair. `None` if there is none.
pub(super) fn near_hair(samples: &Samples, keys: &[Key]) -> Option<Field<1>> {
    let changes = changes(samples, keys);
    let is_ragged = |[change, length]: [f32; 2]| length > 0.2 && change > LEAST_RAGGEDNESS * length;
    let ragged = changes.values.iter().copied().map(is_ragged);
    let is_near = near(ragged, changes.width, samples.reach / BLOCK as u8);
    let ragged_length = samples.outline().filter(|&cell| is_ragged(changes.values[samples.block_of(cell)])).count();
    let least_length = LEAST_SHARE_PER_LEVEL * grain(samples, &is_near) * samples.outline().count() as f32;
    (ragged_length as f32 > least_length)
        .then(|| Field::from_fn(changes.size(), |x, y| [f32::from(is_near[y * changes.width + x])]).blurred(2))
}

/// Around each block: the squared changes of the key along the outline, and the outline's length.
fn changes(samples: &Samples, keys: &[Key]) -> Field<2> {
    let width = samples.size[0];
    let cut = Field::from_fn(samples.size, |x, y| [f32::from(samples.is_object(y * width + x))]);
    let keyed = Field::from_fn(samples.size, |x, y| {
        let (cell, key) = (y * width + x, &keys[samples.block_of(y * width + x)]);
        if samples.distances[cell] + u8::from(samples.is_object(cell)) > RING || key.weight == 0.0 {
            return cut.at(x, y);
        }
        [((key.measure(samples.pixels[cell]).0 - key.clear) / (key.opaque - key.clear)).clamp(0.0, 1.0)]
    });
    let smooth = cut.blurred(6);
    let gradient = |field: &Field<1>, cell: usize| {
        let (x, y) = (cell % width, cell / width);
        [
            field.at(x + 1, y)[0] - field.at(x.saturating_sub(1), y)[0],
            field.at(x, y + 1)[0] - field.at(x, y.saturating_sub(1))[0],
        ]
    };
    // A shadow or a soft edge changes only across the outline. The smooth cut's slopes add up to the outline's length.
    Field::pooled(samples.size, BLOCK, |cell| {
        (samples.distances[cell] <= RING).then(|| {
            let ([across, down], normal) = (gradient(&keyed, cell), gradient(&smooth, cell));
            let slope = (normal[0] * normal[0] + normal[1] * normal[1]).sqrt();
            let along = (across * normal[1] - down * normal[0]) / slope.max(1e-3);
            [along * along * keys[samples.block_of(cell)].weight, slope / 2.0]
        })
    })
    .blurred(6)
}

/// By how many levels the backdrop in these blocks differs from one cell to the next. The step is diagonal, to see
/// lines that run either way.
fn grain(samples: &Samples, has_block: &[bool]) -> f32 {
    let width = samples.size[0];
    let is_backdrop = |cell| !samples.is_object(cell) && (RING + 1..samples.reach).contains(&samples.distances[cell]);
    let (mut sum, mut count) = (0, 0);
    for cell in width..samples.pixels.len() {
        if is_backdrop(cell) && cell % width > 0 && has_block[samples.block_of(cell)] {
            let (own, before) = (samples.pixels[cell], samples.pixels[cell - width - 1]);
            sum += (0..3).map(|channel| u32::from(own[channel].abs_diff(before[channel]))).sum::<u32>();
            count += 3;
        }
    }
    sum as f32 / count.max(1) as f32
}

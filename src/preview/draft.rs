//! A small stand-in for a large picture, and the steps that give the same look on it.

use std::sync::Arc;

use crate::cancel::Cancel;

use crate::engine::Runner;
use crate::error::Result;
use crate::ops::Step;
use crate::ops::resize::rescaled;
use crate::raster::{Raster, Shape};

const DRAFT_PIXELS: f64 = 300_000.0;

/// What a picture's sides are multiplied by in its draft.
fn factor([width, height]: [f64; 2]) -> f64 {
    (DRAFT_PIXELS / (width * height)).sqrt().min(1.0)
}

fn size_of(raster: &Raster) -> [f64; 2] {
    [raster.width() as f64, raster.height() as f64]
}

pub(super) fn resized(raster: &Arc<Raster>, factor: f64, cancel: &Cancel) -> Result<Arc<Raster>> {
    Ok(Arc::new(rescaled(raster, size_of(raster).map(|side| (side * factor).round().max(1.0) as usize), cancel)?))
}

/// `None` for a picture that is small enough as it is.
pub(super) fn source(raster: &Arc<Raster>, cancel: &Cancel) -> Result<Option<Arc<Raster>>> {
    let factor = factor(size_of(raster));
    (factor < 0.7).then(|| resized(raster, factor, cancel)).transpose()
}

/// The steps for the draft of `full`, and how many times smaller their result is than the real one.
pub(super) fn steps(steps: &[Step], full: &Raster) -> Result<(Vec<Step>, f64)> {
    let factor_of = |shape: Shape| factor(shape.size().map(|side| side as f64));
    let mut shape = full.shape();
    let mut small = shape.size().map(|side| (side as f64 * factor_of(shape)).round().max(1.0) as usize);
    let mut factor = factor_of(shape);
    let mut drafted = Vec::new();
    for step in steps {
        let output = step.output(shape)?;
        let draft = step.drafted(shape, factor, factor_of(output))?;
        // Only a step that sets its own size takes up the factor that it is offered.
        small = draft.output(shape.with_size(small[0], small[1]))?.size();
        factor = small[0].max(small[1]) as f64 / output.width.max(output.height) as f64;
        shape = output;
        drafted.push(draft);
    }
    Ok((drafted, 1.0 / factor))
}

/// The result of resolved steps, as a draft if the picture is large.
pub fn drafted(full: &Arc<Raster>, chain: &[Step], cancel: &Cancel) -> Result<Arc<Raster>> {
    let outcome = match source(full, cancel)? {
        Some(small) => Runner::cpu().run(&small, &steps(chain, full)?.0, cancel),
        None => Runner::cpu().run(full, chain, cancel),
    };
    Ok(outcome?.raster)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::step;
    use crate::raster::Channels;

    #[test]
    fn lengths_shrink_with_the_picture_until_a_resize_makes_it_small() {
        let full = Raster::from_samples(1200, 1000, Channels::Grey, &vec![0u8; 1_200_000]);
        let chain = [step("blur sigma=8"), step("resize scale=0.25"), step("blur sigma=8")];
        let expected = vec![step("blur sigma=4"), step("resize width=300 height=250"), step("blur sigma=8")];
        assert_eq!(steps(&chain, &full).unwrap(), (expected, 1.0));
        assert_eq!(
            steps(&[step("resize width=2400")], &full).unwrap(),
            (vec![step("resize width=600 height=500")], 4.0)
        );
    }
}

//! A small stand-in for a large picture, and the steps that give the same look on it.

use std::sync::Arc;

use crate::cancel::Cancel;
use crate::document::size_after_resize;
use crate::engine::Runner;
use crate::error::Result;
use crate::ops::{Step, cutout, resize};
use crate::param::Value;
use crate::raster::Raster;

const DRAFT_PIXELS: f64 = 300_000.0;

/// What a picture's sides are multiplied by in its draft.
fn factor([width, height]: [f64; 2]) -> f64 {
    (DRAFT_PIXELS / (width * height)).sqrt().min(1.0)
}

fn size_of(raster: &Raster) -> [f64; 2] {
    [raster.width() as f64, raster.height() as f64]
}

pub(super) fn resized(raster: &Arc<Raster>, factor: f64, cancel: &Cancel) -> Result<Arc<Raster>> {
    let [width, height] = size_of(raster).map(|side| (side * factor).round().max(1.0));
    let step = Step::from_words(&format!("resize width={width} height={height} filter=bilinear"))?;
    Ok(Runner::cpu().run(raster, &[step], cancel)?.raster)
}

/// `None` for a picture that is small enough as it is.
pub(super) fn source(raster: &Arc<Raster>, cancel: &Cancel) -> Result<Option<Arc<Raster>>> {
    let factor = factor(size_of(raster));
    (factor < 0.7).then(|| resized(raster, factor, cancel)).transpose()
}

/// The steps for the draft of `full`, and how many times smaller their result is than the real one.
pub(super) fn steps(steps: &[Step], full: &Raster) -> Result<(Vec<Step>, f64)> {
    let (mut size, mut drafted) = (size_of(full), Vec::new());
    for step in steps {
        let before = factor(size);
        let mut settings = step.settings.scaled(before);
        // A resize sets a new factor: the draft of a thumbnail is that thumbnail, not a speck.
        if *step.operation == resize::OPERATION {
            let width = size[0];
            size = size_after_resize(&step.settings, size);
            settings = step.settings.scaled(factor(size));
            if ["width", "height"].iter().all(|side| settings.get(side).is_none()) {
                let scale = size[0] / width * factor(size) / before;
                settings.set("scale", Some(Value::Real(scale)))?;
            }
        }
        // Solving alpha nearly doubles a cutout's time, and a draft is too coarse to show it.
        if *step.operation == cutout::OPERATION {
            settings.set_text("edge", "hard")?;
        }
        drafted.push(Step { settings, ..*step });
    }
    Ok((drafted, 1.0 / factor(size)))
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
        let expected = vec![step("blur sigma=4"), step("resize scale=0.5"), step("blur sigma=8")];
        assert_eq!(steps(&chain, &full).unwrap(), (expected, 1.0));
        assert_eq!(steps(&[step("resize width=2400")], &full).unwrap(), (vec![step("resize width=600")], 4.0));
    }
}

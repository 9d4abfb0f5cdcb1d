//! What is known of a chain's results before it runs.

use crate::codec::{Metadata, Picture};
use crate::error::Result;
use crate::ops::Step;
use crate::raster::Shape;

/// Refuses a chain that is sure to fail on this input, as one that outgrows the pixel limit does.
pub fn check_sizes(input: Shape, steps: &[Step]) -> Result<()> {
    let mut shape = input;
    for step in steps {
        shape = step.output(shape)?;
        if step.size_varies() {
            break;
        }
    }
    Ok(())
}

/// Roughly how long one core needs for the steps, each at the size that it gets.
pub fn core_seconds(input: Shape, steps: &[Step]) -> Result<f64> {
    let mut shape = input;
    let mut seconds = 0.0;
    for step in steps {
        seconds += step.plan(shape)?.core_seconds();
        shape = step.output(shape)?;
    }
    Ok(seconds)
}

/// What goes with the result of these steps on `picture`.
pub fn metadata_after(picture: &Picture, steps: &[Step]) -> Metadata {
    let mut metadata = picture.metadata.clone();
    for _ in steps.iter().filter(|step| step.transposes()) {
        metadata.dpi = metadata.dpi.map(|[across, down]| [down, across]);
    }
    metadata
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::step;
    use crate::raster::{Channels, Depth};

    const PHOTO: Shape = Shape { width: 4000, height: 3000, channels: Channels::Rgb, depth: Depth::U8 };

    #[test]
    fn a_chain_that_must_outgrow_the_limit_is_refused_before_it_runs() {
        let doubled = |times| vec![step("resize scale=2"); times];
        assert!(check_sizes(PHOTO, &doubled(2)).is_ok());
        assert!(check_sizes(PHOTO, &doubled(3)).unwrap_err().to_string().contains("limit"));
        assert!(check_sizes(PHOTO, &[vec![step("cutout rect=0,0,9,9 crop")], doubled(3)].concat()).is_ok());
    }

    #[test]
    fn each_step_is_estimated_at_its_own_size() {
        let after = |resize| core_seconds(PHOTO, &[step(resize), step("blur sigma=20")]).unwrap();
        assert!(after("resize scale=0.1") * 50.0 < after("resize scale=1"));
    }
}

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
    let mut shape = picture.raster.shape();
    for step in steps {
        if let Some([across, down]) = &mut metadata.dpi {
            // Oblong pixels, as in a fax, are stretched to put them right. Square ones are stretched for the look.
            if across != down {
                *down *= step.stretch(shape).unwrap_or(1.0);
            }
            if step.transposes() {
                std::mem::swap(across, down);
            }
        }
        shape = step.output(shape).unwrap_or(shape);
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
    fn the_resolution_follows_a_turn_and_a_stretch_of_oblong_pixels() {
        let after = |dpi, words| {
            let mut picture = Picture::from(crate::raster::Raster::zeroed(PHOTO.with_size(200, 100)));
            picture.metadata.dpi = Some(dpi);
            metadata_after(&picture, &[step(words)]).dpi.unwrap()
        };
        assert_eq!(after([200.0, 100.0], "resize width=200 height=200"), [200.0, 200.0]);
        assert_eq!(after([200.0, 100.0], "resize scale=0.33"), [200.0, 100.0]);
        assert_eq!(after([200.0, 100.0], "crop rotate=90"), [100.0, 200.0]);
        assert_eq!(after([72.0, 72.0], "resize width=200 height=200"), [72.0, 72.0]);
    }

    #[test]
    fn each_step_is_estimated_at_its_own_size() {
        let after = |resize| core_seconds(PHOTO, &[step(resize), step("blur sigma=20")]).unwrap();
        assert!(after("resize scale=0.1") * 50.0 < after("resize scale=1"));
    }
}

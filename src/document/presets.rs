//! Chains that show in one click what the tool is for.

use super::{Chain, Link};
use crate::codec::FileSize;
use crate::error::Result;
use crate::ops::Step;

pub struct Preset {
    pub title: &'static str,
    pub about: &'static str,
    steps: &'static [&'static str],
    /// The size that its results are to stay under, as JPEG.
    pub limit: Option<FileSize>,
}

pub static PRESETS: [Preset; 5] = [
    Preset {
        title: "Product photo",
        about: "The subject on a white square, with a margin and a shadow. Export and Batch then offer a JPEG under 500 kB.",
        steps: &["cutout rect=auto shadow=0.3 crop", "canvas width=2000 height=2000 margin=0.08 background=white"],
        limit: Some(FileSize(500_000)),
    },
    Preset {
        title: "Edge map",
        about: "Bright lines where the picture changes",
        steps: &["blur sigma=0.8", "sobel show=l2 gain=3"],
        limit: None,
    },
    Preset {
        title: "Line drawing",
        about: "Clean outlines, like chalk on a board",
        steps: &["resize width=1200", "blur sigma=2", "sobel show=l2 gain=4 threshold=64"],
        limit: None,
    },
    Preset {
        title: "Blobs",
        about: "Spots of about one size, found by a difference of Gaussians",
        steps: &["dog show=abs sigma1=4 sigma2=6.4 gain=12"],
        limit: None,
    },
    Preset {
        title: "Thumbnail",
        about: "256 pixels wide, with no aliasing",
        steps: &["resize width=256"],
        limit: None,
    },
];

/// The well-known matrices, by name.
pub static MATRICES: [(&str, &str); 11] = [
    ("Identity", "0 0 0; 0 1 0; 0 0 0"),
    ("Box blur", "1 1 1; 1 1 1; 1 1 1"),
    ("Gaussian 3×3", "1 2 1; 2 4 2; 1 2 1"),
    ("Gaussian 5×5", "1 4 6 4 1; 4 16 24 16 4; 6 24 36 24 6; 4 16 24 16 4; 1 4 6 4 1"),
    ("Sharpen", "0 -1 0; -1 5 -1; 0 -1 0"),
    ("Laplacian", "0 1 0; 1 -4 1; 0 1 0"),
    ("Outline", "-1 -1 -1; -1 8 -1; -1 -1 -1"),
    ("Emboss", "-2 -1 0; -1 1 1; 0 1 2"),
    ("Sobel x", "-1 0 1; -2 0 2; -1 0 1"),
    ("Sobel y", "-1 -2 -1; 0 0 0; 1 2 1"),
    ("Prewitt x", "-1 0 1; -1 0 1; -1 0 1"),
];

impl Preset {
    /// Takes the place of a chain's filters. Steps that have marks or that turn it stay, since those took work.
    /// One of its own steps gives its settings to such a step of the same operation.
    pub fn applied_to(&self, chain: &Chain) -> Result<Chain> {
        let kept = chain.links.iter().filter(|link| link.has_marks() || link.can_turn());
        let mut links: Vec<_> = kept.take(super::MOST_STEPS - self.steps.len()).cloned().collect();
        for words in self.steps {
            let step = Step::from_words(words)?;
            match links
                .iter_mut()
                .rfind(|link| link.enabled && link.has_marks() && link.step.operation == step.operation)
            {
                Some(link) => {
                    let mut settings = step.settings.changed().filter(|(param, _)| !param.of_picture);
                    settings.try_for_each(|(param, value)| link.step.set(param.name, Some(value.clone())))?;
                }
                None => links.push(Link { step, enabled: true }),
            }
        }
        Ok(Chain { links })
    }
}

//! Chains that show in one click what the tool is for.

use super::{Chain, Link};
use crate::error::Result;
use crate::ops::Step;

pub struct Preset {
    pub title: &'static str,
    pub about: &'static str,
    steps: &'static [&'static str],
}

pub static PRESETS: [Preset; 4] = [
    Preset {
        title: "Edge map",
        about: "Bright lines where the picture changes",
        steps: &["blur sigma=0.8", "sobel show=l2 gain=3"],
    },
    Preset {
        title: "Line drawing",
        about: "Clean outlines, like chalk on a board",
        steps: &["resize width=1200", "blur sigma=2", "sobel show=l2 gain=4 threshold=64"],
    },
    Preset {
        title: "Blobs",
        about: "Spots of about one size, found by a difference of Gaussians",
        steps: &["dog show=abs sigma1=4 sigma2=6.4 gain=12"],
    },
    Preset { title: "Thumbnail", about: "256 pixels wide, with no aliasing", steps: &["resize width=256"] },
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
    pub fn applied_to(&self, chain: &Chain) -> Result<Chain> {
        let kept = chain.links.iter().filter(|link| link.has_marks() || link.can_turn()).cloned().map(Ok);
        let added = self.steps.iter().map(|words| Ok(Link { step: Step::from_words(words)?, enabled: true }));
        Ok(Chain { links: kept.take(super::MOST_STEPS - self.steps.len()).chain(added).collect::<Result<_>>()? })
    }
}

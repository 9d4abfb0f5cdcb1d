//! How a finished selection is shown.

use crate::imgproc::border::Border;
use crate::ops::blur::Blur;
use crate::param::choices;
use crate::raster::Area;
use crate::raster::{Channels, Depth, Shape};

choices! {
    pub enum Show {
        Cutout = "cutout",
        Mask = "mask",
        Tint = "tint",
        Outline = "outline",
    }
}

/// What the cutout is laid over.
#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    Clear,
    Colour([u8; 3]),
    /// The picture's own, by this sigma.
    Blurred(f64),
    Picture,
}

#[derive(Clone, Copy)]
pub struct View {
    pub show: Show,
    pub background: Background,
    /// Its darkest, of 255.
    pub shadow: u32,
    pub feather: f64,
    pub grow: i32,
    pub crop: bool,
}

impl View {
    /// The blur that fades the edge to nearly nothing at `feather` pixels, unless that is too fine to see.
    pub fn feathering(&self, picture: Shape) -> Option<Blur> {
        let sigma = self.feather / 2.0;
        (sigma >= 0.1).then(|| Blur::new(coverage_shape(picture), sigma, Border::Mirror))
    }

    pub fn background_blur(&self, picture: Shape) -> Option<Blur> {
        let Background::Blurred(sigma) = self.background else { return None };
        Some(Blur::new(picture.with_channels(Channels::Rgba), sigma, Border::Mirror))
    }

    pub fn colour(&self) -> Option<[u8; 3]> {
        if let Background::Colour(colour) = self.background { Some(colour) } else { None }
    }

    /// The result for the part `shown` of an input.
    pub fn shape(&self, input: Shape, shown: Area) -> Shape {
        let channels = match (self.show, self.background) {
            (Show::Cutout, Background::Clear) => Channels::new(input.channels.has_colour(), true),
            (Show::Cutout, _) => Channels::Rgb,
            (Show::Mask, _) => Channels::Grey,
            (Show::Tint | Show::Outline, _) => Channels::new(true, input.channels.has_alpha()),
        };
        input.with_size(shown.width(), shown.height()).with_channels(channels)
    }
}

/// The object's alpha has 16 bits, unless the picture has only 8.
pub fn coverage_shape(picture: Shape) -> Shape {
    Shape {
        channels: Channels::Grey,
        depth: if picture.depth == Depth::U8 { Depth::U8 } else { Depth::U16 },
        ..picture
    }
}

/// Wide enough to be seen when the whole picture fits a screen.
pub fn outline_width(picture: Shape) -> i32 {
    (picture.width.min(picture.height) as i32 / 700).max(1)
}

/// Offsets across and down that add up to `radius` each way. Means by 1, 2, 1 along them make a triangle filter.
pub fn halving_steps(mut radius: i32) -> Vec<[i32; 2]> {
    let mut steps = Vec::new();
    while radius > 0 {
        let step = (radius + 1) / 2;
        steps.extend([[step, 0], [0, step]]);
        radius -= step;
    }
    steps
}

/// Offsets that, each applied to either side in turn, reach every pixel of an octagon of `radius`.
pub fn octagon_steps(radius: i32) -> Vec<[i32; 2]> {
    // A regular octagon, but with a straight part always, for diagonals alone leave gaps.
    let diagonal = ((radius * 3 + 5) / 10).min((radius - 1).max(0) / 2);
    let straight = radius - 2 * diagonal;
    let mut steps = Vec::new();
    for ([across, down], length) in [([1, 0], straight), ([0, 1], straight), ([1, 1], diagonal), ([1, -1], diagonal)] {
        let mut reached = 0;
        while reached < length {
            // A longer step would leave gaps beside the picture's border.
            let step = (reached + 1).min(length - reached);
            steps.push([across * step, down * step]);
            reached += step;
        }
    }
    steps
}

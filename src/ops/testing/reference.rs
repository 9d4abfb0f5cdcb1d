//! The filters' definitions in plain `f64`, sharing no code with what they check.

use crate::raster::Raster;

/// For each output index, the input indices and their weights.
pub type Taps = Vec<Vec<(usize, f64)>>;

#[derive(Clone)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    values: Vec<f64>,
    /// Floats are never rounded.
    pub is_float: bool,
}

impl Plane {
    pub fn from_fn(width: usize, height: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        Self {
            width,
            height,
            values: (0..width * height).map(|at| value(at % width, at / width)).collect(),
            is_float: false,
        }
    }

    pub fn channel(raster: &Raster, channel: usize) -> Self {
        Self::from_fn(raster.width(), raster.height(), |x, y| raster.value(x, y, channel).into())
            .like(raster.shape().depth.is_float())
    }

    /// Rounded to a level. The weights are BT.601's in 16 bits.
    pub fn luma(raster: &Raster) -> Self {
        let weights: &[f64] =
            if raster.shape().channels.has_colour() { &[19595.0, 38470.0, 7471.0] } else { &[65536.0] };
        let sum = |x, y| {
            weights
                .iter()
                .enumerate()
                .map(|(channel, weight)| weight * f64::from(raster.value(x, y, channel)))
                .sum::<f64>()
        };
        Self::from_fn(raster.width(), raster.height(), |x, y| sum(x, y) / 65536.0)
            .like(raster.shape().depth.is_float())
            .rounded()
    }

    pub fn at(&self, x: usize, y: usize) -> f64 {
        self.values[y * self.width + x]
    }

    pub fn like(self, is_float: bool) -> Self {
        Self { is_float, ..self }
    }

    /// Half up.
    pub fn rounded(&self) -> Self {
        if self.is_float {
            return self.clone();
        }
        Self::from_fn(self.width, self.height, |x, y| (self.at(x, y) + 0.5).floor())
    }

    pub fn filtered(&self, across: &Taps, down: &Taps) -> Self {
        let once = Self::from_fn(across.len(), self.height, |x, y| {
            across[x].iter().map(|&(at, weight)| weight * self.at(at, y)).sum()
        });
        Self::from_fn(across.len(), down.len(), |x, y| {
            down[y].iter().map(|&(at, weight)| weight * once.at(x, at)).sum()
        })
        .like(self.is_float)
    }

    pub fn correlated(&self, across: &[f64], down: &[f64], border: &str) -> Self {
        self.filtered(&same_size(across, self.width, border), &same_size(down, self.height, border))
    }
}

pub fn bell(sigma: f64) -> Vec<f64> {
    let radius = (3.0 * sigma).ceil() as i32;
    let heights: Vec<_> = (-radius..=radius).map(|at| (-f64::from(at * at) / (2.0 * sigma * sigma)).exp()).collect();
    heights.iter().map(|height| height / heights.iter().sum::<f64>()).collect()
}

/// `weights` centred on each pixel of a line.
pub fn same_size(weights: &[f64], length: usize, border: &str) -> Taps {
    let last = length as isize - 1;
    let inside = |mut at: isize| {
        while !(0..=last).contains(&at) {
            at = match border {
                "wrap" => at - at.signum() * (last + 1),
                "mirror" if last > 0 => {
                    if at < 0 {
                        -at
                    } else {
                        2 * last - at
                    }
                }
                _ => at.clamp(0, last),
            };
        }
        at as usize
    };
    (0..=last)
        .map(|centre| {
            (centre - weights.len() as isize / 2..)
                .zip(weights.iter().copied())
                .filter(|(at, _)| border != "zero" || (0..=last).contains(at))
                .map(|(at, weight)| (inside(at), weight))
                .collect()
        })
        .collect()
}

/// Filters each channel with colour weighted by alpha. Colour is undefined where next to nothing shows.
pub fn by_alpha(raster: &Raster, filter: impl Fn(&Plane) -> Plane) -> impl Fn(usize, usize, usize) -> Option<f64> {
    let shape = raster.shape();
    let (white, colours) =
        (f64::from(shape.depth.white()), shape.channels.count() - usize::from(shape.channels.has_alpha()));
    let alpha = |x, y| if shape.channels.has_alpha() { raster.value(x, y, colours).into() } else { white };
    let weighted = |channel| {
        Plane::from_fn(shape.width, shape.height, |x, y| alpha(x, y) * f64::from(raster.value(x, y, channel)))
    };
    let planes: Vec<_> = (0..colours).map(|channel| filter(&weighted(channel))).collect();
    // A picture without alpha gets none from a zero border.
    let filtered = shape.channels.has_alpha().then(|| filter(&Plane::from_fn(shape.width, shape.height, alpha)));
    move |x, y, channel| {
        let alpha = filtered.as_ref().map_or(white, |plane| plane.at(x, y));
        match planes.get(channel) {
            Some(plane) => (alpha > white / 20.0).then(|| plane.at(x, y) / alpha),
            None => Some(alpha),
        }
    }
}

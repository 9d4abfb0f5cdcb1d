//! Values on the key's grid of blocks.

/// `N` values for each block, row by row.
#[derive(Clone)]
pub struct Field<const N: usize> {
    pub width: usize,
    pub height: usize,
    pub values: Vec<[f32; N]>,
}

#[inline(always)]
pub fn mixed<const N: usize>(from: [f32; N], to: [f32; N], share: f32) -> [f32; N] {
    std::array::from_fn(|index| from[index] + (to[index] - from[index]) * share)
}

/// The two of `length` blocks whose middles lie either side of a pixel's, and how far it is towards the second.
/// `scale` is a pixel's side in blocks.
#[inline(always)]
pub fn between(pixel: usize, scale: f32, length: usize) -> (usize, usize, f32) {
    let position = ((pixel as f32 + 0.5) * scale - 0.5).max(0.0);
    let before = (position as usize).min(length - 1);
    (before, (before + 1).min(length - 1), position - before as f32)
}

impl<const N: usize> Field<N> {
    pub fn from_fn([width, height]: [usize; 2], value: impl Fn(usize, usize) -> [f32; N]) -> Self {
        let mut values = Vec::with_capacity(width * height);
        (0..height).for_each(|y| values.extend((0..width).map(|x| value(x, y))));
        Self { width, height, values }
    }

    /// Sums the values of a grid of this size over squares of `side`.
    pub fn pooled(size: [usize; 2], side: usize, value: impl Fn(usize) -> Option<[f32; N]>) -> Self {
        let mut sums = Self::from_fn(size.map(|length| length.div_ceil(side)), |_, _| [0.0; N]);
        for y in 0..size[1] {
            for (x, value) in (0..size[0]).filter_map(|x| Some((x, value(y * size[0] + x)?))) {
                sums.values[y / side * sums.width + x / side]
                    .iter_mut()
                    .zip(value)
                    .for_each(|(sum, value)| *sum += value);
            }
        }
        sums
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub fn at(&self, x: usize, y: usize) -> [f32; N] {
        self.values[y.min(self.height - 1) * self.width + x.min(self.width - 1)]
    }

    /// Weighs each block and its neighbours by 1, 2, 1 both ways, `passes` times.
    pub fn blurred(self, passes: usize) -> Self {
        let along = |field: Self, [across, down]: [usize; 2]| {
            Self::from_fn(field.size(), |x, y| {
                let sides = mixed(
                    field.at(x.saturating_sub(across), y.saturating_sub(down)),
                    field.at(x + across, y + down),
                    0.5,
                );
                mixed(field.at(x, y), sides, 0.5)
            })
        };
        (0..passes).fold(self, |field, _| along(along(field, [1, 0]), [0, 1]))
    }

    /// Turns sums, of which the first counts the samples, into means. A block with fewer than `enough` samples makes
    /// up the rest from a grid half as fine, and so on upwards: the push-pull fill.
    pub fn filled(self, enough: f32) -> Self {
        let own = self.blurred(1);
        if own.values.len() == 1 {
            return Self::from_fn([1, 1], |_, _| own.values[0].map(|sum| sum / own.values[0][0].max(1e-6)));
        }
        let coarser = Self::pooled(own.size(), 2, |block| Some(own.values[block])).filled(enough);
        Self::from_fn(own.size(), |x, y| {
            let ((left, right, across), (top, bottom, down)) =
                (between(x, 0.5, coarser.width), between(y, 0.5, coarser.height));
            let row = |y: usize| mixed(coarser.at(left, y), coarser.at(right, y), across);
            let (sums, means) = (own.at(x, y), mixed(row(top), row(bottom), down));
            let (lacking, scale) = ((enough - sums[0]).max(0.0), 1.0 / sums[0].max(enough));
            std::array::from_fn(|index| (sums[index] + lacking * means[index]) * scale)
        })
    }
}

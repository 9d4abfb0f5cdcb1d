//! What lies beyond a picture's edge.

use crate::param::{Choice, Param, choices};

choices! {
    pub enum Border {
        /// `dcb|abcd|cba`
        Mirror = "mirror",
        Clamp = "clamp",
        Wrap = "wrap",
        Zero = "zero",
    }
}

pub const BORDER: Param =
    Param::new("border", "Border", Border::DOMAIN, "What lies beyond the picture's edge").default("mirror").advanced();

impl Border {
    /// `None` where the border is zero.
    #[inline(always)]
    pub fn stand_in(self, position: isize, length: usize) -> Option<usize> {
        (self != Self::Zero || (0..length as isize).contains(&position)).then(|| self.index(position, length))
    }

    /// The index that stands in for `position`, however far outside `0..length` it lies. A zero border is
    /// taken as clamped, which is right for a picture that `padding` has framed with zeros.
    #[inline]
    pub fn index(self, position: isize, length: usize) -> usize {
        let last = length as isize - 1;
        (match self {
            _ if (0..=last).contains(&position) => position,
            // One reflection needs no division.
            Self::Mirror if (-last..=2 * last).contains(&position) => last - (position.abs() - last).abs(),
            Self::Mirror => last - (position.rem_euclid((2 * last).max(1)) - last).abs(),
            Self::Clamp | Self::Zero => position.clamp(0, last),
            Self::Wrap => position.rem_euclid(last + 1),
        }) as usize
    }

    /// Fills `target` with the pixels of `row` from `left` on, which may lie beyond it.
    pub fn copy_pixels<T: Copy + Default>(self, row: &[T], channels: usize, left: isize, target: &mut [T]) {
        let (width, count) = (row.len() / channels, target.len() / channels);
        let [start, end] = [0, width as isize].map(|x| (x - left).clamp(0, count as isize) as usize);
        if start < end {
            let inside = &mut target[start * channels..end * channels];
            inside.copy_from_slice(&row[left.max(0) as usize * channels..][..inside.len()]);
        }
        // At a size that the compiler knows, a pixel is copied with no call.
        for (first, pixels) in [(left, 0..start), (left + end as isize, end..count)] {
            let target = &mut target[pixels.start * channels..pixels.end * channels];
            match channels {
                1 => self.copy_each(row, 1, first, target),
                3 => self.copy_each(row, 3, first, target),
                _ => self.copy_each(row, channels, first, target),
            }
        }
    }

    #[inline(always)]
    fn copy_each<T: Copy + Default>(self, row: &[T], channels: usize, left: isize, target: &mut [T]) {
        for (position, pixel) in (left..).zip(target.chunks_exact_mut(channels)) {
            match self.stand_in(position, row.len() / channels) {
                Some(x) => pixel.copy_from_slice(&row[x * channels..][..channels]),
                None => pixel.fill(T::default()),
            }
        }
    }

    /// Fills the first and last `margin` pixels of `row` from those between them.
    pub fn fill_margins<T: Copy + Default>(self, row: &mut [T], margin: usize, channels: usize) {
        let width = row.len() / channels - 2 * margin;
        for pixel in (0..margin).chain(margin + width..2 * margin + width) {
            match self.stand_in(pixel as isize - margin as isize, width) {
                Some(source) => {
                    row.copy_within((margin + source) * channels..(margin + source + 1) * channels, pixel * channels)
                }
                None => row[pixel * channels..][..channels].fill(T::default()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_far_past_the_edge() {
        let extended =
            |border: Border, length| (-6..9).map(|at| ['a', 'b', 'c'][border.index(at, length)]).collect::<String>();
        assert_eq!(extended(Border::Mirror, 3), "cbabcbabcbabcba");
        assert_eq!(extended(Border::Clamp, 3), "aaaaaaabccccccc");
        assert_eq!(extended(Border::Wrap, 3), "abcabcabcabcabc");
        assert_eq!(extended(Border::Mirror, 1), "a".repeat(15));
    }
}

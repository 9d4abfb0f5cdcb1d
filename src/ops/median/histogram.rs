//! Medians of wide squares, from a histogram that slides along each row (Huang, Yang and Tang, 1979). Floats are
//! first replaced by their ranks within a tile, so that they too have at most 16 bits.

use crate::cpu::fill_bands;
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::order::Keyed;
use crate::ops::Job;
use crate::raster::Raster;

/// With the widest halo, a tile still has fewer than 65536 samples.
const TILE: [usize; 2] = [256, 64];

/// Counts at several resolutions, each 16 times as fine as the one before, so that finding a rank is quick.
struct Histogram<const LEVELS: usize>([Vec<u16>; LEVELS]);

impl<const LEVELS: usize> Histogram<LEVELS> {
    fn new() -> Self {
        Self(std::array::from_fn(|level| vec![0; 16 << (4 * level)]))
    }

    #[inline(always)]
    fn add(&mut self, bins: &[u16], change: i16) {
        for (level, counts) in self.0.iter_mut().enumerate() {
            for bin in bins {
                let count = &mut counts[usize::from(*bin) >> (4 * (LEVELS - 1 - level))];
                *count = count.wrapping_add_signed(change);
            }
        }
    }

    #[inline(always)]
    fn bin_of_rank(&self, mut rank: u16) -> usize {
        self.0.iter().fold(0, |parent, counts| {
            let mut bin = 16 * parent;
            while counts[bin] <= rank {
                rank -= counts[bin];
                bin += 1;
            }
            bin
        })
    }
}

pub fn run<T: Keyed>(radius: usize, border: Border, input: &Raster, job: &Job) -> Result<Raster> {
    if size_of::<T>() == 1 {
        run_with::<T, 2>(radius, border, input, job)
    } else {
        run_with::<T, 4>(radius, border, input, job)
    }
}

fn run_with<T: Keyed, const LEVELS: usize>(radius: usize, border: Border, input: &Raster, job: &Job) -> Result<Raster> {
    let shape = input.shape();
    let channels = shape.channels.count();
    let side = 2 * radius + 1;
    let cancel = &job.cancel;
    let mut output = Raster::for_overwrite(shape);
    fill_bands(&mut output, TILE[1], &job.cancel, Histogram::<LEVELS>::new, |histogram, top, band: &mut [T]| {
        let with_halo = |start: usize, count: usize, length: usize| {
            (start..start + count + 2 * radius).map(move |at| border.index(at as isize - radius as isize, length))
        };
        let rows: Vec<_> =
            with_halo(top, band.len() / shape.row_samples(), shape.height).map(|y| input.row::<T>(y)).collect();
        for left in (0..shape.width).step_by(TILE[0]).take_while(|_| cancel.check().is_ok()) {
            let width = TILE[0].min(shape.width - left);
            for channel in 0..channels {
                let column = |x: usize| rows.iter().map(move |row| row[x * channels + channel].key());
                let tile = Tile::new(with_halo(left, width, shape.width).flat_map(column).collect());
                for (y, row) in band.chunks_exact_mut(shape.row_samples()).enumerate() {
                    let column = |x: usize| &tile.bins[x * rows.len() + y..][..side];
                    (0..side - 1).for_each(|x| histogram.add(column(x), 1));
                    for x in 0..width {
                        histogram.add(column(x + side - 1), 1);
                        let median = tile.key(histogram.bin_of_rank((side * side / 2) as u16));
                        row[(left + x) * channels + channel] = T::from_key(median);
                        histogram.add(column(x), -1);
                    }
                    (width..width + side - 1).for_each(|x| histogram.add(column(x), -1));
                }
            }
        }
    })?;
    Ok(output)
}

/// One channel of a tile and its halo, column by column.
struct Tile<K> {
    bins: Vec<u16>,
    /// Each bin's key. It is empty where keys are small enough to be their own bins.
    sorted: Vec<K>,
}

impl<K: bytemuck::Pod + Ord + Into<u32> + TryFrom<u32> + Default> Tile<K> {
    fn new(keys: Vec<K>) -> Self {
        if size_of::<K>() <= 2 {
            return Self { bins: keys.iter().map(|key| (*key).into() as u16).collect(), sorted: Vec::new() };
        }
        let mut order: Vec<_> = keys.iter().copied().zip(0..u16::MAX).collect();
        order.sort_unstable_by_key(|(key, _)| *key);
        let mut bins = vec![0; keys.len()];
        for (&(_, place), rank) in order.iter().zip(0..u16::MAX) {
            bins[usize::from(place)] = rank;
        }
        Self { bins, sorted: order.into_iter().map(|(key, _)| key).collect() }
    }

    #[inline(always)]
    fn key(&self, bin: usize) -> K {
        self.sorted.get(bin).copied().unwrap_or_else(|| K::try_from(bin as u32).unwrap_or_default())
    }
}

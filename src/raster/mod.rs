//! Pictures in host memory: interleaved samples, rows tight, alpha straight.

mod area;
mod convert;
mod memory;
mod sample;
mod shape;
mod storage;

pub use area::Area;
pub use memory::ensure_memory;
pub use sample::{Integer, LUMA_WEIGHTS, Sample, linear_to_srgb, srgb_to_linear};
pub(crate) use sample::{with_channels, with_kind, with_sample};
pub use shape::{Channels, DEFAULT_PIXEL_LIMIT, Depth, FloatScale, Shape, set_pixel_limit};
use storage::Storage;

/// Making one that does not fit in memory ends the job with `Error::OutOfMemory`, by way of `catch_panic`.
pub struct Raster {
    shape: Shape,
    storage: Storage,
}

impl Raster {
    /// A raster whose samples are left over from earlier work: the caller writes every one.
    pub fn for_overwrite(shape: Shape) -> Self {
        Self { shape, storage: Storage::recycled(shape.bytes()) }
    }

    pub fn zeroed(shape: Shape) -> Self {
        Self { shape, storage: Storage::zeroed(shape.bytes()) }
    }

    /// Panics unless `samples` has `width * height * channels` entries.
    pub fn from_samples<T: Sample>(width: usize, height: usize, channels: Channels, samples: &[T]) -> Self {
        let mut raster = Self::for_overwrite(Shape { width, height, channels, depth: T::DEPTH });
        raster.samples_mut().copy_from_slice(samples);
        raster
    }

    /// The same floats, mapped another way. Panics on integers.
    pub fn with_scale(self, scale: FloatScale) -> Self {
        assert!(self.shape.depth.is_float());
        Self { shape: self.shape.with_depth(Depth::F32(scale)), ..self }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn width(&self) -> usize {
        self.shape.width
    }

    pub fn height(&self) -> usize {
        self.shape.height
    }

    pub fn bytes(&self) -> &[u8] {
        self.storage.bytes()
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.storage.bytes_mut()
    }

    /// Panics unless `T` is the raster's depth; `with_sample!` picks it.
    pub fn samples<T: Sample>(&self) -> &[T] {
        assert_eq!(size_of::<T>(), self.shape.depth.bytes());
        bytemuck::cast_slice(self.bytes())
    }

    pub fn samples_mut<T: Sample>(&mut self) -> &mut [T] {
        assert_eq!(size_of::<T>(), self.shape.depth.bytes());
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    pub fn row<T: Sample>(&self, y: usize) -> &[T] {
        let length = self.shape.row_samples();
        &self.samples()[y * length..][..length]
    }

    /// One sample of a raster of any depth, for code that reads only a few.
    pub fn value(&self, x: usize, y: usize, channel: usize) -> f32 {
        let index = x * self.shape.channels.count() + channel;
        with_sample!(self.shape.depth, T => self.row::<T>(y)[index].to_f32())
    }

    /// One sample of a raster of integers.
    #[cfg(test)]
    pub fn sample(&self, x: usize, y: usize, channel: usize) -> u16 {
        assert!(!self.shape.depth.is_float());
        self.value(x, y, channel) as u16
    }

    /// Panics unless `area` lies within the raster.
    pub fn cropped(&self, area: Area) -> Self {
        let mut crop = Self::for_overwrite(self.shape.with_size(area.width(), area.height()));
        let skipped = self.shape.with_size(area.left as usize, 1).row_bytes();
        let kept = crop.shape.row_bytes();
        let rows = self.bytes().chunks_exact(self.shape.row_bytes()).skip(area.top as usize);
        for (output, row) in crop.bytes_mut().chunks_exact_mut(kept).zip(rows) {
            output.copy_from_slice(&row[skipped..][..kept]);
        }
        crop
    }

    /// Panics unless `part` is of the same kind, and fits there.
    pub fn paste(&mut self, part: &Self, [left, top]: [usize; 2]) {
        let skipped = self.shape.with_size(left, 1).row_bytes();
        let row_bytes = self.shape.row_bytes();
        let rows = self.bytes_mut()[top * row_bytes..][..part.height() * row_bytes].chunks_exact_mut(row_bytes);
        for (row, source) in rows.zip(part.bytes().chunks_exact(part.shape.row_bytes())) {
            row[skipped..][..source.len()].copy_from_slice(source);
        }
    }

    /// Keeps what `pin` returns for as long as this memory lives, through recycling too, and
    /// drops it just before the memory is freed. Only the first call runs `pin`.
    pub fn pin_with(&self, pin: impl FnOnce() -> Box<dyn Send + Sync>) {
        self.storage.pin_with(pin);
    }
}

impl Clone for Raster {
    fn clone(&self) -> Self {
        let mut copy = Self::for_overwrite(self.shape);
        copy.bytes_mut().copy_from_slice(self.bytes());
        copy
    }
}

impl PartialEq for Raster {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.bytes() == other.bytes()
    }
}

/// Bytes are compared, so even NaN equals itself.
impl Eq for Raster {}

impl std::fmt::Debug for Raster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Raster({})", self.shape)
    }
}

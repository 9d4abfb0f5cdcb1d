//! Pictures in host memory: interleaved samples, rows tight, alpha straight.

mod convert;
mod sample;
mod shape;
mod storage;

pub use sample::{LUMA_WEIGHTS, Sample, linear_to_srgb, luma, srgb_to_linear};
pub(crate) use sample::{with_kind, with_sample};
pub use shape::{Channels, DEFAULT_PIXEL_LIMIT, Depth, Shape, set_pixel_limit};
use storage::Storage;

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
        assert_eq!(T::DEPTH, self.shape.depth);
        bytemuck::cast_slice(self.bytes())
    }

    pub fn samples_mut<T: Sample>(&mut self) -> &mut [T] {
        assert_eq!(T::DEPTH, self.shape.depth);
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    pub fn row<T: Sample>(&self, y: usize) -> &[T] {
        let length = self.shape.row_samples();
        &self.samples()[y * length..][..length]
    }

    /// One sample of a raster of any depth, for code that reads only a few.
    pub fn sample(&self, x: usize, y: usize, channel: usize) -> u16 {
        let index = x * self.shape.channels.count() + channel;
        with_sample!(self.shape.depth, T => self.row::<T>(y)[index].level() as u16)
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

impl std::fmt::Debug for Raster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Raster({})", self.shape)
    }
}

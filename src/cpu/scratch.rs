//! Working memory for vector code.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Zeros that start on a cache line. A vector that straddles two lines costs two loads or stores.
pub struct Scratch<T> {
    lines: Vec<CacheLine>,
    length: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    /// So many items fill a cache line.
    pub const LINE: usize = size_of::<CacheLine>() / size_of::<T>();

    pub fn new(length: usize) -> Self {
        Self { lines: vec![CacheLine::zeroed(); length.div_ceil(Self::LINE)], length, item: PhantomData }
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.lines)[..self.length]
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.length]
    }
}

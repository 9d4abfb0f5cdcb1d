//! Slicing for inner loops.

/// A slice's runs of one length, at one comparison each where slicing takes two.
#[derive(Clone, Copy)]
pub struct Windows<'a, T> {
    items: &'a [T],
    length: usize,
    last: usize,
}

impl<'a, T> Windows<'a, T> {
    #[inline(always)]
    pub fn new(items: &'a [T], length: usize) -> Self {
        Self { items, length, last: items[length..].len() }
    }

    #[inline(always)]
    pub fn at(&self, start: usize) -> &'a [T] {
        assert!(start <= self.last);
        // SAFETY: `last + length` is the number of items.
        unsafe { self.items.get_unchecked(start..start + self.length) }
    }
}

//! What the inner loops ask of a vector of 32-bit lanes. A lane holds a sum, or a pair of 16-bit numbers.

/// An instruction set whose vectors have `L` lanes.
pub trait Vectors<const L: usize>: Copy {
    type Vector: Copy;
    /// A running sum, in whatever form is quickest to add to.
    type Sum: Copy;

    /// Runs `work`, which gets these instructions if it is inlined.
    fn vectorise(self, work: impl FnOnce());

    fn splat(self, value: i32) -> Self::Vector;
    fn load(self, lanes: [i32; L]) -> Self::Vector;
    fn lanes(self, vector: Self::Vector) -> [i32; L];
    fn and(self, one: Self::Vector, other: Self::Vector) -> Self::Vector;
    fn shift_left(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    /// It keeps the sign.
    fn shift_right(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    /// The low half of each lane of `low`, and the high half of each lane of `high`.
    fn join(self, low: Self::Vector, high: Self::Vector) -> Self::Vector;
    fn transposed(self, rows: [Self::Vector; L]) -> [Self::Vector; L];

    fn start(self, value: i32) -> Self::Sum;
    /// Adds both products of each lane's pair of samples and pair of weights.
    fn add_products(self, sum: Self::Sum, samples: Self::Vector, weights: Self::Vector) -> Self::Sum;
    fn total(self, sum: Self::Sum) -> Self::Vector;

    /// `Finish::Scaled`, short of clipping at black. `sign_mask` is what to keep of the float's bits.
    fn scaled(self, sums: Self::Vector, scale: f32, offset: f32, sign_mask: i32) -> Self::Vector;
    /// All lanes in order, saturated to unsigned bytes.
    fn to_bytes(self, vectors: [Self::Vector; 4]) -> Self::Vector;
    /// All lanes in order, saturated to unsigned 16 bits.
    fn to_words(self, vectors: [Self::Vector; 2]) -> Self::Vector;
}

/// One lane, for any processor.
#[derive(Clone, Copy)]
pub struct Scalar;

impl Vectors<1> for Scalar {
    type Vector = i32;
    type Sum = i32;

    fn vectorise(self, work: impl FnOnce()) {
        work();
    }

    fn splat(self, value: i32) -> i32 {
        value
    }

    fn load(self, [lane]: [i32; 1]) -> i32 {
        lane
    }

    fn lanes(self, vector: i32) -> [i32; 1] {
        [vector]
    }

    fn and(self, one: i32, other: i32) -> i32 {
        one & other
    }

    fn shift_left(self, vector: i32, bits: i32) -> i32 {
        vector << bits
    }

    fn shift_right(self, vector: i32, bits: i32) -> i32 {
        vector >> bits
    }

    fn join(self, low: i32, high: i32) -> i32 {
        low & 0xffff | high & !0xffff
    }

    fn transposed(self, rows: [i32; 1]) -> [i32; 1] {
        rows
    }

    fn start(self, value: i32) -> i32 {
        value
    }

    fn add_products(self, sum: i32, samples: i32, weights: i32) -> i32 {
        sum + i32::from(samples as i16) * i32::from(weights as i16) + (samples >> 16) * (weights >> 16)
    }

    fn total(self, sum: i32) -> i32 {
        sum
    }

    fn scaled(self, sum: i32, scale: f32, offset: f32, sign_mask: i32) -> i32 {
        f32::from_bits((sum as f32).mul_add(scale, offset).to_bits() & sign_mask as u32).round_ties_even() as i32
    }

    fn to_bytes(self, vectors: [i32; 4]) -> i32 {
        i32::from_le_bytes(vectors.map(|lane| lane.clamp(0, 0xff) as u8))
    }

    fn to_words(self, vectors: [i32; 2]) -> i32 {
        bytemuck::cast(vectors.map(|lane| lane.clamp(0, 0xffff) as u16))
    }
}

/// Implements methods of `Vectors` for a token that proves its instructions to be there.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:tt: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: the token shows that the processor has these instructions. None of them touches memory, and
            // any bits are a valid vector or array.
            #[allow(unused_unsafe)]
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use intrinsics;

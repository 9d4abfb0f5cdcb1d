//! What several operations are built from.
//!
//! Blur, resize and DoG are separable filters. Most 8-bit pictures take `fixed_point`, and the rest are filtered in
//! `f32`. There both processors filter down the columns first and along the rows second, and add each pass's taps in
//! rising order by fused multiply-add, starting from zero (a bilinear enlargement takes the two passes in the other
//! order). That fixed order is what gives the same bytes. On integer samples a tap of weight zero changes nothing, so
//! either processor may skip one or pad with one. On floats both skip it, because zero times infinity is NaN.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512bw;
pub mod barrier;
pub mod blend;
pub mod border;
pub mod bordered_rows;
pub mod columns;
pub mod components;
pub mod fixed_point;
pub mod floats;
pub mod gaussian;
pub mod group;
pub mod interleave;
pub mod linear_light;
pub mod math;
pub mod order;
pub mod padding;
pub mod planes;
pub mod premultiply;
pub mod sum;

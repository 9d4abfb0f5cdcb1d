//! Outside SIMD code `mul_add` calls the C library, and MinGW's rounds twice. The linker takes these in its place.

// SAFETY: it has the signature and the meaning of C's function of this name.
#[unsafe(no_mangle)]
extern "C" fn fmaf(x: f32, y: f32, z: f32) -> f32 {
    libm::fmaf(x, y, z)
}

// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn fma(x: f64, y: f64, z: f64) -> f64 {
    libm::fma(x, y, z)
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    #[test]
    fn a_product_is_not_rounded_before_the_sum() {
        for at in 1..1000u16 {
            let (single, double) = (1.0 + 1.0 / f32::from(at), 1.0 + 1.0 / f64::from(at));
            assert_eq!(black_box(single).mul_add(single, -1.3), libm::fmaf(single, single, -1.3));
            assert_eq!(black_box(double).mul_add(double, -1.3), libm::fma(double, double, -1.3));
        }
    }
}

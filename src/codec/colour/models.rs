//! The colour models that files use besides RGB: inks, YCbCr and Lab.

use moxcms::ColorProfile;
use rayon::prelude::*;

use super::icc;
use super::profile::{Matrix, multiply};
use crate::cancel::Cancel;
use crate::raster::{Channels, Raster, Sample, linear_to_srgb, with_sample};

/// `inks` has cyan, magenta, yellow and black in an RGBA raster.
pub fn inks_to_srgb(inks: &Raster, profile: Option<&[u8]>) -> Raster {
    let shape = inks.shape();
    let printer = profile.filter(|profile| profile.get(16..20) == Some(b"CMYK") && !shape.depth.is_float());
    let printed = |profile| {
        icc::transform(inks, &ColorProfile::new_from_slice(profile).ok()?, Channels::Rgb, &Cancel::default()).ok()
    };
    printer.and_then(printed).unwrap_or_else(|| {
        let mut rgb = Raster::for_overwrite(shape.with_channels(Channels::Rgb));
        with_sample!(shape.depth, T => subtract_inks::<T>(inks.samples(), rgb.samples_mut(), shape.depth.white()));
        rgb
    })
}

/// With no profile, each ink is taken to block its own third of the light.
fn subtract_inks<T: Sample>(inks: &[T], rgb: &mut [T], white: f32) {
    for (&[cyan, magenta, yellow, black], pixel) in inks.as_chunks().0.iter().zip(rgb.as_chunks_mut().0) {
        *pixel =
            [cyan, magenta, yellow].map(|ink| T::from_f32((white - ink.to_f32()) * (1.0 - black.to_f32() / white)));
    }
}

/// How much red and blue count in luma.
#[derive(Clone, Copy)]
pub struct LumaWeights {
    pub red: f32,
    pub blue: f32,
}

impl LumaWeights {
    pub const BT_601: Self = Self { red: 0.299, blue: 0.114 };

    /// From Y, Cb and Cr, where the last two are centred on 0 and span as much as Y does.
    pub fn to_rgb_matrix(self) -> [[f32; 3]; 3] {
        let (of_cr, of_cb, green) = (2.0 - 2.0 * self.red, 2.0 - 2.0 * self.blue, 1.0 - self.red - self.blue);
        [[1.0, 0.0, of_cr], [1.0, -of_cb * self.blue / green, -of_cr * self.red / green], [1.0, of_cb, 0.0]]
    }
}

/// CIE L*a*b* under D50, to sRGB with white at 1.
pub fn lab_to_srgb([lightness, a, b]: [f32; 3]) -> [f32; 3] {
    const D50: [f64; 3] = [0.964_22, 1.0, 0.825_21];
    /// With Bradford adaptation.
    const XYZ_TO_SRGB: Matrix = [
        [3.133_856_1, -1.616_866_7, -0.490_614_6],
        [-0.978_768_4, 1.916_141_5, 0.033_454],
        [0.071_945_3, -0.228_991_4, 1.405_242_7],
    ];
    let y = f64::from(lightness + 16.0) / 116.0;
    let cubed = |root: f64| if root > 6.0 / 29.0 { root.powi(3) } else { (root - 4.0 / 29.0) * 108.0 / 841.0 };
    let relative = [y + f64::from(a) / 500.0, y, y - f64::from(b) / 200.0].map(cubed);
    multiply(&XYZ_TO_SRGB, [0, 1, 2].map(|axis| relative[axis] * D50[axis])).map(|light| linear_to_srgb(light) as f32)
}

/// Replaces the three colour samples of every pixel.
pub fn map_pixels(raster: &mut Raster, map: impl Fn([f32; 3]) -> [f32; 3] + Sync) {
    let shape = raster.shape();
    with_sample!(shape.depth, T => raster.samples_mut::<T>().par_chunks_mut(shape.channels.count()).for_each(|pixel| {
        let mapped = map([0, 1, 2].map(|channel| pixel[channel].to_f32()));
        pixel[..3].copy_from_slice(&mapped.map(T::from_f32));
    }));
}

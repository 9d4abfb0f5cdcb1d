//! ICC profiles for the other ways in which files state their colour: CICP codes, chromaticities and a gamma.

use std::sync::Arc;

use moxcms::{
    Chromaticity, CicpColorPrimaries, ColorPrimaries, ColorProfile, DataColorSpace, ToneReprCurve, curve_from_gamma,
};

use crate::codec::metadata::{HdrTransfer, Metadata};
use crate::raster::Channels;

/// The x and y of white, red, green and blue.
pub type Chromaticities = [[f32; 2]; 4];
pub type Matrix = [[f64; 3]; 3];

/// `None` stands for sRGB's own primaries or curve, and is also the result for sRGB.
pub fn synthesise(primaries: Option<Chromaticities>, gamma: Option<f32>, channels: Channels) -> Option<Arc<[u8]>> {
    if !channels.has_colour() {
        return encoded(ColorProfile::new_gray_with_gamma(gamma?));
    }
    let mut profile = ColorProfile::new_srgb();
    if let Some(points) = primaries {
        let [white, red, green, blue] = points.map(|[x, y]| Chromaticity::new(x, y));
        // Not by way of XYZ with Y at 1, since a primary's y may be 0.
        let [red, green, blue] = [red, green, blue].map(|point| {
            let [x, y] = [point.x, point.y].map(f64::from);
            moxcms::Xyzd { x, y, z: 1.0 - x - y }
        });
        profile.update_rgb_colorimetry_triplet(white.to_xyyb(), red, green, blue);
        if !to_srgb_matrix(&profile).as_flattened().iter().all(|entry| entry.abs() < 100.0) {
            profile = ColorProfile::new_srgb();
        }
    }
    match gamma {
        Some(gamma) => encoded(with_curve(profile, curve_from_gamma(gamma))),
        None => with_srgb_curve(&profile),
    }
}

/// From ITU-T H.273's codes for the primaries and the transfer function.
pub fn apply_cicp([primaries, transfer]: [u16; 2], channels: Channels, metadata: &mut Metadata) {
    let points = || {
        let code = CicpColorPrimaries::try_from(u8::try_from(primaries).ok()?).ok()?;
        let ColorPrimaries { red, green, blue } = code.try_into().ok()?;
        let white = match primaries {
            4 | 8 => Chromaticity::new(0.310, 0.316),
            10 => Chromaticity::new(1.0 / 3.0, 1.0 / 3.0),
            11 => Chromaticity::new(0.314, 0.351),
            _ => Chromaticity::new(0.3127, 0.329),
        };
        Some([white, red, green, blue].map(|point| [point.x, point.y]))
    };
    // Browsers show the curves of BT.601, BT.709 and BT.2020 as sRGB's, and pictures are made to suit them.
    let gamma = match transfer {
        4 => Some(2.2),
        5 => Some(2.8),
        8 => Some(1.0),
        17 => Some(2.6),
        _ => None,
    };
    metadata.profile = synthesise(points(), gamma, channels);
    metadata.hdr = hdr_transfer(transfer);
}

pub fn hdr_transfer(code: u16) -> Option<HdrTransfer> {
    match code {
        16 => Some(HdrTransfer::Pq),
        18 => Some(HdrTransfer::Hlg),
        _ => None,
    }
}

/// The same primaries with sRGB's curve, or `None` if that is sRGB.
pub fn with_srgb_curve(profile: &ColorProfile) -> Option<Arc<[u8]>> {
    let matrix = to_srgb_matrix(profile);
    let is_identity = (0..9).all(|at| (matrix[at / 3][at % 3] - f64::from(at % 4 == 0)).abs() < 0.002);
    if is_identity { None } else { encoded(with_curve(profile.clone(), ColorProfile::new_srgb().red_trc?)) }
}

/// The profile that tells other programs that floats are linear light.
pub fn linear(profile: Option<&[u8]>, channels: Channels) -> Option<Arc<[u8]>> {
    match profile.and_then(|profile| ColorProfile::new_from_slice(profile).ok()) {
        Some(profile) if channels.has_colour() => encoded(with_curve(profile, curve_from_gamma(1.0))),
        _ => synthesise(None, Some(1.0), channels),
    }
}

/// Of red, green and blue, unless the profile works by look-up tables.
pub fn curves(profile: &ColorProfile) -> Option<[&ToneReprCurve; 3]> {
    match profile.color_space {
        DataColorSpace::Gray => Some([profile.gray_trc.as_ref()?; 3]),
        _ => Some([profile.red_trc.as_ref()?, profile.green_trc.as_ref()?, profile.blue_trc.as_ref()?]),
    }
}

pub fn is_linear(profile: &ColorProfile) -> bool {
    let is_straight = |curve: &&ToneReprCurve| {
        curve.make_linear_evaluator().is_ok_and(|curve| (curve.evaluate_value(0.5) - 0.5).abs() < 0.005)
    };
    curves(profile).is_some_and(|curves| curves.iter().all(is_straight))
}

/// From light in the profile's primaries to light in sRGB's.
pub fn to_srgb_matrix(profile: &ColorProfile) -> Matrix {
    if profile.color_space == DataColorSpace::Gray {
        return [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    }
    profile.transform_matrix(&ColorProfile::new_srgb()).v
}

pub fn multiply(matrix: &Matrix, vector: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2])
}

fn with_curve(mut profile: ColorProfile, curve: ToneReprCurve) -> ColorProfile {
    for slot in [&mut profile.red_trc, &mut profile.green_trc, &mut profile.blue_trc] {
        *slot = Some(curve.clone());
    }
    profile.cicp = None;
    profile
}

fn encoded(mut profile: ColorProfile) -> Option<Arc<[u8]>> {
    /// 2000-01-01, in place of the time of writing, so that equal colours give equal profiles and files.
    const DATE: [u8; 12] = [7, 208, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0];
    profile.description = Some(moxcms::ProfileText::Localizable(vec![moxcms::LocalizableString::new(
        "en".into(),
        "US".into(),
        "As the source file states".into(),
    )]));
    let mut bytes = profile.encode().ok()?;
    bytes.get_mut(24..36)?.copy_from_slice(&DATE);
    Some(bytes.into())
}

/// The primaries of a profile, as they are under D65.
pub fn chromaticities(profile: &[u8]) -> Option<Chromaticities> {
    const SRGB_TO_XYZ: Matrix =
        [[0.412_391, 0.357_584, 0.180_481], [0.212_639, 0.715_169, 0.072_192], [0.019_331, 0.119_195, 0.950_532]];
    let matrix = to_srgb_matrix(&ColorProfile::new_from_slice(profile).ok()?);
    let point = |colour| {
        let [x, y, z] = multiply(&SRGB_TO_XYZ, multiply(&matrix, colour));
        [x, y].map(|value| (value / (x + y + z)) as f32)
    };
    let points = [[1.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(point);
    points.as_flattened().iter().all(|value| value.is_finite()).then_some(points)
}

//! Filtering in linear sRGB: the curve is taken off each sample on the way in, and put back on the way out.

use super::math;
use crate::error::Result;
use crate::gpu::{Buffer, Gpu};
use crate::raster::{Depth, Sample, linear_to_srgb, srgb_to_linear};

/// The sRGB curve for one depth. Integers look it up in tables, which are empty for floats.
pub struct LinearLight {
    /// By level: its light, from 0 to 1.
    light: Vec<f32>,
    /// By the square root of light, which spaces the entries at most half a level apart.
    levels: Vec<u16>,
    white: f32,
}

impl LinearLight {
    /// `None` for floats that are linear already.
    pub fn new(depth: Depth) -> Option<Self> {
        let last = match depth {
            Depth::U8 => 4095,
            Depth::U16 => 262_143,
            Depth::F32(_) => {
                return (!depth.is_linear()).then(|| Self {
                    light: Vec::new(),
                    levels: Vec::new(),
                    white: depth.white(),
                });
            }
        };
        let white = f64::from(depth.white());
        let level = |root: u32| (linear_to_srgb((f64::from(root) / f64::from(last)).powi(2)) * white).round() as u16;
        Some(Self {
            light: (0..=white as u32).map(|level| srgb_to_linear(f64::from(level) / white) as f32).collect(),
            levels: (0..=last).map(level).collect(),
            white: depth.white(),
        })
    }

    /// A sample's light, with 1 as white.
    #[inline(always)]
    pub fn decode<T: Sample>(&self, sample: T) -> f32 {
        match *bytemuck::bytes_of(&sample) {
            [level] => self.light[usize::from(level)],
            [first, second] => self.light[usize::from(u16::from_ne_bytes([first, second]))],
            _ => math::srgb_to_linear(sample.to_f32() / self.white),
        }
    }

    /// The value of the sample that has this light.
    #[inline(always)]
    pub fn encode<T: Sample>(&self, light: f32) -> f32 {
        if T::IS_FLOAT {
            return math::linear_to_srgb(light) * self.white;
        }
        self.levels[light.clamp(0.0, 1.0).sqrt().mul_add((self.levels.len() - 1) as f32, 0.5) as usize].into()
    }
}

/// The curve on the GPU, or none.
pub struct DeviceLight {
    argument: LightArgument,
    _tables: Option<(Buffer<f32>, Buffer<u16>)>,
}

/// `Light` in `kernels/include/premultiply.cuh`.
#[derive(Clone, Copy, Default, bytemuck::NoUninit)]
#[repr(C)]
pub struct LightArgument {
    light: u64,
    levels: u64,
    last_level: i32,
    white: f32,
}

impl DeviceLight {
    pub fn new(gpu: &Gpu, linear: Option<&LinearLight>) -> Result<Self> {
        let Some(linear) = linear else { return Ok(Self { argument: LightArgument::default(), _tables: None }) };
        let (light, levels) = (gpu.buffer_from(&linear.light)?, gpu.buffer_from(&linear.levels)?);
        let argument = LightArgument {
            light: light.address(),
            levels: levels.address(),
            last_level: linear.levels.len() as i32 - 1,
            white: linear.white,
        };
        Ok(Self { argument, _tables: Some((light, levels)) })
    }

    pub fn argument(&self) -> LightArgument {
        self.argument
    }
}

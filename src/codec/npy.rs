//! NumPy arrays, as kernels' test scripts save them.

use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};

use super::{Coded, Decoded, Source};
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_sample};

pub fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let file = NpyFile::new(source)?;
    let (shape, strides) = arrangement(&file)?;
    let DType::Plain(kind) = file.dtype() else { return Err("the array holds records, not numbers".into()) };
    let values = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool, _) => numbers(file, |on: bool| if on { 255.0 } else { 0.0 }),
        (TypeChar::Uint, 1) => numbers::<u8>(file, f32::from),
        (TypeChar::Uint, 2) => numbers::<u16>(file, f32::from),
        (TypeChar::Uint, 4) => numbers(file, |number: u32| number as f32),
        (TypeChar::Int, 2) => numbers::<i16>(file, f32::from),
        (TypeChar::Int, 4) => numbers(file, |number: i32| number as f32),
        (TypeChar::Int, 8) => numbers(file, |number: i64| number as f32),
        (TypeChar::Float, 4) => numbers(file, |number: f32| number),
        (TypeChar::Float, 8) => numbers(file, |number: f64| number as f32),
        _ => Err(format!("Diptych does not read arrays of {kind}; save it as uint8, uint16 or float32").into()),
    }?;

    // Other types do not say what white is. A few values past it are overshoot, and many mean the next range.
    let exceed = |white: f32| {
        20 * values.iter().filter(|value| **value > white * 1.1).count()
            > values.iter().filter(|value| **value > 0.0).count()
    };
    let (white, stated) = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool | TypeChar::Uint, 1) => (255.0, true),
        (TypeChar::Uint, 2) => (65535.0, true),
        (TypeChar::Float, _) if !exceed(1.0) => (1.0, false),
        _ => (if exceed(16.0 * 255.0) { 65535.0 } else { 255.0 }, false),
    };
    let shape = Shape { depth: if white == 255.0 { Depth::U8 } else { Depth::U16 }, ..shape };
    let (mut raster, channels) = (Raster::for_overwrite(shape), shape.channels.count());
    with_sample!(shape.depth, T => for (at, sample) in raster.samples_mut::<T>().iter_mut().enumerate() {
        let place = [at / shape.row_samples(), at / channels % shape.width, at % channels];
        *sample = T::from_f32(values[(0..3).map(|axis| place[axis] * strides[axis]).sum::<usize>()] * (shape.depth.white() / white));
    });
    let notices = (!stated).then(|| format!("its values were taken to run from 0 to {white}, and clipped to that"));
    Ok(Decoded { notices: notices.into_iter().collect(), ..raster.into() })
}

fn numbers<T: Deserialize>(file: NpyFile<&mut dyn Source>, as_f32: impl Fn(T) -> f32) -> Coded<Vec<f32>> {
    file.data::<T>()?.map(|number| Ok(as_f32(number?))).collect()
}

/// The picture's shape, and how far apart the array has its rows, pixels and channels.
fn arrangement(file: &NpyFile<&mut dyn Source>) -> Coded<(Shape, [usize; 3])> {
    let lengths: Vec<_> = file.shape().iter().map(|length| *length as usize).collect();
    let stride = |axis: usize| {
        if file.order() == Order::C { &lengths[axis + 1..] } else { &lengths[..axis] }.iter().product::<usize>()
    };
    let batch = lengths.iter().take(lengths.len().saturating_sub(3)).take_while(|length| **length == 1).count();
    let axes = match lengths[batch..] {
        [_, _] => [Some(0), Some(1), None],
        [_, _, 1..=4] => [Some(0), Some(1), Some(2)],
        [1..=4, _, _] => [Some(1), Some(2), Some(0)],
        _ => return Err(format!(
            "an array of shape {lengths:?} is no picture: it needs (height, width), with up to 4 channels first or last"
        )
        .into()),
    };
    let [height, width, channels] = axes.map(|axis| axis.map_or(1, |axis| lengths[batch + axis]));
    let shape = Shape { width, height, channels: Channels::ALL[channels - 1], depth: Depth::U8 }.checked()?;
    Ok((shape, axes.map(|axis| axis.map_or(0, |axis| stride(batch + axis)))))
}

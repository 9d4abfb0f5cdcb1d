use super::{Dog, halved};
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu, Kernel, LaunchConfig, Module, module};
use crate::imgproc::fixed_point::DeviceFilter;
use crate::imgproc::gaussian::gpu::{DeviceGaussian, Tiles};
use crate::imgproc::padding;
use crate::imgproc::planes::DevicePlanes;
use crate::ops::GpuRun;
use crate::raster::Channels;

const MODULE: Module = module!("dog");

struct DeviceDog {
    dog: Dog,
    gpu: Gpu,
    planes: DevicePlanes,
    gaussians: [DeviceGaussian; 2],
    /// For the octaves that are filtered in integers.
    filters: Vec<DeviceFilter>,
    difference: Kernel,
    halve: Kernel,
}

/// Luma, unless that is the input itself, and alpha.
type Octave = (Option<DeviceRaster>, Option<DeviceRaster>);

pub fn prepare(dog: &Dog, gpu: &Gpu) -> Result<GpuRun> {
    let grey = dog.input.with_channels(Channels::Grey);
    let octaves = std::iter::successors(Some(grey), |octave| Some(halved(*octave)));
    let shown = octaves.skip(dog.first_octave).take(dog.sheet.corners.len());
    let filters = shown.filter_map(|octave| dog.in_integers(octave)).map(|filter| DeviceFilter::new(&filter, gpu));
    let device = DeviceDog {
        filters: filters.collect::<Result<_>>()?,
        dog: dog.clone(),
        gpu: gpu.clone(),
        planes: DevicePlanes::new(gpu, dog.input, Channels::Grey)?,
        gaussians: [DeviceGaussian::new(gpu, &dog.gaussians[0])?, DeviceGaussian::new(gpu, &dog.gaussians[1])?],
        difference: gpu.kernel_for(&MODULE, "difference", grey)?,
        halve: gpu.kernel_for(&MODULE, "halve", grey)?,
    };
    Ok(GpuRun::new(dog.input, move |input, _| device.run(input)))
}

impl DeviceDog {
    fn run(&self, input: &DeviceRaster) -> Result<DeviceRaster> {
        let halve_both = |(grey, alpha): &Octave| -> Result<Octave> {
            Ok((
                Some(self.halve(grey.as_ref().unwrap_or(input))?),
                alpha.as_ref().map(|alpha| self.halve(alpha)).transpose()?,
            ))
        };
        let result_of =
            |(grey, alpha): &Octave| self.planes.join(self.difference(grey.as_ref().unwrap_or(input))?, alpha.as_ref());

        let mut octave =
            (0..self.dog.first_octave).try_fold(self.planes.split(input)?, |octave, _| halve_both(&octave))?;
        if self.dog.sheet.corners.len() == 1 {
            return result_of(&octave);
        }
        let mut sheet = self.gpu.raster(self.dog.sheet.shape)?;
        sheet.clear()?;
        for corner in &self.dog.sheet.corners {
            self.gpu.paste(&result_of(&octave)?, &mut sheet, *corner)?;
            octave = halve_both(&octave)?;
        }
        Ok(sheet)
    }

    fn difference(&self, grey: &DeviceRaster) -> Result<DeviceRaster> {
        match self.filters.iter().find(|device| device.filter.input == grey.shape()) {
            Some(filter) => filter.run(grey),
            None => padding::on_gpu(&self.gpu, grey, self.dog.border, 1, |grey| self.launch_difference(grey)),
        }
    }

    fn halve(&self, plane: &DeviceRaster) -> Result<DeviceRaster> {
        padding::on_gpu(&self.gpu, plane, self.dog.border, 2, |plane| self.launch_halve(plane))
    }

    fn launch_difference(&self, grey: &DeviceRaster) -> Result<DeviceRaster> {
        let Dog { gaussians: [first, second], show, gain, .. } = &self.dog;
        let tiles = Tiles::new(&self.gpu, grey.shape(), 2, first.radius().max(second.radius()))?;
        let (output, [first, second]) =
            (self.gpu.raster(grey.shape())?, self.gaussians.each_ref().map(DeviceGaussian::argument));
        let (grid, layout) = tiles.covering(0..grey.shape().height);
        // SAFETY: both images are grey and of one size, and the tiles have room for the wider Gaussian.
        unsafe {
            self.difference.launch(
                grid,
                &[
                    &grey.image(),
                    &output.image(),
                    &first,
                    &second,
                    &layout,
                    &(*show as i32),
                    gain,
                    &grey.shape().depth.white(),
                ],
            )
        }?;
        Ok(output)
    }

    fn launch_halve(&self, plane: &DeviceRaster) -> Result<DeviceRaster> {
        let output = self.gpu.raster(halved(plane.shape()))?;
        let grid = LaunchConfig::for_each(output.shape().width.div_ceil(4) * output.shape().height);
        // SAFETY: both images are grey, and every read goes through the border rule.
        unsafe { self.halve.launch(grid, &[&plane.image(), &output.image(), &(self.dog.border as i32)]) }?;
        Ok(output)
    }
}

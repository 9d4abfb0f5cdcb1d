use crate::ops::testing::{assert_same, on_cpu, step};
use crate::raster::{Channels, Raster};

#[test]
fn finds_a_square() {
    let inside = |index: usize| (200..500).contains(&(index % 800)) && (150..420).contains(&(index / 800));
    let colours: Vec<u8> = (0..800 * 600).flat_map(|i| if inside(i) { [220, 30, 30] } else { [30, 60, 200] }).collect();
    let mask: Vec<u8> = (0..800 * 600).map(|index| 255 * u8::from(inside(index))).collect();
    let picture = Raster::from_samples(800, 600, Channels::Rgb, &colours);
    let found = on_cpu(&step("cutout rect=100,100,600,400 edge=hard show=mask"), &picture);
    assert_same(&found, &Raster::from_samples(800, 600, Channels::Grey, &mask), "mask");
}

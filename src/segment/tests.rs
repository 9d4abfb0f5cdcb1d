//! The model on the sample photo: a cup with a spoon, on a saucer of the same colour.

use std::sync::{Arc, LazyLock};

use crate::cancel::Cancel;
use crate::codec::sample_photo;
use crate::engine::{Backend, Processors, Resolver};
use crate::ops::testing::step;
use crate::raster::{Channels, Raster};

const CUP: [usize; 2] = [290, 260];
const RIM: [usize; 2] = [290, 28];
const SAUCER: [usize; 2] = [130, 270];
const SPOON: [usize; 2] = [362, 285];
const TABLE: [usize; 2] = [110, 50];

fn takes<const N: usize>(picture: &Arc<Raster>, rect: &str, strokes: &str, places: [[usize; 2]; N]) -> [bool; N] {
    static GUIDE: LazyLock<Resolver> = LazyLock::new(|| Resolver::new(None));
    let mut step = step(&format!("cutout guide=model edge=hard show=mask rect={rect}"));
    step.settings.set_text("strokes", strokes).unwrap();
    let picture = crate::codec::Picture { raster: picture.clone(), metadata: Default::default() };
    let report = Processors::new(Backend::Cpu, GUIDE.clone()).unwrap().run(&picture, &[step], &Cancel::default());
    let mask = report.unwrap().outcome.raster;
    places.map(|[x, y]| mask.sample(x, y, 0) != 0)
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_a_close_or_a_loose_rectangle_is_enough() {
    for rect in ["70,10,420,385", "20,0,530,400"] {
        assert_eq!(takes(&sample_photo().unwrap().raster, rect, "", [CUP, SAUCER, TABLE]), [true, true, false]);
    }
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_a_dab_removes_a_whole_part() {
    let found = takes(&sample_photo().unwrap().raster, "70,10,420,385", "remove 0.01 0.7,0.8", [CUP, SAUCER, SPOON]);
    assert_eq!(found[..2], [true, false]);
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_a_small_object_in_a_large_picture_keeps_its_detail() {
    let (photo, [left, top], width) = (sample_photo().unwrap().raster, [5000, 700], 9000);
    let mut samples = vec![128u8; 3 * width * 1500];
    for y in 0..photo.height() {
        samples[3 * ((top + y) * width + left)..][..3 * photo.width()].copy_from_slice(photo.row(y));
    }
    let picture = Arc::new(Raster::from_samples(width, 1500, Channels::Rgb, &samples));
    let places = [CUP, SAUCER, TABLE].map(|[x, y]| [left + x, top + y]);
    assert_eq!(takes(&picture, "5070,710,420,385", "", places), [true, true, false]);
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_the_subject_needs_no_rectangle() {
    let photo = sample_photo().unwrap().raster;
    assert_eq!(takes(&photo, "auto", "", [CUP, RIM, SAUCER, TABLE]), [true, true, true, false]);
    let [cup, table] = [CUP, TABLE].map(|[x, y]| [x as f32 / photo.width() as f32, y as f32 / photo.height() as f32]);
    let object = Resolver::new(None).object_at(&photo, Some(cup), &Cancel::default()).unwrap();
    assert!(object.logit(cup, false) > 0.0 && object.logit(table, false) < 0.0);
}

use eframe::egui::Key;

use super::driver::*;
use crate::codec::{self, MetadataPolicy, Picture, SaveOptions};
use crate::gui::text::file_size;
use crate::ops::testing::noise;
use crate::raster::{Channels, Raster};

fn export(window: &mut Window, choices: &[&str]) {
    window.keys(CTRL, Key::E);
    window.menu(choices);
}

fn finish(window: &mut Window, name: &str) -> std::path::PathBuf {
    window.click("Choose a file…");
    window.choose(name)
}

#[test]
fn exports_are_the_mask_or_the_cropped_object_in_the_chosen_format() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    export(&mut window, &["Contents", "The mask"]);
    let mask = read(&finish(&mut window, "mask.png"));
    assert_eq!((mask.shape().channels, mask.sample(80, 60, 0), mask.sample(0, 0, 0)), (Channels::Grey, 255, 0));
    export(&mut window, &["Contents", "Cropped to the object", "Format", "TIFF"]);
    let cropped = read(&finish(&mut window, "cropped").with_extension("tif"));
    assert!((59..66).contains(&cropped.width()), "{cropped:?}");
    export(&mut window, &["Format", "JPEG"]);
    window.expect("laid over white");
}

#[test]
fn the_second_pane_shows_the_file_that_will_be_written_and_its_size() {
    let mut window = Window::new();
    let sizes = ["10", "95"].map(|quality| {
        export(&mut window, &["Format", "JPEG"]);
        window.enter("Quality value", quality);
        window.expect("Second pane: JPEG");
        let previewed = window.cx().export.as_ref().unwrap().latest().unwrap();
        let (bytes, picture) = (previewed.bytes as u64, previewed.image.raster().clone());
        window.expect(&file_size(bytes));
        let path = finish(&mut window, quality).with_extension("jpg");
        assert_eq!((path.metadata().unwrap().len(), read(&path)), (bytes, picture));
        window.expect(&format!("Saved {quality}.jpg, {}", file_size(bytes)));
        bytes
    });
    assert!(sizes[0] < sizes[1]);
}

#[test]
fn saving_during_an_export_writes_the_file_that_is_shown() {
    let mut window = Window::new();
    export(&mut window, &["Format", "JPEG"]);
    window.enter("Quality value", "10");
    let shown = window.cx().export.as_ref().unwrap().latest().unwrap().image.raster().clone();
    window.keys(CTRL, Key::S);
    assert_eq!(read(&window.choose("rough").with_extension("jpg")), shown);
}

#[test]
fn escape_leaves_a_field_before_it_leaves_the_export() {
    let mut window = Window::new();
    export(&mut window, &["Largest size"]);
    window.key(Key::Escape);
    assert!(window.cx().export.is_some());
    window.key(Key::Escape);
    assert!(window.cx().export.is_none());
}

#[test]
fn an_export_stays_under_a_size_or_says_that_it_cannot() {
    let mut window = Window::showing(noise(disc().shape().with_size(300, 300), 1), Setup::default());
    export(&mut window, &["Format", "JPEG"]);
    window.enter("Largest size", "1");
    window.expect("Not with these settings");
    window.enter("Largest size", "30");
    assert!((24_000..=30_000).contains(&finish(&mut window, "small.jpg").metadata().unwrap().len()));
}

#[test]
#[cfg(feature = "lossy-webp")]
fn a_webp_has_a_quality_or_no_loss() {
    let mut window = Window::new();
    export(&mut window, &["Format", "WebP"]);
    window.enter("Quality value", "20");
    assert_ne!(*read(&finish(&mut window, "lossy.webp")), disc());
    export(&mut window, &["Lossless"]);
    assert_eq!(*read(&finish(&mut window, "whole.webp")), disc());
}

#[test]
fn an_export_keeps_the_metadata_that_is_chosen() {
    let mut window = Window::new();
    let mut picture = Picture::from(disc());
    picture.metadata.xmp =
        Some("<x:xmpmeta><rdf:Description xmp:CreateDate='2020' exif:GPSLatitude='51,30N'/></x:xmpmeta>".into());
    let options = SaveOptions { metadata: MetadataPolicy::All, ..SaveOptions::default() };
    codec::save(&window.path("photo.png"), &picture, &options).unwrap();
    window.open("photo.png");
    for (choice, expected) in [("All but the place", [true, false]), ("All", [true; 2]), ("None", [false; 2])] {
        export(&mut window, &["Metadata", choice]);
        let saved = codec::load(&finish(&mut window, &format!("{choice}.png"))).unwrap().picture;
        let xmp = saved.metadata.xmp.unwrap_or_default();
        assert_eq!(["2020", "51,30N"].map(|words| xmp.contains(words)), expected, "{choice}");
    }
}

#[test]
fn a_figure_holds_both_pictures_pixel_for_pixel_over_their_labels() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "File", "Export a figure…"]);
    let figure = read(&window.choose("figure.png"));
    let right = figure.width() - 160;
    let holds = |picture: &Raster, left: usize| {
        (0..120).all(|y| figure.row::<u8>(y)[3 * left..][..480] == *picture.row::<u8>(y))
    };
    assert!(holds(&disc(), 0) && holds(&window.result(), right));
    assert!(right < 170 && figure.height() < 150, "{figure:?}");
    let ink = |left: usize| {
        (120..figure.height())
            .flat_map(|y| &figure.row::<u8>(y)[3 * left..][..480])
            .filter(|level| **level < 128)
            .count()
    };
    assert!(0 < ink(0) && ink(0) < ink(right), "the blur's label is the longer");
}

#[test]
fn the_profile_and_the_histogram_are_exported_as_csv() {
    let mut window = Window::new();
    window.menu(&["Add Sobel", "Profile line"]);
    window.drag_on(0, &[[70.5 / 160.0, 60.5 / 120.0], [90.5 / 160.0, 60.5 / 120.0]]);
    window.click("Export the profile as CSV…");
    let profile = std::fs::read_to_string(window.choose("line.csv")).unwrap();
    let first = format!("0.00,70,60,230,{},30,{}", disc().sample(70, 60, 1), window.result().sample(70, 60, 0));
    assert!(
        profile.starts_with(&format!("distance,x,y,Original red,Original green,Original blue,Result grey\n{first}\n")),
        "{profile}"
    );

    window.click("Export the histogram as CSV…");
    let histogram = std::fs::read_to_string(window.choose("counts.csv")).unwrap();
    let count = |level: u8| window.result().bytes().iter().filter(|found| **found == level).count();
    assert!(histogram.lines().skip(1).eq((0..=255).map(|level| format!("{level},{}", count(level)))));
}

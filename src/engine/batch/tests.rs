use super::*;
use crate::ops::testing::step;
use crate::raster::{Channels, Raster};

struct Folder(tempfile::TempDir);

impl Folder {
    /// Each file is a picture of one pixel at its level, whatever its extension.
    fn with(pictures: &[(&str, u8)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, level) in pictures {
            std::fs::create_dir_all(folder.at(name).parent().unwrap()).unwrap();
            std::fs::write(folder.at(name), [b"P5 1 1 255\n".as_slice(), &[*level]].concat()).unwrap();
        }
        folder
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn batch(&self, inputs: &[&str], output: &str, existing: Option<Existing>, steps: &[Step]) -> Batch {
        let inputs: Vec<_> = inputs.iter().map(|name| self.at(name)).collect();
        Batch::new(&inputs, Destination { existing, ..Destination::new(&self.at(output)) }, steps).unwrap()
    }

    /// Each picture's name and level, such as `a.png 3`.
    fn listing(&self, name: &str) -> Vec<String> {
        let line = |path: PathBuf| {
            Some(format!("{} {}", path.file_name()?.display(), codec::load(&path).ok()?.picture.raster.bytes()[0]))
        };
        pictures_in(&self.at(name)).unwrap().into_iter().filter_map(line).collect()
    }
}

fn brightened(_: &Item, picture: &Picture) -> Result<Picture> {
    Ok(Raster::from_samples(1, 1, Channels::Grey, &[picture.raster.bytes()[0] + 10]).into())
}

/// Adds 10 to each picture, and gives the notices and errors.
fn brighten(batch: &Batch) -> Vec<String> {
    let said = Mutex::new(Vec::new());
    let report =
        |_: &Item, outcome: Result<_>| lock(&said).extend(outcome.unwrap_or_else(|error| vec![error.to_string()]));
    batch.run(brightened, report, &Cancel::default()).unwrap();
    said.into_inner().unwrap()
}

#[test]
fn no_input_or_result_is_overwritten_and_a_bad_file_stops_nothing() {
    let folder = Folder::with(&[("one/a.png", 1), ("one/a-2.png", 2), ("one/b.png", 3)]);
    std::fs::write(folder.at("one/0-broken.png"), "no picture").unwrap();
    std::fs::write(folder.at("one/notes.txt"), "no picture, and no error").unwrap();
    let said = brighten(&folder.batch(&["one"], "one", Some(Existing::Replace), &[]));
    assert_eq!(said.iter().filter(|line| line.starts_with("cannot open")).count(), 1);
    assert_eq!(folder.listing("one"), ["a-2-2.png 12", "a-2.png 2", "a-3.png 11", "a.png 1", "b-2.png 13", "b.png 3"]);
}

#[test]
fn a_picture_beside_an_input_is_kept_with_a_notice() {
    let folder = Folder::with(&[("in/cup.pgm", 1), ("in/cup.png", 2)]);
    let said = brighten(&folder.batch(&["in/cup.pgm"], "in", None, &[step("cutout")]));
    assert_eq!(folder.listing("in"), ["cup-2.png 11", "cup.pgm 1", "cup.png 2"]);
    assert!(said[0].contains("cup.png is kept"), "{said:?}");
}

#[test]
fn earlier_results_are_replaced_skipped_or_kept_beside() {
    for (existing, expected) in [
        (None, &["a.png 11"][..]),
        (Some(Existing::Skip), &["a.png 5"]),
        (Some(Existing::Rename), &["a-2.png 11", "a.png 5"]),
    ] {
        let folder = Folder::with(&[("in/a.png", 1), ("in/done/a.png", 5)]);
        brighten(&folder.batch(&["in/a.png", "in/done"], "in/done", existing, &[]));
        assert_eq!(folder.listing("in/done"), expected);
    }
}

#[test]
fn an_output_folder_named_among_input_folders_loses_nothing() {
    let folder = Folder::with(&[("one/a.png", 1), ("two/a.png", 2)]);
    brighten(&folder.batch(&["one", "two"], "one", None, &[]));
    assert_eq!(folder.listing("one"), ["a-2.png 12", "a.png 1"]);
}

#[test]
fn inputs_of_one_name_get_numbers_that_fit_a_file_name() {
    let names = ["one", "two"].map(|folder| format!("{folder}/{}.png", "é".repeat(125)));
    let folder = Folder::with(&[(&names[0], 1), (&names[1], 2)]);
    let batch = folder.batch(&["one", "two"], "out", None, &[]);
    let name = |index: usize| batch.items[index].output.file_name().unwrap().to_str().unwrap();
    assert!(name(0).len() == 254 && name(1).len() <= 255 && name(1).ends_with("é-2.png"));
}

#[cfg(unix)]
#[test]
fn a_pipe_among_the_pictures_is_passed_over() {
    let folder = Folder::with(&[("in/a.png", 1)]);
    assert!(std::process::Command::new("mkfifo").arg(folder.at("in/b.png")).status().unwrap().success());
    for inputs in [&["in"][..], &["in/a.png", "in/b.png"]] {
        assert_eq!(folder.batch(inputs, "out", None, &[]).items.len(), 1);
    }
}

#[test]
fn a_picture_that_ran_out_of_memory_is_tried_again_alone() {
    let folder = Folder::with(&[("in/a.png", 1)]);
    let mut is_crowded = true;
    let compute = |item: &Item, picture: &Picture| match std::mem::take(&mut is_crowded) {
        true => Err(Error::OutOfMemory { bytes: 1 }),
        false => brightened(item, picture),
    };
    folder
        .batch(&["in"], "out", None, &[])
        .run(compute, |_, outcome| assert!(outcome.is_ok()), &Cancel::default())
        .unwrap();
    assert_eq!(folder.listing("out"), ["a.png 11"]);
}

#[test]
fn cancelling_leaves_the_rest_unwritten() {
    let names: Vec<_> = (0..20).map(|index| format!("in/{index}.png")).collect();
    let folder = Folder::with(&names.iter().map(|name| (name.as_str(), 0)).collect::<Vec<_>>());
    let cancel = Cancel::default();
    assert_eq!(
        folder.batch(&["in"], "out", None, &[]).run(brightened, |_, _| cancel.cancel(), &cancel),
        Err(Error::Cancelled)
    );
    assert!((1..=LANES).contains(&folder.listing("out").len()));
}

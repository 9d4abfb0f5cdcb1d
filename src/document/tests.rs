use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::error::Error;
use crate::ops::testing::{seeded, step};

const VERSION_1: &str = include_str!("../../tests/data/version-1.diptych");
const PLAIN: &str = "version = 1\n\n[[step]]\nop = \"resize\"\nwidth = 60\nno-antialias = true\nfilter = \"area\"\n";

fn parse(text: &str) -> Result<Recipe, Error> {
    Recipe::parse(text, Path::new("work"))
}

#[test]
fn a_version_1_project_reads_as_it_was_saved() {
    let mut cutout = step("cutout rect=0.125,0.04,0.68,0.94 edge=hard background=#ff8800");
    cutout.settings.set_text("strokes", "keep 0.02 0.4,0.5 0.45,0.5; remove 0.01 0.15,0.1").unwrap();
    let recipe = parse(VERSION_1).unwrap();
    assert_eq!(recipe.image.unwrap(), Path::new("work/photos/cup.png"));
    assert_eq!(recipe.chain.steps(), [step("resize width=120 filter=bicubic linear-light"), cutout]);
    assert_eq!(recipe.chain.links[2], Link { step: step("sobel gain=2.5"), enabled: false });
}

#[test]
fn recipes_read_as_people_type_them() {
    for text in [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        PLAIN.replace("60", "60.0  # small"),
        PLAIN.replace("60", "\"60\""),
        PLAIN.replace("area", "Area").replace("resize", "RESIZE"),
        PLAIN.replace("no-antialias", "No_Antialias").replace("[[step]]", "[[Step]]"),
        PLAIN.replace("version = 1", ""),
    ] {
        assert_eq!(parse(&text).unwrap().chain.steps(), [step("resize width=60 no-antialias filter=area")], "{text}");
    }
}

#[test]
fn a_rectangle_is_text_or_a_list() {
    for rect in ["\"0.1,0.2,0.5,1.0\"", "[0.1, 0.2, 0.5, 1]", "[\"10%\", \"20%\", \"50%\", \"100%\"]"] {
        let recipe = parse(&format!("[[step]]\nop = 'cutout'\nrect = {rect}")).unwrap();
        assert_eq!(recipe.chain.steps(), [step("cutout rect=0.1,0.2,0.5,1.0")], "{rect}");
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (old, new, expected) in [
        ("width", "widht", "line 5: there is no setting \"widht\""),
        ("\"resize\"", "\"shrink\"", "line 4: there is no operation \"shrink\""),
        ("60", "-1", "line 5: width must be"),
        ("60", "1,5", "line 5: `width = 1,5` is not valid TOML"),
        ("60", "60\nWidth = 70", "line 6: width is given twice"),
        ("[[step]]", "[step]", "line 3: each step must start with [[step]]"),
        ("[[step]]", "[[steps]]", "line 3: there is no key \"steps\""),
        ("op = \"resize\"", "", "line 3: this step has no op"),
        ("version = 1", "layers = 3\nversion = 2", "line 2: version 2 is from a newer Diptych"),
        (PLAIN, "# nothing", "line 1: the recipe is empty"),
    ] {
        let message = parse(&PLAIN.replace(old, new)).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn size_and_steps_have_limits() {
    let steps = |count| parse(&"[[step]]\nop = 'sobel'\n".repeat(count));
    assert_eq!(steps(MOST_STEPS).unwrap().chain.links.len(), MOST_STEPS);
    assert!(steps(MOST_STEPS + 1).unwrap_err().to_string().contains("limit of 64 steps"));

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(5 << 20).unwrap();
    assert!(Recipe::load(file.path()).unwrap_err().to_string().contains("limit of 4 MB"));
}

/// The saved project with pieces cut out, and scraps of TOML put in their place.
fn damaged_recipes() -> impl Strategy<Value = String> {
    let scraps =
        ["[", "]]", "{", "\"", "'''", "=", "\n", ",", ".", "-", "%", "nan", "1e999", "0x7f", "写", "\0", "9", ""];
    let edit = (0..VERSION_1.len(), 0..6usize, prop::sample::select(scraps.to_vec()), 1..3usize);
    prop::collection::vec(edit, 1..4).prop_map(|edits| {
        let mut text = VERSION_1.to_string();
        for (at, length, scrap, times) in edits {
            let range = text.floor_char_boundary(at)..text.floor_char_boundary(at + length);
            text.replace_range(range, &scrap.repeat(times));
        }
        text
    })
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn a_damaged_recipe_is_refused_by_line_or_read_whole(text in damaged_recipes()) {
        match parse(&text) {
            Err(error) => prop_assert!(error.to_string().starts_with("line "), "{error}"),
            #[cfg(feature = "gui")]
            Ok(Recipe { chain, .. }) => {
                let written = |chain| Recipe { image: None, chain }.to_toml(Path::new("work"), &text).unwrap();
                let first = written(chain);
                prop_assert_eq!(parse(&written(parse(&first).unwrap().chain)), parse(&first));
            }
            #[cfg(not(feature = "gui"))]
            Ok(recipe) => prop_assert!(recipe.chain.links.len() <= 3),
        }
    }
}

#[test]
fn deep_nesting_is_refused() {
    assert!(parse(&format!("[[step]]\nop = 'blur'\nsigma = {}{}", "[".repeat(50_000), "]".repeat(50_000))).is_err());
}

#[cfg(feature = "gui")]
#[test]
fn a_project_moves_with_its_folder() {
    let root = tempfile::tempdir().unwrap();
    let (before, after) = (root.path().join("before"), root.path().join("after"));
    for folder in ["projects", "photos"] {
        std::fs::create_dir_all(before.join(folder)).unwrap();
    }
    std::fs::write(before.join("photos/写真 '1'.png"), "pixels").unwrap();
    let saved = Recipe { image: Some(before.join("photos/写真 '1'.png")), ..parse(VERSION_1).unwrap() };
    saved.save(&before.join("projects/a.diptych")).unwrap();
    std::fs::rename(&before, &after).unwrap();

    let loaded = Recipe::load(&after.join("projects/a.diptych")).unwrap();
    assert_eq!(loaded.chain, saved.chain);
    assert_eq!(std::fs::read(loaded.image.unwrap()).unwrap(), b"pixels");
}

#[cfg(feature = "gui")]
#[test]
fn a_command_line_keeps_any_file_name_as_text() {
    let steps = [step("resize width=60 no-antialias"), step("sobel")];
    let line = command_line(&steps, Path::new("-a $(b); 'c'.png"), Path::new("out.png"), Shell::Posix).unwrap();
    let first = ["diptych", "resize", "./-a $(b); 'c'.png", "-o", "-", "--width", "60", "--no-antialias"];
    assert_eq!(shlex::split(&line).unwrap(), [&first[..], &["|", "diptych", "sobel", "-", "-o", "out.png"]].concat());
}

#[cfg(feature = "gui")]
#[test]
fn a_command_line_is_quoted_for_the_shells_of_windows() {
    let steps = [step("crop rect=1,2,30,40"), step("sobel")];
    let line = |shell| command_line(&steps, Path::new(r"D:\%OS%\Jo’s $a & 'b'.png"), Path::new("out.png"), shell);
    assert_eq!(
        line(Shell::Cmd).unwrap(),
        r#"diptych crop "D:\\"%"OS"%"\Jo’s $a & 'b'.png" -o - --rect "1,2,30,40" | diptych sobel - -o out.png"#
    );
    assert_eq!(
        line(Shell::PowerShell).unwrap(),
        "diptych crop 'D:\\%OS%\\Jo’’s $a & ''b''.png' -o out.png --rect '1,2,30,40'; \
            if ($?) { diptych sobel out.png -o out.png }"
    );
}

#[cfg(feature = "gui")]
#[test]
fn a_path_is_read_with_either_slash_and_written_with_the_one_that_every_system_reads() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, image) = (folder.path(), folder.path().join("фото").join("a.png"));
    std::fs::create_dir(folder.join("фото")).unwrap();
    std::fs::write(&image, "pixels").unwrap();
    let recipe = Recipe::parse(r"image = 'фото\a.png'", folder).unwrap();
    assert_eq!(recipe.image, Some(image));
    assert_eq!(recipe.to_toml(folder, "").unwrap(), "version = 1\nimage = \"фото/a.png\"\n");
}

#[cfg(all(windows, feature = "gui"))]
#[test]
fn a_picture_on_another_drive_keeps_its_whole_path() {
    let recipe = Recipe { image: Some(r"Q:\photos\a.png".into()), ..Recipe::default() };
    let folder = std::env::temp_dir();
    assert_eq!(Recipe::parse(&recipe.to_toml(&folder, "").unwrap(), &folder).unwrap(), recipe);
}

#[cfg(feature = "gui")]
#[test]
fn saving_keeps_every_comment_with_its_line() {
    let earlier = "# For the shop\nversion = 1\n\n# Soft\n[[step]]  # first\nop = 'blur'\n# Not more\nSigma = 3  # tried 4\n\
        border = 'wrap'  # tiles\n\n# Edges\n[[step]]\nop = 'sobel'\n\n[[step]]\nop = 'cutout'\nrect = [1, 2,  # corner\n30, 40]\n# End\n";
    let links = ["cutout rect=1,2,30,40", "blur sigma=5"].map(|words| Link { step: step(words), enabled: true });
    let recipe = Recipe { image: None, chain: Chain { links: links.into() } };
    let expected = "# For the shop\nversion = 1\n\n[[step]]\nop = \"cutout\"\n# corner\nrect = \"1,2,30,40\"\n\n\
        # Soft\n# tiles\n[[step]]  # first\nop = \"blur\"\n# Not more\nsigma = 5  # tried 4\n\n# Edges\n# End\n";
    assert_eq!(recipe.to_toml(Path::new("work"), earlier).unwrap(), expected);
    assert_eq!(recipe.to_toml(Path::new("work"), expected).unwrap(), expected);
}

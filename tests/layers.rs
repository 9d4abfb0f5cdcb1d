//! Imports go down the list of layers, and never up.

use std::path::{Path, PathBuf};

const LAYERS: [&str; 18] = [
    "cli", "gui", "preview", "lab", "engine", "segment", "document", "compare", "ops", "imgproc", "gpu", "ptx", "cpu",
    "codec", "param", "raster", "cancel", "error",
];

/// Each source file outside the tests, with its text up to any tests of its own. Tests may use any layer.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.file_stem().is_some_and(|name| name == "tests" || name == "testing") {
        return Vec::new();
    }
    if let Ok(folder) = path.read_dir() {
        return folder.flatten().flat_map(|entry| sources(&entry.path())).collect();
    }
    let text = std::fs::read_to_string(path).expect("a readable source file");
    vec![(path.into(), text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default().into())]
}

/// The first name of each path that follows `prefix`, as in `crate::ops::Step` or `crate::{codec, cpu}`.
fn names_after<'a>(prefix: &str, text: &'a str) -> Vec<&'a str> {
    let first_name =
        |path: &'a str| path.trim().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
    let paths = |rest: &'a str| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap_or_default().split(',').collect(),
        None => vec![rest],
    };
    text.split(prefix).skip(1).flat_map(paths).filter_map(first_name).collect()
}

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

#[test]
fn no_layer_imports_from_one_above_it() {
    let mut upward = Vec::new();
    for entry in source_folder().read_dir().unwrap().flatten() {
        let path = entry.path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&name) {
            continue;
        }
        let rank = LAYERS.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} is in no layer"));
        for (file, text) in sources(&path) {
            let above = names_after("crate::", &text).into_iter().filter(|used| LAYERS[..rank].contains(used));
            upward.extend(above.map(|used| format!("{} uses {used}", file.display())));
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn the_architecture_lists_the_layers_in_this_order() {
    let page = std::fs::read_to_string(source_folder().with_file_name("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(rows.filter(|name| LAYERS.contains(name)).collect::<Vec<_>>(), LAYERS);
}

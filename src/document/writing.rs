//! Writing a recipe or a project.

use std::path::{Component, Path, PathBuf};

use super::comments::{Comments, Section};
use super::recipe::{MOST_BYTES, PRIOR_KEY, VERSION, folder_of};
use super::{Link, Recipe};
use crate::codec;
use crate::error::{Error, Result};
use crate::param::Value;

pub const PROJECT_EXTENSION: &str = "diptych";

impl Recipe {
    pub const EXTENSIONS: [&str; 2] = [PROJECT_EXTENSION, "toml"];

    pub fn is_named_like_one(path: &Path) -> bool {
        path.extension().is_some_and(|found| Self::EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        self.save_with_comments(path, "").map(drop)
    }

    /// Keeps the comments of `earlier`, an earlier text of this recipe. Returns the text written.
    pub fn save_with_comments(&self, path: &Path, earlier: &str) -> Result<String> {
        let text = self.to_toml(&folder_of(path), earlier).map_err(|cause| Error::save(path, cause))?;
        if text.len() > MOST_BYTES {
            return Err(Error::save(path, format!("its strokes are past a recipe's limit of {} MB", MOST_BYTES >> 20)));
        }
        codec::write_atomically(path, text.as_bytes()).map(|()| text)
    }

    /// Whether two texts differ in no more than their comments and layout.
    pub fn mean_the_same(first: &str, second: &str) -> bool {
        let [first, second] = [first, second].map(|text| Self::parse(text, Path::new("")));
        first.is_ok() && first == second
    }

    /// Paths are written relative to `folder`, and settings at their defaults are left out.
    pub(super) fn to_toml(&self, folder: &Path, earlier: &str) -> Result<String> {
        let Comments { top, steps, end } = Comments::read(earlier);
        let mut entries = vec![("version", VERSION.to_string())];
        if let Some(image) = &self.image {
            entries.push(("image", quoted(&relative(image, folder)?)));
        }
        let mut text = String::new();
        top.write(None, &entries, &mut text);

        let earlier_links = Self::parse(earlier, folder).unwrap_or_default().chain.links;
        let mut sections: Vec<_> = steps.into_iter().map(Some).collect();
        for (link, earlier) in self.chain.links.iter().zip(counterparts(&self.chain.links, &earlier_links)) {
            let section = earlier.and_then(|index| sections.get_mut(index)?.take()).unwrap_or_default();
            text.push('\n');
            section.write(Some("[[step]]"), &entries_of(link, folder)?, &mut text);
        }
        // The comments of a step that was removed are kept, at the end.
        let left_over: Vec<_> = sections.into_iter().flatten().flat_map(Section::into_lines).chain(end).collect();
        if !left_over.is_empty() {
            text += &format!("\n{}\n", left_over.join("\n"));
        }
        Ok(text)
    }
}

/// For each link, which of `earlier` it was: an equal one if there is one, and else one of the same operation.
fn counterparts(links: &[Link], earlier: &[Link]) -> Vec<Option<usize>> {
    let mut found = vec![None; links.len()];
    let tests: [fn(&Link, &Link) -> bool; 2] = [|a, b| a == b, |a, b| a.step.operation == b.step.operation];
    for is_match in tests {
        for (index, link) in links.iter().enumerate() {
            let is_free = |old: &usize| !found.contains(&Some(*old));
            found[index] =
                found[index].or((0..earlier.len()).filter(is_free).find(|old| is_match(link, &earlier[*old])));
        }
    }
    found
}

fn entries_of(link: &Link, folder: &Path) -> Result<Vec<(&'static str, String)>> {
    let mut entries = vec![("op", quoted(link.step.operation.name))];
    if !link.enabled {
        entries.push(("enabled", "false".into()));
    }
    for (param, value) in link.step.settings.changed() {
        let written = match value {
            Value::Real(_) | Value::Whole(_) | Value::Flag(_) => value.to_string(),
            Value::File(path) => quoted(&relative(path, folder)?),
            Value::Strokes(strokes) => {
                let lines: String = strokes.iter().map(|stroke| format!("    \"{stroke}\",\n")).collect();
                format!("[\n{lines}]")
            }
            _ => quoted(&value.to_string()),
        };
        entries.push((param.name, written));
    }
    entries.extend(link.step.prior.as_ref().map(|prior| (PRIOR_KEY, quoted(&prior.to_string()))));
    Ok(entries)
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

pub(super) fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::invalid(format!("the name {} cannot be written as text", path.display())))
}

/// With forward slashes, which every system reads. A path on another drive stays absolute.
fn relative(path: &Path, folder: &Path) -> Result<String> {
    // `..` leaves a linked folder by its real parent, so both are taken as they really lie.
    let real = |folder: &Path| Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.into());
    let (from, to) = (real(folder), real(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default()));
    let shared = from.components().zip(to.components()).take_while(|(from, to)| from == to).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let route: PathBuf = up.chain(to.components().skip(shared)).collect();
    Ok(if route.is_absolute() {
        as_text(path)?.into()
    } else {
        as_text(&route)?.replace(std::path::MAIN_SEPARATOR, "/")
    })
}

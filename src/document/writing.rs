//! Writing a recipe or a project.

use std::path::{Component, Path, PathBuf};

use super::Recipe;
use super::recipe::{MOST_BYTES, PRIOR_KEY, VERSION};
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
        let real = if path.is_symlink() { path.canonicalize().unwrap_or(path.into()) } else { path.into() };
        let text = self.to_toml(real.parent().unwrap_or(&real)).map_err(|cause| Error::save(path, cause))?;
        if text.len() > MOST_BYTES {
            return Err(Error::save(path, format!("its strokes are past a recipe's limit of {} MB", MOST_BYTES >> 20)));
        }
        codec::write_atomically(path, text.as_bytes())
    }

    /// Paths are written relative to `folder`, and settings at their defaults are left out.
    pub(super) fn to_toml(&self, folder: &Path) -> Result<String> {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let file = |path: &Path| relative(path, folder).map(|text| quoted(&text));
        let mut text = format!("version = {VERSION}\n");
        if let Some(image) = &self.image {
            text += &format!("image = {}\n", file(image)?);
        }
        for link in &self.chain.links {
            text += &format!("\n[[step]]\nop = {}\n", quoted(link.step.operation.name));
            if !link.enabled {
                text += "enabled = false\n";
            }
            for (param, value) in link.step.settings.changed() {
                let written = match value {
                    Value::Real(_) | Value::Whole(_) | Value::Flag(_) => value.to_string(),
                    Value::File(path) => file(path)?,
                    Value::Strokes(strokes) => {
                        let lines: String = strokes.iter().map(|stroke| format!("    \"{stroke}\",\n")).collect();
                        format!("[\n{lines}]")
                    }
                    _ => quoted(&value.to_string()),
                };
                text += &format!("{} = {written}\n", param.name);
            }
            if let Some(prior) = &link.step.prior {
                text += &format!("{PRIOR_KEY} = \"{prior}\"\n");
            }
        }
        Ok(text)
    }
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

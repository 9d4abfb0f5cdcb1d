//! Reading a recipe: TOML whose keys are the flags' names. A project is one that names its image.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Chain, Link, MOST_STEPS};
use crate::error::{Error, Result};
use crate::ops::{Prior, Step};
use crate::param::Value;

/// The key of a step's prior.
pub(super) const PRIOR_KEY: &str = "map";
pub(super) const VERSION: u32 = 1;
pub(super) const MOST_BYTES: usize = 4 << 20;

/// Its paths are ready to open: only in the file are they relative to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub image: Option<PathBuf>,
    pub chain: Chain,
}

/// What is wrong, and at which bytes of the text.
struct Fault(Range<usize>, String);

type Item<'a> = Spanned<DeValue<'a>>;

/// A key, where it stands, and its value.
type Entry<'a> = (String, Range<usize>, &'a Item<'a>);

impl Recipe {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self::load_with_text(path)?.0)
    }

    pub fn load_with_text(path: &Path) -> Result<(Self, String)> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|cause| Error::open(path, cause))?;
        if bytes.len() > MOST_BYTES {
            return Err(Error::open(path, format!("it is past a recipe's limit of {} MB", MOST_BYTES >> 20)));
        }
        let text = str::from_utf8(&bytes).map_err(|_| Error::open(path, "a recipe must be UTF-8 text"))?;
        let recipe = Self::parse(text, &folder_of(path)).map_err(|cause| Error::open(path, cause))?;
        Ok((recipe, text.into()))
    }

    /// Relative paths start from `folder`.
    pub(super) fn parse(text: &str, folder: &Path) -> Result<Self> {
        let table = DeTable::parse(text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let line = text.lines().nth(line_number(text, span.start) - 1).unwrap_or_default().trim();
            Fault(span, format!("`{line:.60}` is not valid TOML: {}", error.message()))
        });
        table
            .and_then(|table| read_recipe(table.get_ref(), folder))
            .map_err(|Fault(span, cause)| Error::invalid(format!("line {}: {cause}", line_number(text, span.start))))
    }
}

/// The folder that a recipe's paths start from. Through a link, that is where the file really lies.
pub(super) fn folder_of(path: &Path) -> PathBuf {
    let real = if path.is_symlink() { path.canonicalize().unwrap_or(path.into()) } else { path.into() };
    real.parent().unwrap_or(&real).into()
}

/// Someone on Windows may have typed the path with backslashes, which elsewhere can also be part of a name.
fn located(path: &Path, folder: &Path) -> PathBuf {
    let as_written = folder.join(path);
    let with_slashes = path.to_str().map(|text| folder.join(text.replace('\\', "/")));
    with_slashes.filter(|other| !as_written.exists() && other.exists()).unwrap_or(as_written)
}

fn line_number(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

fn read_recipe(table: &DeTable, folder: &Path) -> Result<Recipe, Fault> {
    // First, because nothing else in a newer file need make sense.
    if let Some(version) = find(table, "version") {
        check_version(version)?;
    }
    let mut recipe = Recipe::default();
    for (name, span, item) in entries(table)? {
        match (name.as_str(), item.get_ref()) {
            ("version", _) => {}
            ("image", DeValue::String(path)) => recipe.image = Some(located(Path::new(path.as_ref()), folder)),
            ("image", _) => return Err(Fault(span, "image must be a file name in quotes".into())),
            ("step", DeValue::Array(steps)) => {
                if let Some(extra) = steps.get(MOST_STEPS) {
                    return Err(Fault(extra.span(), format!("a recipe has a limit of {MOST_STEPS} steps")));
                }
                recipe.chain.links = steps.iter().map(|step| read_link(step, folder)).collect::<Result<_, _>>()?;
            }
            ("step", _) => return Err(Fault(span, STEP_HEADING.into())),
            _ => {
                return Err(Fault(span, format!("there is no key \"{name:.60}\"; there are version, image, [[step]]")));
            }
        }
    }
    if table.is_empty() {
        return Err(Fault(0..0, "the recipe is empty".into()));
    }
    Ok(recipe)
}

const STEP_HEADING: &str = "each step must start with [[step]], in double brackets";

fn check_version(item: &Item) -> Result<(), Fault> {
    let text = as_typed(item)?;
    let cause = match text.trim().parse::<f64>() {
        Ok(version) if version == f64::from(VERSION) => return Ok(()),
        Ok(version) if version > f64::from(VERSION) => {
            format!("version {text:.20} is from a newer Diptych, and this one reads version {VERSION}")
        }
        _ => format!("version must be {VERSION}, not \"{text:.20}\""),
    };
    Err(Fault(item.span(), cause))
}

fn read_link(item: &Item, folder: &Path) -> Result<Link, Fault> {
    let table = item.get_ref().as_table().ok_or_else(|| Fault(item.span(), STEP_HEADING.into()))?;
    let missing = || Fault(item.span(), "this step has no op, such as op = \"blur\"".into());
    let op = find(table, "op").ok_or_else(missing)?;
    let step = Step::named(&as_typed(op)?).map_err(|error| Fault(op.span(), error.to_string()))?;
    let mut link = Link { step, enabled: true };
    for (name, span, item) in entries(table)? {
        let (text, settings) = (as_typed(item)?, &mut link.step.settings);
        let outcome = match name.as_str() {
            "op" => Ok(()),
            PRIOR_KEY if link.step.operation.guidance.is_some() => Prior::parse(text.trim())
                .map(|prior| link.step.prior = Some(prior.into()))
                .ok_or_else(|| Error::invalid(format!("{PRIOR_KEY} must be as Diptych saved it, or left out"))),
            "enabled" => (text.to_ascii_lowercase().parse().map(|enabled| link.enabled = enabled))
                .map_err(|_| Error::invalid(format!("enabled must be true or false, not \"{text:.60}\""))),
            name => settings.set_text(name, &text).and_then(|()| match settings.get(name) {
                Some(Value::File(path)) => settings.set(name, Some(Value::File(located(path, folder)))),
                _ => Ok(()),
            }),
        };
        outcome.map_err(|error| Fault(span, error.to_string()))?;
    }
    Ok(link)
}

/// `No_Antialias` means `no-antialias`.
pub(super) fn plain_key(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "-")
}

fn find<'a>(table: &'a DeTable, name: &str) -> Option<&'a Item<'a>> {
    table.iter().find(|(key, _)| plain_key(key.get_ref()) == name).map(|(_, item)| item)
}

/// In the order written, so that the first fault is the one named.
fn entries<'a>(table: &'a DeTable) -> Result<Vec<Entry<'a>>, Fault> {
    let mut entries: Vec<_> = table.iter().map(|(key, item)| (plain_key(key.get_ref()), key.span(), item)).collect();
    entries.sort_by_key(|(_, span, _)| span.start);
    let mut seen = std::collections::HashSet::new();
    match entries.iter().find(|(name, ..)| !seen.insert(name.clone())) {
        Some((name, span, _)) => Err(Fault(span.clone(), format!("{name:.60} is given twice"))),
        None => Ok(entries),
    }
}

/// A value as it would be typed after a flag, so that both pass the same checks.
fn as_typed(item: &Item) -> Result<String, Fault> {
    Ok(match item.get_ref() {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.to_string(), |number| number.to_string()),
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Boolean(on) => on.to_string(),
        DeValue::Datetime(time) => time.to_string(),
        DeValue::Array(items) => {
            // Strokes, and the rows of a matrix.
            let is_row = |item: &Item| {
                item.get_ref().is_array() || item.get_ref().as_str().is_some_and(|text| text.trim().contains(' '))
            };
            let separator = if items.iter().any(is_row) { ";" } else { "," };
            items.iter().map(as_typed).collect::<Result<Vec<_>, _>>()?.join(separator)
        }
        DeValue::Table(_) => return Err(Fault(item.span(), "a plain value is expected here, not a table".into())),
    })
}

//! The comments in a recipe's text, each with the line that it belongs to, so that saving keeps them.

use toml_edit::{Decor, DocumentMut, Item, RawString, Table, Value};

use super::recipe::plain_key;

/// The comments on one line of TOML.
#[derive(Default)]
pub(super) struct Remark {
    above: Vec<String>,
    beside: Option<String>,
}

/// The comments of the file's top, or of one step.
#[derive(Default)]
pub(super) struct Section {
    heading: Remark,
    keys: Vec<(String, Remark)>,
}

#[derive(Default)]
pub(super) struct Comments {
    pub top: Section,
    /// In the file's order.
    pub steps: Vec<Section>,
    pub end: Vec<String>,
}

impl Comments {
    /// Text that is not TOML has none.
    pub fn read(text: &str) -> Self {
        let Ok(mut document) = text.parse::<DocumentMut>() else { return Self::default() };
        let is_steps = |key: &str, item: &Item| plain_key(key) == "step" && item.is_array_of_tables();
        let tables = document.iter().filter(|(key, item)| is_steps(key, item));
        let steps = tables.filter_map(|(_, item)| item.as_array_of_tables()).flatten().map(Section::of).collect();
        document.retain(|key, item| !is_steps(key, item));
        Self { top: Section::of(&document), steps, end: lines(Some(document.trailing())) }
    }
}

impl Section {
    fn of(table: &Table) -> Self {
        let heading = Remark { above: lines(table.decor().prefix()), beside: lines(table.decor().suffix()).pop() };
        let remark = |(name, item): (&str, &Item)| {
            let (key, value) = (table.key(name)?, item.as_value()?);
            let above = [lines(key.leaf_decor().prefix()), inside(value)].concat();
            Some((plain_key(name), Remark { above, beside: lines(value.decor().suffix()).pop() }))
        };
        Self { heading, keys: table.iter().filter_map(remark).collect() }
    }

    /// Writes the section's lines with their comments. Those of keys that have gone stand on top.
    pub fn write(mut self, heading: Option<&str>, entries: &[(&str, String)], text: &mut String) {
        let mut body = String::new();
        for (name, value) in entries {
            let found = self.keys.iter().position(|(key, _)| key == name);
            let remark = found.map(|index| self.keys.remove(index).1).unwrap_or_default();
            remark.write(Some(&format!("{name} = {value}")), &mut body);
        }
        self.heading.above.extend(self.keys.into_iter().flat_map(|(_, remark)| remark.into_lines()));
        self.heading.write(heading, text);
        *text += &body;
    }

    pub fn into_lines(self) -> impl Iterator<Item = String> {
        let remarks = [self.heading].into_iter().chain(self.keys.into_iter().map(|(_, remark)| remark));
        remarks.flat_map(Remark::into_lines)
    }
}

impl Remark {
    fn into_lines(self) -> impl Iterator<Item = String> {
        self.above.into_iter().chain(self.beside)
    }

    fn write(self, line: Option<&str>, text: &mut String) {
        text.extend(self.above.iter().map(|comment| format!("{comment}\n")));
        match (line, self.beside) {
            (Some(line), Some(comment)) => *text += &format!("{line}  {comment}\n"),
            (Some(line), None) => *text += &format!("{line}\n"),
            (None, _) => {}
        }
    }
}

/// The comments in a stretch that holds only comments and white space.
fn lines(stretch: Option<&RawString>) -> Vec<String> {
    let text = stretch.and_then(RawString::as_str).unwrap_or_default();
    text.lines().map(str::trim).filter(|line| line.starts_with('#')).map(String::from).collect()
}

/// The comments between the brackets of a list, such as one of strokes.
fn inside(value: &Value) -> Vec<String> {
    let around = |decor: &Decor, value| [lines(decor.prefix()), inside(value), lines(decor.suffix())].concat();
    match value {
        Value::Array(items) => {
            items.iter().flat_map(|item| around(item.decor(), item)).chain(lines(Some(items.trailing()))).collect()
        }
        _ => Vec::new(),
    }
}

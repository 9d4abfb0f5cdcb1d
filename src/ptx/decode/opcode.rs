//! An instruction's modifiers, taken one by one so that none is overlooked.

use crate::ptx::float::Rounding;
use crate::ptx::types::Type;

pub struct Opcode<'a> {
    pub name: &'a str,
    modifiers: Vec<&'a str>,
}

impl<'a> Opcode<'a> {
    pub fn new(words: &'a [String]) -> Self {
        Self { name: &words[0], modifiers: words[1..].iter().map(String::as_str).collect() }
    }

    pub fn take<T>(&mut self, pick: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, picked) = self.modifiers.iter().enumerate().find_map(|(index, word)| Some((index, pick(word)?)))?;
        self.modifiers.remove(index);
        Some(picked)
    }

    pub fn has(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    pub fn has_all(&mut self, words: &[&str]) -> bool {
        words.iter().all(|word| self.has(word))
    }

    pub fn one_of(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take(|word| words.contains(&word).then_some(word))
    }

    /// Drops those that change nothing here.
    pub fn ignore(&mut self, harmless: impl Fn(&str) -> bool) {
        self.modifiers.retain(|word| !harmless(word));
    }

    pub fn ty(&mut self) -> Option<Type> {
        self.take(Type::named)
    }

    /// `.rn` and its like, or with a suffix of "i", `.rni` and its like.
    pub fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Rounding::Nearest),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    pub fn is_spent(&self) -> bool {
        self.modifiers.is_empty()
    }
}

//! The parser's place in the tokens. A rule that fails gives None, and `attempt` takes back what it read.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{Kind, Name, Token};

const DEEPEST: usize = 150;
/// Tokens that may be read for each one there is, since attempts within attempts could take for ever.
const READS_A_TOKEN: usize = 200;

pub struct Parser<'a> {
    pub tokens: &'a [Token],
    pub at: usize,
    pub type_names: Cow<'a, HashSet<Name>>,
    pub template_names: Cow<'a, HashSet<Name>>,
    /// Inside a template's arguments or a launch's, where `>` closes.
    pub in_angles: bool,
    depth: usize,
    patience: usize,
}

impl<'a> Parser<'a> {
    pub fn new(
        tokens: &'a [Token],
        type_names: Cow<'a, HashSet<Name>>,
        template_names: Cow<'a, HashSet<Name>>,
    ) -> Self {
        Self {
            tokens,
            at: 0,
            type_names,
            template_names,
            in_angles: false,
            depth: 0,
            patience: READS_A_TOKEN * (tokens.len() + 1),
        }
    }

    pub fn token(&self, ahead: usize) -> Option<&'a Token> {
        self.tokens.get(self.at + ahead)
    }

    /// Empty at the end.
    pub fn peek(&self, ahead: usize) -> &'a str {
        self.token(ahead).map_or("", |token| &token.text)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.tokens.len()
    }

    pub fn sees(&self, texts: &[&str]) -> bool {
        texts.iter().enumerate().all(|(ahead, text)| self.peek(ahead) == *text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.eat_all(&[text])
    }

    pub fn eat_all(&mut self, texts: &[&str]) -> bool {
        let sees = self.sees(texts);
        self.at += if sees { texts.len() } else { 0 };
        sees
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    pub fn name(&mut self) -> Option<Name> {
        self.token(0).filter(|token| token.kind == Kind::Name).map(|token| token.text.clone()).inspect(|_| self.at += 1)
    }

    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (at, in_angles) = (self.at, self.in_angles);
        self.patience = self.patience.checked_sub(1).filter(|_| self.depth < DEEPEST)?;
        self.depth += 1;
        let parsed = rule(self);
        (self.depth, self.in_angles) = (self.depth - 1, in_angles);
        if parsed.is_none() {
            self.at = at;
        }
        parsed
    }

    /// Items with commas between, up to and including `end`.
    pub fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.attempt(|parser| {
            parser.in_angles = end == ">";
            let mut items = Vec::new();
            while !parser.eat(end) {
                items.push(item(parser)?);
                (parser.eat(",") || parser.peek(0) == end).then_some(())?;
            }
            Some(items)
        })
    }

    /// One token, or if that opens a bracket, all up to the one that closes it.
    pub fn skip(&mut self) {
        let mut depth = 0;
        while !self.is_at_end() {
            match self.peek(0) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            self.at += 1;
            if depth <= 0 {
                return;
            }
        }
    }

    /// Up to one of these, outside any brackets.
    pub fn skip_to(&mut self, ends: &[&str]) {
        while !self.is_at_end() && !ends.contains(&self.peek(0)) {
            self.skip();
        }
    }
}

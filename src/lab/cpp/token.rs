//! C++ text as tokens.

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Name,
    Number,
    Text,
    Character,
    Sign,
    /// A whole `#pragma unroll` line.
    Pragma,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub text: Name,
    pub kind: Kind,
    pub file: usize,
    pub line: u32,
    /// Whether white space comes before it.
    pub spaced: bool,
    pub starts_line: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }
}

/// `<` and `>` always stand alone, since only the parser can tell a shift from a template or a launch.
const LONG_SIGNS: [&str; 19] =
    ["...", "::", "->", "++", "--", "&&", "||", "==", "!=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##", ".*"];

/// Without the comments.
pub fn tokens(text: &str, file: usize) -> Vec<Token> {
    let mut rest = text;
    let mut line = 1;
    let mut tokens = Vec::new();
    let (mut spaced, mut starts_line) = (false, true);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = match first {
            '/' if rest.starts_with("//") => (None, line_comment(rest)),
            '/' if rest.starts_with("/*") => (None, rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            '\\' if continues(rest) => (None, rest.find('\n').map_or(rest.len(), |end| end + 1)),
            'R' if rest.starts_with("R\"") => (Some(Kind::Text), raw_text(rest)),
            '"' => (Some(Kind::Text), quoted(rest, '"')),
            '\'' => (Some(Kind::Character), quoted(rest, '\'')),
            _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
            _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|next: char| next.is_ascii_digit()) => {
                (Some(Kind::Number), number(rest))
            }
            _ if in_name(first) => (Some(Kind::Name), rest.find(|next| !in_name(next)).unwrap_or(rest.len())),
            _ => (
                Some(Kind::Sign),
                LONG_SIGNS.iter().find(|sign| rest.starts_with(**sign)).map_or(first.len_utf8(), |sign| sign.len()),
            ),
        };
        let (piece, after) = rest.split_at(length);
        tokens.extend(kind.map(|kind| Token { text: piece.into(), kind, file, line, spaced, starts_line }));
        spaced = kind.is_none();
        starts_line = first == '\n' || starts_line && kind.is_none();
        line += piece.matches('\n').count() as u32;
        rest = after;
    }
    tokens
}

fn in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether the backslash that it starts with ends its line.
fn continues(text: &str) -> bool {
    text[1..].trim_start_matches([' ', '\t', '\r']).starts_with('\n')
}

fn line_comment(text: &str) -> usize {
    // In Shift JIS and GBK a character's second byte can be a backslash, which continues nothing.
    let goes_on = |before: &str| {
        before
            .trim_end_matches('\r')
            .strip_suffix('\\')
            .is_some_and(|before| before.ends_with(|last: char| last.is_ascii()))
    };
    text.match_indices('\n').map(|(end, _)| end).find(|&end| !goes_on(&text[..end])).unwrap_or(text.len())
}

/// A quote that is never closed ends with its line.
fn quoted(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        match character {
            '\r' => {}
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '\n' => return at,
            _ if character == quote => return at + 1,
            _ => {}
        }
    }
    text.len()
}

fn raw_text(text: &str) -> usize {
    let end = format!("){}\"", text[2..].split('(').next().unwrap_or_default());
    text.find(&end).map_or(text.len(), |at| at + end.len())
}

fn number(text: &str) -> usize {
    let exponents = if text.starts_with("0x") || text.starts_with("0X") { ['p', 'P'] } else { ['e', 'E'] };
    let belongs = |&(at, character): &(usize, char)| match character {
        '+' | '-' => text[..at].ends_with(exponents),
        '\'' => text[at + 1..].starts_with(|next: char| next.is_ascii_hexdigit()),
        _ => character == '.' || character.is_ascii_alphanumeric(),
    };
    text.char_indices().find(|pair| !belongs(pair)).map_or(text.len(), |(at, _)| at)
}

/// On one line.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if !text.is_empty() && token.spaced {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

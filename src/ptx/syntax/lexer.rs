//! PTX text as tokens.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A directive or a modifier, without its dot.
    Dotted(&'a str),
    Number(&'a str),
    Text(&'a str),
    Sign(char),
}

/// Each token with its line. What is not PTX becomes signs, for the parser to refuse.
pub fn tokens(ptx: &str) -> Vec<(Token<'_>, u32)> {
    let mut rest = ptx;
    let mut line = 1;
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let through = |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let length = match first {
            '/' if rest.starts_with("//") => through("\n", 2),
            '/' if rest.starts_with("/*") => through("*/", 2),
            '"' => through("\"", 1),
            '0'..='9' => rest.find(|next| !in_name(next) && next != '.').unwrap_or(rest.len()),
            '.' | '%' => 1 + name_length(&rest[1..]),
            _ => name_length(rest).max(first.len_utf8()),
        };
        let (text, after) = rest.split_at(length);
        let token = match first {
            '/' if length > 1 => None,
            _ if first.is_whitespace() || first == '\0' => None,
            '"' => Some(Token::Text(text.trim_matches('"'))),
            '0'..='9' => Some(Token::Number(text)),
            '.' => Some(Token::Dotted(&text[1..])),
            _ if first == '%' || in_name(first) => Some(Token::Name(text)),
            _ => Some(Token::Sign(first)),
        };
        tokens.extend(token.map(|token| (token, line)));
        line += text.matches('\n').count() as u32;
        rest = after;
    }
    tokens
}

fn in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$')
}

/// A name may have parts, as `L1::no_allocate` has.
fn name_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += text[length..].find(|next| !in_name(next)).unwrap_or(text.len() - length);
        if length == 0 || !text[length..].starts_with("::") {
            return length;
        }
        length += 2;
    }
}

//! Defining and expanding macros.

use std::collections::HashMap;

use super::Name;
use super::token::{Kind, Token, spell, tokens};

const DEEPEST: usize = 100;
const MOST_TOKENS: usize = 4_000_000;

struct Macro {
    /// The last of a variadic macro's is `__VA_ARGS__`, unless it has a name.
    parameters: Option<Vec<Name>>,
    variadic: bool,
    body: Vec<Token>,
}

/// A token, and the macros that it came out of, which it may not call again.
type Painted = (Token, Vec<Name>);

#[derive(Default)]
pub struct Macros {
    known: HashMap<Name, Macro>,
    /// How many tokens expansions have made.
    made: usize,
}

/// A macro grew without bounds.
pub struct Runaway;

impl Macros {
    /// From what follows `#define`.
    pub fn define(&mut self, line: &[Token]) {
        let [name, rest @ ..] = line else { return };
        let takes_arguments = rest.first().is_some_and(|open| open.is("(") && !open.spaced);
        let end = if takes_arguments {
            rest.iter().position(|token| token.is(")")).map_or(rest.len(), |at| at + 1)
        } else {
            0
        };
        let (list, body) = rest.split_at(end);
        let mut parameters: Vec<_> =
            list.iter().filter(|token| token.kind == Kind::Name).map(|token| token.text.clone()).collect();
        let dots = list.iter().position(|token| token.is("..."));
        if dots.is_some_and(|at| list[at - 1].kind != Kind::Name) {
            parameters.push("__VA_ARGS__".into());
        }
        let parameters = takes_arguments.then_some(parameters);
        self.known.insert(name.text.clone(), Macro { parameters, variadic: dots.is_some(), body: body.to_vec() });
    }

    pub fn undefine(&mut self, name: &str) {
        self.known.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.known.contains_key(name)
    }

    /// Those that stand for one number.
    pub fn constants(&self) -> Vec<(String, f64)> {
        let number = |known: &Macro| {
            known
                .body
                .iter()
                .filter(|token| !token.is("(") && !token.is(")"))
                .map(|token| &*token.text)
                .collect::<String>()
                .parse()
                .ok()
        };
        let mut constants: Vec<_> =
            self.known.iter().filter_map(|(name, known)| Some((name.to_string(), number(known)?))).collect();
        constants.sort_by(|a, b| a.0.cmp(&b.0));
        constants
    }

    pub fn expand(&mut self, text: Vec<Token>) -> Result<Vec<Token>, Runaway> {
        let painted = self.rescan(text.into_iter().map(|token| (token, Vec::new())).collect(), 0)?;
        Ok(painted.into_iter().map(|(token, _)| token).collect())
    }

    fn rescan(&mut self, mut stack: Vec<Painted>, depth: usize) -> Result<Vec<Painted>, Runaway> {
        let mut done: Vec<Painted> = Vec::new();
        stack.reverse();
        while let Some((name, mut hidden)) = stack.pop() {
            let known = self.known.get(&name.text).filter(|_| name.kind == Kind::Name && !hidden.contains(&name.text));
            let arguments = match known {
                Some(Macro { parameters: None, .. }) => Some(Vec::new()),
                Some(Macro { parameters: Some(parameters), variadic, .. }) => {
                    take_arguments(&mut stack, if *variadic { parameters.len() } else { usize::MAX })
                }
                None => None,
            };
            let Some(arguments) = arguments else {
                done.push((name, hidden));
                continue;
            };
            let mut body = self.substitute(&name, &arguments, depth)?;
            self.made += body.len() + 1;
            if self.made > MOST_TOKENS || depth > DEEPEST || hidden.len() > DEEPEST {
                return Err(Runaway);
            }
            hidden.push(name.text.clone());
            // What comes out must not run into its neighbours.
            body.first_mut().into_iter().chain(stack.last_mut()).for_each(|(token, _)| {
                token.spaced |= name.spaced || token.kind != Kind::Sign || !token.text.starts_with([')', ']', ',', ';'])
            });
            for (token, mut own) in body.into_iter().rev() {
                own.extend(hidden.iter().filter(|name| !own.contains(name)).cloned().collect::<Vec<_>>());
                stack.push((Token { file: name.file, line: name.line, ..token }, own));
            }
        }
        Ok(done)
    }

    fn substitute(&mut self, name: &Token, arguments: &[Vec<Painted>], depth: usize) -> Result<Vec<Painted>, Runaway> {
        let Macro { parameters, body, .. } = &self.known[&name.text];
        let parameters = parameters.clone().unwrap_or_default();
        let body = body.clone();
        let argument = |token: &Token| {
            parameters
                .iter()
                .position(|parameter| *parameter == token.text)
                .map(|index| arguments.get(index).cloned().unwrap_or_default())
        };
        let mut result: Vec<Painted> = Vec::new();
        let mut last_was_empty = false;
        for (at, token) in body.iter().enumerate().filter(|(_, token)| !token.is("##") && !token.is("#")) {
            let before = |sign: &str| at > 0 && body[at - 1].is(sign);
            let mut piece = match argument(token) {
                Some(raw) if before("#") => {
                    let text = format!("{:?}", spell(&raw.into_iter().map(|(token, _)| token).collect::<Vec<_>>()));
                    vec![(Token { text: text.into(), kind: Kind::Text, ..token.clone() }, Vec::new())]
                }
                Some(raw) if before("##") || body.get(at + 1).is_some_and(|next| next.is("##")) => raw,
                Some(raw) => self.rescan(raw, depth + 1)?,
                None => vec![(token.clone(), Vec::new())],
            };
            let is_empty = piece.is_empty();
            if let Some((first, _)) = piece.first_mut() {
                first.spaced = token.spaced
                    || first.kind == Kind::Sign && at > 0 && argument(token).or(argument(&body[at - 1])).is_some();
            }
            if before("##")
                && !last_was_empty
                && let Some((left, _)) = result.pop()
            {
                let right = if is_empty { "".into() } else { piece.remove(0).0.text };
                // GNU's `, ## __VA_ARGS__` drops the comma before an empty list.
                let pasted =
                    if is_empty && left.is(",") { Vec::new() } else { tokens(&format!(" {}{right}", left.text), 0) };
                result.extend(pasted.into_iter().map(|token| (token, Vec::new())));
            }
            last_was_empty = is_empty && !before("##");
            result.extend(piece);
        }
        Ok(result)
    }
}

/// None, with nothing taken, if no whole list follows. The last of `most` takes the commas too.
fn take_arguments(stack: &mut Vec<Painted>, most: usize) -> Option<Vec<Vec<Painted>>> {
    stack.last().filter(|(open, _)| open.is("("))?;
    let (mut depth, mut arguments) = (0, vec![Vec::new()]);
    for (at, painted) in stack.iter().enumerate().rev().skip(1) {
        match &*painted.0.text {
            ")" if depth == 0 => {
                stack.truncate(at);
                return Some(arguments);
            }
            "," if depth == 0 && arguments.len() < most => {
                arguments.push(Vec::new());
                continue;
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        arguments.last_mut()?.push(painted.clone());
    }
    None
}

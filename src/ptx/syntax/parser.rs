//! Tokens to a [`Module`].

use std::collections::HashMap;
use std::sync::Arc;

use super::lexer::Token::{self, Dotted, Name, Number, Sign, Text};
use super::lexer::tokens;
use super::{Function, Instruction, Module, Operand, Position, Statement, Variable};
use crate::error::{Error, Result};
use crate::ptx::types::{Space, Type};

const DEEPEST: usize = 64;
const LARGEST_VARIABLE: usize = 1 << 30;

/// A `.loc`: file, line and column.
type Location = [u32; 3];

struct Parser<'a> {
    tokens: Vec<(Token<'a>, u32)>,
    next: usize,
    depth: usize,
    files: HashMap<u32, Arc<str>>,
    ptx: Arc<str>,
    /// For each location, the innermost one in the program's own files and the outermost one that it was inlined at.
    inlined: HashMap<Location, [Location; 2]>,
    location: Option<[Location; 2]>,
}

impl Module {
    pub fn parse(ptx: &str) -> Result<Self> {
        let tokens = tokens(ptx);
        // Files are listed after the code that refers to them.
        let files = tokens.windows(3).filter_map(|three| match [three[0].0, three[1].0, three[2].0] {
            [Dotted("file"), Number(number), Text(name)] => Some((number.parse().ok()?, unescaped(name))),
            _ => None,
        });
        let files = files.filter(|(_, name)| !is_nvidias(name)).map(|(number, name)| (number, name.into())).collect();
        let ptx = "the PTX".into();
        let inlined = HashMap::new();
        Parser { tokens, next: 0, depth: 0, files, ptx, inlined, location: None }.module()
    }
}

/// A fault inside `atomicAdd` or `tex2D` belongs to the line that called it. These are the headers that NVRTC gets.
fn is_nvidias(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    ["__nv_", "cuda_fp16.h", "cuda_bf16.h", "vector_functions.h"].iter().any(|start| name.starts_with(start))
}

/// The compiler writes each byte beyond ASCII as a backslash and three octal digits.
fn unescaped(text: &str) -> String {
    let (mut rest, mut bytes) = (text, Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        bytes.extend(plain.bytes().chain(octal.or(escape.bytes().next())));
        rest = escape.get(if octal.is_some() { 3 } else { 1 }..).unwrap_or_default();
    }
    String::from_utf8_lossy(&bytes).into_owned() + rest
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.next).map(|(token, _)| *token)
    }

    fn line(&self) -> u32 {
        self.tokens.get(self.next).or(self.tokens.last()).map_or(1, |(_, line)| *line)
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.peek() {
            Some(Name(text) | Number(text) | Text(text)) => format!("`{text}`"),
            Some(Dotted(text)) => format!("`.{text}`"),
            Some(Sign(sign)) => format!("`{sign}`"),
            None => "the end".into(),
        };
        Err(Error::invalid(format!("line {} of the PTX has {found} where the simulator expects {what}", self.line())))
    }

    fn take<T>(&mut self, pick: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        self.peek().and_then(pick).inspect(|_| self.next += 1)
    }

    fn eat(&mut self, wanted: Token) -> bool {
        self.take(|token| (token == wanted).then_some(())).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<()> {
        if self.eat(Sign(sign)) { Ok(()) } else { self.expected(&format!("`{sign}`")) }
    }

    fn dotted<T>(&mut self, pick: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        self.take(|token| if let Dotted(word) = token { pick(word) } else { None })
    }

    fn name(&mut self) -> Result<String> {
        let name = self.take(|token| if let Name(name) = token { Some(name.to_owned()) } else { None });
        name.map_or_else(|| self.expected("a name"), Ok)
    }

    fn integer(&mut self) -> Result<u64> {
        let integer = self.take(|token| match token {
            Number(text) => number(text).and_then(|n| if let Operand::Integer(n) = n { Some(n) } else { None }),
            _ => None,
        });
        integer.map_or_else(|| self.expected("a whole number"), Ok)
    }

    fn skip_line(&mut self, line: u32) {
        while self.tokens.get(self.next).is_some_and(|(_, at)| *at == line) {
            self.next += 1;
        }
    }

    fn skip_past(&mut self, sign: char) {
        while self.take(Some).is_some_and(|token| token != Sign(sign)) {}
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return self.expected("less nesting");
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    /// Items with commas between, up to and including `end`.
    fn list<T>(&mut self, end: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(Sign(end)) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(self.nested(&item)?);
        }
        Ok(items)
    }

    fn module(mut self) -> Result<Module> {
        let mut module = Module::default();
        while let Some(token) = self.peek() {
            match token {
                Dotted("version" | "target" | "address_size" | "file") => self.skip_line(self.line()),
                Dotted("visible" | "extern" | "weak" | "common") => self.next += 1,
                Dotted("section") => self.skip_past('}'),
                Dotted("pragma") => self.skip_past(';'),
                Dotted("entry" | "func") => module.functions.extend(self.function()?),
                _ => {
                    module.variables.push(self.variable()?);
                    self.expect(';')?;
                }
            }
        }
        Ok(module)
    }

    /// None for a declaration.
    fn function(&mut self) -> Result<Option<Function>> {
        let is_kernel = self.take(Some) == Some(Dotted("entry"));
        let variables = |parser: &mut Self| match parser.eat(Sign('(')) {
            true => parser.list(')', Self::variable),
            false => Ok(Vec::new()),
        };
        let results = variables(self)?;
        let name = self.name()?;
        let parameters = variables(self)?;
        let mut most_threads = None;
        while let Some(directive) = self.dotted(Some) {
            let mut product = 1_usize;
            while matches!(self.peek(), Some(Number(_))) {
                product = product.saturating_mul(self.integer()? as usize);
                self.eat(Sign(','));
            }
            match directive {
                "maxntid" | "reqntid" => most_threads = Some(product),
                "pragma" => self.skip_past(';'),
                _ => {}
            }
        }
        if self.eat(Sign(';')) {
            return Ok(None);
        }
        self.location = None;
        self.expect('{')?;
        Ok(Some(Function { name, is_kernel, results, parameters, most_threads, body: self.scope()? }))
    }

    fn variable(&mut self) -> Result<Variable> {
        let Some(space) = self.dotted(Space::named) else { return self.expected("a declaration") };
        let mut ty = None;
        let mut alignment = 1;
        let mut count = 1_usize;
        while let Some(Dotted(word)) = self.peek() {
            match word {
                "align" | "ptr" | "global" | "shared" | "const" | "local" => {}
                "v2" => count = 2,
                "v4" => count = 4,
                _ if Type::named(word).is_some() => ty = Type::named(word),
                _ => return self.expected("a type"),
            }
            self.next += 1;
            if word == "align" {
                // After the type, it is the alignment of what a pointer points to.
                let given = self.integer()?.clamp(1, 1024) as usize;
                alignment = if ty.is_none() { given } else { alignment };
            }
        }
        let Some(ty) = ty else { return self.expected("a type") };
        let name = self.name()?;
        while self.eat(Sign('[')) {
            let length = if self.peek() == Some(Sign(']')) { 0 } else { self.integer()? };
            count = count.saturating_mul(length as usize);
            self.expect(']')?;
        }
        let initial = match self.eat(Sign('=')).then(|| self.operand()).transpose()? {
            Some(Operand::List(values)) => values,
            value => Vec::from_iter(value),
        };
        let bytes = count.max(initial.len()).saturating_mul(ty.bytes());
        if bytes > LARGEST_VARIABLE {
            return self.expected("a variable of at most 1 GiB");
        }
        Ok(Variable { name, space, ty, alignment: alignment.max(ty.bytes()), bytes, initial })
    }

    fn scope(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.eat(Sign('}')) {
            if self.eat(Sign('{')) {
                statements.push(Statement::Scope(self.nested(Self::scope)?));
            } else if self.eat(Dotted("loc")) {
                self.locate()?;
            } else if self.eat(Dotted("pragma")) || self.peek() == Some(Sign(';')) {
                self.skip_past(';');
            } else if self.eat(Dotted("reg")) {
                let Some(ty) = self.dotted(Type::named) else { return self.expected("a type") };
                statements.extend(self.list(';', |parser| parser.registers(ty))?);
            } else if matches!(self.peek(), Some(Dotted(_))) {
                statements.push(Statement::Variable(self.variable()?));
                self.expect(';')?;
            } else if self.tokens.get(self.next + 1).is_some_and(|(token, _)| *token == Sign(':')) {
                statements.push(Statement::Label(self.name()?));
                self.next += 1;
                if self.eat(Dotted("callprototype")) {
                    self.skip_past(';');
                }
            } else {
                statements.push(Statement::Instruction(self.instruction()?));
            }
        }
        Ok(statements)
    }

    fn registers(&mut self, ty: Type) -> Result<Statement> {
        let name = self.name()?;
        let count = self.eat(Sign('<')).then(|| self.integer()).transpose()?;
        if count.is_some() {
            self.expect('>')?;
        }
        Ok(Statement::Registers { name, count, ty })
    }

    fn locate(&mut self) -> Result<()> {
        let three = |parser: &mut Self| -> Result<Location> {
            Ok([parser.integer()? as u32, parser.integer()? as u32, parser.integer()? as u32])
        };
        let (here, mut caller) = (three(self)?, None);
        while self.eat(Sign(',')) {
            match self.name()?.as_str() {
                "inlined_at" => caller = Some(three(self)?),
                _ => drop(self.operand()?),
            }
        }
        let [own, outermost] = caller.map_or([here; 2], |at| self.inlined.get(&at).copied().unwrap_or([at; 2]));
        let resolved = [if self.files.contains_key(&here[0]) { here } else { own }, outermost];
        self.inlined.insert(here, resolved);
        // Line 0 is code that the compiler merged from several lines.
        if resolved[0][1] != 0 {
            self.location = Some(resolved);
        }
        Ok(())
    }

    fn instruction(&mut self) -> Result<Instruction> {
        let line = self.line();
        let guard = match self.eat(Sign('@')) {
            true => Some(!self.eat(Sign('!'))).map(|wanted| self.name().map(|name| (name, wanted))).transpose()?,
            false => None,
        };
        let mut words = vec![self.name()?];
        words.extend(std::iter::from_fn(|| self.dotted(|word| Some(word.to_owned()))));
        let operands = self.list(';', Self::operand)?;
        let in_source = self.location.and_then(|[[file, line, column], [_, outer_line, outer_column]]| {
            Some((Position { file: self.files.get(&file)?.clone(), line }, [line, column, outer_line, outer_column]))
        });
        let (position, source) = in_source.unwrap_or_else(|| (Position { file: self.ptx.clone(), line }, [line; 4]));
        Ok(Instruction { guard, words, operands, position, source })
    }

    fn operand(&mut self) -> Result<Operand> {
        let operand = match self.peek() {
            Some(Sign(open @ ('{' | '(' | '['))) => {
                self.next += 1;
                match open {
                    '{' => Operand::List(self.list('}', Self::operand)?),
                    '(' => Operand::List(self.list(')', Self::operand)?),
                    _ => Operand::Address(self.list(']', Self::operand)?),
                }
            }
            _ if self.eat(Sign('!')) => Operand::Not(Box::new(self.nested(Self::operand)?)),
            Some(Name(_)) => self.named()?,
            _ => self.literal()?,
        };
        match self.eat(Sign('|')) {
            true => Ok(Operand::List(vec![operand, self.nested(Self::operand)?])),
            false => Ok(operand),
        }
    }

    fn named(&mut self) -> Result<Operand> {
        let mut name = self.name()?;
        // Every address is generic here.
        if name == "generic" && self.eat(Sign('(')) {
            name = self.name()?;
            self.expect(')')?;
        }
        if let Some(component) = self.dotted(Some) {
            name = format!("{name}.{component}");
        }
        if !self.eat(Sign('+')) && self.peek() != Some(Sign('-')) {
            return Ok(Operand::Name(name, 0));
        }
        match self.literal()? {
            Operand::Integer(offset) => Ok(Operand::Name(name, offset as i64)),
            _ => self.expected("a whole offset"),
        }
    }

    fn literal(&mut self) -> Result<Operand> {
        let negative = self.eat(Sign('-'));
        Ok(match self.take(|token| if let Number(text) = token { number(text) } else { None }) {
            Some(Operand::Integer(value)) if negative => Operand::Integer(value.wrapping_neg()),
            Some(Operand::Single(bits)) if negative => Operand::Single(bits ^ 1 << 31),
            Some(Operand::Double(bits)) if negative => Operand::Double(bits ^ 1 << 63),
            Some(literal) => literal,
            None => return self.expected("an operand"),
        })
    }
}

fn number(text: &str) -> Option<Operand> {
    let whole = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    match text.split_at_checked(2) {
        Some(("0f" | "0F", digits)) => u32::from_str_radix(digits, 16).ok().map(Operand::Single),
        Some(("0d" | "0D", digits)) => whole(digits, 16).map(Operand::Double),
        Some(("0x" | "0X", digits)) => whole(digits, 16).map(Operand::Integer),
        Some(("0b" | "0B", digits)) => whole(digits, 2).map(Operand::Integer),
        _ if text.contains('.') => text.parse().ok().map(|value: f64| Operand::Double(value.to_bits())),
        _ => whole(text, if text.starts_with('0') { 8 } else { 10 }).map(Operand::Integer),
    }
}

//! Expressions.

use std::sync::Arc;

use super::parser::Parser;
use super::*;

/// From the loosest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const CASTS: [&str; 4] = ["static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"];
/// A longer chain of operators would be a tree too deep to walk.
const LONGEST_CHAIN: usize = 200;

impl Parser<'_> {
    pub fn expression(&mut self) -> Option<Expression> {
        let mut left = self.assignment()?;
        for _ in 0..LONGEST_CHAIN {
            if !self.eat(",") {
                return Some(left);
            }
            left = Expression::Binary(",", left.into(), self.assignment()?.into());
        }
        None
    }

    /// The operator that comes next, and how many tokens it has.
    fn sign(&self) -> (String, usize) {
        let joins = |ahead: usize, text: &str| self.token(ahead).is_some_and(|token| !token.spaced && token.is(text));
        let first = self.peek(0);
        let doubled = usize::from(matches!(first, "<" | ">") && joins(1, first));
        let length = 1 + doubled + usize::from(matches!(first, "<" | ">") && joins(1 + doubled, "="));
        match self.in_angles && first == ">" {
            true => (String::new(), 0),
            false => ((0..length).map(|ahead| self.peek(ahead)).collect(), length),
        }
    }

    pub fn assignment(&mut self) -> Option<Expression> {
        self.attempt(|parser| {
            let left = parser.conditional()?;
            let (sign, length) = parser.sign();
            let compound = OPERATORS.concat().into_iter().find(|known| sign.strip_suffix('=') == Some(known));
            if sign != "=" && compound.is_none() {
                return Some(left);
            }
            parser.at += length;
            Some(Expression::Assign(compound, left.into(), parser.assignment()?.into()))
        })
    }

    pub fn conditional(&mut self) -> Option<Expression> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let first = self.expression().filter(|_| self.eat(":"))?;
        Some(Expression::Choice(Box::new([condition, first, self.assignment()?])))
    }

    /// Of operators at this level or tighter.
    fn binary(&mut self, loosest: usize) -> Option<Expression> {
        let mut left = self.attempt(Self::unary)?;
        for _ in 0..LONGEST_CHAIN {
            let (sign, length) = self.sign();
            let mut levels = OPERATORS.iter().enumerate().skip(loosest);
            let Some((level, known)) =
                levels.find_map(|(level, signs)| Some((level, *signs.iter().find(|known| **known == sign)?)))
            else {
                return Some(left);
            };
            self.at += length;
            left = Expression::Binary(known, left.into(), self.binary(level + 1)?.into());
        }
        None
    }

    fn unary(&mut self) -> Option<Expression> {
        if let Some(sign) = ["++", "--", "+", "-", "!", "~", "*", "&"].into_iter().find(|sign| self.eat(sign)) {
            return Some(Expression::Unary(sign, self.attempt(Self::unary)?.into()));
        } else if self.eat("sizeof") {
            let operand = match self.eat("(") {
                true => self.list(")", Self::template_argument)?.pop()?,
                false => TemplateArgument::Value(self.attempt(Self::unary)?),
            };
            return Some(Expression::SizeOf(operand.into()));
        } else if self.eat("new") {
            let ty = self.type_name()?;
            let count = if self.eat("[") { self.list("]", Self::assignment)?.pop() } else { None };
            let made = match count {
                Some(count) => Expression::New(ty, Some(count.into())),
                None if self.peek(0) == "(" => Expression::Name(ty.path),
                None => Expression::New(ty, None),
            };
            return self.postfix(made);
        } else if self.eat("delete") {
            self.eat_all(&["[", "]"]);
            return self.attempt(Self::unary).map(|_| Expression::Other);
        }
        self.attempt(Self::cast).or_else(|| self.primary().and_then(|primary| self.postfix(primary)))
    }

    fn cast(&mut self) -> Option<Expression> {
        self.expect("(")?;
        let ty = self.type_name().filter(|_| self.eat(")"))?;
        let comes_operand = self.token(0).is_some_and(|next| next.kind != Kind::Sign);
        (ty.pointers > 0 || comes_operand || self.is_type_name(&ty.path.name)).then_some(())?;
        Some(Expression::Cast(ty, self.unary()?.into()))
    }

    fn primary(&mut self) -> Option<Expression> {
        let token = self.token(0)?;
        if self.is_type_name(&token.text)
            && let Some(ty) = self.attempt(|parser| parser.base_type().filter(|_| parser.peek(0) == "("))
        {
            return Some(Expression::Name(ty.path));
        } else if token.kind == Kind::Name && !CASTS.contains(&&*token.text) || token.is("::") {
            let constant = [("true", 1.0), ("false", 0.0), ("nullptr", 0.0), ("NULL", 0.0)]
                .into_iter()
                .find(|(name, _)| self.eat(name));
            return match constant {
                Some((_, value)) => Some(Expression::Number(value, "int")),
                None if self.eat("this") => Some(Expression::Name(Path { name: "this".into(), ..Path::default() })),
                None => self.path(false).map(Expression::Name),
            };
        }
        self.at += 1;
        match (token.kind, &*token.text) {
            (Kind::Number, text) => Some(number(text).unwrap_or(Expression::Other)),
            (Kind::Character, text) => Some(Expression::Number((*text.as_bytes().get(1)?).into(), "char")),
            (Kind::Text, _) => {
                while self.token(0).is_some_and(|next| next.kind == Kind::Text) {
                    self.at += 1;
                }
                Some(Expression::Other)
            }
            (Kind::Name, _) => {
                let ty = self.expect("<").and_then(|()| self.type_name()).filter(|_| self.eat_all(&[">", "("]))?;
                Some(Expression::Cast(ty, self.list(")", Self::expression)?.pop()?.into()))
            }
            (_, "(") => self.list(")", Self::expression)?.pop(),
            (_, "{") => self.list("}", Self::initialiser).map(Expression::List),
            (_, "[") => self.lambda(),
            _ => None,
        }
    }

    fn initialiser(&mut self) -> Option<(Option<Name>, Expression)> {
        let field = self.attempt(|parser| parser.expect(".").and_then(|()| parser.name()).filter(|_| parser.eat("=")));
        Some((field, self.assignment()?))
    }

    fn lambda(&mut self) -> Option<Expression> {
        self.skip_to(&["]"]);
        self.expect("]")?;
        let parameters = self.attempt(Self::parameters).unwrap_or_default();
        self.skip_to(&["{", ";"]);
        let start = Some(self.at).filter(|_| self.peek(0) == "{")?;
        self.skip_body();
        let (name, owner, side, result, initialisers) = Default::default();
        Some(Expression::Lambda(Arc::new(Function {
            name,
            owner,
            side,
            result,
            parameters,
            initialisers,
            body: Some(start..self.at),
        })))
    }

    fn postfix(&mut self, mut operand: Expression) -> Option<Expression> {
        for _ in 0..LONGEST_CHAIN {
            let at = self.at;
            operand = if self.eat("(") {
                Expression::Call(operand.into(), self.list(")", Self::assignment)?)
            } else if matches!(operand, Expression::Name(_) | Expression::New(..)) && self.eat("{") {
                Expression::Call(operand.into(), self.list("}", Self::assignment)?)
            } else if self.eat("[") {
                Expression::Index(operand.into(), self.list("]", Self::expression)?.pop()?.into())
            } else if self.eat(".") || self.eat("->") {
                Expression::Member(operand.into(), self.path(false)?)
            } else if let Some((sign, _)) = [("++.", "++"), ("--.", "--")].into_iter().find(|(_, text)| self.eat(text))
            {
                Expression::Unary(sign, operand.into())
            } else if self.eat_all(&["<", "<", "<"]) {
                let configuration = self.list(">", Self::assignment).filter(|_| self.eat_all(&[">", ">", "("]))?;
                Expression::Launch {
                    kernel: operand.into(),
                    configuration,
                    arguments: self.list(")", Self::assignment)?,
                    at,
                }
            } else {
                return Some(operand);
            };
        }
        None
    }
}

fn number(text: &str) -> Option<Expression> {
    let text = text.replace('\'', "").to_lowercase();
    let radix =
        [("0x", 16), ("0b", 2)].into_iter().find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
    if radix.is_none() && text.contains(['.', 'e']) {
        let ty = if text.ends_with('f') { "float" } else { "double" };
        return Some(Expression::Number(text.trim_end_matches(['f', 'l']).parse().ok()?, ty));
    }
    let (digits, radix) = radix.unwrap_or((&text, if text.starts_with('0') { 8 } else { 10 }));
    let value = u64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix).ok()?;
    let ty = match (digits.contains('u'), digits.contains('l') || value > i32::MAX as u64) {
        (true, false) => "unsigned",
        (false, false) => "int",
        (_, true) => "long long",
    };
    Some(Expression::Number(value as f64, ty))
}

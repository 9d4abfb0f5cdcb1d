//! Statements.

use super::parser::Parser;
use super::*;

impl Parser<'_> {
    /// One that cannot be parsed is passed over.
    pub fn statement(&mut self) -> Statement {
        let start = self.at;
        let kind = self.attempt(Self::statement_kind).unwrap_or_else(|| {
            self.skip_to(&[";", "{", "}"]);
            if self.peek(0) != "}" || self.at == start {
                self.skip();
            }
            StatementKind::Unread
        });
        Statement { range: start..self.at, kind }
    }

    fn block(&mut self) -> Vec<Statement> {
        std::iter::from_fn(|| (!self.is_at_end() && !self.eat("}")).then(|| self.statement())).collect()
    }

    fn condition(&mut self) -> Option<Expression> {
        self.expect("(")?;
        self.list(")", Self::expression)?.pop()
    }

    fn statement_kind(&mut self) -> Option<StatementKind> {
        let (start, token) = (self.at, self.token(0)?);
        self.at += 1;
        Some(match &*token.text {
            _ if token.kind == Kind::Pragma => self.statement().kind,
            ";" => StatementKind::Block(Vec::new()),
            "{" => StatementKind::Block(self.block()),
            "try" => self.statement().kind,
            "if" => {
                self.eat("constexpr");
                let condition = self.condition()?;
                let then = self.statement().into();
                StatementKind::If(condition, then, self.eat("else").then(|| self.statement().into()))
            }
            "while" => StatementKind::Loop {
                condition: Some(self.condition()?),
                step: None,
                body: self.statement().into(),
                tests_first: true,
            },
            "do" => {
                let body = self.statement().into();
                let condition = self.expect("while").and_then(|()| self.condition());
                self.eat(";");
                StatementKind::Loop { condition: Some(condition?), step: None, body, tests_first: false }
            }
            "for" => self.for_loop()?,
            "switch" => StatementKind::Switch(self.condition().filter(|_| self.eat("{"))?, self.block()),
            "case" => StatementKind::Case(Some(self.conditional().filter(|_| self.eat(":"))?)),
            "default" => self.eat(":").then_some(StatementKind::Case(None))?,
            "return" => StatementKind::Return(self.list(";", Self::expression)?.pop()),
            "break" => self.eat(";").then_some(StatementKind::Break)?,
            "continue" => self.eat(";").then_some(StatementKind::Continue)?,
            "catch" | "throw" | "goto" => None?,
            _ if token.kind == Kind::Name && self.eat(":") => StatementKind::Block(Vec::new()),
            _ => {
                self.at = start;
                // `free(*pointer);` is no declaration.
                let is_call = self.peek(1) == "(" && !self.is_type_name(&token.text);
                match self.attempt(|parser| parser.declaration().filter(|_| !is_call && parser.eat(";"))) {
                    Some(declaration) => StatementKind::Declaration(declaration),
                    None => StatementKind::Expression(self.expression().filter(|_| self.eat(";"))?),
                }
            }
        })
    }

    fn for_loop(&mut self) -> Option<StatementKind> {
        let start = self.at;
        self.expect("(")?;
        self.skip_to(&[";", ")"]);
        if self.eat(")") {
            // Over a range, whose length is not followed.
            let body = self.statement().into();
            return Some(StatementKind::Loop {
                condition: Some(Expression::Other),
                step: None,
                body,
                tests_first: true,
            });
        }
        self.at = start + 1;
        let first = self.statement();
        let (condition, step) = (self.list(";", Self::expression)?.pop(), self.list(")", Self::expression)?.pop());
        let kind = StatementKind::Loop { condition, step, body: self.statement().into(), tests_first: true };
        Some(StatementKind::Block(vec![first, Statement { range: start..self.at, kind }]))
    }
}

//! Statements. Where a condition cannot be told, the way that leads to a launch is taken.

use std::ops::Range;

use super::Reader;
use super::script::{Action, Script};
use super::value::Value;
use crate::lab::cpp::{Expression, Statement, StatementKind};

/// Statements in one reading.
pub const PATIENCE: usize = 1_000_000;
/// A loop that launches nothing is followed for a table of weights, but not over a picture.
const MOST_ROUNDS: usize = 12_000;
const MOST_ACTIONS: usize = 3000;

/// Why the statements that follow are not read.
pub enum Jump {
    Break,
    Continue,
    Return(Value),
}

impl Reader<'_> {
    pub fn execute(&mut self, statement: &Statement) -> Result<(), Jump> {
        self.patience = self.patience.checked_sub(1).filter(|_| !self.has_exited).ok_or(Jump::Return(Value::Data))?;
        match &statement.kind {
            StatementKind::Block(statements) => return self.block(statements),
            StatementKind::Declaration(declaration) => {
                for declarator in &declaration.declarators {
                    if declaration.base.is_typedef {
                        let ty = self.declared_type(&declaration.base, declarator);
                        self.frame.types.insert(declarator.name.clone(), ty);
                    } else {
                        let cell = self.new_variable(declaration, declarator);
                        self.frame
                            .scopes
                            .last_mut()
                            .into_iter()
                            .for_each(|scope| _ = scope.insert(declarator.name.clone(), cell.clone()));
                    }
                }
            }
            StatementKind::Expression(expression) => _ = self.place(expression),
            StatementKind::If(condition, then, otherwise) => {
                let ranges = [then.range.clone(), otherwise.as_ref().map_or(0..0, |otherwise| otherwise.range.clone())];
                let chosen = if self.holds(condition, ranges) { Some(then) } else { otherwise.as_ref() };
                return chosen.map_or(Ok(()), |chosen| self.execute(chosen));
            }
            StatementKind::Loop { condition, step, body, tests_first } => {
                let is_outermost = self.rounds.is_none() && !self.leads(body.range.clone());
                self.rounds = self.rounds.take().or(is_outermost.then(Default::default));
                let ended = self.repeat(condition.as_ref(), step.as_ref(), body, *tests_first);
                if let Some((rounds, assigned)) = self.rounds.take_if(|_| is_outermost)
                    && rounds > MOST_ROUNDS
                {
                    assigned.iter().for_each(|cell| self.forget(cell));
                }
                return ended;
            }
            StatementKind::Switch(selector, statements) => {
                let start = self.case(selector, statements).unwrap_or(statements.len());
                return self
                    .block(&statements[start..])
                    .or_else(|jump| if matches!(jump, Jump::Break) { Ok(()) } else { Err(jump) });
            }
            StatementKind::Return(value) => {
                return Err(Jump::Return(value.as_ref().map_or(Value::Data, |value| self.value(value))));
            }
            StatementKind::Break => return Err(Jump::Break),
            StatementKind::Continue => return Err(Jump::Continue),
            StatementKind::Case(_) | StatementKind::Unread => {}
        }
        Ok(())
    }

    fn block(&mut self, statements: &[Statement]) -> Result<(), Jump> {
        self.frame.scopes.push(Default::default());
        let ended = statements.iter().try_for_each(|statement| self.execute(statement));
        self.frame.scopes.pop();
        ended
    }

    fn mentions(&self, range: &Range<usize>, wanted: impl Fn(&str) -> bool) -> bool {
        self.unit.tokens[range.clone()].iter().any(|token| wanted(&token.text))
    }

    fn holds(&mut self, condition: &Expression, [then, otherwise]: [Range<usize>; 2]) -> bool {
        let value = self.value(condition);
        let truth = self.truth(&value);
        let is_sure = truth.is_some_and(|truth| !self.is_guessed(truth));
        let insists = self.insists && !self.has_launched();
        if let Some(truth) = truth.filter(|_| is_sure && !insists) {
            return truth.value != 0.0;
        }
        let leads = [&then, &otherwise].map(|range| self.leads(range.clone()));
        let leaves = |word: &str| matches!(word, "return" | "exit" | "abort" | "throw" | "goto" | "break" | "continue");
        // Such as a test of a file's magic number.
        let is_blind = truth.is_none_or(|truth| self.script.behind(truth.marks).any(|open| open.is_blind));
        let fails = |word: &str| {
            matches!(word, "exit" | "abort" | "throw") || leaves(word) && (insists || is_blind || self.depth == 1)
        };
        let gives_up = [0, 1].map(|way| !leads[way] && self.mentions([&then, &otherwise][way], fails));
        match truth {
            _ if leads[0] != leads[1] && (insists || truth.is_none()) => leads[0],
            // A program that turns this picture away is followed all the same, and that is noted.
            Some(truth) if gives_up[0] != gives_up[1] => {
                self.is_refused |= is_sure && truth.marks != 0 && (truth.value != 0.0) == gives_up[0];
                gives_up[1]
            }
            Some(truth) => truth.value != 0.0,
            // An option that was not given changes nothing.
            None => {
                !gives_up[0]
                    && (leads[0] || !otherwise.is_empty() || self.mentions(&then, |word| word.starts_with("cuda")))
            }
        }
    }

    fn repeat(
        &mut self,
        condition: Option<&Expression>,
        step: Option<&Expression>,
        body: &Statement,
        tests_first: bool,
    ) -> Result<(), Jump> {
        let condition = condition.filter(|condition| !matches!(condition, Expression::Number(1.0, _)));
        let must_enter = self.insists && self.rounds.is_none() && !self.has_launched();
        let mut first_round = 0..0;
        for round in 0.. {
            let truth = condition
                .filter(|_| tests_first || round > 0)
                .map(|condition| self.value(condition))
                .map(|value| self.truth(&value));
            let is_open = truth.map_or(condition.is_none(), |truth| truth.is_none());
            if let Some((rounds, _)) = &mut self.rounds {
                *rounds =
                    if is_open && condition.is_some() && round > 0 { usize::MAX } else { rounds.saturating_add(1) };
            }
            let is_spent = match &self.rounds {
                Some((rounds, _)) => *rounds > MOST_ROUNDS,
                None => is_open && round > 0 || self.script.actions.len() > MOST_ACTIONS,
            };
            let is_over = truth.flatten().is_some_and(|truth| truth.value == 0.0);
            if is_over && !must_enter || round > 0 && (is_over || is_spent) {
                break;
            }
            let start = self.script.actions.len();
            match self.execute(body) {
                Ok(()) | Err(Jump::Continue) => step.into_iter().for_each(|step| _ = self.place(step)),
                Err(Jump::Break) => break,
                Err(jump) => return Err(jump),
            }
            let this_round = start..self.script.actions.len();
            // A loop over frames or files: one picture is enough.
            if round > 0 && self.rounds.is_none() && self.takes_another_picture(first_round.clone(), this_round.clone())
            {
                self.script.actions.truncate(start);
                break;
            } else if first_round.is_empty() {
                first_round = this_round;
            }
        }
        Ok(())
    }

    /// Whether both runs of actions launch the same kernels on a whole picture that they have just uploaded.
    fn takes_another_picture(&self, earlier: Range<usize>, later: Range<usize>) -> bool {
        let Script { actions, regions, .. } = &self.script;
        let kernels = |range: &Range<usize>| -> Vec<_> {
            actions[range.clone()].iter().filter_map(Action::launch).map(|launch| launch.item).collect()
        };
        let is_picture = |action: &Action| matches!(action, Action::Upload((region, 0), None) if regions[*region].sent_from.is_none_or(|(_, offset)| offset == 0));
        !kernels(&later).is_empty() && kernels(&earlier) == kernels(&later) && actions[later].iter().any(is_picture)
    }

    /// The statement that a switch goes to.
    fn case(&mut self, selector: &Expression, statements: &[Statement]) -> Option<usize> {
        let selector = self.value(selector);
        let selector = self.number(&selector);
        let labels: Vec<_> =
            (0..statements.len()).filter(|&at| matches!(statements[at].kind, StatementKind::Case(_))).collect();
        let mut label_of = |at: usize| match &statements[at].kind {
            StatementKind::Case(Some(label)) => Some(self.count(label).map(|label| label as f64)),
            _ => None,
        };
        let matching = labels
            .iter()
            .copied()
            .find(|&at| selector.is_some_and(|selector| label_of(at) == Some(Some(selector.value))));
        let by_value = matching.or_else(|| labels.iter().copied().find(|&at| label_of(at).is_none()));
        let leading = statements.iter().position(|statement| self.leads(statement.range.clone()));
        let leading = leading.and_then(|leading| labels.iter().copied().rfind(|label| *label < leading));
        match selector {
            Some(selector) if !self.insists && (matching.is_some() || !self.is_guessed(selector)) => by_value,
            _ => leading.or(by_value),
        }
    }
}

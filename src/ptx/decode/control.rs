//! Branches, calls, barriers, and what a warp's lanes do together.

use std::collections::HashMap;

use super::access::update;
use super::opcode::Opcode;
use super::{Decoder, Lacking, Scope, Symbol};
use crate::ptx::program::{Access, Action, Collective, Preset, Shuffle, Slot, Vote};
use crate::ptx::syntax::{Operand, plain_name};
use crate::ptx::types::Type;

const DEEPEST_CALL: usize = 24;

impl Decoder<'_> {
    pub(super) fn branch(&mut self, operands: &[Operand]) -> Result<(), Lacking> {
        let [Operand::Name(name, 0)] = operands else { return Err(Lacking::Form) };
        let Symbol::Label(label) = self.symbol(name)? else { return Err(Lacking::Form) };
        self.emit(Action::Branch(label), Vec::new(), Vec::new());
        Ok(())
    }

    /// The callee is decoded in place, so that running needs no stack.
    pub(super) fn call(&mut self, operands: &[Operand]) -> Result<(), Lacking> {
        let (results, name, arguments) = match operands {
            [Operand::Name(name, 0)] => (&[][..], name, &[][..]),
            [Operand::Name(name, 0), arguments] => (&[][..], name, arguments.items()),
            [Operand::List(results), Operand::Name(name, 0)] => (&results[..], name, &[][..]),
            [Operand::List(results), Operand::Name(name, 0), arguments] => (&results[..], name, arguments.items()),
            _ => return Err(Lacking::Feature("calls through a pointer".into())),
        };
        let addresses = results.iter().chain(arguments).map(|operand| match operand {
            Operand::Name(name, 0) => match self.symbol(name)? {
                Symbol::Address(address) => Ok(address),
                _ => Err(Lacking::Form),
            },
            _ => Err(Lacking::Form),
        });
        let addresses = addresses.collect::<Result<Vec<_>, _>>()?;
        let Some(function) = self.module.functions.iter().find(|function| function.name == *name) else {
            return self.call_runtime(name, &addresses);
        };
        if self.calls.len() == DEEPEST_CALL || self.calls.iter().any(|(caller, _)| caller == name) {
            return Err(Lacking::Feature(format!("recursion, which `{}` uses", plain_name(name))));
        }
        let end = self.label();
        if let Some((predicate, wanted)) = self.guard {
            self.guard = Some((predicate, !wanted));
            self.emit(Action::Branch(end), Vec::new(), Vec::new());
        }
        let names = function.results.iter().chain(&function.parameters).map(|variable| variable.name.clone());
        let symbols = names.zip(addresses.into_iter().map(Symbol::Address)).collect();
        let callers = std::mem::replace(&mut self.scopes, vec![Scope { symbols, families: HashMap::new() }]);
        self.calls.push((&function.name, end));
        self.scope(&function.body)?;
        self.calls.pop();
        self.scopes = callers;
        self.labels[end] = self.code.len();
        Ok(())
    }

    /// What the driver would link in.
    fn call_runtime(&mut self, name: &str, addresses: &[u64]) -> Result<(), Lacking> {
        match (name, addresses) {
            ("vprintf", &[result, format, arguments]) => {
                let count = self.register();
                let from = vec![self.pointer_at(format), self.pointer_at(arguments)];
                self.emit(Action::Print, vec![count], from);
                let result = self.preset(Preset::Constant(result));
                self.emit(Action::Store(plain(Type::Bits(32))), Vec::new(), vec![result, count]);
            }
            ("__assertfail", &[message, ..]) => {
                let message = self.pointer_at(message);
                self.emit(Action::Trap, Vec::new(), vec![message]);
            }
            _ => return Err(Lacking::Feature(format!("the function `{}`", plain_name(name)))),
        }
        Ok(())
    }

    fn pointer_at(&mut self, address: u64) -> Slot {
        let pointer = self.register();
        let address = self.preset(Preset::Constant(address));
        self.emit(Action::Load(plain(Type::Bits(64))), vec![pointer], vec![address]);
        pointer
    }

    pub(super) fn barrier(
        &mut self,
        opcode: &mut Opcode,
        operands: &[Operand],
        source: [u32; 4],
    ) -> Result<(), Lacking> {
        opcode.ignore(|word| matches!(word, "cta" | "aligned"));
        let in_warp = opcode.has("warp");
        let kind = opcode.one_of(&["sync", "red"]);
        let (action, to, from) = match (in_warp, kind, operands) {
            (true, Some("sync"), [members]) => {
                (Action::Collective(Collective::Sync), vec![], vec![self.source(members, Type::Bits(32))?])
            }
            (false, Some("sync"), [_]) => (Action::Barrier { vote: None, source }, vec![], vec![]),
            (false, Some("red"), [to, _, predicate]) => {
                let vote = match opcode.one_of(&["popc", "and", "or"]).filter(|_| opcode.ty().is_some()) {
                    Some("popc") => Vote::Count,
                    Some("and") => Vote::All,
                    Some(_) => Vote::Any,
                    None => return Err(Lacking::Form),
                };
                let to = self.destination(to)?;
                let predicate = self.source(predicate, Type::Predicate)?;
                (Action::Barrier { vote: Some(vote), source }, vec![to], vec![predicate])
            }
            _ => return Err(Lacking::Form),
        };
        self.emit(action, to, from);
        Ok(())
    }

    /// `shfl`, `vote`, `match` and `redux`.
    pub(super) fn collective(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let ty = opcode.ty().filter(|_| opcode.has("sync")).ok_or(Lacking::Form)?;
        let (Some(mode), [to, values @ .., members]) = (opcode.take(Some), operands) else { return Err(Lacking::Form) };
        let collective = match (opcode.name, mode, values.len()) {
            ("shfl", "up", 3) => Collective::Shuffle(Shuffle::Up),
            ("shfl", "down", 3) => Collective::Shuffle(Shuffle::Down),
            ("shfl", "bfly", 3) => Collective::Shuffle(Shuffle::Butterfly),
            ("shfl", "idx", 3) => Collective::Shuffle(Shuffle::Index),
            ("vote", "all", 1) => Collective::Vote(Vote::All),
            ("vote", "any", 1) => Collective::Vote(Vote::Any),
            ("vote", "uni", 1) => Collective::Vote(Vote::Uniform),
            ("vote", "ballot", 1) => Collective::Vote(Vote::Ballot),
            ("match", "any" | "all", 1) => Collective::Match { all: mode == "all", mask: ty.width().mask },
            ("redux", _, 1) => Collective::Reduce(update(mode, ty, None).ok_or(Lacking::Form)?),
            _ => return Err(Lacking::Form),
        };
        let from = [vec![self.source(members, Type::Bits(32))?], self.sources(values, ty)?].concat();
        let to = self.destinations(to)?;
        self.emit(Action::Collective(collective), to, from);
        Ok(())
    }
}

fn plain(ty: Type) -> Access {
    Access { space: None, ty, count: 1, offset: 0, address_mask: u64::MAX, strong: false }
}

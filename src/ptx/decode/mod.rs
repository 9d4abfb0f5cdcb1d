//! A kernel's syntax to a [`Program`], once, before it runs.

mod access;
mod compare;
mod control;
mod convert;
mod floating;
mod integer;
mod opcode;
mod operands;
mod slots;
mod tensor;

use std::collections::HashMap;

use self::opcode::Opcode;
use super::memory::address;
use super::program::{Action, Array, Formula, Instruction, Preset, Program, Slot, scalar, vector};
use super::syntax::{self, Function, Module, Operand, Position, Statement, Variable, plain_name};
use super::types::{Space, Type};
use crate::error::{Error, Result};

const MOST_INSTRUCTIONS: usize = 1 << 20;

/// Why an instruction is refused.
enum Lacking {
    /// Its opcode, with these modifiers and operands.
    Form,
    Feature(String),
}

#[derive(Clone, Copy)]
enum Symbol {
    Register(Slot, Type),
    Address(u64),
    Label(usize),
}

#[derive(Default)]
struct Scope {
    symbols: HashMap<String, Symbol>,
    /// Numbered registers, which become symbols when they are first used.
    families: HashMap<String, (u64, Type)>,
}

struct Decoder<'a> {
    module: &'a Module,
    /// The addresses of the module's variables, and of the shared ones met so far.
    globals: HashMap<String, u64>,
    scopes: Vec<Scope>,
    /// The functions being inlined, and the labels that they return to.
    calls: Vec<(&'a str, usize)>,
    code: Vec<Instruction>,
    /// Each label's instruction. Until all are known, branches hold labels.
    labels: Vec<usize>,
    registers: Vec<Option<Preset>>,
    presets: Vec<Slot>,
    arrays: [Vec<Array>; 3],
    /// How much of each of those spaces is in use.
    used: [usize; 3],
    local_bytes: usize,
    fenced: bool,
    /// Of the instruction being decoded.
    guard: Option<(Slot, bool)>,
    position: Position,
    words: &'a [String],
}

/// The register that holds the carry flag.
const CARRY: Slot = 0;

pub fn decode(module: &Module, globals: &HashMap<String, u64>, kernel: &Function) -> Result<Program> {
    let mut decoder = Decoder {
        module,
        globals: globals.clone(),
        scopes: vec![Scope::default()],
        calls: Vec::new(),
        code: Vec::new(),
        labels: Vec::new(),
        registers: vec![None],
        presets: Vec::new(),
        arrays: Default::default(),
        used: [0; 3],
        local_bytes: 0,
        fenced: false,
        guard: None,
        position: Position { file: "the PTX".into(), line: 1 },
        words: &[],
    };
    decoder.kernel(kernel).map_err(|lacking| {
        let what = match lacking {
            Lacking::Form => format!("the instruction `{}` in this form", decoder.words.join(".")),
            Lacking::Feature(feature) => feature,
        };
        Error::invalid(format!("the simulator lacks {what} ({})", decoder.position))
    })?;
    let Decoder { mut code, labels, registers, mut arrays, used, local_bytes, fenced, .. } = decoder;
    for instruction in &mut code {
        if let Action::Branch(label) = &mut instruction.action {
            *label = labels[*label];
        }
    }
    let shared_bytes = used[Space::Shared as usize].next_multiple_of(16);
    let dynamic = arrays[Space::Shared as usize].iter_mut().filter(|array| array.bytes.is_none());
    dynamic.for_each(|array| array.offset = shared_bytes);
    let slots::Packed { presets, first_temporary, slots } = slots::pack(&mut code, &registers);
    let name = plain_name(&kernel.name).into();
    let most_threads = kernel.most_threads;
    Ok(Program { name, code, presets, first_temporary, slots, arrays, shared_bytes, local_bytes, most_threads, fenced })
}

impl<'a> Decoder<'a> {
    fn kernel(&mut self, kernel: &'a Function) -> Result<(), Lacking> {
        for parameter in &kernel.parameters {
            if parameter.space != Space::Parameter {
                return Err(Lacking::Feature("parameters outside `.param`".into()));
            }
            let address = self.place(parameter, Space::Parameter)?;
            self.scopes[0].symbols.insert(parameter.name.clone(), Symbol::Address(address));
        }
        self.scope(&kernel.body)?;
        self.guard = None;
        self.emit(Action::Exit, Vec::new(), Vec::new());
        Ok(())
    }

    fn scope(&mut self, statements: &'a [Statement]) -> Result<(), Lacking> {
        let mut scope = Scope::default();
        let stack = self.used[Space::Local as usize];
        // Labels are used before they are declared.
        for statement in statements {
            let (name, symbol) = match statement {
                Statement::Label(name) => (name, Symbol::Label(self.label())),
                Statement::Variable(variable) => (&variable.name, Symbol::Address(self.declare(variable)?)),
                Statement::Registers { name, count: None, ty } => (name, Symbol::Register(self.register(), *ty)),
                Statement::Registers { name, count: Some(count), ty } => {
                    scope.families.insert(name.clone(), (*count, *ty));
                    continue;
                }
                _ => continue,
            };
            scope.symbols.insert(name.clone(), symbol);
        }
        self.scopes.push(scope);
        for statement in statements {
            match statement {
                Statement::Label(name) => {
                    if let Symbol::Label(label) = self.symbol(name)? {
                        self.labels[label] = self.code.len();
                    }
                }
                Statement::Scope(inner) => self.scope(inner)?,
                Statement::Instruction(instruction) => self.instruction(instruction)?,
                _ => {}
            }
        }
        self.scopes.pop();
        self.used[Space::Local as usize] = stack;
        Ok(())
    }

    fn label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn declare(&mut self, variable: &Variable) -> Result<u64, Lacking> {
        match variable.space {
            Space::Local | Space::Parameter => self.place(variable, Space::Local),
            Space::Shared => {
                let known = self.globals.get(&variable.name).copied();
                let address = known.map_or_else(|| self.place(variable, Space::Shared), Ok)?;
                self.globals.insert(variable.name.clone(), address);
                Ok(address)
            }
            Space::Global | Space::Constant => Err(Lacking::Feature("global variables inside functions".into())),
        }
    }

    fn place(&mut self, variable: &Variable, space: Space) -> Result<u64, Lacking> {
        let offset = self.used[space as usize].next_multiple_of(variable.alignment);
        self.used[space as usize] = offset + variable.bytes;
        self.local_bytes = self.local_bytes.max(self.used[Space::Local as usize]);
        let bytes = Some(variable.bytes).filter(|bytes| *bytes > 0 || space != Space::Shared);
        let array = Array { name: plain_name(&variable.name).into(), offset, bytes };
        let arrays = &mut self.arrays[space as usize];
        // Call after call passes its arguments in the same places.
        let known = arrays.iter().position(|known| space == Space::Local && *known == array);
        let index = known.unwrap_or_else(|| {
            arrays.push(array);
            arrays.len() - 1
        });
        address::of_array(space, index, offset + variable.bytes)
            .ok_or_else(|| Lacking::Feature(format!("room for `{}`", plain_name(&variable.name))))
    }

    fn emit(&mut self, action: Action, to: Vec<Slot>, from: Vec<Slot>) {
        self.code.push(Instruction { action, to, from, guard: self.guard, position: self.position.clone() });
    }

    fn compute(&mut self, to: Slot, from: &[Slot], formula: Formula) {
        self.emit(Action::Compute(formula), vec![to], from.to_vec());
    }

    fn temporary(&mut self, from: &[Slot], formula: Formula) -> Slot {
        let to = self.register();
        self.compute(to, from, formula);
        to
    }

    fn copy(&mut self, to: Slot, from: Slot) {
        self.compute(to, &[from], vector(|a, _, _, _| a));
    }

    fn instruction(&mut self, instruction: &'a syntax::Instruction) -> Result<(), Lacking> {
        let syntax::Instruction { guard, words, operands, position, source } = instruction;
        self.words = words;
        self.position = position.clone();
        self.guard = None;
        if self.code.len() + self.labels.len() > MOST_INSTRUCTIONS {
            return Err(Lacking::Feature("room for a kernel of a million instructions".into()));
        }
        if let Some((name, wanted)) = guard {
            self.guard = Some((self.destination(&Operand::Name(name.clone(), 0))?, *wanted));
        }
        let opcode = &mut Opcode::new(words);
        opcode.ignore(|word| word == "uni" && words[0] != "vote");
        match opcode.name {
            "ld" | "ldu" => self.load(opcode, operands)?,
            "st" => self.store(opcode, operands)?,
            "atom" | "red" => self.atomic(opcode, operands)?,
            "tex" => self.sample(opcode, operands)?,
            "cvta" | "isspacep" => self.address_space(opcode, operands)?,
            "setp" | "set" => self.compare(opcode, operands)?,
            "mov" => self.mov(opcode.ty().ok_or(Lacking::Form)?, operands)?,
            "bra" => self.branch(operands)?,
            "call" => self.call(operands)?,
            "bar" | "barrier" => self.barrier(opcode, operands, *source)?,
            "shfl" | "vote" | "match" | "redux" => self.collective(opcode, operands)?,
            "mma" => self.matrix_product(opcode, operands)?,
            "cp" => self.async_copy(opcode, operands)?,
            "cvt" if words.iter().any(|word| word == "pack") => self.pack(opcode, operands)?,
            "ret" => self.emit(self.calls.last().map_or(Action::Exit, |(_, end)| Action::Branch(*end)), vec![], vec![]),
            "exit" => self.emit(Action::Exit, Vec::new(), Vec::new()),
            "trap" => self.emit(Action::Trap, Vec::new(), Vec::new()),
            "activemask" => {
                let to = self.destination(operands.first().filter(|_| opcode.has("b32")).ok_or(Lacking::Form)?)?;
                self.emit(Action::ActiveMask, vec![to], Vec::new());
            }
            "membar" | "fence" => {
                opcode.ignore(|word| matches!(word, "gl" | "gpu" | "sys" | "cta" | "sc" | "acq_rel"));
                self.fenced = true;
                self.emit(Action::Fence, Vec::new(), Vec::new());
            }
            // They change only how long a card takes.
            "prefetch" | "prefetchu" | "nanosleep" => opcode.ignore(|_| true),
            _ => self.arithmetic(opcode, operands)?,
        }
        if opcode.is_spent() { Ok(()) } else { Err(Lacking::Form) }
    }

    /// It also packs values into a register, and unpacks them.
    fn mov(&mut self, ty: Type, operands: &[Operand]) -> Result<(), Lacking> {
        let [to, from] = operands else { return Err(Lacking::Form) };
        let to = self.destinations(to)?;
        let from = self.sources(from.items(), ty)?;
        match (&to[..], &from[..]) {
            (&[to], &[from]) => self.copy(to, from),
            (&[to], [_, _] | [_, _, _, _]) if ty.bits() >= 16 => {
                let bits = ty.bits() / from.len() as u32;
                let part = move |value: u64, index: u32| (value & ((1 << bits) - 1)).unbounded_shl(bits * index);
                self.compute(to, &from, vector(move |a, b, c, d| part(a, 0) | part(b, 1) | part(c, 2) | part(d, 3)));
            }
            (_, &[from]) => {
                let bits = ty.bits() / to.len() as u32;
                let whole = self.temporary(&[from], scalar(|a, _, _, _| a));
                for (index, &to) in to.iter().enumerate() {
                    self.compute(to, &[whole], vector(move |a, _, _, _| a >> (bits * index as u32)));
                }
            }
            _ => return Err(Lacking::Form),
        }
        Ok(())
    }

    fn arithmetic(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let (Some(ty), [to, operands @ ..]) = (opcode.ty(), operands) else { return Err(Lacking::Form) };
        let sets_carry = opcode.has("cc");
        if sets_carry || matches!(opcode.name, "addc" | "subc" | "madc") {
            let formulas = integer::with_carry(opcode, ty).filter(|(_, count)| *count == operands.len());
            let ([sum, carry], _) = formulas.ok_or(Lacking::Form)?;
            let to = self.destination(to)?;
            let from = [self.sources(operands, ty)?, vec![CARRY]].concat();
            let sum = self.temporary(&from, sum);
            if sets_carry {
                self.compute(CARRY, &from, carry);
            }
            self.copy(to, sum);
            return Ok(());
        }
        let of_type = |ty| move |(formula, count)| (formula, vec![ty; count]);
        let decoded = match opcode.name {
            "cvt" => opcode.ty().and_then(|from| convert::formula(opcode, ty, from).map(of_type(from))),
            "selp" | "slct" | "testp" => compare::choice(opcode, ty),
            _ if ty.is_float() => floating::formula(opcode, ty).map(of_type(ty)),
            _ => integer::formula(opcode, ty).map(of_type(ty)),
        };
        let (formula, types) = decoded.filter(|(_, types)| types.len() == operands.len()).ok_or(Lacking::Form)?;
        let from = operands.iter().zip(types).map(|(operand, ty)| self.source(operand, ty));
        let from = from.collect::<Result<Vec<_>, _>>()?;
        let to = self.destination(to)?;
        self.compute(to, &from, formula);
        Ok(())
    }
}

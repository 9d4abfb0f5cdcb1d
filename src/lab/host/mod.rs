//! Reading host code for what it does to the device.
//!
//! It is interpreted, never compiled or run: nothing here touches a file or calls a library. What a library would
//! give is unknown, and takes its meaning from the variable that it lands in.

mod calls;
mod evaluate;
mod execute;
mod implicit;
mod launch;
mod library;
mod memory;
mod open;
mod runtime;
mod script;
mod types;
mod value;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use self::memory::Contents;
pub use self::open::{BLOCK_LENGTHS, BLOCK_SIDES, Extent, GUESSES, Setting};
pub use self::script::*;
pub use self::types::{Scalar, Type};
use self::value::{Cell, Value};
use super::cpp::{Function, Item, Name, Side, Statement, Unit};
use crate::error::{Error, Result};

/// Calls that show a function to be there to prepare the device.
const PREPARATIONS: [&str; 4] = ["cudaMalloc", "cudaMemcpyToSymbol", "cudaCreateTextureObject", "cudaBindTexture"];
const MOST_ENTRIES: usize = 12;

/// One call's variables.
#[derive(Default)]
pub struct Frame {
    scopes: Vec<HashMap<Name, Cell>>,
    /// A template's parameters, and local aliases.
    types: HashMap<Name, Type>,
    this: Option<Value>,
}

pub struct Reader<'a> {
    unit: &'a Unit,
    setting: Setting<'a>,
    declared: &'a HashMap<&'a str, Vec<&'a Item>>,
    /// The wanted kernels, and the functions that lead to them.
    leading: &'a HashSet<&'a str>,
    /// Whether to take a branch to a launch even against its condition.
    insists: bool,
    /// Whether a width or a height of 0 stands for one that a loader would have read from its file.
    sizes_are_loaded: bool,
    /// What open numbers turned out to be in the last reading, and in this one.
    renames: HashMap<String, String>,
    learnt: HashMap<String, String>,
    script: Script,
    /// For each region.
    contents: Vec<Contents>,
    frame: Frame,
    globals: HashMap<Name, Cell>,
    bodies: HashMap<usize, Rc<Statement>>,
    /// How deep calls and types are nested.
    depth: usize,
    /// Statements that may still be read.
    patience: usize,
    /// While in a loop that launches nothing: its rounds so far, and what it has assigned to.
    rounds: Option<(usize, Vec<Cell>)>,
    has_exited: bool,
    /// Whether an `assert` has failed.
    is_refused: bool,
}

/// None if the host code refuses a picture of this size.
pub fn read<'a>(unit: &'a Unit, setting: Setting) -> Result<Option<Script>> {
    let mut declared: HashMap<&str, Vec<&Item>> = HashMap::new();
    for item in unit.items.iter().flat_map(Item::with_members) {
        item.names().into_iter().for_each(|name| declared.entry(name).or_default().push(item));
    }
    let chosen = setting.directives.kernel.as_deref();
    let kernels: Vec<_> =
        unit.kernels().filter(|(_, kernel)| chosen.is_none_or(|name| *kernel.name == *name)).collect();
    let hosts: Vec<_> = unit.functions().filter(|(_, function)| function.side == Side::Host).collect();
    let words: Vec<HashSet<&str>> = hosts
        .iter()
        .map(|(_, host)| unit.tokens[host.body.clone().unwrap_or(0..0)].iter().map(|token| &*token.text).collect())
        .collect();
    let leading_to = |mut names: HashSet<&'a str>| {
        while let Some(index) =
            (0..hosts.len()).find(|&at| !names.contains(&*hosts[at].1.name) && !words[at].is_disjoint(&names))
        {
            names.insert(&hosts[index].1.name);
        }
        names
    };
    let leading = leading_to(kernels.iter().map(|(_, kernel)| &*kernel.name).collect());
    let launching = leading_to(unit.kernels().map(|(_, kernel)| &*kernel.name).collect());
    let is_called = |at: usize| (0..hosts.len()).any(|other| other != at && words[other].contains(&*hosts[at].1.name));
    let prepares = |at: usize| words[at].iter().any(|word| PREPARATIONS.iter().any(|call| word.starts_with(call)));
    let (mut entries, others): (Vec<_>, Vec<_>) = (0..hosts.len()).partition(|&at| !words[at].is_disjoint(&leading));
    entries.sort_by_key(|&at| (&*hosts[at].1.name != "main", is_called(at)));
    let preparations: Vec<_> = others
        .into_iter()
        .filter(|&at| prepares(at) && !is_called(at) && words[at].is_disjoint(&launching))
        .map(|at| hosts[at])
        .collect();

    let follow = |insists: bool, start: &dyn Fn(&mut Reader)| {
        let once = |renames, sizes_are_loaded| {
            let mut reader =
                Reader { insists, sizes_are_loaded, renames, ..Reader::new(unit, setting, &declared, &leading) };
            preparations.iter().for_each(|(item, function)| reader.enter(item, function));
            start(&mut reader);
            reader
        };
        let mut reader = once(HashMap::new(), false);
        if reader.script.launches().any(Launch::has_no_size) {
            reader = once(HashMap::new(), true);
        }
        if !reader.learnt.is_empty() {
            reader = once(reader.learnt, reader.sizes_are_loaded);
        }
        (reader.has_launched(), reader.is_refused, reader.script)
    };
    for (insists, at) in
        [false, true].into_iter().flat_map(|insists| entries.iter().take(MOST_ENTRIES).map(move |at| (insists, *at)))
    {
        let (item, function) = hosts[at];
        if let (true, is_refused, script) = follow(insists, &|reader| reader.enter(item, function)) {
            return Ok((!is_refused).then(|| Script { entry: Some(function.name.to_string()), ..script }));
        }
    }
    match kernels[..] {
        [(item, kernel), ref others @ ..] if others.iter().all(|(_, other)| other.name == kernel.name) => {
            Ok(Some(follow(false, &|reader| reader.launch_alone(item, kernel)).2))
        }
        _ => {
            let names: Vec<_> = kernels.iter().map(|(_, kernel)| &*kernel.name).collect();
            Err(Error::invalid(format!(
                "nothing launches its kernels ({}), so say which to run, with \"// @kernel NAME\"",
                names.join(", ")
            )))
        }
    }
}

impl<'a> Reader<'a> {
    fn new(
        unit: &'a Unit,
        setting: Setting<'a>,
        declared: &'a HashMap<&'a str, Vec<&'a Item>>,
        leading: &'a HashSet<&'a str>,
    ) -> Self {
        Self {
            unit,
            setting,
            declared,
            leading,
            insists: false,
            sizes_are_loaded: false,
            renames: HashMap::new(),
            learnt: HashMap::new(),
            script: Script::default(),
            contents: Vec::new(),
            frame: Frame::default(),
            globals: HashMap::new(),
            bodies: HashMap::new(),
            depth: 0,
            patience: execute::PATIENCE,
            rounds: None,
            has_exited: false,
            is_refused: false,
        }
    }

    /// Calls a function with nothing known of its arguments.
    fn enter(&mut self, item: &Item, function: &Function) {
        self.has_exited = false;
        self.call_function(item, function, &Default::default(), Vec::new(), None);
    }

    /// Any of the wanted kernels.
    fn has_launched(&self) -> bool {
        self.script
            .launches()
            .any(|launch| launch.name.split('<').next().is_some_and(|name| self.leading.contains(name)))
    }

    fn leads(&self, range: Range<usize>) -> bool {
        self.unit.tokens[range].iter().any(|token| self.leading.contains(&*token.text))
    }
}

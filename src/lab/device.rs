//! The text that NVRTC gets: some kernels, and whatever they mention, without the host code around them.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use super::cpp::{Item, ItemKind, Kind, Name, Side, Token, Unit};

pub struct DeviceCode {
    pub text: String,
    /// The names in the program's own part of it.
    words: HashSet<Name>,
    /// That part's tokens, with a space around each.
    spelt: String,
    /// Its `__constant__` and `__device__` variables.
    variables: HashSet<Name>,
}

impl DeviceCode {
    /// `kernels` are the first tokens of their items. `names` are wanted besides, as for a template's arguments.
    pub fn of(unit: &Unit, kernels: &[usize], names: &[&str]) -> Self {
        let items = needed(unit, kernels, names);
        let own = items.iter().filter(|item| !unit.is_prelude(item)).flat_map(|item| kept_tokens(unit, item));
        let own: Vec<_> = own.map(|token| token.text.clone()).collect();
        let in_memory = |item: &&&Item| {
            is_texture_reference(item)
                || matches!(&item.kind, ItemKind::Declaration(declaration) if declaration.base.side == Side::Device)
                    && !unit.tokens[item.range.clone()].iter().any(|token| token.is("__shared__"))
        };
        let variables = items.iter().filter(in_memory).flat_map(|item| item.names()).cloned().collect();
        let mut code = Self {
            text: String::new(),
            spelt: format!(" {} ", own.join(" ")),
            words: own.into_iter().collect(),
            variables,
        };
        for (header, mark) in [("cuda_fp16.h", "half"), ("cuda_bf16.h", "bfloat16")] {
            let is_included = unit.skipped.iter().any(|(name, _)| name == header);
            if code.words.iter().any(|word| word.contains(mark) && (is_included || word.starts_with("__"))) {
                _ = writeln!(code.text, "#include <{header}>");
            }
        }
        // A `using namespace` may come before any of its contents are wanted.
        let mut namespaces: Vec<_> = unit.items.iter().map(|item| &item.scope).collect();
        namespaces.dedup();
        namespaces
            .into_iter()
            .for_each(|scope| code.text += &format!("{}{}\n", opening(scope), "}".repeat(scope.len())));
        let mut place = None;
        for item in items {
            code.text += &opening(&item.scope);
            if is_texture_reference(item) {
                code.text += " __constant__";
            }
            let mut tokens = kept_tokens(unit, item).filter(|token| !token.is("\"C\"")).peekable();
            let is_extern_c = unit.tokens[item.range.clone()].iter().any(|token| token.is("\"C\""));
            while let Some(token) = tokens.find(|token| !(is_extern_c && token.is("extern"))) {
                let text = match &*token.text {
                    "texture" if is_texture_reference(item) && tokens.peek().is_some_and(|next| next.is("<")) => {
                        "TextureReference"
                    }
                    // NVRTC gives no address for a managed variable, and the lab copies to it anyway.
                    "__managed__" => "__device__",
                    text => text,
                };
                code.put(unit, token, text, &mut place);
            }
            code.text += &" }".repeat(item.scope.len());
            code.text += " ";
        }
        code.text += "\n";
        code
    }

    /// Keeps each token on its own line of its own file, for the compiler's messages and the simulator's.
    fn put(&mut self, unit: &Unit, token: &Token, text: &str, place: &mut Option<(usize, u32)>) {
        if *place != Some((token.file, token.line)) || token.kind == Kind::Pragma {
            let path = unit.files[token.file].path.display().to_string().replace('\\', "\\\\").replace('"', "\\\"");
            _ = write!(self.text, "\n#line {} \"{path}\"\n", token.line);
        } else if token.spaced {
            self.text.push(' ');
        }
        self.text += text;
        *place = Some((token.file, token.line)).filter(|_| token.kind != Kind::Pragma);
    }

    pub fn declares_in_memory(&self, qualified: &str) -> bool {
        qualified.rsplit("::").next().is_some_and(|name| self.variables.contains(name))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.words.contains(name)
    }

    /// Whether these tokens, given with spaces between, stand together in it.
    pub fn says(&self, tokens: &str) -> bool {
        self.spelt.contains(&format!(" {tokens}"))
    }

    /// The name that follows these tokens.
    pub fn after(&self, tokens: &str) -> Option<&str> {
        self.spelt.split_once(&format!(" {tokens} "))?.1.split(" >").next()
    }
}

fn opening(scope: &[Name]) -> String {
    scope.iter().map(|name| format!("namespace {name} {{ ")).collect()
}

pub fn is_texture_reference(item: &Item) -> bool {
    matches!(&item.kind, ItemKind::Declaration(declaration) if &*declaration.base.path.name == "texture" && !declaration.base.path.arguments.is_empty())
}

/// Without a class's host functions, and with `uchar3{…}` for `(uchar3){…}`, which nvcc takes and NVRTC does not.
fn kept_tokens<'a>(unit: &'a Unit, item: &Item) -> impl Iterator<Item = &'a Token> + use<'a> {
    let is_host = |member: &&Item| matches!(&member.kind, ItemKind::Function(function) if function.side == Side::Host);
    let mut cut: Vec<Range<usize>> =
        item.with_members().into_iter().filter(is_host).map(|member| member.range.clone()).collect();
    for ([before, open, _, close, brace], at) in unit.tokens[item.range.clone()].array_windows().zip(item.range.clone())
    {
        if ["=", "return", "(", ","].contains(&&*before.text) && open.is("(") && close.is(")") && brace.is("{") {
            cut.extend([at + 1..at + 2, at + 3..at + 4]);
        }
    }
    item.range.clone().filter(move |at| !cut.iter().any(|range| range.contains(at))).map(|at| &unit.tokens[at])
}

/// Whether a device can use it at all.
fn is_for_device(unit: &Unit, item: &Item) -> bool {
    match &item.kind {
        ItemKind::Function(function) => matches!(function.side, Side::Device | Side::Both),
        ItemKind::Declaration(declaration) => {
            let base = &declaration.base;
            // A host's `const std::string name` is nothing to a kernel with a variable of that name.
            let is_plain = base.path.parent.is_none() || base.path.name.ends_with("_t");
            let is_constant = base.is_const
                && is_plain
                && !base.is_extern
                && !matches!(&*base.path.name, "string" | "vector" | "map");
            let is_type = base.is_typedef || base.definition.is_some() || declaration.declarators.is_empty();
            is_type || is_constant || base.side != Side::Host || is_texture_reference(item)
        }
        ItemKind::Using(_) => true,
        ItemKind::UsingNamespace(name) => unit.items.iter().any(|other| other.scope.contains(name)),
        ItemKind::Unread => false,
    }
}

/// In the order of the source.
fn needed<'a>(unit: &'a Unit, kernels: &[usize], names: &[&str]) -> Vec<&'a Item> {
    let mut declaring: HashMap<&str, Vec<&Item>> = HashMap::new();
    for item in unit.items.iter().filter(|item| is_for_device(unit, item)) {
        item.names()
            .into_iter()
            .filter(|name| !name.is_empty())
            .for_each(|name| declaring.entry(name).or_default().push(item));
    }
    // The program's own type replaces the prelude's.
    for items in declaring.values_mut() {
        let own: Vec<_> = items
            .iter()
            .filter(|item| !unit.is_prelude(item) && !matches!(item.kind, ItemKind::Function(_) | ItemKind::Using(_)))
            .map(|item| &item.scope)
            .collect();
        items.retain(|item| !unit.is_prelude(item) || !own.contains(&&item.scope));
    }
    let always = |item: &&Item| {
        kernels.contains(&item.range.start)
            || matches!(item.kind, ItemKind::UsingNamespace(_)) && is_for_device(unit, item)
    };
    let named = names.iter().filter_map(|name| declaring.get(name)).flatten().copied();
    let mut open: Vec<_> = unit.items.iter().filter(always).chain(named).collect();
    let mut taken = HashSet::new();
    let mut mentioned = HashSet::from(["operator"]);
    while !open.is_empty() {
        while let Some(item) = open.pop() {
            if taken.insert(item.range.start) {
                let names = kept_tokens(unit, item)
                    .map(|token| &*token.text)
                    .chain(is_texture_reference(item).then_some("TextureReference"));
                open.extend(
                    names.filter(|name| mentioned.insert(name)).filter_map(|name| declaring.get(name)).flatten(),
                );
            }
        }
        // Nothing names an operator, so it is wanted once its operands' types are.
        let is_at_hand = |name: &str| {
            mentioned.contains(name)
                || declaring.get(name).is_none_or(|items| items.iter().all(|item| item.definition().is_none()))
        };
        let applies = |item: &&&Item| {
            matches!(&item.kind, ItemKind::Function(function)
            if function.parameters.iter().map(|(ty, _)| &ty.path).chain(&function.owner).all(|path| is_at_hand(&path.name)))
        };
        open.extend(
            declaring
                .get("operator")
                .into_iter()
                .flatten()
                .filter(applies)
                .filter(|item| !taken.contains(&item.range.start)),
        );
    }
    unit.items.iter().filter(|item| taken.contains(&item.range.start)).collect()
}

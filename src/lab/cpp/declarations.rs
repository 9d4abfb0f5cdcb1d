//! Types, and the variables declared with them.

use std::sync::Arc;

use super::parser::Parser;
use super::*;

const BUILT_IN: [&str; 11] =
    ["void", "bool", "char", "short", "int", "long", "unsigned", "signed", "float", "double", "auto"];
const KEYWORDS: [&str; 17] = [
    "return", "if", "else", "for", "while", "do", "switch", "case", "new", "delete", "sizeof", "throw", "operator",
    "goto", "true", "false", "this",
];
const ATTRIBUTES: [&str; 7] =
    ["__attribute__", "__declspec", "__align__", "alignas", "__launch_bounds__", "__builtin_align__", "noexcept"];
const QUALIFIERS: [&str; 5] = ["const", "volatile", "__restrict__", "__restrict", "__grid_constant__"];
const SPECIFIERS: [&str; 13] = [
    "inline",
    "__inline__",
    "__inline",
    "__forceinline__",
    "__noinline__",
    "register",
    "typename",
    "mutable",
    "virtual",
    "explicit",
    "friend",
    "thread_local",
    "__cdecl",
];

impl Parser<'_> {
    pub fn is_type_name(&self, name: &str) -> bool {
        BUILT_IN.contains(&name.split(' ').next().unwrap_or(name))
            || self.type_names.contains(name)
            || name.ends_with("_t")
    }

    pub fn skip_attributes(&mut self) {
        while ATTRIBUTES.contains(&self.peek(0)) || self.sees(&["[", "["]) {
            self.at += usize::from(self.peek(0) != "[");
            if matches!(self.peek(0), "(" | "[") {
                self.skip();
            }
        }
    }

    /// Takes what qualifies a type or a function, and says whether there was any.
    pub fn specifiers(&mut self, ty: &mut TypeName) -> bool {
        let start = self.at;
        loop {
            self.skip_attributes();
            match self.peek(0) {
                "const" => ty.is_const = true,
                "constexpr" => {
                    (ty.is_const, ty.side) = (true, if ty.side == Side::Host { Side::Both } else { ty.side })
                }
                "typedef" => ty.is_typedef = true,
                "static" => ty.is_static = true,
                "extern" => ty.is_extern = !self.peek(1).starts_with('"'),
                "__global__" => ty.side = Side::Kernel,
                "__host__" => {
                    ty.side = if ty.side == Side::Device || self.peek(1) == "__device__" { Side::Both } else { ty.side }
                }
                "__managed__" => (ty.is_managed, ty.side) = (true, Side::Device),
                "__device__" | "__constant__" | "__shared__" if ty.side == Side::Host => ty.side = Side::Device,
                "__device__" | "__constant__" | "__shared__" | "\"C\"" | "\"C++\"" => {}
                word if QUALIFIERS.contains(&word) || SPECIFIERS.contains(&word) => {}
                _ => return self.at > start,
            }
            self.at += 1;
        }
    }

    /// In an expression, `<` after a name is a comparison unless what follows says otherwise.
    pub fn path(&mut self, is_type: bool) -> Option<Path> {
        self.eat("::");
        let mut path: Option<Path> = None;
        loop {
            self.eat("template");
            let name = self.name().filter(|name| !KEYWORDS.contains(&&**name))?;
            let is_template = is_type || self.template_names.contains(&name);
            let arguments = self.attempt(|parser| {
                (parser.peek(1) != "<" && parser.eat("<")).then_some(())?;
                let arguments = parser.list(">", Self::template_argument)?;
                (is_template || matches!(parser.peek(0), "(" | "::" | "{") || parser.sees(&["<", "<", "<"]))
                    .then_some(arguments)
            });
            path = Some(Path { name, arguments: arguments.unwrap_or_default(), parent: path.map(Box::new) });
            if self.peek(0) != "::" || matches!(self.peek(1), "~" | "operator" | "*") {
                return path;
            }
            self.at += 1;
        }
    }

    pub fn template_argument(&mut self) -> Option<TemplateArgument> {
        let ty = self.attempt(|parser| parser.type_name().filter(|_| matches!(parser.peek(0), "," | ">" | ")")));
        ty.map(TemplateArgument::Type).or_else(|| self.conditional().map(TemplateArgument::Value))
    }

    /// Without the declarators' stars.
    pub fn base_type(&mut self) -> Option<TypeName> {
        let (mut ty, mut words) = (TypeName::default(), Vec::new());
        self.specifiers(&mut ty);
        while BUILT_IN.contains(&self.peek(0)) {
            words.extend(self.name());
            self.specifiers(&mut ty);
        }
        if !words.is_empty() {
            ty.path.name = words.join(" ").into();
        } else if matches!(self.peek(0), "struct" | "class" | "union" | "enum") {
            self.definition(&mut ty)?;
        } else if self.eat("decltype") {
            self.skip();
            ty.path.name = "auto".into();
        } else {
            ty.path = self.path(true)?;
        }
        self.specifiers(&mut ty);
        Some(ty)
    }

    /// With its stars, as in a cast.
    pub fn type_name(&mut self) -> Option<TypeName> {
        let base = self.base_type()?;
        Some(TypeName { pointers: self.stars().pointers, ..base })
    }

    fn definition(&mut self, ty: &mut TypeName) -> Option<()> {
        let mut definition = Definition { is_enum: &*self.name()? == "enum", ..Definition::default() };
        _ = self.eat("class") || self.eat("struct");
        self.skip_attributes();
        ty.path = self.attempt(|parser| parser.path(true)).unwrap_or_default();
        self.type_names.to_mut().insert(ty.path.name.clone());
        self.eat("final");
        if self.eat(":") {
            while definition.bases.is_empty() || self.eat(",") {
                _ = self.eat("public") || self.eat("protected") || self.eat("private");
                definition.bases.push(self.base_type()?);
            }
        }
        if !self.eat("{") {
            return Some(());
        } else if definition.is_enum {
            definition.enumerators = self.list("}", |parser| {
                Some((parser.name()?, if parser.eat("=") { Some(parser.conditional()?) } else { None }))
            })?;
        } else {
            definition.members = self.members(&ty.path);
        }
        ty.definition = Some(Arc::new(definition));
        Some(())
    }

    pub fn stars(&mut self) -> Declarator {
        let mut declarator = Declarator::default();
        loop {
            match self.peek(0) {
                "*" => declarator.pointers += 1,
                "&" | "&&" => declarator.is_reference = true,
                word if QUALIFIERS.contains(&word) => {}
                _ => return declarator,
            }
            self.at += 1;
        }
    }

    /// Its name may be left out, as a parameter's may.
    pub fn declarator(&mut self) -> Option<Declarator> {
        let mut declarator = self.stars();
        // `float (*rows)[3]` is taken for `float rows[][3]`.
        let is_wrapped = self.eat_all(&["(", "*"]) || self.eat_all(&["(", "&"]);
        self.eat("...");
        declarator.name = self.attempt(|parser| parser.path(false)).unwrap_or_default().name;
        if is_wrapped {
            self.expect(")")?;
            declarator.lengths.push(None);
            if self.peek(0) == "(" {
                self.skip();
            }
        }
        while self.eat("[") {
            declarator.lengths.push(self.list("]", Self::assignment)?.pop());
        }
        self.skip_attributes();
        declarator.is_call = self.eat("(");
        if declarator.is_call {
            declarator.initialiser =
                Some(Expression::List(self.list(")", |parser| Some((None, parser.assignment()?)))?));
        } else if self.eat("=") || self.peek(0) == "{" {
            declarator.initialiser = Some(self.assignment()?);
        }
        Some(declarator)
    }

    /// Up to its semicolon.
    pub fn declaration(&mut self) -> Option<Declaration> {
        let declaration = if self.eat("using") {
            let name = self.name().filter(|_| self.eat("="))?;
            let base = TypeName { is_typedef: true, ..self.type_name()? };
            Declaration { base, declarators: vec![Declarator { name, ..Declarator::default() }] }
        } else {
            let is_class = matches!(self.peek(0), "struct" | "class" | "union" | "enum");
            let (base, mut declarators) = (self.base_type()?, Vec::new());
            while declarators.is_empty() && !(self.peek(0) == ";" && (is_class || base.definition.is_some()))
                || self.eat(",")
            {
                declarators.push(self.declarator().filter(|declarator| !declarator.name.is_empty())?);
            }
            Declaration { base, declarators }
        };
        if declaration.base.is_typedef {
            self.type_names.to_mut().extend(declaration.declarators.iter().map(|declarator| declarator.name.clone()));
        }
        Some(declaration)
    }
}

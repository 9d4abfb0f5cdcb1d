//! What a file and its classes declare.

use super::parser::Parser;
use super::*;

impl Parser<'_> {
    pub fn items(&mut self) -> Vec<Item> {
        // For each open brace, the namespaces that it opened.
        let mut open = Vec::<Vec<Name>>::new();
        let mut items = Vec::new();
        while let Some(token) = self.token(0) {
            let namespace = self.attempt(|parser| {
                parser.eat("inline");
                parser.expect("namespace")?;
                let names: Vec<_> = std::iter::from_fn(|| parser.name().inspect(|_| _ = parser.eat("::"))).collect();
                parser.eat("{").then(|| if names.is_empty() { vec!["".into()] } else { names })
            });
            if let Some(names) = namespace.or_else(|| self.eat_all(&["extern", "\"C\"", "{"]).then(Vec::new)) {
                open.push(names);
            } else if self.eat("}") {
                open.pop();
            } else if token.is(";") || token.kind == Kind::Pragma {
                self.at += 1;
            } else {
                items.push(Item { scope: open.concat(), ..self.item(None) });
            }
        }
        items
    }

    /// Up to and including the class's closing brace.
    pub fn members(&mut self, class: &Path) -> Vec<Item> {
        let mut members = Vec::new();
        while !self.is_at_end() && !self.eat("}") {
            if !self.eat(";") && !["public", "protected", "private"].iter().any(|access| self.eat_all(&[access, ":"])) {
                members.push(self.item(Some(class)));
            }
        }
        members
    }

    fn item(&mut self, class: Option<&Path>) -> Item {
        let (start, mut template) = (self.at, None);
        while let Some(parameters) = self.attempt(Self::template_header) {
            template = Some(parameters);
        }
        let declaration =
            |parser: &mut Self| parser.declaration().filter(|_| parser.eat(";")).map(ItemKind::Declaration);
        let kind =
            self.attempt(Self::using).or_else(|| self.attempt(|parser| parser.function(class).map(ItemKind::Function)));
        let kind = kind.or_else(|| self.attempt(declaration)).unwrap_or_else(|| {
            // A kernel after an unknown macro is still a kernel.
            self.skip();
            self.skip_to(&[";", "{", "}", "__global__", "__device__", "template"]);
            if self.tokens.get(self.at).is_some_and(|end| end.is(";") || end.is("{")) {
                self.skip();
            }
            ItemKind::Unread
        });
        let item = Item { range: start..self.at, scope: Vec::new(), template, kind };
        if item.template.is_some() {
            self.template_names.to_mut().extend(item.names().into_iter().cloned());
        }
        item
    }

    fn template_header(&mut self) -> Option<Vec<TemplateParameter>> {
        self.eat_all(&["template", "<"]).then_some(())?;
        self.list(">", |parser| {
            let start = parser.at;
            let is_type = parser.peek(2) != "::" && (parser.eat("typename") || parser.eat("class"));
            let of_type = if is_type { None } else { Some(parser.type_name().map(|_| start..parser.at)?) };
            parser.eat("...");
            let name = parser.name().unwrap_or_default();
            parser.type_names.to_mut().extend(is_type.then(|| name.clone()));
            let default = if parser.eat("=") { Some(parser.template_argument()?) } else { None };
            Some(TemplateParameter { name, of_type, default })
        })
    }

    fn using(&mut self) -> Option<ItemKind> {
        let kind = if self.eat_all(&["using", "namespace"]) {
            ItemKind::UsingNamespace(self.path(true)?.name)
        } else if self.eat("namespace") {
            ItemKind::Using(self.name().filter(|_| self.eat("=") && self.path(true).is_some())?)
        } else {
            self.expect("using")?;
            ItemKind::Using(self.path(true)?.name)
        };
        self.eat(";").then_some(kind)
    }

    /// With `Class::` before it, if that is there.
    fn function_name(&mut self) -> Option<Path> {
        let path = self.attempt(|parser| parser.path(true));
        self.eat("::");
        let name = match self.peek(0) {
            "~" => format!("~{}", self.peek(1)),
            "operator" => "operator".into(),
            _ => return path.filter(|_| self.peek(0) == "("),
        };
        self.at += if self.sees(&["operator", "(", ")"]) { 3 } else { 2 };
        while !self.is_at_end() && self.peek(0) != "(" {
            self.at += 1;
        }
        Some(Path { name: name.into(), arguments: Vec::new(), parent: path.map(Box::new) })
    }

    fn function(&mut self, class: Option<&Path>) -> Option<Function> {
        let with_result = self.attempt(|parser| {
            let mut result = parser.type_name().filter(|result| result.definition.is_none() && !result.is_typedef)?;
            parser.specifiers(&mut result);
            Some((result.side, Some(result), parser.function_name()?))
        });
        let (side, result, path) = with_result.or_else(|| {
            let mut specified = TypeName::default();
            self.specifiers(&mut specified);
            Some((
                specified.side,
                None,
                self.function_name()
                    .filter(|path| !self.is_type_name(&path.name) || class.is_some() || path.parent.is_some())?,
            ))
        })?;
        let start = self.at;
        let parameters = self.attempt(Self::parameters);
        if parameters.is_none() {
            self.skip();
        }
        // `dim3 block(SIDE, SIDE);` declares a variable.
        let is_typed = |(ty, declarator): &(TypeName, Declarator)| {
            !declarator.name.is_empty() || declarator.pointers > 0 || self.is_type_name(&ty.path.name)
        };
        let is_prototype =
            parameters.as_ref().is_some_and(|all| all.iter().all(is_typed)) || side != Side::Host && self.at > start;
        while !matches!(self.peek(0), "" | ";" | "{" | ":" | "=" | "," | "}" | "__global__" | "__device__" | "template")
        {
            self.skip();
        }
        let mut initialisers = Vec::new();
        while self.eat(":") || !initialisers.is_empty() && self.eat(",") {
            let name = self.path(true)?.name;
            let end = if self.eat("(") { ")" } else { self.expect("{").map(|()| "}")? };
            initialisers.push((name, self.list(end, Self::assignment)?));
        }
        let (start, has_body) = (self.at, self.peek(0) == "{");
        if has_body {
            self.skip_body();
        } else {
            self.at += if self.peek(0) == "=" { 2 } else { 0 };
            (is_prototype && self.eat(";")).then_some(())?;
        }
        let owner = path.parent.map(|parent| *parent).or_else(|| class.cloned());
        let parameters = parameters.unwrap_or_default();
        let body = has_body.then_some(start..self.at);
        Some(Function { name: path.name, owner, side, result, parameters, initialisers, body })
    }

    /// By braces alone, so that a missing bracket inside is reported there.
    pub fn skip_body(&mut self) {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            depth <= 0
        };
        self.at =
            self.tokens[self.at..].iter().position(closes).map_or(self.tokens.len(), |length| self.at + length + 1);
    }

    pub fn parameters(&mut self) -> Option<Vec<(TypeName, Declarator)>> {
        self.expect("(")?;
        if self.eat_all(&["void", ")"]) {
            return Some(Vec::new());
        }
        let parameter = |parser: &mut Self| match parser.eat("...") {
            true => Some(None),
            false => Some(Some((parser.base_type()?, parser.declarator()?))),
        };
        Some(self.list(")", parameter)?.into_iter().flatten().collect())
    }
}

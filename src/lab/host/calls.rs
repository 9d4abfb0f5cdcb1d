//! Calling the program's own functions, and making its objects.

use std::rc::Rc;

use super::execute::Jump;
use super::library::unnamed;
use super::types::{Scalar, Type};
use super::value::{Cell, Value};
use super::{Frame, Reader};
use crate::lab::cpp::{Expression, Function, Item, ItemKind, Name, Path, Side, TemplateArgument, TypeName};

const DEEPEST: usize = 20;
/// How the functions begin of the codecs that programs bundle. Reading those would take long and tell nothing.
const CODECS: [&str; 3] = ["stbi", "lodepng", "tje_"];

/// The type of a variable, or else what its value shows.
fn type_held(cell: &Cell) -> Type {
    match (&cell.0.ty, cell.get()) {
        (Type::Opaque(_), Value::Number(number)) => Type::Scalar(number.scalar),
        (Type::Opaque(_), Value::Pointer(pointer)) => Type::Pointer(pointer.element.into()),
        (Type::Opaque(_), Value::Thing(thing)) => thing.ty.clone(),
        (declared, _) => declared.clone(),
    }
}

impl<'a> Reader<'a> {
    /// None if that would nest too deep.
    pub fn within<T>(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.patience = self.patience.checked_sub(1).filter(|_| self.depth < DEEPEST)?;
        let outer = std::mem::replace(&mut self.frame, frame);
        self.depth += 1;
        let result = work(self);
        (self.frame, self.depth) = (outer, self.depth - 1);
        Some(result)
    }

    pub fn call(&mut self, callee: &Expression, arguments: &[Expression]) -> Value {
        let (object, path) = match callee {
            Expression::Name(path) => (None, path),
            Expression::Member(object, method) => (Some(self.place(object)), method),
            _ => return Value::Data,
        };
        let arguments: Vec<_> = arguments.iter().map(|argument| self.place(argument)).collect();
        let local = self.frame.scopes.iter().rev().find_map(|scope| scope.get(&path.name)).map(Cell::get);
        if let (None, Some(Value::Lambda(lambda))) = (&object, local) {
            // It sees its caller's variables, which is near enough to what it captured.
            let frame = Frame {
                scopes: self.frame.scopes.clone(),
                types: self.frame.types.clone(),
                this: self.frame.this.clone(),
            };
            return self.within(frame, |reader| reader.run(&lambda, arguments)).unwrap_or(Value::Data);
        } else if object.is_none()
            && let Some(ty) = self.type_named(path)
        {
            return self.construct("", &ty, path, unnamed(&arguments));
        }
        let class = object.as_ref().map(type_held).map(|ty| ty.element().unwrap_or(&ty).spelling());
        let overloads = self.overloads(path, &arguments, |function| {
            let is_method_of = |class: &String| {
                function.owner.as_ref().is_some_and(|owner| class.split(['<', ':']).any(|part| *part == *owner.name))
            };
            function.side != Side::Kernel && class.as_ref().is_none_or(is_method_of)
        });
        let is_codec = CODECS.iter().any(|start| path.name.starts_with(start));
        match (overloads, object) {
            (Some((item, function)), object) if !self.unit.is_prelude(item) && !is_codec => {
                let this = object.map(|object| object.get()).or_else(|| self.frame.this.clone());
                self.call_function(item, function, path, arguments, this)
            }
            (_, Some(object)) => self.library_method(&object, path, &arguments),
            (_, None) => self.runtime(path, &arguments).unwrap_or_else(|| self.library(path, &arguments)),
        }
    }

    /// The function of this name that the arguments fit best.
    pub fn overloads(
        &mut self,
        path: &Path,
        arguments: &[Cell],
        wanted: impl Fn(&Function) -> bool,
    ) -> Option<(&'a Item, &'a Function)> {
        let declared = self.declared.get(&*path.name)?.iter().filter_map(|item| match &item.kind {
            ItemKind::Function(function) if function.body.is_some() && function.parameters.len() >= arguments.len() => {
                Some((*item, function))
            }
            _ => None,
        });
        let candidates: Vec<_> = declared.filter(|(_, function)| wanted(function)).collect();
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        let asked = path.parent.as_ref().and_then(|class| self.type_argument(class, 0));
        candidates.into_iter().min_by_key(|(_, function)| {
            let mut misfits = 4 * (function.parameters.len() - arguments.len());
            for ((base, declarator), argument) in function.parameters.iter().zip(arguments) {
                let wanted = self.declared_type(base, declarator);
                let given = type_held(argument);
                misfits += usize::from(wanted != given)
                    + 2 * usize::from(wanted.element().is_some() != given.element().is_some());
            }
            // A class's specialisation for what the caller names.
            let offered = function.owner.as_ref().and_then(|class| self.type_argument(class, 0));
            misfits + 100 * usize::from(asked.is_some() && offered != asked)
        })
    }

    /// A frame with the template's parameters, and its arguments as NVRTC would be told them.
    pub fn bind_template(&mut self, item: &Item, given: &[TemplateArgument], arguments: &[Cell]) -> (Frame, String) {
        let mut frame = Frame { scopes: vec![Default::default()], ..Frame::default() };
        let mut spelt = Vec::new();
        for (index, parameter) in item.template.iter().flatten().enumerate() {
            let name = &parameter.name;
            let given = given.get(index);
            if let Some(of_type) = &parameter.of_type {
                let value = given.or(parameter.default.as_ref()).map(|given| self.template_value(given));
                let number = self
                    .stated(name, Scalar::INT)
                    .or_else(|| self.number(&value?))
                    .unwrap_or_else(|| self.open(name, Scalar::INT));
                self.script.used |= number.marks;
                spelt.push(match self.unit.text(of_type.clone()) {
                    plain if Scalar::named(&plain).is_some_and(|scalar| scalar != Scalar::Bool) => {
                        number.value.to_string()
                    }
                    other => format!("({other}){}", number.value),
                });
                frame.scopes[0].insert(name.clone(), Cell::temporary(Value::Number(number)));
                continue;
            }
            let as_type = |argument: &TemplateArgument| {
                if let TemplateArgument::Type(ty) = argument { Some(ty.clone()) } else { None }
            };
            let ty = given.and_then(as_type).map(|ty| self.type_of(&ty)).or_else(|| deduced(item, name, arguments));
            let ty = ty.or_else(|| parameter.default.as_ref().and_then(as_type).map(|ty| self.type_of(&ty)));
            let ty = ty.unwrap_or_else(|| self.open_type(name));
            spelt.push(ty.spelling());
            frame.types.insert(name.clone(), ty);
        }
        (frame, if spelt.is_empty() { String::new() } else { format!("<{}>", spelt.join(", ")) })
    }

    pub fn call_function(
        &mut self,
        item: &Item,
        function: &Function,
        path: &Path,
        arguments: Vec<Cell>,
        this: Option<Value>,
    ) -> Value {
        let (mut frame, _) = self.bind_template(item, &path.arguments, &arguments);
        let class = function
            .owner
            .as_ref()
            .and_then(|owner| self.type_named(&Path { name: owner.name.clone(), ..Path::default() }));
        frame.this = match this {
            Some(this @ (Value::Pointer(_) | Value::Address(_))) => Some(self.dereference(&this, 0).get()),
            other => other.or_else(|| class.map(|class| Value::thing("this", class))),
        };
        self.within(frame, |reader| reader.run(function, arguments)).unwrap_or(Value::Data)
    }

    fn run(&mut self, function: &Function, arguments: Vec<Cell>) -> Value {
        let mut arguments = arguments.into_iter();
        let mut scope = std::collections::HashMap::new();
        for (base, declarator) in &function.parameters {
            let ty = match self.declared_type(base, declarator) {
                Type::Array(element, _) => Type::Pointer(element),
                other => other,
            };
            let cell = match arguments.next() {
                Some(given) if declarator.is_reference && !base.is_const => given,
                given => {
                    let value = given
                        .map(|given| given.get())
                        .or_else(|| declarator.initialiser.as_ref().map(|default| self.value(default)));
                    self.cell(&declarator.name, ty, value)
                }
            };
            scope.insert(declarator.name.clone(), cell);
        }
        self.frame.scopes.push(scope);
        for (field, arguments) in &function.initialisers {
            let cell = self.member(&self.frame.this.clone().unwrap_or(Value::Data), field);
            let values = arguments.iter().map(|argument| (None, self.value(argument))).collect();
            let value = self.construct(&cell.0.name, &cell.0.ty, &Path::default(), values);
            self.assign(&cell, value);
        }
        let Some(range) = function.body.clone() else { return Value::Data };
        let body = self.bodies.entry(range.start).or_insert_with(|| Rc::new(self.unit.body(range))).clone();
        let Err(Jump::Return(value)) = self.execute(&body) else { return Value::Data };
        match (function.result.as_ref().map(|result| self.type_of(result)), value) {
            (Some(ty), Value::List(items)) => self.construct("", &ty, &Path::default(), items),
            (Some(Type::Scalar(scalar)), Value::Number(number)) => Value::Number(number.to(scalar)),
            (_, value) => value,
        }
    }

    /// `path` names the class, for its constructors.
    pub fn construct(
        &mut self,
        name: &str,
        ty: &Type,
        path: &Path,
        mut arguments: Vec<(Option<Name>, Value)>,
    ) -> Value {
        let cells: Vec<_> = arguments.iter().map(|(_, value)| Cell::temporary(value.clone())).collect();
        let object = Value::thing(name, ty.clone());
        if let Some((item, constructor)) = self.overloads(path, &cells, |function| function.result.is_none()) {
            self.call_function(item, constructor, &Path::default(), cells, Some(object.clone()));
            return object;
        }
        match (ty, &arguments[..]) {
            (Type::Record(_), [(None, Value::Thing(copied))]) if copied.ty == *ty => Value::Thing(copied.clone()),
            (Type::Record(record), _) => {
                if record.spelling == "dim3" && !arguments.is_empty() {
                    arguments.resize(3, (None, Value::whole(1)));
                }
                for ((field, value), next) in arguments.into_iter().zip(&record.fields) {
                    let cell = self.member(&object, field.as_ref().unwrap_or(&next.0));
                    self.assign(&cell, value);
                }
                object
            }
            (Type::Opaque(class), _) if &**class != "auto" => self.library_object(object, class, arguments),
            (Type::Vector(element), _) => self.vector(name, element, &cells),
            (Type::Scalar(_), []) => self.cast(Value::whole(0), ty),
            (_, [(_, value)]) => self.cast(value.clone(), ty),
            _ => Value::List(arguments),
        }
    }
}

/// A template's type, from the argument for a parameter that is declared with it.
fn deduced(item: &Item, name: &Name, arguments: &[Cell]) -> Option<Type> {
    let ItemKind::Function(function) = &item.kind else { return None };
    function.parameters.iter().zip(arguments).find_map(|((base, declarator), argument)| {
        let is_it = |ty: &TypeName| ty.path.name == *name;
        let held = type_held(argument);
        let ty = match (&base.path.arguments[..], &held) {
            _ if is_it(base) => (0..declarator.pointers).try_fold(&held, |ty, _| ty.element())?,
            // Such as `PtrStep<T>` or `vector<T>`.
            ([TemplateArgument::Type(inner)], Type::Record(record)) if is_it(inner) => {
                record.fields.first()?.1.element()?
            }
            ([TemplateArgument::Type(inner)], _) if is_it(inner) => held.element()?,
            _ => return None,
        };
        Some(ty.clone()).filter(|ty| !matches!(ty, Type::Opaque(_)))
    })
}

//! C++ types, and where their parts lie in memory.

use std::sync::Arc;

use super::Reader;
use super::value::Value;
use crate::lab::cpp::{Declarator, Item, ItemKind, Name, Path, TemplateArgument, TypeName};

/// With its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Scalar {
    Bool,
    Unsigned(usize),
    Signed(usize),
    Float(usize),
}

impl Scalar {
    pub const INT: Self = Self::Signed(4);
    pub const SIZE: Self = Self::Unsigned(8);

    pub fn named(name: &str) -> Option<Self> {
        let has = |word: &str| name.split(' ').any(|part| part == word);
        let sizes = [("char", 1), ("short", 2), ("long", 8), ("int", 4), ("unsigned", 4), ("signed", 4)];
        Some(match name {
            "bool" => Self::Bool,
            "half" | "__half" => Self::Float(2),
            "float" => Self::Float(4),
            "double" | "long double" => Self::Float(8),
            "size_t" => Self::SIZE,
            _ => {
                let bytes = sizes.into_iter().find(|(word, _)| has(word))?.1;
                if has("unsigned") { Self::Unsigned(bytes) } else { Self::Signed(bytes) }
            }
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Unsigned(bytes) | Self::Signed(bytes) | Self::Float(bytes) => bytes,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// As a cast does.
    pub fn convert(self, value: f64) -> f64 {
        let spare = 64 - 8 * self.bytes();
        match self {
            Self::Bool => (value != 0.0).into(),
            Self::Unsigned(..8) => (((value as i64) << spare) as u64 >> spare) as f64,
            Self::Unsigned(_) | Self::Signed(_) => ((value as i64) << spare >> spare) as f64,
            Self::Float(8) => value,
            Self::Float(_) => (value as f32).into(),
        }
    }

    pub fn encode(self, value: f64) -> impl Iterator<Item = u8> {
        let bits = match self {
            Self::Float(2) => half::f16::from_f64(value).to_bits().into(),
            Self::Float(4) => (value as f32).to_bits().into(),
            Self::Float(_) => value.to_bits(),
            _ => self.convert(value) as i64 as u64,
        };
        bits.to_le_bytes().into_iter().take(self.bytes())
    }

    pub fn decode(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Self::Float(2) => half::f16::from_bits(bits as u16).into(),
            Self::Float(4) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
            _ => self.convert(bits as i64 as f64),
        }
    }

    fn spelling(self) -> String {
        let whole = ["char", "short", "int", "long long"][self.bytes().ilog2() as usize];
        match self {
            Self::Bool => "bool".into(),
            Self::Unsigned(_) => format!("unsigned {whole}"),
            Self::Signed(_) => whole.into(),
            Self::Float(bytes) => ["__half", "float", "double"][bytes / 4].into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Pointer(Arc<Type>),
    /// A length of 0 is not known.
    Array(Arc<Type>, usize),
    Record(Arc<Record>),
    /// `std::vector`.
    Vector(Arc<Type>),
    /// `cudaTextureObject_t`.
    Texture,
    /// A library's, `auto` or `void`.
    Opaque(Name),
}

#[derive(Debug, PartialEq)]
pub struct Record {
    /// As NVRTC would be told it.
    pub spelling: String,
    /// Each with its offset.
    pub fields: Vec<(Name, Type, usize)>,
    bytes: usize,
    alignment: usize,
}

impl Record {
    fn of(spelling: String, members: impl IntoIterator<Item = (Name, Type)>, least_alignment: usize) -> Type {
        let mut record = Self { spelling, fields: Vec::new(), bytes: 0, alignment: least_alignment };
        for (name, ty) in members {
            let offset = record.bytes.next_multiple_of(ty.alignment());
            (record.bytes, record.alignment) = (offset + ty.bytes(), record.alignment.max(ty.alignment()));
            record.fields.push((name, ty, offset));
        }
        record.bytes = record.bytes.max(1).next_multiple_of(record.alignment);
        Type::Record(Arc::new(record))
    }
}

impl Type {
    pub fn unknown() -> Self {
        Self::Opaque("auto".into())
    }

    /// CUDA's own, such as `uchar3` and `dim3`.
    pub fn built_in(name: &str) -> Option<Self> {
        if let Some(scalar) = Scalar::named(name) {
            return Some(Self::Scalar(scalar));
        }
        let (part, count) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let count = count.parse().ok().filter(|count| (1..=4).contains(count))?;
        let scalar = match part.strip_prefix('u') {
            _ if name == "dim3" => Scalar::Unsigned(4),
            Some(signed) => Scalar::Unsigned(Scalar::named(signed)?.bytes()),
            None => Scalar::named(part)?,
        };
        let fields = ["x", "y", "z", "w"].into_iter().take(count).map(|name| (name.into(), Self::Scalar(scalar)));
        Some(Record::of(name.into(), fields, if count == 3 { 1 } else { (scalar.bytes() * count).min(16) }))
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Array(element, length) => element.bytes().saturating_mul(*length).min(1 << 40),
            Self::Record(record) => record.bytes,
            Self::Opaque(name) if &**name == "void" => 1,
            _ => 8,
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Record(record) => record.alignment,
            _ => self.bytes(),
        }
    }

    /// What it points to or holds.
    pub fn element(&self) -> Option<&Self> {
        if let Self::Pointer(element) | Self::Array(element, _) | Self::Vector(element) = self {
            Some(element)
        } else {
            None
        }
    }

    /// The one kind of number that it is made of.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            Self::Array(element, _) => element.scalar(),
            Self::Record(record) => {
                record.fields.iter().map(|(_, ty, _)| ty.scalar()).reduce(|a, b| a.filter(|_| a == b))?
            }
            _ => None,
        }
    }

    pub fn spelling(&self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.spelling(),
            Self::Pointer(element) | Self::Array(element, _) | Self::Vector(element) => {
                format!("{}*", element.spelling())
            }
            Self::Record(record) => record.spelling.clone(),
            Self::Texture => "cudaTextureObject_t".into(),
            Self::Opaque(name) => name.to_string(),
        }
    }
}

/// With its namespaces.
pub fn qualified(item: &Item, name: &str) -> String {
    item.scope.iter().filter(|scope| !scope.is_empty()).map(|scope| format!("{scope}::")).chain([name.into()]).collect()
}

impl Reader<'_> {
    pub fn type_of(&mut self, name: &TypeName) -> Type {
        let base = match &name.definition {
            Some(_) => self.defined(name, name.path.name.to_string()),
            None => self.type_named(&name.path).unwrap_or_else(|| Type::Opaque(name.path.name.clone())),
        };
        (0..name.pointers).fold(base, |ty, _| Type::Pointer(ty.into()))
    }

    pub fn declared_type(&mut self, base: &TypeName, declarator: &Declarator) -> Type {
        let pointed = (0..declarator.pointers).fold(self.type_of(base), |ty, _| Type::Pointer(ty.into()));
        declarator.lengths.iter().rev().fold(pointed, |ty, length| {
            Type::Array(ty.into(), length.as_ref().and_then(|length| self.count(length)).unwrap_or(0))
        })
    }

    pub fn type_argument(&mut self, path: &Path, index: usize) -> Option<Type> {
        if let TemplateArgument::Type(name) = path.arguments.get(index)? { Some(self.type_of(name)) } else { None }
    }

    /// None if the name is no type's, or a library's.
    pub fn type_named(&mut self, path: &Path) -> Option<Type> {
        if let Some(bound) = self.frame.types.get(&path.name) {
            return Some(bound.clone());
        }
        let declared = self.declared.get(&*path.name).cloned().unwrap_or_default();
        let of_item = |item: &Item| match &item.kind {
            ItemKind::Declaration(declaration)
                if declaration.base.is_typedef || declaration.base.definition.is_some() =>
            {
                Some(declaration.clone())
            }
            _ => None,
        };
        // The program's own come after the prelude's, and a template before its specialisations.
        let mut candidates = declared.iter().filter_map(|item| Some((*item, of_item(item)?)));
        let first = candidates.next();
        let own = candidates
            .find(|(item, _)| !self.unit.is_prelude(item))
            .filter(|_| first.as_ref().is_some_and(|(item, _)| self.unit.is_prelude(item)));
        let Some((item, declaration)) = own.or(first) else {
            return match &*path.name {
                "cudaTextureObject_t" => Some(Type::Texture),
                "vector" | "host_vector" | "device_vector" => Some(Type::Vector(self.type_argument(path, 0)?.into())),
                "array" => {
                    let length = self.template_value(path.arguments.get(1)?);
                    Some(Type::Array(self.type_argument(path, 0)?.into(), self.number(&length)?.value as usize))
                }
                name => Type::built_in(name),
            };
        };
        let alias = declaration
            .declarators
            .iter()
            .find(|declarator| declarator.name == path.name)
            .filter(|_| declaration.base.is_typedef);
        if alias.is_none() && declaration.base.path.name != path.name {
            return None;
        }
        let (frame, arguments) = self.bind_template(item, &path.arguments, &[]);
        self.within(frame, |reader| match (alias, &declaration.base.definition) {
            (Some(alias), None) => reader.declared_type(&declaration.base, alias),
            _ => reader.defined(&declaration.base, format!("{}{arguments}", qualified(item, &path.name))),
        })
    }

    fn defined(&mut self, name: &TypeName, spelling: String) -> Type {
        let Some(definition) = name.definition.as_ref().filter(|definition| !definition.is_enum) else {
            return Type::Scalar(Scalar::INT);
        };
        // A member may point to its own class.
        self.frame.types.insert(name.path.name.clone(), Type::Opaque(name.path.name.clone()));
        let mut members = Vec::new();
        for base in &definition.bases {
            if let Type::Record(base) = self.type_of(base) {
                members.extend(base.fields.iter().map(|(name, ty, _)| (name.clone(), ty.clone())));
            }
        }
        for member in &definition.members {
            if let ItemKind::Declaration(declaration) = &member.kind
                && !declaration.base.is_static
                && !declaration.base.is_typedef
            {
                members.extend(
                    declaration
                        .declarators
                        .iter()
                        .map(|field| (field.name.clone(), self.declared_type(&declaration.base, field))),
                );
            }
        }
        self.frame.types.remove(&name.path.name);
        Record::of(spelling, members, 1)
    }

    pub fn template_value(&mut self, argument: &TemplateArgument) -> Value {
        match argument {
            TemplateArgument::Type(name) => self.variable(&name.path).get(),
            TemplateArgument::Value(expression) => self.value(expression),
        }
    }
}

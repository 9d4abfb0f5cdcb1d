//! What the parser makes. Ranges are of a unit's tokens.

use std::ops::Range;
use std::sync::Arc;

pub type Name = Arc<str>;

/// A declaration in a namespace or a class.
#[derive(Clone)]
pub struct Item {
    pub range: Range<usize>,
    /// The namespaces around it. An unnamed one is empty.
    pub scope: Vec<Name>,
    pub template: Option<Vec<TemplateParameter>>,
    pub kind: ItemKind,
}

#[derive(Clone)]
pub enum ItemKind {
    Function(Function),
    Declaration(Declaration),
    UsingNamespace(Name),
    /// `using std::min;` or `namespace cg = cooperative_groups;`.
    Using(Name),
    Unread,
}

impl Item {
    /// The names that it declares.
    pub fn names(&self) -> Vec<&Name> {
        match &self.kind {
            ItemKind::Function(function) => vec![&function.name],
            ItemKind::Declaration(declaration) => {
                let own = declaration
                    .base
                    .definition
                    .iter()
                    .flat_map(|definition| definition.enumerators.iter().map(|(name, _)| name));
                let declares_type = declaration.base.definition.is_some() || declaration.declarators.is_empty();
                let variables = declaration.declarators.iter().map(|declarator| &declarator.name);
                variables.chain(own).chain(declares_type.then_some(&declaration.base.path.name)).collect()
            }
            ItemKind::Using(name) => vec![name],
            ItemKind::UsingNamespace(_) | ItemKind::Unread => Vec::new(),
        }
    }

    pub fn definition(&self) -> Option<&Definition> {
        if let ItemKind::Declaration(declaration) = &self.kind { declaration.base.definition.as_deref() } else { None }
    }

    /// Itself, and all that is declared inside it.
    pub fn with_members(&self) -> Vec<&Self> {
        let members =
            self.definition().into_iter().flat_map(|definition| &definition.members).flat_map(Self::with_members);
        std::iter::once(self).chain(members).collect()
    }
}

#[derive(Clone)]
pub struct TemplateParameter {
    pub name: Name,
    /// The type of one that is a value.
    pub of_type: Option<Range<usize>>,
    pub default: Option<TemplateArgument>,
}

#[derive(Clone)]
pub enum TemplateArgument {
    /// A lone name is taken for one, though it may turn out to be a constant.
    Type(TypeName),
    Value(Expression),
}

/// Where code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Side {
    #[default]
    Host,
    Device,
    Both,
    Kernel,
}

#[derive(Clone)]
pub struct Function {
    pub name: Name,
    /// The class or namespace that it is declared in or named through.
    pub owner: Option<Path>,
    pub side: Side,
    pub result: Option<TypeName>,
    pub parameters: Vec<(TypeName, Declarator)>,
    /// A constructor's.
    pub initialisers: Vec<(Name, Vec<Expression>)>,
    pub body: Option<Range<usize>>,
}

/// Such as `std::vector<float>`.
#[derive(Clone, Default)]
pub struct Path {
    pub name: Name,
    pub arguments: Vec<TemplateArgument>,
    pub parent: Option<Box<Path>>,
}

#[derive(Clone, Default)]
pub struct TypeName {
    /// For a built-in type, the name has all its words, such as `unsigned char`.
    pub path: Path,
    pub definition: Option<Arc<Definition>>,
    /// In a cast or a template's argument. Otherwise the declarator has them.
    pub pointers: usize,
    pub is_const: bool,
    pub is_typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_managed: bool,
    /// `Device` for variables in a device's memory.
    pub side: Side,
}

/// The body of a class or an enumeration.
#[derive(Default)]
pub struct Definition {
    pub is_enum: bool,
    pub bases: Vec<TypeName>,
    pub members: Vec<Item>,
    pub enumerators: Vec<(Name, Option<Expression>)>,
}

#[derive(Clone)]
pub struct Declaration {
    pub base: TypeName,
    pub declarators: Vec<Declarator>,
}

#[derive(Clone, Default)]
pub struct Declarator {
    pub name: Name,
    pub pointers: usize,
    pub is_reference: bool,
    pub lengths: Vec<Option<Expression>>,
    /// `(a, b)` counts as `{a, b}`.
    pub initialiser: Option<Expression>,
    /// Whether that was in round brackets.
    pub is_call: bool,
}

#[derive(Clone)]
pub enum Expression {
    /// With the name of its type.
    Number(f64, &'static str),
    Name(Path),
    /// `x++` and `x--` have the signs `++.` and `--.`.
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    /// With the sign of a compound one.
    Assign(Option<&'static str>, Box<Expression>, Box<Expression>),
    Choice(Box<[Expression; 3]>),
    Member(Box<Expression>, Path),
    Index(Box<Expression>, Box<Expression>),
    Call(Box<Expression>, Vec<Expression>),
    Launch {
        kernel: Box<Expression>,
        configuration: Vec<Expression>,
        arguments: Vec<Expression>,
        at: usize,
    },
    Cast(TypeName, Box<Expression>),
    SizeOf(Box<TemplateArgument>),
    New(TypeName, Option<Box<Expression>>),
    /// In braces. A designated initialiser has its field's name.
    List(Vec<(Option<Name>, Expression)>),
    Lambda(Arc<Function>),
    /// A string, or anything else whose value is of no use here.
    Other,
}

pub struct Statement {
    pub range: Range<usize>,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Block(Vec<Statement>),
    Declaration(Declaration),
    Expression(Expression),
    If(Expression, Box<Statement>, Option<Box<Statement>>),
    Loop {
        condition: Option<Expression>,
        step: Option<Expression>,
        body: Box<Statement>,
        tests_first: bool,
    },
    Switch(Expression, Vec<Statement>),
    /// None for `default`.
    Case(Option<Expression>),
    Return(Option<Expression>),
    Break,
    Continue,
    Unread,
}

/// C's binary operators. None for a division by zero, and for what is no such operator.
pub fn operate(sign: &str, a: f64, b: f64, whole: bool) -> Option<f64> {
    let (i, j) = (a as i64, b as i64);
    Some(match sign {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" if whole => i.checked_div(j)? as f64,
        "/" => a / b,
        "%" => i.checked_rem(j)? as f64,
        "<<" => i.wrapping_shl(j as u32) as f64,
        ">>" => i.wrapping_shr(j as u32) as f64,
        "&" => (i & j) as f64,
        "|" => (i | j) as f64,
        "^" => (i ^ j) as f64,
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "&&" => (a != 0.0 && b != 0.0).into(),
        "||" => (a != 0.0 || b != 0.0).into(),
        _ => return None,
    })
}

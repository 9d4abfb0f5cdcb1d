//! Variables, fields and arrays: making them, storing in them, and turning them into bytes.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::script::{Blob, Link, Region, Texture};
use super::types::{Scalar, Type, qualified};
use super::value::{Cell, Number, Pointer, Thing, Value, Variable};
use super::{Frame, Reader};
use crate::lab::cpp::{Declaration, Declarator, Expression, Item, ItemKind, Name, Path, Side};
use crate::lab::device::is_texture_reference;
use crate::lab::quantity::{Quantity, names_side};

/// More than this is a picture or a frame buffer, whose contents the host code does not decide.
const LARGEST_TABLE: usize = 4 << 20;

/// What the host knows of a region.
#[derive(Default)]
pub struct Contents {
    /// By offset.
    pub cells: BTreeMap<i64, Cell>,
    pub is_zeroed: bool,
    /// Something has been put in it that cannot be followed.
    pub is_spoilt: bool,
    /// The buffer that it was last downloaded from.
    pub copy_of: Option<usize>,
}

/// What CUDA's headers would declare.
fn constant(name: &str) -> Option<usize> {
    const ENUMERATIONS: [&[&str]; 6] = [
        &["cudaReadModeElementType", "cudaReadModeNormalizedFloat"],
        &["cudaSuccess"],
        &["cudaAddressModeWrap", "cudaAddressModeClamp", "cudaAddressModeMirror", "cudaAddressModeBorder"],
        &["cudaFilterModePoint", "cudaFilterModeLinear"],
        &["cudaMemcpyHostToHost", "cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost", "cudaMemcpyDeviceToDevice"],
        &["cudaChannelFormatKindSigned", "cudaChannelFormatKindUnsigned", "cudaChannelFormatKindFloat"],
    ];
    ENUMERATIONS.iter().find_map(|names| names.iter().position(|known| *known == name))
}

impl Reader<'_> {
    pub fn new_region(&mut self, name: &str, region: Region) -> usize {
        let ordinal = self.script.regions.iter().filter(|other| other.key.split('#').next() == Some(name)).count();
        let names = Vec::from_iter((!name.is_empty()).then(|| name.to_owned()));
        self.script.regions.push(Region { key: format!("{name}#{ordinal}"), names, ..region });
        self.contents.push(Contents::default());
        self.contents.len() - 1
    }

    pub fn new_array(&mut self, name: &str, element: Type, bytes: Option<usize>, is_zeroed: bool) -> Pointer {
        let region = self.new_region(name, Region { bytes, ..Region::default() });
        self.contents[region].is_zeroed = is_zeroed;
        Pointer { region, offset: 0, element }
    }

    /// Something unknown is taken for a buffer of its own.
    pub fn pointer(&mut self, value: &Value) -> Option<Pointer> {
        match value {
            Value::Pointer(pointer) => Some(pointer.clone()),
            Value::Thing(thing) => {
                let region = *thing.region.get_or_init(|| self.new_region(&thing.name, Region::default()));
                Some(Pointer { region, offset: 0, element: thing.ty.element().cloned().unwrap_or_else(Type::unknown) })
            }
            _ => None,
        }
    }

    pub fn variable(&mut self, path: &Path) -> Cell {
        let name = &path.name;
        if let Some(cell) = self.frame.scopes.iter().rev().find_map(|scope| scope.get(name)) {
            return cell.clone();
        }
        match self.frame.this.clone() {
            Some(this) if &**name == "this" => return Cell::temporary(this),
            Some(Value::Thing(this)) if matches!(&this.ty, Type::Record(class) if class.fields.iter().any(|field| field.0 == *name)) =>
            {
                return self.field(&this, name);
            }
            _ => {}
        }
        if !self.globals.contains_key(name) {
            let unknown = constant(name).map_or_else(|| Value::thing(name, Type::unknown()), Value::whole);
            self.globals.insert(name.clone(), Cell::new(name, Type::unknown(), unknown));
            let items = self.declared.get(&**name).cloned().unwrap_or_default();
            items
                .into_iter()
                .for_each(|item| _ = self.within(Frame::default(), |reader| reader.declare_global(item, name)));
        }
        self.globals[name].clone()
    }

    fn declare_global(&mut self, item: &Item, name: &Name) {
        let ItemKind::Declaration(declaration) = &item.kind else { return };
        let mut next = 0.0;
        for (enumerator, value) in declaration.base.definition.iter().flat_map(|definition| &definition.enumerators) {
            let given = value.as_ref().map(|value| self.value(value)).and_then(|value| self.number(&value));
            let value = given.map_or(next, |given| given.value);
            self.globals.insert(
                enumerator.clone(),
                Cell::temporary(Value::Number(Number { value, scalar: Scalar::INT, marks: 0 })),
            );
            next = value + 1.0;
        }
        let declarator = declaration.declarators.iter().find(|declarator| declarator.name == *name);
        let Some(declarator) = declarator.filter(|_| !declaration.base.is_typedef) else { return };
        let symbol = Region { symbol: Some(qualified(item, name)), is_allocated: true, ..Region::default() };
        let cell = if is_texture_reference(item) {
            let reference = Value::thing(name, Type::unknown());
            let path = &declaration.base.path;
            let texel = self.type_argument(path, 0);
            let mode = path.arguments.get(2).map(|mode| self.template_value(mode));
            let region = self.new_region(name, Region::default());
            let holder = self.new_region(name, symbol);
            self.script.textures.push(Texture { region, texel, ..Texture::default() });
            let holder = Value::Pointer(Pointer { region: holder, offset: 0, element: Type::Texture });
            let fields = [
                ("binding", Value::Texture(self.script.textures.len() - 1)),
                ("holder", holder),
                ("readMode", mode.unwrap_or(Value::whole(0))),
            ];
            fields.into_iter().for_each(|(field, value)| self.member(&reference, &field.into()).put(value));
            Cell::new(name, Type::unknown(), reference)
        } else if declaration.base.side == Side::Device && !declaration.base.is_managed {
            let ty = self.declared_type(&declaration.base, declarator);
            let is_initialised = declarator.initialiser.as_ref().is_some_and(|initialiser| !is_zero(initialiser));
            let region = Region {
                bytes: Some(ty.bytes()).filter(|bytes| *bytes > 0),
                is_initialised,
                element: Some(ty.clone()),
                ..symbol
            };
            Cell::temporary(Value::Pointer(Pointer { region: self.new_region(name, region), offset: 0, element: ty }))
        } else {
            self.new_variable(declaration, declarator)
        };
        self.globals.insert(name.clone(), cell);
    }

    pub fn new_variable(&mut self, declaration: &Declaration, declarator: &Declarator) -> Cell {
        let ty = self.declared_type(&declaration.base, declarator);
        let Some(initialiser) = &declarator.initialiser else { return self.cell(&declarator.name, ty, None) };
        let given = self.place(initialiser);
        if declarator.is_reference && !declaration.base.is_const {
            return given;
        }
        let value = match given.get() {
            Value::List(arguments) if declarator.is_call || !matches!(ty, Type::Array(..) | Type::Vector(_)) => {
                self.construct(&declarator.name, &ty, &declaration.base.path, arguments)
            }
            value => value,
        };
        self.cell(&declarator.name, ty, Some(value))
    }

    pub fn cell(&mut self, name: &str, ty: Type, value: Option<Value>) -> Cell {
        let blank = match &ty {
            Type::Array(element, _) | Type::Vector(element)
                if !matches!(value, Some(Value::Pointer(_) | Value::Thing(_))) =>
            {
                let bytes =
                    if matches!(ty, Type::Vector(_)) { Some(0) } else { Some(ty.bytes()).filter(|bytes| *bytes > 0) };
                Value::Pointer(self.new_array(name, (**element).clone(), bytes, false))
            }
            _ => Value::thing(name, ty.clone()),
        };
        let cell = Cell::new(name, ty, blank);
        value.into_iter().for_each(|value| self.assign(&cell, value));
        if let Type::Scalar(scalar) = cell.0.ty
            && let Some(stated) = self.stated(name, scalar)
        {
            cell.put(Value::Number(stated));
        }
        cell
    }

    pub fn assign(&mut self, cell: &Cell, value: Value) {
        let Variable { name, ty, within, .. } = &*cell.0;
        let value = match (ty, value) {
            (Type::Array(..) | Type::Vector(_), Value::List(items)) => {
                return self.pointer(&cell.get()).into_iter().for_each(|at| self.fill(&at, &items));
            }
            // `std::tie(a, b) = …`.
            (_, Value::List(items))
                if let Value::List(tied) = cell.get()
                    && name.is_empty() =>
            {
                return tied.iter().zip(items).for_each(|((_, to), (_, item))| {
                    if let Value::Address(to) = to {
                        self.assign(to, item)
                    }
                });
            }
            (Type::Record(_), Value::List(items)) => self.construct(name, ty, &Path::default(), items),
            (Type::Record(_), number @ Value::Number(_)) => {
                self.construct(name, ty, &Path::default(), vec![(None, number)])
            }
            (Type::Scalar(_), Value::Number(Number { value: 0.0, .. }))
                if self.sizes_are_loaded && names_side(name) =>
            {
                Value::thing(name, ty.clone())
            }
            (Type::Scalar(scalar), Value::Number(number)) => Value::Number(number.to(*scalar)),
            // What a library gave takes the variable's name, unless its own says more.
            (Type::Scalar(_), Value::Thing(thing)) if within.is_some() && thing.name.is_empty() => Value::Data,
            (Type::Scalar(_), Value::Thing(thing)) if Quantity::by_name(&thing.name).is_none() && is_telling(name) => {
                Value::thing(name, ty.clone())
            }
            (_, Value::Thing(thing))
                if thing.name.is_empty()
                    && matches!(thing.ty, Type::Opaque(_))
                    && thing.fields.borrow().is_empty()
                    && thing.region.get().is_none() =>
            {
                Value::thing(name, ty.clone())
            }
            (Type::Scalar(_) | Type::Opaque(_), Value::Data) if name.len() > 1 && is_telling(name) => {
                Value::thing(name, ty.clone())
            }
            (Type::Pointer(_), Value::Data) => Value::thing(name, ty.clone()),
            (Type::Pointer(element) | Type::Array(element, _), Value::Pointer(pointer)) => {
                Value::Pointer(Pointer { element: (**element).clone(), ..pointer })
            }
            (_, value) => value,
        };
        if let Value::Pointer(pointer) = &value
            && !name.is_empty()
            && !self.script.regions[pointer.region].names.contains(name)
        {
            self.script.regions[pointer.region].names.push(name.clone());
        }
        within.iter().for_each(|&region| self.contents[region].copy_of = None);
        self.rounds.iter_mut().for_each(|(_, assigned)| assigned.push(cell.clone()));
        cell.put(value);
    }

    /// From braces. Those around an inner array may be left out.
    fn fill(&mut self, start: &Pointer, items: &[(Option<Name>, Value)]) {
        let mut at = start.clone();
        for (_, item) in items {
            let mut leaf = at.clone();
            while let (Type::Array(inner, _), false) = (&leaf.element, matches!(item, Value::List(_))) {
                leaf.element = (**inner).clone();
            }
            let cell = self.element(&leaf);
            self.assign(&cell, item.clone());
            at.offset += leaf.element.bytes() as i64;
        }
        let bytes = &mut self.script.regions[start.region].bytes;
        *bytes = (*bytes).max(usize::try_from(at.offset).ok());
        self.contents[start.region].is_zeroed = true;
    }

    pub fn element(&mut self, at: &Pointer) -> Cell {
        let contents = &mut self.contents[at.region];
        let value = match &at.element {
            Type::Array(inner, _) => {
                return Cell::new(
                    "",
                    at.element.clone(),
                    Value::Pointer(Pointer { element: (**inner).clone(), ..at.clone() }),
                );
            }
            Type::Scalar(scalar) if contents.is_zeroed && !contents.is_spoilt => {
                Value::Number(Number { value: 0.0, scalar: *scalar, marks: 0 })
            }
            Type::Scalar(_) => Value::Data,
            other => {
                Value::thing(self.script.regions[at.region].names.first().map_or("", String::as_str), other.clone())
            }
        };
        let variable =
            Variable { name: String::new(), ty: at.element.clone(), within: Some(at.region), value: value.into() };
        contents.cells.entry(at.offset).or_insert_with(|| Cell(Rc::new(variable))).clone()
    }

    pub fn dereference(&mut self, value: &Value, index: i64) -> Cell {
        match value {
            Value::Address(cell) => cell.clone(),
            // A pointer to an object of which nothing is known stands for the object.
            Value::Thing(thing) if !matches!(thing.ty.element(), Some(Type::Scalar(_) | Type::Array(..))) => {
                Cell::temporary(value.clone())
            }
            _ => match self.pointer(value) {
                Some(at) => self.element(&at.plus(index)),
                None => Cell::temporary(Value::Data),
            },
        }
    }

    pub fn member(&mut self, object: &Value, name: &Name) -> Cell {
        match if matches!(object, Value::Thing(_)) { object.clone() } else { self.dereference(object, 0).get() } {
            Value::Thing(thing) => self.field(&thing, name),
            _ => Cell::temporary(Value::Data),
        }
    }

    fn field(&mut self, thing: &Thing, name: &Name) -> Cell {
        if let Some(known) = thing.fields.borrow().get(name) {
            return known.clone();
        }
        let declared = match thing.ty.element().unwrap_or(&thing.ty) {
            Type::Record(record) => record.fields.iter().find(|field| field.0 == *name).map(|field| field.1.clone()),
            _ => None,
        };
        let cell = self.cell(&format!("{}.{name}", thing.name), declared.unwrap_or_else(Type::unknown), None);
        thing.fields.borrow_mut().insert(name.clone(), cell.clone());
        cell
    }

    /// A library has had the chance to change it.
    pub fn forget(&mut self, cell: &Cell) {
        match cell.0.within {
            Some(region) => self.spoil(region),
            None => cell.put(Value::thing(&cell.0.name, cell.0.ty.clone())),
        }
    }

    pub fn spoil(&mut self, region: usize) {
        self.contents[region] = Contents { is_spoilt: true, ..Contents::default() };
    }

    /// Adds a value of that type to the blob, and its numbers to the list. None if an array in it is not known.
    pub fn pack(
        &mut self,
        name: &str,
        value: &Value,
        ty: &Type,
        blob: &mut Blob,
        numbers: &mut Vec<(String, Number)>,
    ) -> Option<()> {
        let start = blob.bytes.len();
        match (ty, value) {
            (Type::Scalar(scalar), _) => {
                // What cannot be followed is open under the name that it has here.
                let given = self.stated(name, *scalar).or_else(|| self.number(value));
                let number = given.or_else(|| (!name.is_empty()).then(|| self.open(name, *scalar)))?;
                self.script.used |= number.marks;
                blob.bytes.extend(scalar.encode(number.value));
                numbers.push((name.into(), number));
            }
            (Type::Record(record), _) => {
                let object = if matches!(value, Value::Thing(_)) {
                    value.clone()
                } else {
                    self.cell(name, ty.clone(), Some(value.clone())).get()
                };
                for (field, ty, offset) in &record.fields {
                    blob.bytes.resize(start + offset, 0);
                    let value = self.member(&object, field).get();
                    self.pack(
                        &if name.is_empty() { String::new() } else { format!("{name}.{field}") },
                        &value,
                        ty,
                        blob,
                        numbers,
                    )?;
                }
            }
            (Type::Array(element, _), _) => {
                let known = self.pointer(value).and_then(|at| self.table(&at, Some(ty.bytes())));
                let stated = || {
                    Some(
                        self.stated_fill(name.split('.'))?
                            .iter()
                            .flat_map(|value| element.scalar().into_iter().flat_map(|scalar| scalar.encode(*value)))
                            .collect(),
                    )
                };
                blob.bytes.extend::<Vec<u8>>(stated().or(known.map(|known| known.bytes))?);
            }
            (Type::Texture, Value::Texture(texture)) => blob.links.push((start, Link::Texture(*texture))),
            (Type::Texture, _) => {
                let region =
                    self.pointer(value).map_or_else(|| self.new_region(name, Region::default()), |at| at.region);
                let known = self.script.textures.iter().position(|texture| texture.region == region);
                blob.links.push((start, Link::Texture(known.unwrap_or(self.script.textures.len()))));
                self.script.textures.extend(known.is_none().then(|| Texture { region, ..Texture::default() }));
            }
            (Type::Pointer(_), Value::Number(_)) => {}
            (Type::Pointer(element), _) => {
                let at = self.pointer(value).unwrap_or_else(|| self.new_array(name, Type::unknown(), None, false));
                let region = &mut self.script.regions[at.region];
                region.element.get_or_insert_with(|| (**element).clone());
                region.names.extend(Some(name.to_owned()).filter(|name| !region.names.contains(name)));
                blob.links.push((start, Link::Region((at.region, at.offset))));
            }
            (Type::Vector(_) | Type::Opaque(_), _) => return None,
        }
        blob.bytes.resize(start + Some(ty.bytes()).filter(|bytes| *bytes <= LARGEST_TABLE)?, 0);
        Some(())
    }

    fn stated_fill<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> Option<&[f64]> {
        names
            .find_map(|name| self.setting.directives.fills.iter().rfind(|(known, _)| known == name))
            .map(|(_, values)| &values[..])
    }

    /// What the host has put in so many bytes of an array, if that is known.
    pub fn table(&mut self, at: &Pointer, bytes: Option<usize>) -> Option<Blob> {
        let whole =
            self.script.regions[at.region].bytes.and_then(|whole| whole.checked_add_signed(-at.offset as isize));
        let bytes = bytes.or(whole).filter(|bytes| *bytes <= LARGEST_TABLE)?;
        let contents = &self.contents[at.region];
        let cells: Vec<_> = contents
            .cells
            .range(at.offset..at.offset + bytes as i64)
            .map(|(offset, cell)| (*offset, cell.clone()))
            .collect();
        if contents.is_spoilt || cells.is_empty() && !contents.is_zeroed {
            return None;
        }
        let mut blob = Blob::default();
        for (offset, cell) in cells {
            blob.bytes.resize((offset - at.offset) as usize, 0);
            self.pack("", &cell.get(), &cell.0.ty, &mut blob, &mut Vec::new())?;
        }
        blob.bytes.resize(bytes, 0);
        Some(blob)
    }
}

impl Pointer {
    pub fn plus(&self, elements: i64) -> Self {
        let offset = self.offset.saturating_add(elements.saturating_mul(self.element.bytes() as i64));
        Self { offset: offset.clamp(-1 << 38, 1 << 38), ..self.clone() }
    }
}

/// Any helper may call its parameter `n` or `step`.
fn is_telling(name: &str) -> bool {
    Quantity::by_name(name).is_some() && !matches!(name, "n" | "c" | "count" | "step" | "stride")
}

fn is_zero(initialiser: &Expression) -> bool {
    match initialiser {
        Expression::List(items) => items.iter().all(|(_, item)| is_zero(item)),
        other => matches!(other, Expression::Number(0.0, _)),
    }
}

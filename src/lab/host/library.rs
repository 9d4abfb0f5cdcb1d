//! The little that is known of the C and C++ libraries, OpenCV and PyTorch.

use super::Reader;
use super::script::Action;
use super::types::{Scalar, Type};
use super::value::{Cell, Number, Pointer, Value};
use crate::lab::cpp::{Name, Path};
use crate::lab::quantity::Quantity;

/// Methods that give an object's memory, or the object again.
const SAME_MEMORY: [&str; 12] = [
    "data",
    "data_ptr",
    "ptr",
    "get",
    "begin",
    "contiguous",
    "clone",
    "cuda",
    "to",
    "mutable_data",
    "mutable_data_ptr",
    "const_data_ptr",
];

pub fn unnamed(arguments: &[Cell]) -> Vec<(Option<Name>, Value)> {
    arguments.iter().map(|argument| (None, argument.get())).collect()
}

fn function_of_one(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "ceil" | "cvCeil" => f64::ceil,
        "floor" | "cvFloor" => f64::floor,
        "round" | "lround" | "rint" | "cvRound" => f64::round,
        "trunc" => f64::trunc,
        "abs" | "fabs" => f64::abs,
        "sqrt" => f64::sqrt,
        "exp" => libm::exp,
        "log" => libm::log,
        "log2" => libm::log2,
        "sin" => libm::sin,
        "cos" => libm::cos,
        "tan" => libm::tan,
        "atan" => libm::atan,
        "acos" => libm::acos,
        _ => return None,
    })
}

fn function_of_two(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "min" | "fmin" => f64::min,
        "max" | "fmax" => f64::max,
        "pow" => libm::pow,
        "fmod" => libm::fmod,
        "atan2" => libm::atan2,
        // Every project has one, mostly in a header that is not at hand.
        _ if ["divup", "cdiv", "ceildiv", "divceil"]
            .iter()
            .any(|word| name.to_lowercase().replace('_', "").ends_with(word)) =>
        {
            |a, b| (a / b).ceil()
        }
        _ => return None,
    })
}

impl Reader<'_> {
    pub fn library(&mut self, path: &Path, arguments: &[Cell]) -> Value {
        let name = &*path.name;
        let values = arguments.iter().map(Cell::get).collect::<Vec<_>>();
        if let Some(result) = self.mathematics(name, &values) {
            return result;
        }
        match (name, &values[..]) {
            ("malloc", [bytes]) => {
                let bytes = self.amount(bytes);
                return Value::Pointer(self.new_array("", Type::unknown(), bytes, false));
            }
            ("calloc", [count, each]) => {
                let bytes = self.amount(count).zip(self.amount(each)).and_then(|(count, each)| count.checked_mul(each));
                return Value::Pointer(self.new_array("", Type::unknown(), bytes, true));
            }
            ("memset", [to, value, _]) => self.clear_on_host(to, value),
            ("memcpy" | "memmove", [to, from, bytes]) => self.copy_on_host(to, from, bytes),
            ("swap", [a, b]) => arguments.iter().zip([b, a]).for_each(|(cell, value)| cell.put(value.clone())),
            ("assert" | "CV_Assert" | "TORCH_CHECK", [condition, ..]) => {
                let failed = self.truth(condition).filter(|truth| truth.value == 0.0);
                let is_size =
                    |quantity| matches!(quantity, Some(Quantity::Width(_) | Quantity::Height(_) | Quantity::Pixels(_)));
                self.is_refused |= failed.is_some_and(|failed| {
                    failed.marks != 0 && self.script.behind(failed.marks).all(|open| is_size(open.quantity))
                });
            }
            ("exit" | "abort", _) => self.has_exited = true,
            ("raw_pointer_cast" | "move" | "forward", [value]) => return value.clone(),
            ("make_pair" | "make_tuple", _) => return Value::List(unnamed(arguments)),
            ("tie", _) => {
                return Value::List(arguments.iter().map(|cell| (None, Value::Address(cell.clone()))).collect());
            }
            ("rand" | "time" | "clock" | "getc" | "fgetc", _) => return Value::Data,
            _ if let Some(ty) = name.strip_prefix("make_").and_then(Type::built_in) => {
                return self.construct("", &ty, &Path::default(), unnamed(arguments));
            }
            ("Mat" | "GpuMat" | "Size", _) => {
                return self.library_object(Value::thing("", Type::unknown()), name, unnamed(arguments));
            }
            _ if ["print", "free", "write", "save", "show"].iter().any(|word| name.to_lowercase().contains(word)) => {}
            _ => arguments.iter().for_each(|argument| self.lend(argument)),
        }
        Value::thing("", Type::unknown())
    }

    fn mathematics(&mut self, name: &str, values: &[Value]) -> Option<Value> {
        let plain = name.strip_suffix('f').unwrap_or(name);
        let numbers = |reader: &mut Self| values.iter().map(|value| reader.number(value)).collect::<Option<Vec<_>>>();
        let result = match values.len() {
            1 => function_of_one(plain).map(|function| numbers(self).map(|given| (function(given[0].value), given)))?,
            2 => function_of_two(plain)
                .map(|function| numbers(self).map(|given| (function(given[0].value, given[1].value), given)))?,
            _ => return None,
        };
        Some(result.map_or(Value::Data, |(value, given)| {
            let keeps_whole = values.len() == 2 && !matches!(plain, "pow" | "fmod" | "atan2" | "fmin" | "fmax")
                || name == "abs"
                || name.starts_with("cv");
            let is_whole =
                keeps_whole && (name.starts_with("cv") || given.iter().all(|number| !number.scalar.is_float()));
            let marks = given.iter().fold(0, |marks, number| marks | number.marks);
            Value::Number(Number { value, scalar: if is_whole { Scalar::INT } else { Scalar::Float(8) }, marks })
        }))
    }

    /// Code that cannot be read gets this argument, and may fill it.
    fn lend(&mut self, argument: &Cell) {
        match argument.get() {
            Value::Address(cell) => self.forget(&cell),
            Value::Pointer(at) => self.spoil(at.region),
            // Perhaps by reference.
            Value::Number(number) if number.value == 0.0 && Quantity::by_name(&argument.0.name).is_some() => {
                self.forget(argument)
            }
            _ => {}
        }
    }

    fn clear_on_host(&mut self, to: &Value, value: &Value) {
        match (to, self.amount(value)) {
            (Value::Address(object), _) => self.forget(object),
            (Value::Pointer(at), value) => {
                self.spoil(at.region);
                self.contents[at.region].is_zeroed = value == Some(0);
                self.contents[at.region].is_spoilt = value != Some(0);
            }
            _ => {}
        }
    }

    pub fn copy_on_host(&mut self, to: &Value, from: &Value, bytes: &Value) {
        let (Some(to), from, bytes) = (self.pointer(to), self.pointer(from), self.amount(bytes)) else { return };
        let source = from.as_ref().map(|from| (from.region, from.offset));
        let Some((from, bytes)) = from.zip(bytes).filter(|(from, _)| !self.contents[from.region].cells.is_empty())
        else {
            // It is managed memory.
            if self.script.regions[to.region].is_allocated {
                self.script.regions[to.region].sent_from = source;
                self.script.actions.push(Action::Upload((to.region, to.offset), None));
            }
            return self.spoil(to.region);
        };
        let cells = self.contents[from.region].cells.range(from.offset..from.offset + bytes as i64);
        for (offset, cell) in cells.map(|(offset, cell)| (*offset, cell.clone())).collect::<Vec<_>>() {
            let at =
                Pointer { region: to.region, offset: to.offset + offset - from.offset, element: cell.0.ty.clone() };
            self.element(&at).put(cell.get());
        }
    }

    /// `cv::Mat` and `cv::Size` keep their sides.
    pub fn library_object(&mut self, object: Value, class: &str, arguments: Vec<(Option<Name>, Value)>) -> Value {
        let fields: &[&str] = match (class, arguments.len()) {
            ("Mat" | "GpuMat", 3..) if !matches!(&arguments[0].1, Value::Thing(size) if size.fields.borrow().contains_key("width")) => {
                &["rows", "cols"]
            }
            ("Size", 2) => &["width", "height"],
            ("pair", 2) => return Value::List(arguments),
            _ => &[],
        };
        for (index, (designated, value)) in arguments.into_iter().enumerate() {
            match (designated.or_else(|| fields.get(index).map(|field| (*field).into())), value) {
                (Some(field), value) => self.member(&object, &field).put(value),
                // The object may fill memory that it is given.
                (None, Value::Pointer(at)) if self.contents[at.region].cells.is_empty() => self.spoil(at.region),
                (None, _) => {}
            }
        }
        object
    }

    pub fn vector(&mut self, name: &str, element: &Type, arguments: &[Cell]) -> Value {
        let values: Vec<_> = arguments.iter().map(Cell::get).collect();
        if let [copied @ Value::Pointer(_), ..] = &values[..] {
            return copied.clone();
        }
        // It is a range of memory that is not known, and no count.
        if let [first @ Value::Thing(thing), _] = &values[..]
            && !matches!(thing.ty, Type::Scalar(_))
            && Quantity::by_name(&thing.name).is_none()
            && let Some(at) = self.pointer(first)
        {
            return Value::Pointer(Pointer { element: element.clone(), ..at });
        }
        let count = values.first().map_or(Some(0), |count| self.amount(count));
        let at =
            self.new_array(name, element.clone(), count.and_then(|count| count.checked_mul(element.bytes())), true);
        if let (Some(value), Some(count @ ..=0x4000)) = (values.get(1), count) {
            for index in 0..count {
                let cell = self.element(&at.plus(index as i64));
                self.assign(&cell, value.clone());
            }
        }
        Value::Pointer(at)
    }

    pub fn library_method(&mut self, object: &Cell, method: &Path, arguments: &[Cell]) -> Value {
        let (name, value) = (&*method.name, object.get());
        if let (Type::Vector(element) | Type::Array(element, _), Value::Pointer(at)) = (&object.0.ty, &value) {
            let each = element.bytes().max(1);
            let length = self.script.regions[at.region].bytes;
            match (name, arguments) {
                ("size", []) => {
                    return length.filter(|bytes| *bytes > 0).map_or(Value::Data, |bytes| Value::whole(bytes / each));
                }
                ("at", [index]) => {
                    return self
                        .amount(&index.get())
                        .map_or(Value::Data, |index| self.dereference(&value, index as i64).get());
                }
                ("resize" | "assign", _) => object.put(self.vector(&object.0.name, element, arguments)),
                ("push_back" | "emplace_back", [item]) => {
                    let cell = self.element(&at.plus((length.unwrap_or(0) / each) as i64));
                    self.assign(&cell, item.get());
                    self.script.regions[at.region].bytes = length.map(|bytes| bytes + each);
                }
                _ => {}
            }
        }
        if name == "download"
            && let Value::Thing(data) = self.member(&value, &"data".into()).get()
        {
            self.script.actions.extend(data.region.get().map(|region| Action::Download(*region)));
        }
        match (name, arguments) {
            _ if SAME_MEMORY.contains(&name) => match self.type_argument(method, 0) {
                Some(element) => self.cast(value, &Type::Pointer(element.into())),
                None => value,
            },
            // A `cv::Mat`'s pixel.
            ("at", _) if !method.arguments.is_empty() => Value::Data,
            // A getter is as good as a field.
            (_, []) if Quantity::by_name(name).is_some() => self.member(&value, &method.name).get(),
            _ => {
                arguments.iter().for_each(|argument| self.lend(argument));
                Value::thing("", Type::unknown())
            }
        }
    }
}

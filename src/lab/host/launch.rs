//! `kernel<<<grid, block, shared>>>(arguments)`.

use super::Reader;
use super::open::{AS_BLOCK_LENGTH, AS_BLOCK_SIDE};
use super::script::{Action, Argument, Blob, Launch};
use super::types::{Type, qualified};
use super::value::{Cell, Number, Thing, Value};
use crate::lab::cpp::{Expression, Function, Item, Path, Side};
use crate::lab::quantity::{Quantity, unmarked_pair};

impl Reader<'_> {
    pub fn launch_written(
        &mut self,
        kernel: &Expression,
        configuration: &[Expression],
        arguments: &[Expression],
        at: usize,
    ) {
        let Expression::Name(path) = kernel else { return };
        let arguments: Vec<_> = arguments.iter().map(|argument| self.place(argument)).collect();
        let Some((item, function)) = self.overloads(path, &arguments, |function| function.side == Side::Kernel) else {
            return;
        };
        let values: Vec<_> = configuration.iter().map(|part| self.place(part)).collect();
        let [grid, block] = [0, 1].map(|index| self.sides(values.get(index)?));
        if let Some(sides) = block {
            let role = if sides[1].value == 1.0 && sides[1].marks == 0 { AS_BLOCK_LENGTH } else { AS_BLOCK_SIDE };
            sides[..2].iter().for_each(|side| self.rename(*side, role));
        }
        let marks = |sides: Option<[Number; 3]>| sides.into_iter().flatten().fold(0, |marks, side| marks | side.marks);
        let launch = self.launch(item, function, path, &arguments);
        let allowed_for = launch.numbers().fold(marks(block), |marks, (_, number)| marks | number.marks);
        // A grid that is merely guessed would not cover the picture, unless the kernel is told that guess too.
        let grid = grid.filter(|_| {
            block.is_some() && self.script.behind(marks(grid) & !allowed_for).all(|open| !open.is_guess)
                || self.script.behind(marks(grid)).any(|open| open.quantity.is_some())
        });
        self.script.used |= marks(grid) | marks(block);
        let counts = |sides: Option<[Number; 3]>| sides.map(|sides| sides.map(|side| side.value as usize));
        let shared_bytes = values.get(2).map_or(Some(0), |bytes| self.amount(&bytes.get()));
        let place = Some(self.unit.place(at));
        self.script.actions.push(Action::Launch(Launch {
            grid: counts(grid),
            block: counts(block),
            shared_bytes,
            marks: marks(grid),
            place,
            ..launch
        }));
    }

    /// For a kernel that nothing launches. Each argument goes by its parameter's name.
    pub fn launch_alone(&mut self, item: &Item, kernel: &Function) {
        let launch = self.launch(item, kernel, &Path::default(), &[]);
        self.script.actions.push(Action::Launch(launch));
    }

    /// Of a `dim3` or a number. None if it has not been given a value.
    fn sides(&mut self, given: &Cell) -> Option<[Number; 3]> {
        let (value, one) = (given.get(), Value::whole(1));
        let is_number = |thing: &Thing| {
            [&thing.ty, &given.0.ty].iter().any(|ty| matches!(ty, Type::Scalar(_)))
                || thing.fields.borrow().is_empty() && Quantity::by_name(&thing.name).is_some()
        };
        let sides = match &value {
            Value::Thing(thing) if !is_number(thing) => {
                let field = |name: &str| thing.fields.borrow().get(name).map(Cell::get);
                [field("x")?, field("y").unwrap_or(one.clone()), field("z").unwrap_or(one)]
            }
            Value::List(items) => [0, 1, 2].map(|axis| items.get(axis).map_or(one.clone(), |(_, side)| side.clone())),
            _ => [value.clone(), one.clone(), one],
        };
        let [x, y, z] = sides.map(|side| self.number(&side));
        Some([x?, y?, z?])
    }

    /// With its grid and block left open.
    fn launch(&mut self, item: &Item, kernel: &Function, path: &Path, given: &[Cell]) -> Launch {
        let (frame, template) = self.bind_template(item, &path.arguments, given);
        let declared = self.within(frame, |reader| {
            kernel
                .parameters
                .iter()
                .map(|(base, declarator)| reader.declared_type(base, declarator))
                .collect::<Vec<_>>()
        });
        let knows_width = kernel
            .parameters
            .iter()
            .any(|(_, parameter)| matches!(Quantity::by_name(&parameter.name), Some(Quantity::Width(_))));
        let mut arguments = Vec::new();
        for (index, ((_, parameter), ty)) in kernel.parameters.iter().zip(declared.unwrap_or_default()).enumerate() {
            let name = parameter.name.to_string();
            let mut blob = Blob::default();
            let mut numbers = Vec::new();
            let ty = if let Type::Array(element, _) = ty { Type::Pointer(element) } else { ty };
            let cell = given.get(index).cloned().unwrap_or_else(|| self.cell(&name, ty.clone(), None));
            // A pointer that is still null is set where that cannot be seen.
            if matches!((&ty, cell.get()), (Type::Pointer(_) | Type::Texture, Value::Number(_)))
                && !cell.0.name.is_empty()
            {
                self.forget(&cell);
            }
            // An argument that cannot be made is left empty, for the lab to ask for.
            if self.pack(&name, &cell.get(), &ty, &mut blob, &mut numbers).is_none() {
                blob = Blob::default();
            }
            for (name, number) in &numbers {
                let counts_pixels = !knows_width
                    && matches!(
                        &*name.to_lowercase(),
                        "size" | "length" | "len" | "total" | "numelements" | "num_elements"
                    );
                self.rename(*number, if counts_pixels { "pixels" } else { name });
            }
            self.send_linked(&blob);
            arguments.push(Argument { name, blob, numbers });
        }
        self.tell_sizes_apart(&mut arguments);
        self.send_globals();
        let (name, instance) =
            (format!("{}{template}", kernel.name), format!("{}{template}", qualified(item, &kernel.name)));
        Launch {
            name,
            item: item.range.start,
            instance,
            grid: None,
            block: None,
            shared_bytes: None,
            marks: 0,
            arguments,
            place: None,
        }
    }

    /// Gives a second width and height the names that mark them as the output's.
    fn tell_sizes_apart(&mut self, arguments: &mut [Argument]) {
        let mut numbers: Vec<_> = arguments.iter_mut().flat_map(|argument| &mut argument.numbers).collect();
        let names: Vec<_> = numbers.iter().map(|(name, _)| name.as_str()).collect();
        let (Some(widths), Some(heights)) =
            (unmarked_pair(&names, Quantity::Width), unmarked_pair(&names, Quantity::Height))
        else {
            return;
        };
        for (pair, roles) in [(widths, ["input_width", "output_width"]), (heights, ["input_height", "output_height"])] {
            let is_one_number = numbers[pair[0]].1 == numbers[pair[1]].1;
            for (at, role) in pair.into_iter().zip(roles) {
                let (name, number) = &mut *numbers[at];
                *name = role.into();
                if let Some(open) = self.alone_behind(*number).filter(|_| !is_one_number) {
                    self.learnt.insert(open.name.clone(), name.clone());
                }
            }
        }
    }
}

//! What reaches the device at a launch with no call to copy it: managed memory, and texture references.

use super::Reader;
use super::script::{Action, Blob, Link, Region};
use super::types::{Type, qualified};
use super::value::{Cell, Pointer, Value};
use crate::lab::cpp::{ItemKind, Path, Side};
use crate::lab::device::is_texture_reference;
use crate::lab::quantity::Quantity;

impl Reader<'_> {
    /// What the host has written straight into memory that this links to.
    pub fn send_linked(&mut self, blob: &Blob) {
        for (_, link) in &blob.links {
            let region = self.script.region_of(*link);
            if !self.contents[region].cells.is_empty() || self.contents[region].is_zeroed {
                let contents = self.table(&Pointer { region, offset: 0, element: Type::unknown() }, None);
                self.script.actions.push(Action::Upload((region, 0), contents));
                self.spoil(region);
            }
        }
    }

    /// It also declares those of the device's variables that the host code never mentions.
    pub fn send_globals(&mut self) {
        for item in self.unit.items.iter().filter(|item| !self.unit.is_prelude(item)) {
            let ItemKind::Declaration(declaration) = &item.kind else { continue };
            if declaration.base.side != Side::Device && !is_texture_reference(item) {
                continue;
            }
            for declarator in &declaration.declarators {
                let variable = self.variable(&Path { name: declarator.name.clone(), ..Path::default() });
                if is_texture_reference(item) {
                    self.send_texture_reference(&variable.get());
                } else if declaration.base.is_managed {
                    self.send_managed(qualified(item, &declarator.name), &variable);
                }
            }
        }
    }

    /// A reference's settings count as they are at the launch.
    fn send_texture_reference(&mut self, reference: &Value) {
        if let (Value::Texture(texture), Value::Pointer(holder)) =
            (self.field_at(reference, "binding"), self.field_at(reference, "holder"))
        {
            self.script.textures[texture].sampler = Some(self.sampler(reference, "normalized"));
            self.send_once(holder.region, Blob { bytes: vec![0; 8], links: vec![(0, Link::Texture(texture))] });
        }
    }

    /// The host has a `__managed__` variable as one of its own, and the device gets a copy.
    fn send_managed(&mut self, symbol: String, variable: &Cell) {
        let (name, ty, value) = (&variable.0.name, &variable.0.ty, variable.get());
        let known = self.script.regions.iter().position(|region| region.symbol.as_ref() == Some(&symbol));
        let holder = known.unwrap_or_else(|| {
            let (bytes, element) = (Some(ty.bytes()), Some(ty.clone()));
            self.new_region(
                name,
                Region { symbol: Some(symbol), bytes, element, is_allocated: true, ..Region::default() },
            )
        });
        let mut blob = Blob::default();
        if !matches!(value, Value::Data) && self.pack(name, &value, ty, &mut blob, &mut Vec::new()).is_some() {
            self.send_linked(&blob);
            self.send_once(holder, blob);
        }
        // The kernel may change it, so the host no longer knows what it holds.
        match (ty, value) {
            (Type::Array(..), Value::Pointer(at)) => self.spoil(at.region),
            (Type::Scalar(_), _) if Quantity::by_name(name).is_none() => variable.put(Value::Data),
            _ => {}
        }
    }

    /// Sending the same again would make a timing loop's launches look different.
    fn send_once(&mut self, holder: usize, blob: Blob) {
        let sent = self.script.actions.iter().rev().find_map(|action| match action {
            Action::Upload((region, _), sent) if *region == holder => sent.as_ref(),
            _ => None,
        });
        if sent != Some(&blob) {
            self.script.actions.push(Action::Upload((holder, 0), Some(blob)));
        }
    }
}

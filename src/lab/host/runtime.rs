//! CUDA's runtime: allocations, copies and textures.

use super::Reader;
use super::script::{Action, Blob, Region, Texture};
use super::types::Type;
use super::value::{Cell, Pointer, Value};
use crate::gpu::{Addressing, Sampler, TEXTURE_ALIGNMENT};
use crate::lab::cpp::Path;
use crate::lab::quantity::Quantity;

impl Reader<'_> {
    /// None unless the name is the runtime's. Every call succeeds.
    pub fn runtime(&mut self, path: &Path, arguments: &[Cell]) -> Option<Value> {
        let name = path.name.strip_prefix("cuda")?.trim_end_matches("Async");
        let values: Vec<_> = arguments.iter().map(Cell::get).collect();
        match (name, &values[..]) {
            ("Malloc" | "MallocManaged", [to, bytes, ..]) => {
                let is_picture_sized = self.follows(bytes, |quantity| quantity == Quantity::Width(0))
                    && self.follows(bytes, |quantity| quantity == Quantity::Height(0));
                let bytes = self.allocation(bytes);
                self.allocate(to, Region { bytes, is_allocated: true, is_picture_sized, ..Region::default() });
            }
            ("MallocHost" | "HostAlloc", [to, bytes, ..]) => {
                let bytes = self.allocation(bytes);
                self.allocate(to, Region { bytes, ..Region::default() });
            }
            ("MallocPitch", [to, pitch, row_bytes, rows]) => {
                let row_bytes = self.allocation(row_bytes);
                let rows = self.allocation(rows);
                let chosen =
                    self.allocate_rows(to, row_bytes, rows).and_then(|region| self.script.regions[region].pitch);
                let cell = self.dereference(pitch, 0);
                self.assign(&cell, chosen.map_or(Value::Data, Value::whole));
            }
            ("MallocArray", [to, format, width, rest @ ..]) => {
                let texel = self.texel(format);
                let width = self.allocation(width);
                let height = rest.first().map_or(Some(1), |height| self.allocation(height).map(|height| height.max(1)));
                let row_bytes = width.zip(texel.as_ref()).map(|(width, texel)| width * texel.bytes());
                let region = self.allocate_rows(to, row_bytes, height)?;
                let size = width.zip(height).map(Into::into);
                let pitch = self.script.regions[region].pitch;
                self.script.textures.push(Texture { region, size, pitch, texel, ..Texture::default() });
            }
            ("CreateChannelDesc", _) => {
                return Some(Value::thing("", self.channel_format(path, &values).unwrap_or_else(Type::unknown)));
            }
            ("Memcpy", [to, from, bytes, kind, ..]) => {
                self.copy(to, from, [bytes, &Value::whole(1), bytes, bytes], kind)
            }
            ("Memcpy2D", [to, to_pitch, from, from_pitch, row_bytes, rows, kind, ..]) => {
                self.copy(to, from, [row_bytes, rows, from_pitch, to_pitch], kind)
            }
            ("MemcpyToArray", [to, _, _, from, _, kind, ..]) => self.copy(to, from, [&Value::Data; 4], kind),
            ("Memcpy2DToArray", [to, _, _, from, _, _, _, kind, ..]) => self.copy(to, from, [&Value::Data; 4], kind),
            ("MemcpyToSymbol", [to, from, bytes, rest @ ..]) => {
                let offset = rest.first().and_then(|offset| self.amount(offset)).unwrap_or(0) as i64;
                let to = Value::Pointer(Pointer { offset, ..self.pointer(to)? });
                self.copy(&to, from, [bytes, &Value::whole(1), bytes, bytes], rest.get(1).unwrap_or(&Value::whole(1)));
            }
            ("MemcpyFromSymbol", [to, from, ..]) => self.copy(to, from, [&Value::Data; 4], &Value::whole(2)),
            ("Memset" | "Memset2D", [to, rest @ ..]) => {
                let at = self.pointer(to)?;
                let is_flat = name == "Memset";
                let value = self.amount(rest.get(usize::from(!is_flat))?).unwrap_or(0) as u8;
                let bytes = rest.get(1).filter(|_| is_flat).and_then(|bytes| self.allocation(bytes));
                self.script.actions.push(Action::Clear { at: (at.region, at.offset), value, bytes });
            }
            ("CreateTextureObject", [to, resource, description, ..]) => {
                let texture = Texture {
                    sampler: Some(self.sampler(description, "normalizedCoords")),
                    ..self.resource(resource)?
                };
                self.script.textures.push(texture);
                self.dereference(to, 0).put(Value::Texture(self.script.textures.len() - 1));
            }
            ("BindTextureToArray", [reference, array, ..]) => {
                let texture = self.over(array)?;
                self.bind(reference, texture);
            }
            ("BindTexture", [_, reference, memory, ..]) => {
                let texture = Texture { is_linear: true, ..self.over(memory)? };
                self.bind(reference, texture);
            }
            ("BindTexture2D", [_, reference, memory, .., width, height, pitch]) => {
                // Some give a row's length in bytes for the width.
                let is_pitch =
                    self.follows(width, |quantity| matches!(quantity, Quantity::Pitch(_) | Quantity::Stride(_)));
                let size = self.amount(width).zip(self.amount(height)).map(Into::into).filter(|_| !is_pitch);
                let pitch = self.amount(pitch);
                let texture = Texture { size, pitch, ..self.over(memory)? };
                self.bind(reference, texture);
            }
            // What they tell of the card is guessed, like anything else that is open.
            _ => values.iter().for_each(|value| {
                if let Value::Address(cell) = value {
                    self.forget(cell)
                }
            }),
        }
        Some(Value::whole(0))
    }

    fn follows(&mut self, value: &Value, wanted: fn(Quantity) -> bool) -> bool {
        self.number(value)
            .is_some_and(|number| self.script.behind(number.marks).any(|open| open.quantity.is_some_and(wanted)))
    }

    /// None if it is guessed or 0 too, since a buffer that is too small would be blamed on the program.
    fn allocation(&mut self, size: &Value) -> Option<usize> {
        self.number(size)
            .filter(|number| number.value != 0.0 && !self.is_guessed(*number))
            .and_then(|_| self.amount(size))
    }

    fn allocate(&mut self, to: &Value, region: Region) -> Option<usize> {
        let Value::Address(cell) = to else { return None };
        let region = self.new_region(&cell.0.name, region);
        self.assign(cell, Value::Pointer(Pointer { region, offset: 0, element: Type::unknown() }));
        Some(region)
    }

    fn allocate_rows(&mut self, to: &Value, row_bytes: Option<usize>, rows: Option<usize>) -> Option<usize> {
        let pitch = row_bytes.map(|bytes| bytes.max(1).next_multiple_of(TEXTURE_ALIGNMENT));
        let bytes = pitch.zip(rows).and_then(|(pitch, rows)| pitch.checked_mul(rows));
        self.allocate(to, Region { bytes, pitch, is_allocated: true, ..Region::default() })
    }

    /// `rows` are a row's bytes, their count, and the two pitches.
    fn copy(&mut self, to: &Value, from: &Value, rows: [&Value; 4], kind: &Value) {
        let target = self.pointer(to);
        let source = self.pointer(from);
        let amounts = rows.map(|value| self.amount(value));
        let is_device = |at: &Option<Pointer>| {
            usize::from(at.as_ref().is_some_and(|at| self.script.regions[at.region].is_allocated))
        };
        let by_memory = is_device(&target) + 2 * is_device(&source);
        let kind = if let Value::Number(kind) = kind { kind.value as usize } else { by_memory };
        let action = match (kind, target, source) {
            (1, Some(to), Some(from)) if let Some(buffer) = self.contents[from.region].copy_of => {
                Action::Copy { from: (buffer, from.offset), to: (to.region, to.offset), rows: None }
            }
            (1, Some(to), source) => {
                let contents = match (from, source) {
                    (Value::Address(cell), _) => {
                        let mut blob = Blob::default();
                        self.pack(&cell.0.name, &cell.get(), &cell.0.ty, &mut blob, &mut Vec::new()).map(|()| blob)
                    }
                    (_, Some(from)) => {
                        let names = self.script.regions[from.region].names.clone();
                        self.script.regions[to.region].names.extend(names);
                        self.script.regions[to.region].sent_from = Some((from.region, from.offset));
                        self.table(&from, amounts[0]).filter(|_| amounts[1] == Some(1))
                    }
                    _ => None,
                };
                self.drop_clearing(to.region, contents.as_ref());
                Action::Upload((to.region, to.offset), contents)
            }
            (2, target, Some(from)) => {
                match (to, target) {
                    (Value::Address(cell), _) => cell.put(Value::Data),
                    (_, Some(to)) => {
                        self.spoil(to.region);
                        self.contents[to.region].copy_of = Some(from.region);
                    }
                    _ => {}
                }
                Action::Download(from.region)
            }
            (3, Some(to), Some(from)) => {
                let rows = amounts.into_iter().collect::<Option<Vec<_>>>().and_then(|rows| rows.try_into().ok());
                Action::Copy { from: (from.region, from.offset), to: (to.region, to.offset), rows }
            }
            _ => return self.copy_on_host(to, from, rows[0]),
        };
        self.script.actions.push(action);
    }

    /// Many programs clear every buffer and then upload into some. The lab brings the picture and the stated arrays
    /// before all else, so that clearing would wipe them out.
    fn drop_clearing(&mut self, region: usize, uploaded: Option<&Blob>) {
        let actions = &mut self.script.actions;
        let unused_from = actions.iter().rposition(|action| matches!(action, Action::Launch(_) | Action::Copy { .. }));
        let is_covered =
            |bytes: Option<usize>| uploaded.is_none_or(|blob| bytes.is_some_and(|bytes| bytes <= blob.bytes.len()));
        let is_needless = |action: &mut Action| matches!(action, Action::Clear { at, bytes, .. } if at.0 == region && is_covered(*bytes));
        actions.extract_if(unused_from.unwrap_or(0).., is_needless).for_each(drop);
    }

    fn channel_format(&mut self, path: &Path, values: &[Value]) -> Option<Type> {
        let [bits @ .., kind] = values else { return self.type_argument(path, 0) };
        let bits: Vec<_> = bits.iter().filter_map(|bits| self.amount(bits)).filter(|bits| *bits > 0).collect();
        let scalar = match (self.amount(kind)?, bits.first()?) {
            (2, _) => "float",
            (_, 8) => "uchar",
            (_, 16) => "ushort",
            _ => "uint",
        };
        Type::built_in(&format!("{scalar}{}", bits.len()))
    }

    fn texel(&mut self, format: &Value) -> Option<Type> {
        let Value::Thing(format) = self.dereference(format, 0).get() else { return None };
        Some(format.ty.clone()).filter(|texel| texel.scalar().is_some())
    }

    pub fn field_at(&mut self, object: &Value, path: &str) -> Value {
        path.split('.').fold(object.clone(), |object, field| self.member(&object, &field.into()).get())
    }

    /// A texture over this array or buffer.
    fn over(&mut self, memory: &Value) -> Option<Texture> {
        let region = self.pointer(memory)?.region;
        Some(
            self.script
                .textures
                .iter()
                .find(|array| array.region == region)
                .cloned()
                .unwrap_or(Texture { region, ..Texture::default() }),
        )
    }

    fn resource(&mut self, resource: &Value) -> Option<Texture> {
        let Value::Thing(kinds) = self.field_at(resource, "res") else { return None };
        let kind = ["array", "pitch2D", "linear"].into_iter().find(|kind| kinds.fields.borrow().contains_key(*kind))?;
        let [array, memory, format, width, height, pitch] =
            ["array", "devPtr", "desc", "width", "height", "pitchInBytes"]
                .map(|field| self.field_at(resource, &format!("res.{kind}.{field}")));
        Some(match kind {
            "array" => self.over(&array)?,
            "linear" => Texture { is_linear: true, texel: self.texel(&format), ..self.over(&memory)? },
            _ => {
                let size = self.amount(&width).zip(self.amount(&height)).map(Into::into);
                let pitch = self.amount(&pitch);
                Texture { size, pitch, texel: self.texel(&format), ..self.over(&memory)? }
            }
        })
    }

    /// Of a `cudaTextureDesc` or a texture reference, whose fields are 0 unless they are set.
    pub fn sampler(&mut self, description: &Value, normalised: &str) -> Sampler {
        let [address, filter, read, normalised] =
            ["addressMode.0", "filterMode", "readMode", normalised].map(|field| {
                if let Value::Number(number) = self.field_at(description, field) {
                    Some(number.value as usize)
                } else {
                    None
                }
            });
        let modes = [Addressing::Wrap, Addressing::Clamp, Addressing::Mirror, Addressing::Border];
        let addressing = address.and_then(|mode| modes.get(mode).copied()).unwrap_or_default();
        Sampler {
            nearest: filter != Some(1),
            addressing,
            in_pixels: normalised.unwrap_or(0) == 0,
            integers: read != Some(1),
        }
    }

    fn bind(&mut self, reference: &Value, texture: Texture) {
        let binding = self.member(reference, &"binding".into());
        let declared = if let Value::Texture(unbound) = binding.get() {
            self.script.textures[unbound].texel.clone()
        } else {
            None
        };
        self.script.textures.push(Texture { texel: declared.or(texture.texel), ..texture });
        binding.put(Value::Texture(self.script.textures.len() - 1));
    }
}

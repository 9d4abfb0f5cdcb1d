//! Loads, stores, atomics and texture fetches.

use super::block::Block;
use super::{Fault, Launch, Observer, Step};
use crate::error::Result;
use crate::ptx::memory::{Place, address};
use crate::ptx::program::{Access, Action, Lanes, Update, WARP, for_all_lanes, lanes};
use crate::ptx::types::Space;

#[inline(always)]
pub fn value(memory: &[u8], offset: usize, bytes: usize) -> u64 {
    match memory[offset..].first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => memory[offset..][..bytes].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

#[inline(always)]
fn update(memory: &mut [u8], offset: usize, mask: u64, new: impl Fn(u64) -> u64) -> u64 {
    let bytes = mask.count_ones() as usize / 8;
    let word = value(memory, offset, bytes);
    let replaced = (word & !mask | new(word & mask) & mask).to_le_bytes();
    match memory[offset..].first_chunk_mut() {
        Some(whole) => *whole = replaced,
        None => memory[offset..][..bytes].copy_from_slice(&replaced[..bytes]),
    }
    word & mask
}

/// The buffer or array that an address belongs to, and how far into it that is.
#[derive(Clone, Copy)]
struct Home<'a> {
    start: Place,
    bytes: usize,
    offset: i64,
    name: &'a str,
}

impl<'a> Launch<'a> {
    #[inline(always)]
    fn home(&self, at: u64, space: Option<Space>) -> Option<Home<'a>> {
        if let Some((index, offset)) = address::in_buffer(at) {
            let buffer =
                self.memory.buffer(index).filter(|_| matches!(space, None | Some(Space::Global | Space::Constant)))?;
            let name = buffer.name.get().map_or("", String::as_str);
            return Some(Home { start: Place::Global(index as u32, 0), bytes: buffer.bytes, offset, name });
        }
        let (own, index, offset) = address::in_array(at).filter(|(own, ..)| space.is_none_or(|space| space == *own))?;
        let array = self.program.arrays[own as usize].get(index)?;
        let start = [Place::Shared, Place::Local, Place::Parameter][own as usize](array.offset as u32);
        Some(Home { start, bytes: array.bytes.unwrap_or(self.grid.shared_bytes), offset, name: &array.name })
    }

    /// None if the bytes are not all in one buffer or array.
    pub(super) fn place(&self, at: u64, bytes: usize, thread: usize) -> Option<Place> {
        let home = self.home(at, None).filter(|home| home.holds(home.offset, bytes))?;
        Some(self.in_frame(home.start, thread).plus(home.offset as usize))
    }

    #[inline(always)]
    fn in_frame(&self, place: Place, thread: usize) -> Place {
        if matches!(place, Place::Local(_)) { place.plus(thread * self.program.local_bytes) } else { place }
    }
}

impl Home<'_> {
    #[inline(always)]
    fn holds(&self, offset: i64, bytes: usize) -> bool {
        offset >= 0 && offset as u64 + bytes as u64 <= self.bytes as u64
    }

    fn allows(&self, action: &Action) -> bool {
        matches!(action, Action::Load(_)) || !matches!(self.start, Place::Parameter(_))
    }

    fn story(&self, verb: &str, bytes: usize, fault: Fault) -> String {
        let what = match (self.start, self.name) {
            (Place::Global(..), "") => "a buffer".into(),
            (Place::Local(_), _) => "its local arrays".into(),
            (Place::Parameter(_), _) => "a parameter".into(),
            (Place::Shared(_), name) => format!("the shared array `{name}`"),
            (_, name) => format!("`{name}`"),
        };
        let index = self.offset.div_euclid(bytes as i64);
        let count = self.bytes / bytes;
        match fault {
            Fault::Misaligned => format!(
                "{verb} {bytes} bytes at once from byte {} of {what}, and a card can do that only at a multiple of {bytes}",
                self.offset
            ),
            Fault::OutOfBounds if self.offset < 0 => format!("{verb} element {index} of {what}, before its start"),
            Fault::OutOfBounds => format!("{verb} element {index} of {what}, which has only {count}"),
        }
    }
}

impl<O: Observer> Block<'_, O> {
    #[inline(always)]
    fn places(&mut self, step: &Step, access: &Access) -> Result<[Place; WARP]> {
        let bases = &*self.files[step.file].0[step.instruction.from[0]];
        let bytes = access.bytes();
        // Shared addresses are 32 bits wide, whatever register holds them.
        let mask = if access.space == Some(Space::Shared) { 0xffff_ffff } else { access.address_mask };
        let mut addresses: Lanes = [0; WARP];
        for_all_lanes(
            #[inline(always)]
            |lane| addresses[lane] = bases[lane].wrapping_add_signed(access.offset) & mask,
        );
        let mut places = [Place::Nowhere; WARP];
        // Nearly always, all lanes stay in the first one's buffer.
        let first = addresses[step.active.trailing_zeros() as usize];
        let mut strays = step.active;
        if let Some(home) = self.launch.home(first, access.space).filter(|home| home.allows(&step.instruction.action)) {
            let start = first.wrapping_sub(home.offset as u64);
            for lane in lanes(step.active) {
                let offset = addresses[lane].wrapping_sub(start) as i64;
                if home.holds(offset, bytes) && offset as usize & (bytes - 1) == 0 {
                    places[lane] = self.launch.in_frame(home.start, step.thread(lane)).plus(offset as usize);
                    strays ^= 1 << lane;
                }
            }
        }
        for lane in lanes(strays) {
            places[lane] = self.stray(step, access, lane, addresses[lane])?;
        }
        self.observer.address(step, access, &addresses, &places);
        Ok(places)
    }

    #[inline(never)]
    fn stray(&mut self, step: &Step, access: &Access, lane: usize, at: u64) -> Result<Place> {
        let bytes = access.bytes();
        let reads = matches!(step.instruction.action, Action::Load(_));
        let home = self.launch.home(at, access.space).filter(|home| home.allows(&step.instruction.action));
        let fault = match home {
            Some(home) if !home.holds(home.offset, bytes) => Fault::OutOfBounds,
            Some(_) if !at.is_multiple_of(bytes as u64) => Fault::Misaligned,
            Some(home) => return Ok(self.launch.in_frame(home.start, step.thread(lane)).plus(home.offset as usize)),
            None => Fault::OutOfBounds,
        };
        let verb = if reads { "reads" } else { "writes" };
        let story = || match home {
            Some(home) => home.story(verb, bytes, fault),
            None if at < 1 << 24 => format!("{verb} through a null pointer"),
            None => format!("{verb} far outside every buffer and array"),
        };
        self.observer.fault(step, lane, fault, &story).map(|()| Place::Nowhere)
    }

    /// The value, under bits that may hold anything.
    #[inline(always)]
    pub fn value_at(&self, place: Place, bytes: usize) -> u64 {
        match place {
            Place::Global(buffer, offset) => {
                self.launch.memory.buffer(buffer as usize).map_or(0, |buffer| buffer.load(offset as usize))
            }
            Place::Shared(offset) => value(&self.shared, offset as usize, bytes),
            Place::Local(offset) => value(&self.local, offset as usize, bytes),
            Place::Parameter(offset) => value(self.launch.parameters, offset as usize, bytes),
            Place::Nowhere => 0,
        }
    }

    /// Gives the old value.
    #[inline(always)]
    fn update_at(&mut self, place: Place, bytes: usize, new: impl Fn(u64) -> u64) -> u64 {
        let mask = u64::MAX >> (64 - 8 * bytes);
        match place {
            Place::Global(buffer, offset) => {
                self.launch.memory.buffer(buffer as usize).map_or(0, |buffer| buffer.update(offset as usize, mask, new))
            }
            Place::Shared(offset) => update(&mut self.shared, offset as usize, mask, new),
            Place::Local(offset) => update(&mut self.local, offset as usize, mask, new),
            Place::Parameter(_) | Place::Nowhere => 0,
        }
    }

    pub fn load(&mut self, step: &Step, access: &Access) -> Result<()> {
        let places = self.places(step, access)?;
        let bytes = access.ty.bytes();
        let width = access.ty.width();
        for (index, &to) in step.instruction.to.iter().enumerate() {
            let mut values = *self.files[step.file].0[to];
            for lane in lanes(step.active) {
                let place = places[lane].plus(index * bytes);
                values[lane] = width.extend(self.value_at(place, bytes));
                self.observer.read(step, lane, &[place], bytes, to);
            }
            *self.files[step.file].0[to] = values;
        }
        Ok(())
    }

    pub fn store(&mut self, step: &Step, access: &Access) -> Result<()> {
        let places = self.places(step, access)?;
        let bytes = access.ty.bytes();
        let mask = access.ty.width().mask;
        for (index, &from) in step.instruction.from[1..].iter().enumerate() {
            let values = *self.files[step.file].0[from];
            for lane in lanes(step.active) {
                let place = places[lane].plus(index * bytes);
                let old = self.update_at(place, bytes, |_| values[lane]);
                self.observer.wrote(step, lane, place, bytes, from, old != values[lane] & mask);
            }
        }
        Ok(())
    }

    pub fn atomic(&mut self, step: &Step, access: &Access, update: &Update) -> Result<()> {
        let places = self.places(step, access)?;
        let bytes = access.ty.bytes();
        let width = access.ty.width();
        let to = step.instruction.to[0];
        let from = &step.instruction.from;
        let [_, first, second, _] = self.files[step.file].operands(from).map(|operand| *operand);
        for lane in lanes(step.active) {
            let new = |old| (update.apply)(old, first[lane], second[lane]);
            let old = self.update_at(places[lane], bytes, new);
            self.files[step.file].0[to][lane] = width.extend(old);
            self.observer.read(step, lane, &places[lane..=lane], bytes, to);
            self.observer.wrote(step, lane, places[lane], bytes, from[from.len() - 1], old != new(old) & width.mask);
        }
        Ok(())
    }

    pub fn sample(&mut self, step: &Step, whole_coordinates: bool) -> Result<()> {
        let [handles, xs, ys, _] = self.files[step.file].operands(&step.instruction.from).map(|operand| *operand);
        for lane in lanes(step.active) {
            let Some(texture) = self.launch.memory.texture(handles[lane]) else {
                self.observer
                    .fault(step, lane, Fault::OutOfBounds, &|| "reads a texture that was never created".into())?;
                self.files[step.file]
                    .0
                    .iter_mut()
                    .enumerate()
                    .filter(|(slot, _)| step.instruction.to.contains(slot))
                    .for_each(|(_, to)| to[lane] = 0);
                self.observer.define(&Step { active: 1 << lane, ..*step });
                continue;
            };
            let at = [xs[lane] as u32, ys[lane] as u32];
            let bytes = texture.texels.sample_bytes;
            let taps = match whole_coordinates {
                true => texture.fetch(at.map(|whole| (whole as i32).into())),
                false => texture.taps(at.map(f32::from_bits)),
            };
            let place = |at| self.launch.place(at, texture.texels.texel_bytes(), 0);
            let texels = taps.map(|tap| tap.and_then(|(at, _)| place(at)).unwrap_or(Place::Nowhere));
            for (channel, &to) in step.instruction.to.iter().enumerate() {
                let count = if channel < texture.texels.channels { 4 } else { 0 };
                let places = &texels.map(|texel| texel.plus(channel * bytes))[..count];
                let samples =
                    places.iter().zip(taps).filter_map(|(place, tap)| Some((self.value_at(*place, bytes), tap?.1)));
                self.files[step.file].0[to][lane] = texture.blend(samples);
                self.observer.read(step, lane, places, bytes, to);
            }
        }
        Ok(())
    }
}

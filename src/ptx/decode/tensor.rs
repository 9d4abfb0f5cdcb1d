//! What Diptych's own kernels take from compute capability 8.0, each spelt out in older instructions, which the checks
//! already know.

use super::integer::dot_product;
use super::opcode::Opcode;
use super::{Decoder, Lacking};
use crate::ptx::program::{Access, Action, Collective, Preset, Shuffle, Slot, WARP, scalar, vector};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Space, Type};

const WORD: Type = Type::Bits(32);

impl Decoder<'_> {
    /// `mma` of bytes. Lane `4 * g + q` holds quarter `q` of rows `g` and `g + 8` of A and of column `g` of B, in two
    /// halves, and gets columns `2 * q` and `2 * q + 1` of those rows of the product.
    pub(super) fn matrix_product(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let is_known = opcode.has_all(&["sync", "aligned", "m16n8k32", "row", "col", "s32", "s32"]);
        let (true, Some(a_type), Some(b_type), [to, a, b, sums]) = (is_known, opcode.ty(), opcode.ty(), operands)
        else {
            return Err(Lacking::Form);
        };
        let to = self.destinations(to)?;
        let [a, b, sums] = [a, b, sums].map(|list| self.sources(list.items(), WORD));
        let (a, b, mut sums) = (a?, b?, sums?);
        if [to.len(), a.len(), b.len(), sums.len()] != [4, 4, 2, 4] || [a_type.bits(), b_type.bits()] != [8, 8] {
            return Err(Lacking::Form);
        }
        for (quarter, half) in (0..4).flat_map(|quarter| [(quarter, 0), (quarter, 1)]) {
            let rows = [0, 1].map(|row| self.shuffled(a[2 * half + row], move |lane| lane / 4 * 4 + quarter));
            let columns = [0, 1].map(|column| self.shuffled(b[half], move |lane| lane % 4 * 8 + column * 4 + quarter));
            for (index, sum) in sums.iter_mut().enumerate() {
                let from = [rows[index / 2], columns[index % 2], *sum];
                *sum = self.temporary(&from, dot_product::<4>(a_type, b_type, 0));
            }
        }
        to.into_iter().zip(sums).for_each(|(to, sum)| self.copy(to, sum));
        Ok(())
    }

    fn shuffled(&mut self, value: Slot, source: impl Fn(u64) -> u64 + Copy + Send + Sync + 'static) -> Slot {
        let [lane, members, last] =
            [Preset::Lane, Preset::Constant(u32::MAX.into()), Preset::Constant(WARP as u64 - 1)]
                .map(|preset| self.preset(preset));
        let source = self.temporary(&[lane], vector(move |lane, _, _, _| source(lane)));
        let to = self.register();
        let shuffle = Action::Collective(Collective::Shuffle(Shuffle::Index));
        self.emit(shuffle, vec![to], vec![members, value, source, last]);
        to
    }

    /// `cp.async` of 16 bytes, of which those past the source's size are zero. It is done at once, so a missing wait
    /// goes unseen.
    pub(super) fn async_copy(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        if opcode.has("async") && opcode.one_of(&["commit_group", "wait_group"]).is_some() {
            return Ok(());
        }
        let (true, None, [to, from, Operand::Integer(16), size]) =
            (opcode.has_all(&["cg", "shared", "global"]), self.guard, operands)
        else {
            return Err(Lacking::Form);
        };
        let size = self.source(size, WORD)?;
        let (zero, words) = (self.preset(Preset::Constant(0)), [(); 4].map(|()| self.register()));
        words.iter().for_each(|&word| self.copy(word, zero));
        let (load, from) = self.four_words(Space::Global, from)?;
        self.guard = Some((self.temporary(&[size], vector(|size, _, _, _| (size as u32 != 0).into())), true));
        self.emit(Action::Load(load), words.into(), vec![from]);
        self.guard = None;
        let (store, to) = self.four_words(Space::Shared, to)?;
        let kept = words.into_iter().zip(0..).map(|(word, index)| {
            let bits = move |size: u64| 8 * (size as u32).saturating_sub(4 * index).min(4);
            self.temporary(&[word, size], vector(move |word, size, _, _| word & ((1 << bits(size)) - 1)))
        });
        let from = [to].into_iter().chain(kept).collect();
        self.emit(Action::Store(store), Vec::new(), from);
        Ok(())
    }

    fn four_words(&mut self, space: Space, at: &Operand) -> Result<(Access, Slot), Lacking> {
        let (access, base) = self.access(&mut Opcode::new(&["ld", "v4", "b32"].map(String::from)), at, 4)?;
        Ok((Access { space: Some(space), ..access }, base))
    }

    /// `cvt.pack`: two saturated numbers, under what fits of a third operand.
    pub(super) fn pack(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let ty = opcode.ty().filter(|ty| !ty.is_float() && opcode.has_all(&["pack", "sat", "s32"]));
        let (Some(ty), [to, from @ ..]) = (ty, operands) else { return Err(Lacking::Form) };
        if !matches!((ty.bits(), from.len(), opcode.has("b32")), (16, 2, false) | (8, 3, true)) {
            return Err(Lacking::Form);
        }
        let (to, from, width, bits) = (self.destination(to)?, self.sources(from, WORD)?, ty.width(), ty.bits());
        let part = move |value: u64| width.saturate((value as i32).into()) & width.mask;
        self.compute(to, &from, scalar(move |high, low, rest, _| (rest << bits | part(high)) << bits | part(low)));
        Ok(())
    }
}

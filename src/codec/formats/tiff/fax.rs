//! CCITT fax coding, Groups 3 and 4. The `fax` crate has the code tables, but no two-dimensional Group 3.

use fax::BitReader;
use fax::maps::{Mode, black, mode, white};

use super::layout::Layout;
use super::tags::{self, compression};

/// An end-of-line code is at least this many zeros and a one.
const END_OF_LINE_ZEROS: u8 = 11;

/// Sets the bits of black runs in `rows`. Says whether every row was whole.
pub fn decode(stored: &[u8], layout: &Layout, rows: &mut [u8]) -> bool {
    let (mut bits, width) = (Bits { bytes: stored, position: 0 }, layout.block_width);
    let is_mixed = layout.fields.integer(tags::T4_OPTIONS).is_some_and(|options| options & 1 == 1);
    // Where the colour changes in the row above, starting from white.
    let (mut above, mut is_whole) = (Vec::new(), true);
    for row in rows.chunks_exact_mut(layout.block_row_bytes()) {
        let is_relative = match layout.compression {
            compression::FAX_4 => true,
            compression::FAX_3 => {
                bits.skip_end_of_line();
                is_mixed && !bits.take_one()
            }
            _ => {
                bits.position = bits.position.next_multiple_of(8);
                false
            }
        };
        match if is_relative { relative_row(&mut bits, &above, width) } else { plain_row(&mut bits, width) } {
            Some(changes) => above = changes,
            // Group 3 picks up at the next line, and a fax machine repeats the last one meanwhile.
            None if layout.compression == compression::FAX_3 && bits.find_end_of_line() => is_whole = false,
            None => return false,
        }
        for run in above.chunks(2) {
            (run[0]..run.get(1).map_or(width, |end| width.min(*end))).for_each(|x| row[x / 8] |= 0x80 >> (x % 8));
        }
    }
    is_whole
}

fn plain_row(bits: &mut Bits, width: usize) -> Option<Vec<usize>> {
    let (mut changes, mut x) = (Vec::new(), 0);
    while x < width {
        x += run_length(bits, changes.len() % 2 == 1)?;
        changes.push(x);
    }
    (x == width).then_some(changes)
}

/// The names a0, b1 and b2 are those of ITU-T T.4. Before the first pixel, a0 is `None`.
fn relative_row(bits: &mut Bits, above: &[usize], width: usize) -> Option<Vec<usize>> {
    let (mut changes, mut a0) = (Vec::new(), None);
    while a0 < Some(width) {
        let (is_black, start) = (changes.len() % 2 == 1, a0.unwrap_or(0));
        let next = above.partition_point(|change| Some(*change) <= a0);
        let index = next + usize::from((next % 2 == 1) != is_black);
        let [b1, b2] = [index, index + 1].map(|index| above.get(index).copied().unwrap_or(width));
        a0 = Some(match mode::decode(bits)? {
            Mode::Pass => b2,
            Mode::Vertical(offset) => {
                changes.push(b1.checked_add_signed(offset.into()).filter(|a1| *a1 >= start)?);
                changes[changes.len() - 1]
            }
            Mode::Horizontal => {
                let a1 = start + run_length(bits, is_black)?;
                changes.extend([a1, a1 + run_length(bits, !is_black)?]);
                changes[changes.len() - 1]
            }
            Mode::Extension | Mode::EOF => return None,
        });
    }
    (a0 == Some(width)).then_some(changes)
}

/// Codes for multiples of 64 come first, and one for the rest ends the run.
fn run_length(bits: &mut Bits, is_black: bool) -> Option<usize> {
    let mut length = 0;
    loop {
        let part = if is_black { black::decode(bits) } else { white::decode(bits) }?;
        length += usize::from(part);
        if part < 64 {
            return Some(length);
        }
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn has_more(&self) -> bool {
        self.position < 8 * self.bytes.len()
    }

    fn take_one(&mut self) -> bool {
        let bit = self.peek(1) == Some(1);
        self.position += 1;
        bit
    }

    fn skip_end_of_line(&mut self) {
        if self.peek(END_OF_LINE_ZEROS) == Some(0) {
            while self.has_more() && !self.take_one() {}
        }
    }

    fn find_end_of_line(&mut self) -> bool {
        while self.has_more() && self.peek(END_OF_LINE_ZEROS) != Some(0) {
            self.position += 1;
        }
        self.has_more()
    }
}

impl BitReader for Bits<'_> {
    type Error = ();

    /// The tables look further ahead than the last code reaches, so zeros follow the end.
    fn peek(&self, count: u8) -> Option<u16> {
        let byte = |ahead: usize| self.bytes.get(self.position / 8 + ahead).copied().unwrap_or(0);
        let window = u64::from(u32::from_be_bytes([0, 1, 2, 3].map(byte)) << (self.position % 8));
        Some((window >> (32 - count)) as u16)
    }

    fn consume(&mut self, count: u8) -> Result<(), ()> {
        self.position += usize::from(count);
        if self.position <= 8 * self.bytes.len() { Ok(()) } else { Err(()) }
    }

    fn bits_to_byte_boundary(&self) -> u8 {
        (self.position.next_multiple_of(8) - self.position) as u8
    }
}

//! A kernel's `printf` and `assert`.

use super::block::Block;
use super::{MOST_PRINTED, Observer, Step};
use crate::error::Error;
use crate::ptx::program::lanes;

const LONGEST: usize = 4096;

#[derive(Default)]
pub struct Printed {
    /// Each with the number of its block.
    pub pieces: Vec<(u64, String)>,
    bytes: usize,
}

/// What stands between a `%` and its letter.
#[derive(Default)]
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// Of an integer.
    bits: u32,
}

impl<O: Observer> Block<'_, O> {
    fn peek(&self, at: u64, bytes: usize, thread: usize) -> u64 {
        self.launch
            .place(at, bytes, thread)
            .map_or(0, |place| self.value_at(place, bytes) & u64::MAX >> (64 - 8 * bytes))
    }

    fn text_at(&self, at: u64, thread: usize) -> String {
        let bytes = (0..LONGEST as u64).map(|index| self.peek(at.wrapping_add(index), 1, thread) as u8);
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    pub fn print(&mut self, step: &Step) {
        let [formats, arguments, ..] = self.files[step.file].operands(&step.instruction.from).map(|operand| *operand);
        for lane in lanes(step.active) {
            if self.printed.bytes < MOST_PRINTED {
                let thread = step.thread(lane);
                let mut at = arguments[lane] % (1 << 63);
                let next = |bytes: u64| {
                    at = at.next_multiple_of(bytes) + bytes;
                    self.peek(at - bytes, bytes as usize, thread)
                };
                let text = format(&self.text_at(formats[lane], thread), next, |at| self.text_at(at, thread));
                self.printed.bytes += text.len().max(1);
                self.printed.pieces.push((self.number, text));
            }
        }
        self.define(step, 0);
    }

    pub fn trap(&self, step: &Step) -> Error {
        let lane = step.active.trailing_zeros() as usize;
        let text = step.instruction.from.first().map(|&text| self.text_at(self.files[step.file].0[text][lane], 0));
        let what = text.map_or("ran into a trap".into(), |text| format!("failed the assertion `{text}`"));
        let thread = self.launch.grid.thread(step.thread(lane));
        let block = self.launch.grid.block(self.number);
        Error::invalid(format!("thread {thread:?} of block {block:?} {what} at {}", step.instruction.position))
    }
}

/// `next` gives the next argument of so many bytes.
fn format(pattern: &str, mut next: impl FnMut(u64) -> u64, text_at: impl Fn(u64) -> String) -> String {
    let mut text = String::new();
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '%' || characters.next_if_eq(&'%').is_some() {
            text.push(character);
            continue;
        }
        let mut run =
            |of: &str| std::iter::from_fn(|| characters.next_if(|next| of.contains(*next))).collect::<String>();
        let mut number = |digits: String| {
            match digits.as_str() {
                "*" => next(4) as usize,
                _ => digits.parse().unwrap_or(0),
            }
            .min(LONGEST)
        };
        let flags = run("-+ #0");
        let width = number(run("0123456789*"));
        let precision = (!run(".").is_empty()).then(|| number(run("0123456789*")));
        let bits = match run("hlzjtL").as_str() {
            "" => 32,
            "h" => 16,
            "hh" => 8,
            _ => 64,
        };
        let conversion = Conversion { flags, width, precision, bits };
        text += &match characters.next() {
            Some(letter @ ('d' | 'i' | 'u' | 'o' | 'x' | 'X')) => {
                conversion.integer(letter, next(u64::from(bits.max(32) / 8)))
            }
            Some(letter @ ('f' | 'F' | 'e' | 'E' | 'g' | 'G')) => conversion.float(letter, f64::from_bits(next(8))),
            Some('c') => conversion.pad("", &char::from(next(4) as u8).to_string()),
            Some('s') => {
                conversion.pad("", &text_at(next(8)).chars().take(precision.unwrap_or(LONGEST)).collect::<String>())
            }
            Some('p') => conversion.pad("0x", &format!("{:x}", next(8))),
            other => other.into_iter().fold("%".to_owned(), |text, letter| format!("{text}{letter}")),
        };
    }
    text
}

impl Conversion {
    fn pad(&self, prefix: &str, body: &str) -> String {
        let width = self.width.saturating_sub(prefix.len());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => format!("{prefix}{body:<width$}"),
            (false, true) => format!("{prefix}{body:0>width$}"),
            (false, false) => format!("{:>1$}", format!("{prefix}{body}"), self.width),
        }
    }

    fn sign(&self, negative: bool) -> &'static str {
        if negative { "-" } else { ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("") }
    }

    fn integer(&self, letter: char, value: u64) -> String {
        let spare = 64 - self.bits;
        let digits = self.precision.unwrap_or(1);
        let signed = (value << spare) as i64 >> spare;
        let value = value << spare >> spare;
        let marked = |mark| if self.flags.contains('#') && value != 0 { mark } else { "" };
        match letter {
            'u' => self.pad("", &format!("{value:0digits$}")),
            'o' => self.pad(marked("0"), &format!("{value:0digits$o}")),
            'x' => self.pad(marked("0x"), &format!("{value:0digits$x}")),
            'X' => self.pad(marked("0X"), &format!("{value:0digits$X}")),
            _ => self.pad(self.sign(signed < 0), &format!("{:0digits$}", signed.unsigned_abs())),
        }
    }

    fn float(&self, letter: char, value: f64) -> String {
        let size = value.abs();
        let digits = self.precision.unwrap_or(6);
        let scientific = |decimals: usize| {
            let text = format!("{size:.decimals$e}");
            let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
            (mantissa.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let trimmed = |text: String| {
            if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
        };
        let body = match letter.to_ascii_lowercase() {
            _ if !size.is_finite() => size.to_string().to_lowercase(),
            'f' => format!("{size:.digits$}"),
            'e' => format!("{}e{:+03}", scientific(digits).0, scientific(digits).1),
            _ => match (digits.max(1) as i32, scientific(digits.max(1) - 1)) {
                (digits, (_, exponent)) if (-4..digits).contains(&exponent) => {
                    trimmed(format!("{size:.*}", (digits - 1 - exponent) as usize))
                }
                (_, (mantissa, exponent)) => format!("{}e{exponent:+03}", trimmed(mantissa)),
            },
        };
        self.pad(self.sign(value.is_sign_negative()), &if letter.is_uppercase() { body.to_uppercase() } else { body })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn conversions_are_those_of_c() {
        let pi = std::f64::consts::PI.to_bits();
        let tiny = 1.5e-7_f64.to_bits();
        let mut arguments = [0xffff_fff9, 42, 255, 1 << 40, pi, pi, tiny, 100_f64.to_bits(), 65, 0].into_iter();
        let pattern = "%d|%-4u|%#06x|%lld|%+8.2f|%e|%g|%g|%c%s|100%%";
        let text = super::format(pattern, |_| arguments.next().unwrap_or(0), |_| "bc".into());
        assert_eq!(text, "-7|42  |0x00ff|1099511627776|   +3.14|3.141593e+00|1.5e-07|100|Abc|100%");
    }
}

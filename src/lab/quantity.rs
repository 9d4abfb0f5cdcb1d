//! What a number stands for, going by the names that people use.

const INPUT_WORDS: [&str; 7] = ["input", "in", "source", "src", "old", "original", "orig"];
const OUTPUT_WORDS: [&str; 10] = ["output", "out", "dest", "dst", "target", "tgt", "result", "resized", "new", "o"];
const FILLERS: [&str; 13] =
    ["image", "img", "picture", "pic", "frame", "number", "num", "of", "total", "n", "i", "m", "g"];

/// 0 for the input and 1 for the output.
pub type Side = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Width(Side),
    Height(Side),
    Pixels(Side),
    Channels(Side),
    /// From one row to the next, in bytes.
    Pitch(Side),
    /// The same in the elements that the buffer's pointer counts.
    Stride(Side),
}

/// What follows the last dot: `cols` in `image.cols`.
pub fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn mentions(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.len() > 2 && name.to_lowercase().contains(word))
}

pub fn names_output(name: &str) -> bool {
    mentions(name, &OUTPUT_WORDS)
}

pub fn names_input(name: &str) -> bool {
    mentions(name, &INPUT_WORDS) || name.to_lowercase().starts_with("in")
}

fn unnumbered(name: &str) -> &str {
    name.trim_end_matches(|last: char| last.is_ascii_digit())
}

/// Whether it is any picture's width or height.
pub fn names_side(name: &str) -> bool {
    matches!(Quantity::by_name(unnumbered(name)), Some(Quantity::Width(_) | Quantity::Height(_)))
}

/// Of two widths or two heights that no word marks as the output's, the input's and then the output's: `src_width`
/// and `width`, or `w1` and `w2`. `kind` is `Quantity::Width` or `Quantity::Height`.
pub fn unmarked_pair(names: &[&str], kind: fn(Side) -> Quantity) -> Option<[usize; 2]> {
    let of_side =
        |side| (0..names.len()).filter(move |&at| Quantity::by_name(unnumbered(names[at])) == Some(kind(side)));
    let mut pair: [usize; 2] = of_side(0).collect::<Vec<_>>().try_into().ok()?;
    let rank = |&at: &usize| (!names_input(names[at]), &names[at][unnumbered(names[at]).len()..]);
    pair.sort_by_key(rank);
    (rank(&pair[0]) != rank(&pair[1]) && of_side(1).next().is_none()).then_some(pair)
}

impl Quantity {
    /// Such as `w`, `numCols`, `dst_height`, `inPitch` and `result.rows`.
    pub fn by_name(name: &str) -> Option<Self> {
        let (owner, last) = name.rsplit_once('.').unwrap_or(("", name));
        if mentions(owner, &["kernel", "filter", "mask", "block", "grid"]) {
            return None;
        }
        Self::of_word(&last.to_lowercase().replace('_', ""), usize::from(names_output(owner)), 0)
    }

    /// `taken` is how many words have come off its ends. The shorter the rest, the likelier that it is chance.
    fn of_word(word: &str, side: Side, taken: usize) -> Option<Self> {
        Some(match (word, taken) {
            ("width" | "cols" | "columns" | "getwidth" | "xsize" | "sizex" | "dimx", _) | ("w" | "nx", ..=1) => {
                Self::Width(side)
            }
            ("height" | "rows" | "getheight" | "ysize" | "sizey" | "dimy", _) | ("h" | "ny", ..=1) => {
                Self::Height(side)
            }
            ("pixels" | "pixelcount" | "imagesize" | "imgsize", _) | ("n" | "count", 0) => Self::Pixels(side),
            ("channels" | "channelcount", _) | ("ch" | "c", ..=1) => Self::Channels(side),
            ("pitch" | "step" | "pitchbytes" | "widthstep", _) => Self::Pitch(side),
            ("stride", _) => Self::Stride(side),
            (_, 3..) => return None,
            _ => {
                let words = OUTPUT_WORDS.map(|word| (word, 1)).into_iter().chain(INPUT_WORDS.map(|word| (word, 0)));
                return words.chain(FILLERS.map(|word| (word, side))).find_map(|(end, side)| {
                    let rest = word.strip_prefix(end).or_else(|| word.strip_suffix(end).filter(|_| end.len() > 1))?;
                    Self::of_word(rest, side, taken + 1)
                });
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity::{self, *};

    #[test]
    fn of_two_widths_the_plain_or_the_later_is_the_outputs() {
        let pair = |names: &[&str]| super::unmarked_pair(names, Width);
        assert_eq!(pair(&["width", "radius", "src_width"]), Some([2, 0]));
        assert_eq!([pair(&["w", "w1"]), pair(&["w2", "w1"])], [Some([0, 1]), Some([1, 0])]);
        assert_eq!([pair(&["w", "new_w"]), pair(&["w", "cols"]), pair(&["w1", "w2", "w3"])], [None; 3]);
    }

    #[test]
    fn names_are_known_by_their_parts_and_not_by_chance() {
        let known = [
            ("numColsImage", Width(0)),
            ("newheight", Height(1)),
            ("dst.cols", Width(1)),
            ("ih", Height(0)),
            ("n", Pixels(0)),
        ];
        known.into_iter().for_each(|(name, meaning)| assert_eq!(Quantity::by_name(name), Some(meaning), "{name}"));
        ["min", "filterWidth", "kernel.rows", "now", "high"]
            .into_iter()
            .for_each(|name| assert_eq!(Quantity::by_name(name), None, "{name}"));
    }
}

//! A filter's weights as the user gives them.

use std::fmt;

/// Written row by row, as in `1 2 1; 2 4 2; 1 2 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub width: usize,
    pub height: usize,
    pub weights: Vec<f64>,
}

impl Matrix {
    pub const LONGEST_SIDE: usize = 31;

    /// Also takes what is pasted from code or a spreadsheet: commas, brackets, line breaks, `1.0f` and `1/9`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let plain = |word: &str| word.trim_end_matches('f').parse::<f64>().ok();
        let number = |word: &str| match word.split_once('/') {
            Some((above, below)) => Some(plain(above)? / plain(below)?),
            None => plain(word),
        };
        let row = |line: &str| {
            let words = line.split(|letter: char| letter.is_whitespace() || ",[{".contains(letter));
            words.filter(|word| !word.is_empty()).map(number).collect::<Option<Vec<_>>>()
        };
        let mut rows = text.replace('−', "-").split([';', '\n', ']', '}']).map(row).collect::<Option<Vec<_>>>()?;
        rows.retain(|row| !row.is_empty());
        let width = rows.first()?.len();
        rows.iter().all(|row| row.len() == width).then(|| Self { width, height: rows.len(), weights: rows.concat() })
    }

    pub(super) fn is_valid(&self) -> bool {
        [self.width, self.height].iter().all(|side| side % 2 == 1 && *side <= Self::LONGEST_SIDE)
            && self.weights.len() == self.width * self.height
            && self.weights.iter().all(|weight| weight.abs() <= 1e12)
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let row = |weights: &[f64]| weights.iter().map(f64::to_string).collect::<Vec<_>>().join(" ");
        formatter.write_str(&self.weights.chunks(self.width.max(1)).map(row).collect::<Vec<_>>().join("; "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_people_paste_it() {
        for text in [
            "1 0.5 -1; 2 0 -2;3 0 -3",
            "[[1, 1/2, -1], [2, 0, -2],\n [3, 0, -3]]",
            "{{1.0f,.5f,−1},{2,0,-2},{3,0,-3}};",
            "1\t0.5\t-1\r\n2\t0\t-2\r\n3\t0\t-3\r\n",
        ] {
            assert_eq!(Matrix::parse(text).unwrap().to_string(), "1 0.5 -1; 2 0 -2; 3 0 -3", "{text}");
        }
        for text in ["", "1 2; 3 4", "1 2 3; 4 5; 6 7 8", "1 x 1", "1/0", "nan"] {
            assert!(!Matrix::parse(text).is_some_and(|matrix| matrix.is_valid()), "{text}");
        }
    }
}

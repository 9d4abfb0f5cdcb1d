//! The right samples, laid out in memory in the wrong way.

use super::{Candidate, Evidence, Fault};

/// How far past the row's length every pitch is tried. Beyond it only aligned ones are.
const WIDEST_PADDING: usize = 2048;

pub fn explanations(evidence: &Evidence) -> impl Iterator<Item = Candidate> {
    let reference = evidence.reference.shape();
    let other = evidence.other.shape();
    let same_size = (reference.width, reference.height) == (other.width, other.height);
    // A plane is also every third sample, and so would pass for a wrong channel count.
    let mut found: Vec<_> = (reference == other).then(|| planes(evidence)).into_iter().flatten().collect();
    if same_size && found.is_empty() {
        found.extend(channel_counts(evidence));
    }
    if reference == other {
        found.extend(pitches(evidence));
    } else if reference.with_size(reference.height, reference.width) == other {
        found.extend(by_index(evidence, Some).map(|error| (error, size_swapped(evidence))));
    } else if reference.height == other.height && other.row_samples() > reference.row_samples() && !same_size {
        let row = reference.row_samples();
        let pitch = other.row_samples();
        found.extend(by_index(evidence, |at| (at % pitch < row).then(|| at / pitch * row + at % pitch)).map(|error| {
            let text = format!("The rows are right, but their padding was saved with them: the pitch is {} bytes, and a row only {}. Copy with cudaMemcpy2D.", other.row_bytes(), reference.row_bytes());
            (error, Fault::WrongPitch.finding(text))
        }));
    }
    found.into_iter()
}

/// Tries a rule that gives, for a sample's index in the other picture, its index in the reference.
fn by_index(evidence: &Evidence, source_of: impl Fn(usize) -> Option<usize>) -> Option<f32> {
    let reference = evidence.reference.shape();
    let other = evidence.other.shape();
    let row = reference.row_samples();
    let channels = reference.channels.count();
    evidence.fit(1.0, |x, y, channel| {
        let at = source_of(y * other.row_samples() + x * other.channels.count() + channel)
            .filter(|at| at / row < reference.height)?;
        Some(evidence.expected(at % row / channels, at / row, at % channels))
    })
}

fn planes(evidence: &Evidence) -> impl Iterator<Item = Candidate> {
    let pixels = evidence.other.shape().pixels();
    let channels = evidence.channels();
    let tried = [
        (by_index(evidence, |at| Some(at % pixels * channels + at / pixels)), "Planes were read as pixels"),
        (by_index(evidence, |at| Some(at % channels * pixels + at / channels)), "Pixels were read as planes"),
    ];
    let cure =
        "a sample is at (y * width + x) * channels + c among pixels, and at (c * height + y) * width + x among planes";
    tried
        .into_iter()
        .filter(move |_| channels > 1)
        .filter_map(move |(error, what)| Some((error?, Fault::Planar.finding(format!("{what}: {cure}.")))))
}

/// The same samples in the same order, in a picture whose sides are exchanged and whose pixels are of another length.
pub fn sides_and_channels(evidence: &Evidence) -> Vec<super::Finding> {
    let reference = evidence.reference.shape();
    let other = evidence.other.shape();
    let holds = reference.size() == [other.height, other.width] && by_index(evidence, Some).is_some();
    if holds {
        vec![size_swapped(evidence), miscounted(reference.channels.count(), other.channels.count())]
    } else {
        Vec::new()
    }
}

fn miscounted(written: usize, read: usize) -> super::Finding {
    let written = super::counted(written, "channel");
    Fault::WrongChannelCount.finding(format!("Pixels of {written} were read as pixels of {read}: use the same count, and a pixel type of that size, on both sides."))
}

fn size_swapped(evidence: &Evidence) -> super::Finding {
    let width = evidence.reference.width();
    let height = evidence.reference.height();
    Fault::SizeSwapped.finding(format!(
        "Width and height were exchanged: {width}×{height} was taken for {height}×{width}. Check the order of the two arguments; a row is {width} pixels long."
    ))
}

fn pitches(evidence: &Evidence) -> Vec<Candidate> {
    let shape = evidence.reference.shape();
    let row = shape.row_samples();
    let sample_bytes = shape.depth.bytes();
    let as_tall = shape.height * shape.channels.count();
    let aligned = (12..=16).map(|bits| row.next_multiple_of(1 << bits));
    let mut found = Vec::new();
    for pitch in (row + 1..=row + WIDEST_PADDING).chain(aligned).chain([as_tall]).filter(|pitch| *pitch != row) {
        let padded_as_tight = by_index(evidence, |at| (at % pitch < row).then(|| at / pitch * row + at % pitch));
        let tight_as_padded = by_index(evidence, |at| Some(at / row * pitch + at % row));
        let pitch_bytes = pitch * sample_bytes;
        let row_bytes = shape.row_bytes();
        let texts = [
            (
                padded_as_tight,
                format_args!(
                    "Rows padded to a pitch of {pitch_bytes} bytes were read as tight rows of {row_bytes}: step from row to row by the pitch, or copy with cudaMemcpy2D."
                ),
            ),
            (
                tight_as_padded,
                format_args!(
                    "Tight rows of {row_bytes} bytes were read with a pitch of {pitch_bytes}: use one pitch on both sides, or copy with cudaMemcpy2D."
                ),
            ),
        ];
        for (error, text) in texts {
            let finding =
                || if pitch == as_tall { size_swapped(evidence) } else { Fault::WrongPitch.finding(text.to_string()) };
            found.extend(error.map(|error| (error, finding())));
        }
    }
    found
}

fn channel_counts(evidence: &Evidence) -> Vec<Candidate> {
    let (shape, own) = (evidence.reference.shape(), evidence.reference.shape().channels.count());
    let mut found = Vec::new();
    for (written, read) in (1..=4).flat_map(|written| (1..=4).map(move |read| (written, read))) {
        if written == read || (written != own && read != own) {
            continue;
        }
        // The other picture shows the first channels of each pixel as read. Those that the writer added are unknown.
        let shown = evidence.channels();
        let source_of = |at: usize| {
            let stored = Some(at / shown * read + at % shown).filter(|_| at % shown < read)?;
            (stored % written < own).then(|| stored / written * own + stored % written)
        };
        // In pitched memory the mistake starts afresh on every row.
        let other_row = evidence.other.shape().row_samples();
        let in_rows = |at: usize| {
            source_of(at % other_row)
                .filter(|source| *source < shape.row_samples())
                .map(|source| at / other_row * shape.row_samples() + source)
        };
        found.extend(
            by_index(evidence, source_of)
                .or_else(|| by_index(evidence, in_rows))
                .map(|error| (error, miscounted(written, read))),
        );
    }
    found
}

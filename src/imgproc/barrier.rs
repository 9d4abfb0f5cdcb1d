//! The minimum barrier distance, which is high on what stands out from a picture's border.

/// The least range of values that a path from `surroundings` to each cell must pass through, summed over the first
/// three features. Values lie within ±8000.
pub fn barrier_distances(features: &[[i16; 4]], width: usize, surroundings: &[bool]) -> Vec<f32> {
    const UNVISITED: [i16; 2] = [-8000, 8000];
    let height = features.len() / width;
    let mut sums = vec![0.0; features.len()];
    for feature in 0..3 {
        let values: Vec<i16> = features.iter().map(|features| features[feature]).collect();
        let start = |(&value, &around)| if around { [value; 2] } else { UNVISITED };
        let mut ranges: Vec<[i16; 2]> = values.iter().zip(surroundings).map(start).collect();
        // Rows are swept as the columns of the transpose, so that every sweep vectorises.
        let sideways = transposed(&values, width);
        for _ in 0..2 {
            ranges = transposed(&ranges, width);
            sweep_down_and_up(&mut ranges, &sideways, height);
            ranges = transposed(&ranges, height);
            sweep_down_and_up(&mut ranges, &values, width);
        }
        sums.iter_mut().zip(ranges).for_each(|(sum, [low, high])| *sum += f32::from(high - low));
    }
    sums
}

fn transposed<T: Copy + Default>(items: &[T], width: usize) -> Vec<T> {
    let mut result = vec![T::default(); items.len()];
    for (x, column) in result.chunks_exact_mut(items.len() / width).enumerate() {
        column.iter_mut().zip(items.chunks_exact(width)).for_each(|(item, row)| *item = row[x]);
    }
    result
}

fn sweep_down_and_up(ranges: &mut [[i16; 2]], values: &[i16], width: usize) {
    let extend = |from: &[[i16; 2]], to: &mut [[i16; 2]], values: &[i16]| {
        for ((&[low, high], known), &value) in from.iter().zip(to).zip(values) {
            let extended = [low.min(value), high.max(value)];
            *known = if extended[1] - extended[0] < known[1] - known[0] { extended } else { *known };
        }
    };
    let row_starts = (width..ranges.len()).step_by(width);
    for start in row_starts.clone() {
        let (above, below) = ranges[start - width..start + width].split_at_mut(width);
        extend(above, below, &values[start..]);
    }
    for start in row_starts.rev() {
        let (above, below) = ranges[start - width..start + width].split_at_mut(width);
        extend(below, above, &values[start - width..]);
    }
}

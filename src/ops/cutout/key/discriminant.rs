//! Fisher's linear discriminant between the backdrop's colours and the object's.

/// Added to each channel's variance, in squared levels.
const VARIANCE_FLOOR: f32 = 2.0;

pub struct Discriminant {
    /// The backdrop's mean colour, and the sum of its channels' variances.
    pub backdrop: [f32; 3],
    pub variance: f32,
    /// Scaled so that the object's mean colour lies 1 along it.
    pub direction: [f32; 3],
    /// The backdrop's and the object's, along `direction`.
    pub deviations: [f32; 2],
    /// Whether the two means differ at all.
    pub is_defined: bool,
}

impl Discriminant {
    /// From the means of `moments` over each side.
    pub fn between(backdrop: [f32; 10], object: [f32; 10]) -> Self {
        let ((backdrop, spread), (object, object_spread)) =
            (mean_and_covariance(backdrop), mean_and_covariance(object));
        let [a, b, c] = [0, 1, 2].map(|row| [0, 1, 2].map(|column| spread[row][column] + object_spread[row][column]));
        let line = [0, 1, 2].map(|channel| object[channel] - backdrop[channel]);
        // The adjugate serves for the inverse, since the scale is set afterwards.
        let direction = [cross(b, c), cross(c, a), cross(a, b)].map(|row| dot(row, line));
        let length = dot(direction, line);
        let direction = direction.map(|part| part / length.max(1e-3));
        let deviation = |spread: [[f32; 3]; 3]| dot(direction, spread.map(|row| dot(row, direction))).max(0.0).sqrt();
        Self {
            backdrop,
            variance: spread[0][0] + spread[1][1] + spread[2][2],
            direction,
            deviations: [spread, object_spread].map(deviation),
            is_defined: length > 1e-3,
        }
    }
}

/// 1, the channels, and their products.
pub fn moments(pixel: [u8; 4]) -> [f32; 10] {
    let [red, green, blue, _] = pixel.map(f32::from);
    [1.0, red, green, blue, red * red, red * green, red * blue, green * green, green * blue, blue * blue]
}

fn mean_and_covariance([_, red, green, blue, rr, rg, rb, gg, gb, bb]: [f32; 10]) -> ([f32; 3], [[f32; 3]; 3]) {
    let (mean, products) = ([red, green, blue], [[rr, rg, rb], [rg, gg, gb], [rb, gb, bb]]);
    let entry = |row: usize, column: usize| {
        products[row][column] - mean[row] * mean[column] + VARIANCE_FLOOR * f32::from(row == column)
    };
    (mean, [0, 1, 2].map(|row| [0, 1, 2].map(|column| entry(row, column))))
}

#[inline(always)]
pub fn dot(first: [f32; 3], second: [f32; 3]) -> f32 {
    first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
}

fn cross([a, b, c]: [f32; 3], [d, e, f]: [f32; 3]) -> [f32; 3] {
    [b * f - c * e, c * d - a * f, a * e - b * d]
}

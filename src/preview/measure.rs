//! Reading values off a picture: one pixel, or a line of them.

use crate::raster::Raster;

const MOST_PROFILE_POINTS: usize = 2000;

/// The pixel at a position given in fractions of the picture, if that lies on it.
pub fn pixel(raster: &Raster, [across, down]: [f64; 2]) -> Option<[usize; 2]> {
    let index = |fraction: f64, side: usize| ((fraction * side as f64) as usize).min(side - 1);
    let inside = (0.0..=1.0).contains(&across) && (0.0..=1.0).contains(&down);
    inside.then(|| [index(across, raster.width()), index(down, raster.height())])
}

/// For each channel, the distance in pixels and the value along a line between two such positions.
pub fn profile(raster: &Raster, line @ [from, to]: [[f64; 2]; 2]) -> Vec<Vec<[f64; 2]>> {
    let length = length_of(raster, line);
    let intervals = (length.ceil() as usize).clamp(1, MOST_PROFILE_POINTS);
    let point = |index: usize, channel| {
        let along = index as f64 / intervals as f64;
        let [x, y] = pixel(raster, [0, 1].map(|axis| from[axis] + along * (to[axis] - from[axis])))?;
        Some([along * length, raster.value(x, y, channel).into()])
    };
    let line = |channel| (0..=intervals).filter_map(|index| point(index, channel)).collect();
    (0..raster.shape().channels.count()).map(line).collect()
}

/// The same line as CSV, with a column for each channel of each named picture. Pictures of other
/// sizes are read at the same fractions of the line, and distances are in the last one's pixels.
pub fn profile_csv(pictures: &[(&str, &Raster)], line @ [from, to]: [[f64; 2]; 2]) -> String {
    let Some((_, last)) = pictures.last() else { return String::new() };
    let names = pictures.iter().flat_map(|(name, raster)| {
        let channels = raster.shape().channels;
        let colours: &[_] = if channels.has_colour() { &["red", "green", "blue", "alpha"] } else { &["grey", "alpha"] };
        colours[..channels.count()].iter().map(move |channel| format!(",{name} {channel}"))
    });
    let mut text = format!("distance,x,y{}\n", names.collect::<String>());
    let length = length_of(last, line);
    let intervals = (length.ceil() as usize).max(1);
    for along in (0..=intervals).map(|index| index as f64 / intervals as f64) {
        let position = [0, 1].map(|axis| (from[axis] + along * (to[axis] - from[axis])).clamp(0.0, 1.0));
        let [x, y] = pixel(last, position).unwrap_or_default();
        text += &format!("{:.2},{x},{y}", along * length);
        for (_, raster) in pictures {
            let [x, y] = pixel(raster, position).unwrap_or_default();
            text.extend(
                (0..raster.shape().channels.count()).map(|channel| format!(",{}", raster.value(x, y, channel))),
            );
        }
        text.push('\n');
    }
    text
}

fn length_of(raster: &Raster, [from, to]: [[f64; 2]; 2]) -> f64 {
    ((to[0] - from[0]) * raster.width() as f64).hypot((to[1] - from[1]) * raster.height() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::Channels;

    #[test]
    fn a_profile_follows_its_line_from_start_to_end() {
        let raster = Raster::from_samples::<u8>(4, 1, Channels::Grey, &[10, 20, 30, 40]);
        let line = profile(&raster, [[0.875, 0.5], [0.125, 0.5]]);
        assert_eq!(line, [[[0.0, 40.0], [1.0, 30.0], [2.0, 20.0], [3.0, 10.0]]]);
    }
}

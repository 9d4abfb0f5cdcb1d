//! Red, green and blue in buffers of their own, which the rest of the lab sees as one picture in planes.

use super::host::Script;
use super::plan::{Buffer, Plan, Step};
use super::port::{Format, Port};

const SPELLINGS: [[&str; 3]; 2] = [["red", "green", "blue"], ["r", "g", "b"]];

/// Three of `regions` whose names differ only in the colour, such as `d_inR`, `d_inG` and `d_inB`. `member` is one.
pub fn around(script: &Script, member: usize, regions: &[usize]) -> Option<[usize; 3]> {
    let names = |region: usize| script.regions[region].names.iter().map(|name| name.to_lowercase());
    let named = |wanted: String| regions.iter().copied().find(|&region| names(region).any(|name| name == wanted));
    regions.iter().flat_map(|&region| names(region)).find_map(|name| {
        let mut places =
            SPELLINGS.iter().flat_map(|words| name.match_indices(words[0]).map(move |(at, _)| (words, at)));
        places.find_map(|(words, at)| {
            let [red, green, blue] =
                words.map(|word| named([&name[..at], word, &name[at + words[0].len()..]].concat()));
            Some([red?, green?, blue?])
                .filter(|[red, green, blue]| red != green && green != blue && blue != red)
                .filter(|planes| planes.contains(&member))
        })
    })
}

/// Adds a buffer that holds all three. Gives its port, and the copies to the planes, or with `gathers` from them.
pub fn join(plan: &mut Plan, planes: [Port; 3], gathers: bool) -> (Port, Vec<Step>) {
    let format = Format { channels: 3, is_planar: true, ..planes[0].format };
    let whole = Port { buffer: plan.buffers.len(), format, ..planes[0] };
    let names: Vec<_> = planes.iter().map(|plane| plan.name_of(plane.buffer)).collect();
    plan.buffers.push(Some(Buffer { name: names.join(", "), bytes: whole.bytes(), symbol: None }));
    let copy = |(index, plane): (usize, &Port)| {
        let mut ends =
            [((whole.buffer, (index * whole.bytes() / 3) as i64), whole.pitch), ((plane.buffer, 0), plane.pitch)];
        if gathers {
            ends.reverse();
        }
        let [(from, from_pitch), (to, to_pitch)] = ends;
        Step::Copy { from, to, rows: [plane.row_bytes(), plane.rows(), from_pitch, to_pitch] }
    };
    (whole, planes.iter().enumerate().map(copy).collect())
}

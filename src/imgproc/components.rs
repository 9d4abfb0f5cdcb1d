//! Connected components of a grid.

use std::ops::Range;

/// Runs of cells along rows.
pub struct Component(Vec<Range<usize>>);

impl Component {
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }
}

/// The components of `members`, whose cells touch by a side or a corner.
pub fn connected_components(mut members: Vec<bool>, width: usize) -> Vec<Component> {
    let mut components = Vec::new();
    for seed in 0..members.len() {
        let Some(first) = take_run(&mut members, width, seed) else { continue };
        let (mut runs, mut visited) = (vec![first], 0);
        while let Some(run) = runs.get(visited) {
            let (start, end) =
                (run.start - usize::from(run.start % width > 0), run.end + usize::from(run.end % width > 0));
            let above = start.saturating_sub(width)..end.saturating_sub(width);
            for cell in above.chain(start + width..members.len().min(end + width)) {
                runs.extend(take_run(&mut members, width, cell));
            }
            visited += 1;
        }
        components.push(Component(runs));
    }
    components
}

/// The left, top, right and bottom of `cells`, the last two just past them.
pub fn bounds_of(cells: impl Iterator<Item = usize>, width: usize) -> Option<[usize; 4]> {
    let of_cell = |cell: usize| [cell % width, cell / width, cell % width + 1, cell / width + 1];
    cells
        .map(of_cell)
        .reduce(|all, own| [all[0].min(own[0]), all[1].min(own[1]), all[2].max(own[2]), all[3].max(own[3])])
}

/// Takes the run that holds `cell` out of `members`.
#[inline]
fn take_run(members: &mut [bool], width: usize, cell: usize) -> Option<Range<usize>> {
    if !members[cell] {
        return None;
    }
    let row = cell - cell % width;
    let before = members[row..cell].iter().rev().take_while(|&&member| member).count();
    let run = cell - before..cell + members[cell..row + width].iter().take_while(|&&member| member).count();
    members[run.clone()].fill(false);
    Some(run)
}

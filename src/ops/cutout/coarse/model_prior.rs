//! The model's logits as a unary term on each cell.

use super::cells::{Cells, NAT};
use crate::ops::Prior;
use crate::ops::cutout::marks::{HAIR, has_trimap};
use crate::raster::Shape;

/// Natural units to a logit. Where the model is sure it outweighs any colour, and along its outline colour decides.
const WEIGHT: f32 = 4.0;
/// In a trimap's grey the model only breaks ties. The trimap has found the object, and the model fills the gaps in hair.
const TRIMAP_WEIGHT: f32 = 0.1;
/// In logits. The model's outline runs a little inside the object's, and a minimum cut rounds corners off.
const HEAD_START: f32 = 0.5;

pub struct ModelPrior {
    pub unstroked: Vec<i32>,
    pub stroked: Vec<i32>,
    /// With the strokes.
    pub logits: Vec<f32>,
    pub is_doubtful: bool,
}

impl ModelPrior {
    pub fn new(prior: &Prior, cells: &Cells, picture: Shape) -> Self {
        let (area, [width, height]) = (cells.frame.area, cells.frame.cells);
        let centres = |start: i32, length: usize, cells: usize, side: usize| {
            (0..cells)
                .map(move |cell| (start as f32 + (cell as f32 + 0.5) * length as f32 / cells as f32) / side as f32)
        };
        let columns = centres(area.left, area.width(), width, picture.width);
        let rows = centres(area.top, area.height(), height, picture.height);
        let places = rows.flat_map(|y| columns.clone().map(move |x| [x, y]));
        let [unstroked, logits]: [Vec<f32>; 2] = [false, true]
            .map(|with_strokes| places.clone().map(|place| prior.logit(place, with_strokes) + HEAD_START).collect());
        let has_trimap = has_trimap(&cells.marks);
        let unary = |(logit, mark): (&f32, &u8)| {
            let weight = if has_trimap && mark & HAIR != 0 { TRIMAP_WEIGHT } else { WEIGHT };
            (logit * weight * NAT as f32) as i32
        };
        let unaries = |logits: &[f32]| logits.iter().zip(&cells.marks).map(unary).collect();
        Self { unstroked: unaries(&unstroked), stroked: unaries(&logits), logits, is_doubtful: prior.is_doubtful }
    }
}

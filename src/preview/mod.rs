//! The engine behind a window: work off its thread, drafts, and the arithmetic of looking at a picture.

mod display_image;
mod draft;
mod figure;
mod histogram;
mod mapping;
mod marks;
mod measure;
mod pyramid;
mod regions;
mod sweep;
mod task;
mod viewport;
mod worker;

pub use display_image::DisplayImage;
pub use draft::drafted;
pub use figure::{FigurePart, figure};
pub use histogram::{BINS, Histogram};
pub use mapping::{MOST_STOPS, Mapping, NAN_COLOUR, diverging_colour};
pub use marks::render_strokes;
pub use measure::{pixel, profile, profile_csv};
pub use regions::{BlockMap, PixelSet};
pub use sweep::{Sweep, SweepRow};
pub use task::{AsyncCache, Task, Wake, in_own_pool};
pub use viewport::Viewport;
pub use worker::{Computed, OpenedImage, Report, Request, Worker};

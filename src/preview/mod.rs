//! The engine behind a window: work off its thread, drafts, and the arithmetic of looking at a picture.

mod draft;
mod exhibit;
mod marks;
mod measure;
mod pyramid;
mod sweep;
mod task;
mod viewport;
mod worker;

pub use exhibit::Exhibit;
pub use marks::render_strokes;
pub use measure::{Histogram, pixel, profile};
pub use sweep::{Sweep, SweepRow};
pub use task::{Derived, Task, Wake, apart};
pub use viewport::Viewport;
pub use worker::{Computed, Report, Request, Source, Worker};

//! The panels around the viewer.

mod catalogue;
mod colour;
mod controls;
mod encoding;
mod export;
mod histogram;
mod inspector;
mod kernel;
mod levels;
mod matrix;
mod number;
mod profile;
mod rectangle;
mod status;
mod steps;
mod timing;
mod toolbar;

pub use encoding::encoding_controls;
pub use export::{export_panel, usual_export};
pub use inspector::Inspector;
pub use status::status_line;
pub use steps::StepsPanel;
pub use toolbar::toolbar;

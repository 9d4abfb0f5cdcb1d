//! Opening and saving pictures, and their colour. A file's kind is told by its contents when it
//! is read, and by its extension when it is written. `formats` has the table of them.

mod atomic;
mod cause;
mod coding;
mod colour;
mod formats;
mod load;
mod metadata;
mod numbers;
mod orientation;
mod picture;
mod raw;
mod save;
mod source;
#[cfg(test)]
mod tests;

pub use atomic::{clean_up_on_interrupt, write_atomically};
pub use cause::plain_cause;
pub use colour::{from_srgb, in_space_of};
#[cfg(feature = "gui")]
pub use colour::{to_srgb, to_srgb_unless_cancelled};
#[cfg(feature = "gui")]
pub use formats::DEFAULT_QUALITY;
pub use formats::{Format, looks_like_picture};
pub use load::{Loaded, decode, load, sample_photo};
pub use metadata::{Metadata, MetadataPolicy};
pub use picture::Picture;
pub use raw::{Dump, Layout, parse_size};
pub use save::{FileSize, SaveOptions, encode, save};

//! PTX, the text that kernels are compiled to.

mod signature;

pub use signature::signatures;

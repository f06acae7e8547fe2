//! Searching the turns of one conversation for a fit.

mod turns;
mod vectors;

pub(crate) use self::turns::{Similar, in_fitter, in_store};
pub(crate) use self::vectors::Vectors;

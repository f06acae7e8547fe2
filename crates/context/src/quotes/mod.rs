//! Recall: packing search hits into dated, attributed quotes.

mod heading;
pub(crate) mod last_choice;
pub(crate) mod lines;
pub(crate) mod own;
pub(crate) mod packing;
pub(crate) mod recalled;
mod referent;
pub(crate) mod source;
mod tally;

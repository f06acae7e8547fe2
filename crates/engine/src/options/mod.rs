//! Settings as data. The command's flags, the HTTP API and the packages all become these.

mod search;
mod values;

pub use search::{SearchMode, SearchOptions};

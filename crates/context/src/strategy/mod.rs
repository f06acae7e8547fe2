//! The ways to choose a context, and the interface for writing your own.

mod compacting;
mod cutting;
mod interface;
pub(crate) mod view;

use std::sync::Arc;

use crate::types::error::Error;

pub use compacting::{Managed, Mask, Summary, Tiered};
pub use cutting::{Buffer, Floor, Truncate, Window};
pub use interface::Strategy;

/// The built-in strategies, from the floor up to the default. A strategy in this list has its
/// name on the command line, in the API and in experiments.
pub fn all() -> Vec<Arc<dyn Strategy>> {
    vec![
        Arc::new(Floor),
        Arc::new(Buffer),
        Arc::new(Window::default()),
        Arc::new(Truncate),
        Arc::new(Summary),
        Arc::new(Mask),
        Arc::new(Tiered),
        Arc::new(Managed),
    ]
}

/// The built-in strategy with this name.
pub fn by_name(name: &str) -> Result<Arc<dyn Strategy>, Error> {
    let all = all();
    let found = all
        .iter()
        .find(|strategy| strategy.name().eq_ignore_ascii_case(name));
    found.cloned().ok_or_else(|| {
        let names: Vec<&str> = all.iter().map(|strategy| strategy.name()).collect();
        let names = names.join(", ");
        Error::Setting(format!("unknown strategy `{name}`: choose {names}"))
    })
}

//! What a conversation's calls cost, with a prompt cache.

mod bill;
mod prices;

pub(crate) use bill::Bill;
pub use prices::{Price, Prices};

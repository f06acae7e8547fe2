//! Reading tool calls and their results. A tool's effect comes from a table, never from its name's
//! spelling.

mod call;
mod known;
mod records;
mod reply;
pub(crate) mod shell;

pub use self::call::Call;
pub use self::known::{Effect, Tools};
pub use self::records::Record;
pub(crate) use self::records::records;
pub(crate) use self::reply::{Reply, Status};

//! Groups of flags that commands share, and the settings that they become.

mod counting;
mod fitting;
mod input;
mod summaries;

pub(crate) use counting::Counting;
pub(crate) use fitting::Fitting;
pub(crate) use input::Input;
pub(crate) use summaries::Summaries;

//! Judging contexts, replies and summaries against a case's labels.

mod answer;
mod evidence;
mod lies;
mod precision;
mod visible;

pub(crate) use answer::is_right;
pub(crate) use lies::LieDetector;
pub(crate) use precision::precision;
pub(crate) use visible::{Visible, texts};

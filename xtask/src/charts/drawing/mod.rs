//! The parts of a chart. Nothing here knows of run records.

mod axis;
mod labels;
mod plot;
mod scatter;
mod sheet;
mod text;

pub(super) use axis::{Axis, Tick};
pub(super) use labels::Label;
pub(super) use plot::Plot;
pub(super) use scatter::Scatter;
pub(super) use sheet::{FAINT, INK, MARGIN, MUTED, Pen, Sheet, Spot, WARNING, WIDTH};
pub(super) use text::Font;

//! What the charts add to plotters: a page layout, and labels at the ends of lines.

mod axis;
mod labels;
mod plot;
mod sheet;
mod style;

pub(super) use axis::Axis;
pub(super) use labels::Label;
pub(super) use plot::Plot;
pub(super) use sheet::Sheet;
pub(super) use style::{Font, INK, MUTED, Pen, WARNING};

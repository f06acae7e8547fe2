//! An axis with its name and the texts of its ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

const MAX_TICKS: usize = 7;

#[derive(Clone)]
pub(crate) struct Axis {
    pub(super) name: String,
    pub(super) ticks: Vec<(f64, String)>,
    range: Range<f64>,
    is_log: bool,
}

impl Axis {
    pub(crate) fn new(
        name: &str,
        range: Range<f64>,
        ticks: impl IntoIterator<Item = (f64, String)>,
    ) -> Self {
        let (name, ticks) = (name.to_owned(), ticks.into_iter().collect());
        Self {
            name,
            ticks,
            range,
            is_log: false,
        }
    }

    /// From zero to a little over `max`, with round ticks.
    pub(crate) fn from_zero(name: &str, max: f64, write: impl Fn(f64) -> String) -> Self {
        // plotters' search for ticks does not end on every number that a record could hold.
        let range = 0.0..if max > 1e-9 {
            max.min(1e15) * 1.02
        } else {
            1.02
        };
        let ticks = RangedCoordf64::from(range.clone()).key_points(MAX_TICKS);
        Self::new(name, range, ticks.into_iter().map(|at| (at, write(at))))
    }

    pub(crate) fn logarithmic(mut self) -> Self {
        self.name += " (log scale)";
        self.is_log = true;
        self
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        let scaled = |value: f64| if self.is_log { value.ln() } else { value };
        let Range { start, end } = self.range;
        let inside = value.max(start).min(end);
        RangedCoordf64::from(scaled(start)..scaled(end)).map(&scaled(inside), limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            return Vec::new();
        }
        self.ticks.iter().map(|&(at, _)| at).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(at, _)| at == value);
        tick.map(|(_, text)| text.clone()).unwrap_or_default()
    }
}

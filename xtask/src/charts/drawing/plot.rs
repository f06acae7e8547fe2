//! Two axes on a part of a sheet.

use plotters::style::text_anchor::HPos;

use super::{Axis, FAINT, Font, INK, MARGIN, MUTED, Pen, Sheet, Spot, WIDTH};

const TICK: Font = Font::new(13.0, MUTED);
const AXIS_NAME: Font = Font::new(14.0, INK);
const GRID: Pen = Pen::new(FAINT, 1.0);
const BASE: Pen = Pen::new(MUTED, 1.0);
const TICK_GAP: f64 = 8.0;
const MOST_TICK_WIDTH: f64 = 130.0;
/// Keeps the first and the last dots off the plot's edges.
const INSET: f64 = 14.0;

pub(crate) struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Plot {
    /// Adds a plot with named axes to the sheet, and leaves `beside` pixels free to its right.
    pub(crate) fn add(sheet: &mut Sheet, x: Axis, y: Axis, height: f64, beside: f64) -> Self {
        sheet.paragraph(&y.name, AXIS_NAME);
        let top = sheet.bottom + 16.0;
        let plot = Self {
            left: MARGIN + Self::room_for_ticks(&y),
            right: WIDTH - MARGIN - beside,
            top,
            bottom: top + height,
            x,
            y,
        };
        plot.rule_across(sheet, true);
        plot.mark_below(sheet);
        plot.name_below(sheet);
        plot
    }

    pub(crate) fn room_for_ticks(axis: &Axis) -> f64 {
        let widths = axis.ticks.iter().map(|tick| TICK.width(&tick.text));
        widths.fold(0.0, f64::max).min(MOST_TICK_WIDTH) + TICK_GAP
    }

    pub(crate) fn across(&self, x: f64) -> f64 {
        self.left + INSET + self.x.share(x) * (self.right - self.left - 2.0 * INSET)
    }

    pub(crate) fn spot(&self, x: f64, y: f64) -> Spot {
        (
            self.across(x),
            self.bottom - self.y.share(y) * (self.bottom - self.top),
        )
    }

    /// A rule at each tick of the y axis.
    pub(crate) fn rule_across(&self, sheet: &mut Sheet, has_numbers: bool) {
        for tick in &self.y.ticks {
            let (_, y) = self.spot(0.0, tick.value);
            sheet.line([(self.left, y), (self.right, y)], GRID);
            if has_numbers {
                let text = TICK.shortened(&tick.text, MOST_TICK_WIDTH);
                sheet.text(&text, (self.left - TICK_GAP, y), HPos::Right, TICK);
            }
        }
    }

    /// A rule at each tick of the x axis.
    pub(crate) fn rule_down(&self, sheet: &mut Sheet) {
        for x in self.x.ticks.iter().map(|tick| self.across(tick.value)) {
            sheet.line([(x, self.top), (x, self.bottom)], GRID);
        }
    }

    /// The ticks of the x axis, with as many of their texts as fit.
    pub(crate) fn mark_below(&self, sheet: &mut Sheet) {
        let mut free_up_to = f64::MAX;
        for tick in self.x.ticks.iter().rev() {
            let text = TICK.shortened(&tick.text, MOST_TICK_WIDTH);
            let (x, half) = (self.across(tick.value), TICK.width(&text) / 2.0);
            if x + half <= free_up_to {
                sheet.line([(x, self.bottom), (x, self.bottom + 5.0)], BASE);
                sheet.text(&text, (x, self.bottom + 17.0), HPos::Center, TICK);
                free_up_to = x - half - TICK_GAP;
            }
        }
        sheet.bottom = sheet.bottom.max(self.bottom + 28.0);
    }

    pub(crate) fn name_below(&self, sheet: &mut Sheet) {
        let name = AXIS_NAME.shortened(&self.x.name, self.right - self.left);
        let middle = (self.left + self.right) / 2.0;
        sheet.text(
            &name,
            (middle, sheet.bottom + 12.0),
            HPos::Center,
            AXIS_NAME,
        );
        sheet.bottom += 24.0;
    }
}

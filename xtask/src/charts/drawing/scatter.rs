//! Placing labels inside a plot, for lines that end anywhere in it.

use plotters::style::WHITE;
use plotters::style::text_anchor::HPos;

use super::labels::LEADER_WIDTH;
use super::{Label, MARGIN, Pen, Plot, Sheet, Spot, WIDTH};

/// Pixels between the places that are tried, and between the samples of a line.
const STEP: f64 = 4.0;
/// The same for a search of the whole plot, which would otherwise take seconds.
const FAR_STEP: f64 = 11.0;
/// Closer than this, a label needs no line to what it names.
const NEAR: f64 = 14.0;
/// Room for the dot that a label names.
const CLEARANCE: f64 = 7.0;
/// A label rather moves this many pixels away than cover one sample of a line.
const COVERING_COSTS: f64 = 40.0;

#[derive(Clone, Copy)]
struct Patch {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Patch {
    fn nearest_to(self, (x, y): Spot) -> Spot {
        (
            x.max(self.left).min(self.right),
            y.max(self.top).min(self.bottom),
        )
    }

    fn distance_to(self, spot: Spot) -> f64 {
        distance(self.nearest_to(spot), spot)
    }

    fn overlaps(self, other: Self) -> bool {
        self.left < other.right + STEP
            && other.left < self.right + STEP
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

/// What labels have to keep clear of. Draw them before the lines, since they have a backing.
pub(crate) struct Scatter {
    bounds: Patch,
    ink: Vec<Spot>,
    labels: Vec<Patch>,
}

impl Scatter {
    pub(crate) fn new(plot: &Plot) -> Self {
        let bounds = Patch {
            left: plot.left,
            top: plot.top - 12.0,
            right: WIDTH - MARGIN,
            bottom: plot.bottom,
        };
        Self {
            bounds,
            ink: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub(crate) fn avoid(&mut self, line: &[Spot]) {
        self.ink.extend(line);
        for (&from, &to) in line.iter().zip(line.iter().skip(1)) {
            self.ink.extend(samples(from, to));
        }
    }

    /// Draws the label where it is closest to `spot` and hides the least.
    pub(crate) fn name(&mut self, sheet: &mut Sheet, spot: Spot, label: &Label) {
        // Most labels fit close by, which spares the search of the whole plot.
        let best = [COVERING_COSTS, f64::MAX]
            .into_iter()
            .find_map(|most| self.best(spot, label, most));
        // In a plot that is full, an overlap is better than a line with no name.
        let patch = best.unwrap_or(patch(spot, label));
        if patch.distance_to(spot) > NEAR {
            let leader = [spot, patch.nearest_to(spot)];
            sheet.line(leader, Pen::new(label.colour, LEADER_WIDTH));
            self.avoid(&leader);
        }
        self.draw(sheet, spot, label, patch);
    }

    /// Draws the label only if there is free room right beside `spot`.
    pub(crate) fn annotate(&mut self, sheet: &mut Sheet, spot: Spot, label: &Label) {
        if let Some(patch) = self.best(spot, label, NEAR) {
            self.draw(sheet, spot, label, patch);
        }
    }

    fn draw(&mut self, sheet: &mut Sheet, spot: Spot, label: &Label, patch: Patch) {
        // Widths are estimates, so the text clings to the side that faces its spot.
        let (x, side) = match spot.0 {
            x if x <= patch.left => (patch.left, HPos::Left),
            x if x >= patch.right => (patch.right, HPos::Right),
            _ => ((patch.left + patch.right) / 2.0, HPos::Center),
        };
        // Clears the grid from behind the letters.
        let Patch {
            left,
            top,
            right,
            bottom,
        } = patch;
        sheet.area(
            [(left, top), (right, top), (right, bottom), (left, bottom)],
            WHITE,
            1.0,
        );
        label.draw(sheet, (x, top), side);
        self.labels.push(patch);
    }

    /// The cheapest place that costs under `most`, counted in pixels from `spot`.
    fn best(&self, spot: Spot, label: &Label, most: f64) -> Option<Patch> {
        let (size, bounds) = (patch((0.0, 0.0), label), self.bounds);
        let stride = if most > COVERING_COSTS {
            FAR_STEP
        } else {
            STEP
        };
        let starts = |from: f64, to: f64, length: f64, near: f64| {
            let (first, last) = (
                from.max(near - length - most),
                (to - length).min(near + most),
            );
            let places = (0..).map(move |count| first + f64::from(count) * stride);
            places.take_while(move |&place| place <= last)
        };
        let mut free = Vec::new();
        for left in starts(bounds.left, bounds.right, size.right, spot.0) {
            for top in starts(bounds.top, bounds.bottom, size.bottom, spot.1) {
                let patch = Patch {
                    left,
                    top,
                    right: left + size.right,
                    bottom: top + size.bottom,
                };
                let gap = patch.distance_to(spot);
                if gap >= CLEARANCE && !self.labels.iter().any(|other| other.overlaps(patch)) {
                    // Level with its spot, or centred on it, a label plainly belongs to it.
                    let across = (left + size.right / 2.0 - spot.0).abs() + STEP;
                    let askew = across.min((top + size.bottom / 2.0 - spot.1).abs());
                    free.push((patch, gap + askew / 4.0));
                }
            }
        }
        free.sort_by(|one, other| one.1.total_cmp(&other.1));
        let (mut best, mut least) = (None, most);
        for (patch, remoteness) in free {
            if remoteness >= least {
                break;
            }
            let too_many = ((least - remoteness) / COVERING_COSTS).ceil() as usize;
            let hidden = self.hidden_by(patch, spot).take(too_many).count();
            let cost = remoteness + COVERING_COSTS * hidden as f64;
            if cost < least {
                (best, least) = (Some(patch), cost);
            }
        }
        best
    }

    /// The samples of lines under a label, and those of its leader that cross other labels.
    fn hidden_by(&self, patch: Patch, spot: Spot) -> impl Iterator<Item = Spot> {
        let is_covered = move |&ink: &Spot| patch.distance_to(ink) < STEP;
        let crosses =
            move |&ink: &Spot| self.labels.iter().any(|other| other.nearest_to(ink) == ink);
        let leader = samples(spot, patch.nearest_to(spot)).filter(crosses);
        leader.chain(self.ink.iter().copied().filter(is_covered))
    }
}

fn patch((left, top): Spot, label: &Label) -> Patch {
    Patch {
        left,
        top,
        right: left + label.width(),
        bottom: top + label.height(),
    }
}

fn samples(from: Spot, to: Spot) -> impl Iterator<Item = Spot> {
    let count = (distance(from, to) / STEP).ceil() as u32;
    (1..count).map(move |place| {
        let share = f64::from(place) / f64::from(count);
        (
            from.0 + (to.0 - from.0) * share,
            from.1 + (to.1 - from.1) * share,
        )
    })
}

fn distance(one: Spot, other: Spot) -> f64 {
    let (across, down) = (one.0 - other.0, one.1 - other.1);
    (across * across + down * down).sqrt()
}

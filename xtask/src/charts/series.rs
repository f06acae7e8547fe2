//! The figures of one line in a chart.

use ctxmem_eval::record::Figure;

use super::arms::{Arm, Part};
use super::drawing::{Label, Plot, Sheet, Spot};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    pub interval: Option<[f64; 2]>,
}

impl Point {
    pub(super) fn new(x: f64, y: f64) -> Self {
        Self {
            x,
            y,
            interval: None,
        }
    }

    pub(super) fn of(x: f64, figure: &Figure) -> Self {
        Self {
            x,
            y: figure.mean,
            interval: figure.interval,
        }
    }
}

pub(super) struct Series<'a> {
    pub arm: &'a Arm<'a>,
    /// Arms with the very same points, which a line of their own would hide.
    pub twins: Vec<&'a Arm<'a>>,
    pub points: Vec<Point>,
    pub last: Point,
}

impl<'a> Series<'a> {
    /// One for each arm that has points, less the twins.
    pub(super) fn all(
        arms: impl IntoIterator<Item = &'a Arm<'a>>,
        points_of: impl Fn(&Arm) -> Vec<Point>,
    ) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for arm in arms {
            let points = points_of(arm);
            if let Some(same) = all.iter_mut().find(|series| series.points == points) {
                same.twins.push(arm);
            } else if let Some(&last) = points.last() {
                all.push(Self {
                    arm,
                    twins: Vec::new(),
                    points,
                    last,
                });
            }
        }
        all
    }

    pub(super) fn arms(&self) -> impl Iterator<Item = &'a Arm<'a>> {
        std::iter::once(self.arm).chain(self.twins.iter().copied())
    }

    pub(super) fn names(&self) -> String {
        Vec::from_iter(self.arms().map(|arm| arm.name)).join(" = ")
    }

    /// The arm's name after `value`, and each twin's on a line below.
    pub(super) fn label(&self, value: &str) -> Label {
        let name = |arm: &Arm| match arm.part {
            Part::Ceiling => format!("{} (no budget)", arm.name),
            Part::Floor => format!("{} (no memory)", arm.name),
            Part::Lead | Part::Rival => arm.name.to_owned(),
        };
        let first = (format!("{value} {}", name(self.arm)), self.arm.font());
        let twins = self
            .twins
            .iter()
            .map(|twin| (format!("= {}", name(twin)), twin.font()));
        Label::new(std::iter::once(first).chain(twins), self.arm.pen.colour)
    }

    pub(super) fn spots(&self, plot: &Plot) -> Vec<Spot> {
        self.points
            .iter()
            .map(|point| plot.spot(point.x, point.y))
            .collect()
    }

    /// Draws the line and its dots `aside` pixels to the right, and returns where it ends.
    pub(super) fn draw(&self, sheet: &mut Sheet, plot: &Plot, aside: f64) -> Spot {
        let shifted = |(x, y): Spot| (x + aside, y);
        let (spots, pen) = (
            Vec::from_iter(self.spots(plot).into_iter().map(shifted)),
            self.arm.pen,
        );
        sheet.line(spots.clone(), pen);
        if !self.arm.is_reference() || spots.len() == 1 {
            spots
                .into_iter()
                .for_each(|spot| sheet.dot(spot, pen.width + 1.0, pen.colour));
        }
        shifted(plot.spot(self.last.x, self.last.y))
    }

    /// A band for the lead and bars for its rivals, since bands that overlap turn to mud.
    pub(super) fn draw_intervals(&self, sheet: &mut Sheet, plot: &Plot, aside: f64) {
        let ends = |point: &Point| Some(point.interval?.map(|end| plot.spot(point.x, end)));
        let intervals = Vec::from_iter(self.points.iter().filter_map(ends));
        let colour = self.arm.pen.colour;
        if self.arm.part == Part::Lead && intervals.len() > 1 {
            let lows = intervals.iter().map(|&[low, _]| low);
            let highs = intervals.iter().rev().map(|&[_, high]| high);
            sheet.area(Vec::from_iter(lows.chain(highs)), colour, 0.11);
        } else if !self.arm.is_reference() {
            for [(x, low), (_, high)] in intervals {
                let (left, right) = (x + aside - 0.8, x + aside + 0.8);
                sheet.area(
                    [(left, low), (right, low), (right, high), (left, high)],
                    colour,
                    0.35,
                );
            }
        }
    }
}

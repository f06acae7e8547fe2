//! The figures of one line in a chart.

use super::arms::Arm;
use super::drawing::Label;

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

    pub(super) fn xy(&self) -> (f64, f64) {
        (self.x, self.y)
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
        let mut lines = vec![(format!("{value} {}", self.arm.title()), self.arm.font())];
        for twin in &self.twins {
            lines.push((format!("= {}", twin.title()), twin.font()));
        }
        Label::new(self.last.xy(), self.arm.pen.colour, lines)
    }

    pub(super) fn path(&self) -> Vec<(f64, f64)> {
        self.points.iter().map(Point::xy).collect()
    }
}

//! Scales, and their round ticks.

const MOST_STEPS: f64 = 6.0;
const ROUND: [f64; 3] = [1.0, 2.0, 5.0];
/// So that 0.30000000000000004 still ends at the tick for 0.3.
const SLACK: f64 = 1e-9;

#[derive(Clone)]
pub(crate) struct Tick {
    pub value: f64,
    pub text: String,
}

#[derive(Clone)]
pub(crate) struct Axis {
    pub name: String,
    pub ticks: Vec<Tick>,
    ends: [f64; 2],
    is_log: bool,
}

impl Axis {
    /// From zero to the first round number that is at least `most`.
    pub(crate) fn from_zero(name: &str, most: f64, write: impl Fn(f64) -> String) -> Self {
        let most = if most > 0.0 { most } else { 1.0 };
        let least_step = most / MOST_STEPS;
        let step = round_numbers(least_step)
            .find(|&step| step >= least_step)
            .unwrap_or(most);
        let steps = (most / step - SLACK).ceil().clamp(1.0, MOST_STEPS) as u32;
        let values = (0..=steps).map(|count| f64::from(count) * step);
        Self::through(name, ticks(values, write))
    }

    /// Logarithmic, between the round numbers on either side of two positive ones.
    pub(crate) fn around(name: &str, least: f64, most: f64, write: impl Fn(f64) -> String) -> Self {
        let mut values = Vec::new();
        for value in round_numbers(least) {
            if value <= least {
                values.clear();
            }
            values.push(value);
            if value >= most {
                break;
            }
        }
        Self::through(name, ticks(values, write)).logarithmic()
    }

    /// From the first tick to the last.
    pub(crate) fn through(name: &str, ticks: Vec<Tick>) -> Self {
        let ends = [ticks.first(), ticks.last()].map(|tick| tick.map_or(0.0, |tick| tick.value));
        Self {
            name: name.to_owned(),
            ticks,
            ends,
            is_log: false,
        }
    }

    pub(crate) fn logarithmic(self) -> Self {
        Self {
            name: format!("{} (log scale)", self.name),
            is_log: true,
            ..self
        }
    }

    /// Ends at `most`, even between two ticks.
    pub(crate) fn up_to(mut self, most: f64) -> Self {
        self.ticks.retain(|tick| tick.value <= most);
        self.ends[1] = most;
        self
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.is_log { value.ln() } else { value };
        let [start, end] = self.ends.map(scaled);
        let share = (scaled(value) - start) / (end - start);
        if share.is_nan() {
            0.5
        } else {
            share.clamp(0.0, 1.0)
        }
    }
}

/// 1, 2, 5, 10 and so on, from the power of ten under `start`.
fn round_numbers(start: f64) -> impl Iterator<Item = f64> {
    let first = (start.log10().floor() as i32).max(f64::MIN_10_EXP);
    (first..f64::MAX_10_EXP).flat_map(|power| ROUND.map(|digit| digit * 10f64.powi(power)))
}

fn ticks(values: impl IntoIterator<Item = f64>, write: impl Fn(f64) -> String) -> Vec<Tick> {
    let tick = |value| Tick {
        value,
        text: write(value),
    };
    values.into_iter().map(tick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(axis: &Axis) -> String {
        Vec::from_iter(axis.ticks.iter().map(|tick| tick.text.as_str())).join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        let write = |value: f64| format!("{value:.2}");
        assert_eq!(
            texts(&Axis::from_zero("", 0.1 + 0.2, write)),
            "0.00 0.10 0.20 0.30"
        );
        assert_eq!(
            texts(&Axis::from_zero("", 13.0, write)),
            "0.00 5.00 10.00 15.00"
        );
        assert_eq!(
            texts(&Axis::around("", 0.03, 0.7, write)),
            "0.02 0.05 0.10 0.20 0.50 1.00"
        );
    }
}

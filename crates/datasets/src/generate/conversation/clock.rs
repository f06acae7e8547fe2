//! When the messages are written: in sessions, spread over some weeks.

use jiff::Timestamp;

use super::values::Finder;
use crate::Error;
use crate::generate::rng::Rng;

const HOUR: usize = 3600;
const DAY: usize = 24 * HOUR;
/// 2025-01-06. The dates that people mention are in the second half of that year.
const FIRST_MONDAY: usize = 1_736_121_600;

pub(super) struct Clock {
    now: usize,
    session_turns: usize,
    turns_left: usize,
    days_apart: usize,
}

impl Clock {
    pub(super) fn new(turns: usize, rng: &mut Rng) -> Self {
        let sessions = (turns / 14).clamp(3, 40);
        let session_turns = turns.div_ceil(sessions);
        Self {
            now: FIRST_MONDAY + rng.below(45) * DAY + time_of_day(rng),
            session_turns,
            turns_left: session_turns,
            days_apart: 42 / sessions,
        }
    }

    pub(super) fn start_turn(&mut self, rng: &mut Rng) {
        if self.turns_left == 0 {
            let days = rng.between(self.days_apart.div_ceil(2), self.days_apart * 3 / 2);
            self.now = (self.now / DAY + days) * DAY + time_of_day(rng);
            self.turns_left =
                rng.between(self.session_turns.div_ceil(2), self.session_turns * 3 / 2);
        }
        self.turns_left -= 1;
        self.now += rng.between(20, 200);
    }

    /// The time of the next message. It avoids times that are values, since contexts may show it.
    pub(super) fn tick(&mut self, values: &Finder, rng: &mut Rng) -> Result<Timestamp, Error> {
        self.now += rng.between(2, 15);
        for _ in 0..10 {
            if values.count(&clock_face(self.now)) == 0 {
                break;
            }
            self.now += 61;
        }
        Timestamp::from_second(self.now as i64).map_err(|error| Error(error.to_string()))
    }
}

fn time_of_day(rng: &mut Rng) -> usize {
    rng.between(8 * HOUR, 20 * HOUR)
}

/// `HH:MM:SS`.
pub(super) fn clock_face(second: usize) -> String {
    let (hour, minute) = (second % DAY / HOUR, second % HOUR / 60);
    format!("{hour:02}:{minute:02}:{:02}", second % 60)
}

//! Showing how far a run has come.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ctxmem_eval::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::terminal;

const BAR: &str = "{wide_bar} {percent}% {elapsed}, about {eta} to go";
const BETWEEN_LINES: Duration = Duration::from_secs(15);

/// A bar on a terminal, and a line now and then in a log.
pub(super) fn display() -> impl Fn(Progress) + Send + Sync {
    let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    let (started, last_line) = (Instant::now(), Mutex::new(Instant::now()));
    move |Progress { done, total, .. }| {
        bar.set_length(total as u64);
        bar.inc(1);
        let mut last_line = last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if done == total {
            bar.finish_and_clear();
        } else if bar.is_hidden() && last_line.elapsed() >= BETWEEN_LINES {
            *last_line = Instant::now();
            let left = started
                .elapsed()
                .mul_f64((total - done) as f64 / done as f64);
            let percent = done * 100 / total;
            terminal::report(format_args!(
                "{percent}% done, about {} to go",
                HumanDuration(left)
            ));
        }
    }
}

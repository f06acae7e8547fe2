//! Times, and the table of their ratios.

use std::time::Instant;

use anyhow::Result;
use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;

pub(super) const ROUNDS: usize = 21;

pub(super) fn table(heads: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(heads.to_vec());
    table
}

/// An empty table for the rows of [`ratio`].
pub(super) fn ratios() -> Table {
    table(&["Work", "ctxmem", "Beside", "Its time", "Times as fast"])
}

pub(super) fn ratio(work: &str, ours: f64, rival: &str, theirs: f64) -> [String; 5] {
    [
        work.into(),
        format!("{:.2} ms", ours * 1e3),
        rival.into(),
        format!("{:.1} ms", theirs * 1e3),
        format!("{:.2}", theirs / ours),
    ]
}

/// What `work` gives, and its seconds.
pub(super) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let outcome = std::hint::black_box(work());
    (outcome, start.elapsed().as_secs_f64())
}

/// The median of each time that a round gives. Rivals take turns, so a busy machine slows all alike.
pub(super) fn medians<const N: usize>(
    rounds: usize,
    mut round: impl FnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let all: Vec<[f64; N]> = (0..rounds).map(|_| round()).collect::<Result<_>>()?;
    Ok(std::array::from_fn(|column| {
        let mut times: Vec<f64> = all.iter().map(|round| round[column]).collect();
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_gives_the_ratio_of_medians() {
        let mut rounds = [[0.9, 0.004], [0.002, 0.006], [0.001, 0.007]].into_iter();
        let [ours, theirs] = medians(3, || Ok(rounds.next().unwrap())).unwrap();
        let row = ratio("counting", ours, "a peer", theirs);
        assert_eq!(row, ["counting", "2.00 ms", "a peer", "6.0 ms", "3.00"]);
    }
}

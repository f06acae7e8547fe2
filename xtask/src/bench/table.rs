//! Times, and the table of their ratios.

use std::fmt;

use anyhow::Result;

#[derive(Default)]
pub(super) struct Table(Vec<String>);

impl Table {
    pub(super) fn add(&mut self, work: &str, ours: f64, rival: &str, theirs: f64) {
        let (ratio, [ours, theirs]) = (theirs / ours, [ours, theirs].map(|seconds| seconds * 1e3));
        self.0.push(format!(
            "| {work} | {ours:.2} ms | {rival} | {theirs:.1} ms | {ratio:.1} |"
        ));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "| Work | ctxmem | Beside | Its time | Times as fast |")?;
        writeln!(out, "|---|--:|---|--:|--:|")?;
        self.0.iter().try_for_each(|row| writeln!(out, "{row}"))
    }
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
        let mut table = Table::default();
        table.add("counting", ours, "a peer", theirs);
        let row = "| counting | 2.00 ms | a peer | 6.0 ms | 3.0 |\n";
        assert!(table.to_string().ends_with(row), "{table}");
    }
}

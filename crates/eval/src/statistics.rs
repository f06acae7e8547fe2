//! Means and 95% intervals over samples that come in clusters.
//!
//! Answers on one conversation are correlated, so each conversation is a cluster.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

/// Samples, summed for each cluster.
#[derive(Debug, Default)]
pub(crate) struct Clustered {
    clusters: BTreeMap<usize, (f64, usize)>,
    squares: f64,
}

impl FromIterator<(usize, f64)> for Clustered {
    fn from_iter<I: IntoIterator<Item = (usize, f64)>>(samples: I) -> Self {
        let mut summed = Self::default();
        for (cluster, value) in samples {
            let (sum, count) = summed.clusters.entry(cluster).or_default();
            (*sum, *count) = (*sum + value, *count + 1);
            summed.squares += value * value;
        }
        summed
    }
}

impl Clustered {
    pub(crate) fn count(&self) -> usize {
        self.clusters.values().map(|(_, count)| count).sum()
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        let sum: f64 = self.clusters.values().map(|(sum, _)| sum).sum();
        (!self.clusters.is_empty()).then(|| sum / self.count() as f64)
    }

    /// Each cluster's own mean, in the order of their numbers.
    pub(crate) fn means(&self) -> Vec<f64> {
        let mean = |(sum, count): &(f64, usize)| sum / *count as f64;
        self.clusters.values().map(mean).collect()
    }

    /// The least, the median and the greatest of those.
    pub(crate) fn spread(&self) -> Option<[f64; 3]> {
        let mut means = self.means();
        means.sort_by(f64::total_cmp);
        let last = means.len().checked_sub(1).filter(|&last| last > 0)?;
        let median = means[last / 2].midpoint(means[last.div_ceil(2)]);
        Some([means[0], median, means[last]])
    }

    /// The cluster-robust standard error, with Student's t on one degree less than the clusters.
    pub(crate) fn interval(&self) -> Option<[f64; 2]> {
        let (mean, margin) = (self.mean()?, self.t()? * self.variance()?.sqrt());
        Some([mean - margin, mean + margin])
    }

    /// For values from 0 to 1: Wilson's interval, on as many independent samples as would vary
    /// this much. It stays inside the range, and twelve right out of twelve still leaves doubt.
    /// Repeats ask the same questions again, so at most the `distinct` ones count.
    pub(crate) fn share_interval(&self, distinct: usize) -> Option<[f64; 2]> {
        let (share, t, variance) = (self.mean()?, self.t()?, self.variance()?);
        let (coin, most) = (share * (1.0 - share), distinct as f64);
        let n = if variance > 0.0 && coin > 0.0 {
            (coin / variance).min(most)
        } else {
            most
        };
        let pull = t * t / n;
        let centre = (share + pull / 2.0) / (1.0 + pull);
        let margin = (pull * (coin + pull / 4.0)).sqrt() / (1.0 + pull);
        Some([(centre - margin).max(0.0), (centre + margin).min(1.0)])
    }

    /// For differences of shares. Pairs that all agree leave as much doubt as a perfect score does.
    pub(crate) fn share_difference_interval(&self, distinct: usize) -> Option<[f64; 2]> {
        let (mean, [low, high], squared) = (self.mean()?, self.interval()?, self.t()?.powi(2));
        let least = squared / (distinct as f64 + squared);
        Some([low.min(mean - least), high.max(mean + least)])
    }

    /// A few clusters may agree by luck, so they never count for more than independent samples.
    fn variance(&self) -> Option<f64> {
        let (mean, clusters) = (self.mean()?, self.clusters.len() as f64);
        let residual = |(sum, count): &(f64, usize)| (sum - mean * *count as f64).powi(2);
        let squares: f64 = self.clusters.values().map(residual).sum();
        let n = self.count() as f64;
        let independent = (self.squares / n - mean * mean) / (n - 1.0);
        Some((squares * clusters / (clusters - 1.0) / (n * n)).max(independent))
    }

    fn t(&self) -> Option<f64> {
        (self.clusters.len() > 1).then(|| student_t(self.clusters.len() - 1))
    }
}

/// The two-sided 95% critical value of Student's t, by bisection on the angle `atan(t / √freedom)`.
fn student_t(freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..50 {
        let angle = f64::midpoint(low, high);
        if central_probability(angle, freedom) < 0.95 {
            low = angle;
        } else {
            high = angle;
        }
    }
    (freedom as f64).sqrt() * low.tan()
}

/// The probability of |T| < t. For whole degrees of freedom it is a finite series.
fn central_probability(angle: f64, freedom: usize) -> f64 {
    let ((sin, cos), is_odd) = (angle.sin_cos(), freedom % 2 == 1);
    let (mut sum, mut term) = (0.0, if is_odd { cos } else { 1.0 });
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd {
        (angle + sin * sum) / FRAC_PI_2
    } else {
        sin * sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn width([low, high]: [f64; 2]) -> f64 {
        high - low
    }

    #[test]
    fn critical_values_match_the_tables() {
        for (freedom, t) in [
            (1, 12.7062),
            (2, 4.3027),
            (3, 3.1824),
            (11, 2.2010),
            (1000, 1.9623),
        ] {
            assert!((student_t(freedom) - t).abs() < 1e-4, "{freedom}");
        }
    }

    #[test]
    fn single_samples_give_the_textbook_interval() {
        let samples: Clustered = [1.0, 2.0, 3.0, 4.0, 5.0].into_iter().enumerate().collect();
        let [low, high] = samples.interval().unwrap();
        assert!((low - 1.0368).abs() < 1e-3 && (high - 4.9632).abs() < 1e-3);
        assert_eq!(samples.spread(), Some([1.0, 3.0, 5.0]));
    }

    #[test]
    fn copies_within_a_cluster_add_no_certainty() {
        let of = |copies: usize| -> Clustered {
            let samples = 0..8 * copies;
            samples.map(|n| (n % 8, (n % 2) as f64)).collect()
        };
        let (once, often) = (of(1), of(50));
        assert!((width(once.interval().unwrap()) - width(often.interval().unwrap())).abs() < 1e-9);
        assert!(width(often.share_interval(400).unwrap()) > 0.6);
    }

    #[test]
    fn clusters_that_happen_to_agree_leave_doubt() {
        let alike: Clustered = (0..15).map(|n| (n % 3, f64::from(n < 3))).collect();
        assert!(width(alike.interval().unwrap()) > 0.5);

        let all_better: Clustered = (0..6).map(|n| (n % 2, 1.0)).collect();
        assert!(all_better.share_difference_interval(6).unwrap()[0] < 0.1);
    }

    #[test]
    fn one_cluster_gives_no_interval_and_a_perfect_score_leaves_doubt() {
        let alone: Clustered = [(0, 1.0), (0, 0.0)].into_iter().collect();
        assert_eq!((alone.interval(), alone.share_interval(2)), (None, None));

        let perfect: Clustered = (0..12).map(|n| (n % 4, 1.0)).collect();
        let [low, high] = perfect.share_interval(12).unwrap();
        assert!((0.4..0.8).contains(&low) && high > 0.999, "{low} {high}");
    }

    #[test]
    fn intervals_cover_the_truth_when_conversations_differ() {
        let mut chance = fastrand::Rng::with_seed(4);
        let covered = (0..400).filter(|_| {
            let mut samples = Vec::new();
            for cluster in 0..8 {
                let rate = 0.2 + 0.8 * chance.f64();
                samples.extend((0..12).map(|_| (cluster, f64::from(chance.f64() < rate))));
            }
            let [low, high] = Clustered::from_iter(samples).share_interval(96).unwrap();
            (low..=high).contains(&0.6)
        });
        assert!(covered.count() >= 368);
    }
}

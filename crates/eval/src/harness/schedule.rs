//! Running every budget, arm, case and repeat, several at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ctxmem_budget::Price;
use ctxmem_engine::Engine;
use tokio::task::JoinSet;

use super::player::{PlayConfig, Player};
use super::searches::Searches;
use super::{Harness, Progress, subjects};
use crate::data::Dataset;
use crate::gateway::Gateway;
use crate::outcome::Played;
use crate::subject::Parts;
use crate::{Error, Experiment};

/// One case played to one arm, each by its place in the experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Play {
    pub budget: usize,
    pub arm: usize,
    pub case: usize,
    pub repeat: usize,
}

pub(super) struct Schedule {
    pub harness: Harness,
    pub experiment: Experiment,
    pub data: Arc<Dataset>,
    pub gateway: Arc<Gateway>,
    pub searches: Searches,
    pub price: Price,
}

impl Schedule {
    /// Arms take turns on each case, so that an endpoint that drifts or fails harms them alike.
    pub(super) fn plays(&self, cases: usize, runs: impl Fn(usize) -> bool) -> Vec<Play> {
        let mut plays = Vec::new();
        for repeat in 0..self.harness.repeats {
            for case in 0..cases {
                for &budget in &self.experiment.budgets {
                    let arms = (0..self.experiment.arms.len()).filter(|&arm| runs(arm));
                    plays.extend(arms.map(|arm| Play {
                        budget,
                        arm,
                        case,
                        repeat,
                    }));
                }
            }
        }
        plays
    }

    pub(super) async fn play_all(
        self: &Arc<Self>,
        plays: Vec<Play>,
    ) -> Result<BTreeMap<Play, Played>, Error> {
        let steps = |play: &Play| self.data.cases()[play.case].steps.len();
        let (done, total) = (Arc::new(AtomicUsize::new(0)), plays.iter().map(steps).sum());
        let (mut waiting, mut running) = (plays.into_iter(), JoinSet::new());
        let mut played = BTreeMap::new();
        loop {
            for play in waiting.by_ref().take(self.harness.jobs - running.len()) {
                let (schedule, done) = (self.clone(), done.clone());
                running.spawn(async move {
                    let on_step = || {
                        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                        (schedule.harness.on_progress)(Progress { done, total });
                    };
                    Ok::<_, Error>((play, schedule.play(play, on_step).await?))
                });
            }
            let Some(ended) = running.join_next().await else {
                return Ok(played);
            };
            let ended =
                ended.map_err(|error| Error::Setting(format!("an arm broke down: {error}")))?;
            let (play, result) = ended?;
            played.insert(play, result);
        }
    }

    async fn play(&self, play: Play, on_step: impl Fn()) -> Result<Played, Error> {
        let (harness, experiment) = (&self.harness, &self.experiment);
        let (arm, case) = (&experiment.arms[play.arm], &self.data.cases()[play.case]);
        // Some servers refuse a seed of more than 31 bits.
        let seed = experiment.data.seed.wrapping_add(play.repeat as u64) % (1 << 31);
        let model = self.gateway.model(seed);
        let mut engine = Engine::new(model.client.clone())
            .with_breaker(false)
            .with_reply_limit(harness.reply_limit)
            .with_search(self.searches.for_arm(arm));
        if let Some(prompt) = arm.summary_prompt()? {
            engine = engine.with_summaries(prompt, harness.summary_window);
        }
        let settings = arm
            .settings(play.budget)?
            .with_tools(case.tools())
            .with_counter(harness.counter.clone());
        let subject = subjects::start(arm, Parts { settings, engine }).await?;
        #[cfg(test)]
        let subject = (harness.plant)(subject);
        let config = PlayConfig {
            budget: Some(play.budget).filter(|_| !arm.unlimited),
            counter: harness.counter.clone(),
            price: self.price.clone(),
            model,
            tools: case.tools(),
            replays: experiment.replay,
            reply_limit: harness.reply_limit,
        };
        Ok(Player::new(case, config, subject).play(on_step).await)
    }
}

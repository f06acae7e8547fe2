//! Running every budget, arm, case and repeat, several at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ctxmem_engine::Engine;
use tokio::task::JoinSet;

use super::outcome::Played;
use super::player::{Player, Stage};
use super::searches::Searches;
use super::{Harness, Progress};
use crate::data::Dataset;
use crate::gateway::Gateway;
use crate::subject::{self, Parts};
use crate::{Error, Experiment};
use ctxmem_budget::Price;

/// One case played to one arm, each by its place in the experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Play {
    pub budget: usize,
    pub arm: usize,
    pub case: usize,
    pub repeat: usize,
}

pub(super) struct Programme {
    pub harness: Harness,
    pub experiment: Experiment,
    pub data: Arc<Dataset>,
    pub gateway: Arc<Gateway>,
    pub searches: Searches,
    pub price: Price,
}

impl Programme {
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
        let steps = |play: &Play| self.data.cases[play.case].steps.len();
        let (done, total) = (Arc::new(AtomicUsize::new(0)), plays.iter().map(steps).sum());
        let (mut waiting, mut running) = (plays.into_iter(), JoinSet::new());
        let mut played = BTreeMap::new();
        loop {
            for play in waiting.by_ref().take(self.harness.jobs - running.len()) {
                let (programme, done) = (self.clone(), done.clone());
                running.spawn(async move {
                    let on_step = || {
                        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                        (programme.harness.on_progress)(Progress { done, total });
                    };
                    Ok::<_, Error>((play, programme.play(play, on_step).await?))
                });
            }
            let Some(ended) = running.join_next().await else {
                return Ok(played);
            };
            played
                .extend([ended
                    .map_err(|error| Error::Setting(format!("an arm broke down: {error}")))??]);
        }
    }

    async fn play(&self, play: Play, on_step: impl Fn()) -> Result<Played, Error> {
        let (harness, experiment) = (&self.harness, &self.experiment);
        let (arm, case) = (&experiment.arms[play.arm], &self.data.cases[play.case]);
        // Servers differ in how wide a seed they take.
        let seed = experiment.data.seed.wrapping_add(play.repeat as u64) % (1 << 31);
        let line = self.gateway.line(seed);
        let mut engine = Engine::new(line.client.clone())
            .with_breaker(false)
            .with_reply_limit(harness.reply_limit)
            .with_search(self.searches.for_arm(arm, case.language()));
        if let Some(prompt) = arm.summary_prompt()? {
            engine = engine.with_summaries(prompt, harness.summary_window);
        }
        let settings = arm
            .settings(play.budget)?
            .with_tools(case.tools())
            .with_counter(harness.counter.clone());
        let subject = subject::start(arm, Parts { settings, engine }).await?;
        #[cfg(test)]
        let subject = (harness.plant)(subject);
        let stage = Stage {
            budget: Some(play.budget).filter(|_| !arm.unlimited),
            counter: harness.counter.clone(),
            price: self.price.clone(),
            line,
            tools: case.tools(),
            replays: experiment.replay,
            reply_limit: harness.reply_limit,
        };
        Ok(Player::new(case, stage, subject).play(on_step).await)
    }
}

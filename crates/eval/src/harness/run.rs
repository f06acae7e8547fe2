//! A run from start to record, and the estimate before it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use ctxmem_budget::Bill;
use ctxmem_llm::Client;
use ctxmem_message::Timestamp;
use serde_json::{Value, json};

use super::schedule::Schedule;
use super::searches::Searches;
use super::{Harness, findings, subjects};
use crate::data::Case;
use crate::gateway::Gateway;
use crate::record::{Data, Run};
use crate::{Arm, Error, Experiment};

const MAX_REPEATS: usize = 100;
const MAX_JOBS: usize = 256;
/// Budgets × arms × conversations × repeats. Each keeps its samples in memory.
const MAX_PLAYS: usize = 200_000;
const FEW_CONVERSATIONS: usize = 5;

/// What a run would ask of a model if no reply were cached.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The conversations to play, over all budgets, arms and repeats.
    pub conversations: usize,
    /// Tokens sent.
    pub prompt_tokens: usize,
    /// Tokens received. A model that reasons or rambles writes more.
    pub output_tokens: usize,
    /// Both at the run's [`Price`](ctxmem_budget::Price).
    pub dollars: f64,
}

impl Harness {
    /// Plays the first conversation to each arm with no model, and scales up what it would have sent.
    pub async fn estimate(&self, experiment: &Experiment) -> Result<Estimate, Error> {
        let dry_run = Self {
            client: Client::offline(),
            on_progress: Arc::new(|_| {}),
            ..self.clone()
        };
        let mut schedule = dry_run.schedule(experiment)?;
        let conversations = schedule.plays(schedule.data.len(), |_| true).len();
        if self.client.is_offline() {
            return Ok(Estimate {
                conversations,
                ..Estimate::default()
            });
        }
        schedule.harness.repeats = 1;
        schedule
            .experiment
            .arms
            .iter_mut()
            .for_each(Arm::replace_peer);
        let schedule = Arc::new(schedule);
        let played = schedule.play_all(schedule.plays(1, |_| true)).await?;
        let (cases, size) = (schedule.data.cases(), |case: &Case| case.steps.len() as f64);
        let scale = self.repeats as f64 * cases.iter().map(size).sum::<f64>() / size(&cases[0]);
        let tokens = [0, 1].map(|kind| {
            let first: usize = played
                .values()
                .map(|played| played.model_tokens[kind])
                .sum();
            (first as f64 * scale) as usize
        });
        Ok(Estimate {
            conversations,
            prompt_tokens: tokens[0],
            output_tokens: tokens[1],
            dollars: Bill::new(&self.counter, &self.price()?).cost(tokens),
        })
    }

    /// Runs the experiment. Failed calls, broken promises and a model that changed are in the
    /// record, and are no `Err`. Needs a tokio runtime; one with several threads uses several cores.
    pub async fn run(&self, experiment: &Experiment) -> Result<Run, Error> {
        let (started, clock) = (Timestamp::now(), Instant::now());
        let mut schedule = self.schedule(experiment)?;
        schedule.searches = self.sources.load(&experiment.arms).await;
        let (mut skipped, mut packages) = (Vec::new(), BTreeMap::new());
        for arm in &experiment.arms {
            let unfit = subjects::skip_reason(arm, self.client.is_offline(), &mut packages).await;
            skipped.push(unfit.or_else(|| schedule.searches.skip_reason(arm)));
        }
        let schedule = Arc::new(schedule);
        let plays = schedule.plays(schedule.data.len(), |arm| skipped[arm].is_none());
        let played = schedule.play_all(plays).await?;

        let data = &schedule.data;
        let messages = data.cases().iter().flat_map(Case::messages);
        let tokens: usize = messages
            .map(|message| self.counter.message(message).total())
            .sum();
        let mut run = Run {
            format: Run::FORMAT,
            experiment: experiment.name.clone(),
            question: experiment.question.clone(),
            void: schedule.gateway.void(),
            faults: Vec::new(),
            notes: self.notes(&schedule),
            started: started.round(jiff::Unit::Second).unwrap_or(started),
            seconds: (clock.elapsed().as_secs_f64() * 10.0).round() / 10.0,
            version: env!("CARGO_PKG_VERSION").into(),
            commit: self.commit.clone(),
            model: schedule.gateway.endpoint(),
            settings: self.settings(&schedule),
            arms: experiment.arms.iter().map(|arm| json!(arm)).collect(),
            baseline: experiment.arms[experiment.baseline()].name.clone(),
            by_kind: experiment.by_kind,
            data: Data {
                name: data.name().into(),
                hash: data.hash(),
                conversations: data.len(),
                questions: data.cases().iter().map(Case::questions).sum(),
                mean_tokens: tokens / data.len(),
                sizes: Vec::new(),
            },
            metrics: experiment.metrics()?,
            rows: Vec::new(),
            introduced: Vec::new(),
            failures: Vec::new(),
            questions: Vec::new(),
            messages: Vec::new(),
        };
        if !packages.is_empty() {
            run.settings.insert("packages".into(), json!(packages));
        }
        findings::fill(&mut run, experiment, &played, &skipped, self.keeps_texts);
        Ok(run)
    }

    fn schedule(&self, experiment: &Experiment) -> Result<Schedule, Error> {
        experiment.check()?;
        let refuse = |cause: String| Err(Error::Setting(cause));
        for (name, value, most) in [
            ("repeats", self.repeats, MAX_REPEATS),
            ("jobs", self.jobs, MAX_JOBS),
        ] {
            if !(1..=most).contains(&value) {
                return refuse(format!("{name} is {value}: it must be from 1 to {most}"));
            }
        }
        if let Some(temperature) = self
            .temperature
            .filter(|value| !(0.0..=2.0).contains(value))
        {
            return refuse(format!(
                "the temperature is {temperature}: it must be from 0 to 2"
            ));
        }
        if self.reply_limit == 0 {
            return refuse("the reply limit must be above 0".into());
        }
        let data = experiment.dataset()?;
        let plays = experiment.budgets.len() * experiment.arms.len() * data.len() * self.repeats;
        if plays > MAX_PLAYS {
            return refuse(format!(
                "budgets × arms × conversations × repeats is {plays}, over the limit of {MAX_PLAYS}"
            ));
        }
        Ok(Schedule {
            gateway: Gateway::new(
                self.client.clone(),
                self.counter.clone(),
                self.temperature,
                self.watches_fingerprint,
                self.cache.as_deref(),
            )?,
            harness: self.clone(),
            experiment: experiment.clone(),
            data,
            searches: Searches::default(),
            price: self.price()?,
        })
    }

    fn notes(&self, schedule: &Schedule) -> Vec<String> {
        let (experiment, data) = (&schedule.experiment, &schedule.data);
        let mut notes = [experiment.notes.clone(), data.notes().to_vec()].concat();
        if self.client.is_offline() && experiment.arms.iter().any(|arm| arm.prompt.is_some()) {
            notes.push(
                "With no model, code picks each summary's sentences, within any limit that the \
                 prompt sets, by keyword if it uses the question, and with marks if it cites. \
                 Prompts differ in nothing else, and their calls are billed as if made."
                    .into(),
            );
        }
        match data.len() {
            1 => notes.push("One conversation gives no intervals.".into()),
            few if few < FEW_CONVERSATIONS => {
                notes.push(format!("With {few} conversations, the intervals are wide."));
            }
            _ => {}
        }
        notes
    }

    fn settings(&self, schedule: &Schedule) -> BTreeMap<String, Value> {
        let experiment = &schedule.experiment;
        let has_model = !self.client.is_offline();
        let searches = Some(schedule.searches.names()).filter(|names| !names.is_empty());
        let settings = [
            ("seed", json!(experiment.data.seed)),
            (
                "generated",
                json!((!experiment.has_given_data()).then_some(&experiment.data)),
            ),
            ("budgets", json!(experiment.budgets)),
            ("repeats", json!(self.repeats)),
            ("replay", json!(experiment.replay)),
            ("tokenizer", json!(self.counter.tokenizer().name())),
            ("price", json!(schedule.price)),
            ("jobs", json!(self.jobs)),
            ("optimised_build", json!(!cfg!(debug_assertions))),
            ("search_models", json!(searches)),
            ("reply_limit", json!(has_model.then_some(self.reply_limit))),
            ("summary_window", json!(self.summary_window)),
            (
                "watches_fingerprint",
                json!(has_model.then_some(self.watches_fingerprint)),
            ),
        ];
        let given = settings.into_iter().filter(|(_, value)| !value.is_null());
        given
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }
}

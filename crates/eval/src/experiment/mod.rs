//! An experiment as a definition: a question, data, arms and metrics.

mod arm;
mod built_in;

use std::collections::HashSet;
use std::sync::Arc;

use ctxmem_prompts::Language;
use serde::Deserialize;

pub use self::arm::Arm;
pub(crate) use self::arm::SearchMode;
use crate::Error;
use crate::any_case::any_case;
use crate::data::{self, Case, DataPlan, Dataset, Script};
use crate::record::Metric;

const MAX_ARMS: usize = 256;
const MAX_BUDGETS: usize = 64;

/// What to compare, on which data, by which metrics. A [`Harness`](crate::Harness) runs it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Experiment {
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) question: String,
    /// What a reader of the figures has to know.
    #[serde(default)]
    pub(crate) notes: Vec<String>,
    pub(crate) budgets: Vec<usize>,
    baseline: Option<String>,
    metrics: Vec<String>,
    /// Whether a context is built for every turn, and not only for the questions.
    #[serde(default = "yes")]
    pub(crate) replay: bool,
    /// Whether reports give every metric for each kind of question, and not only the headline.
    #[serde(default)]
    pub(crate) by_kind: bool,
    #[serde(default, deserialize_with = "any_case")]
    pub(crate) data: DataPlan,
    #[serde(rename = "arm")]
    pub(crate) arms: Vec<Arm>,
    #[serde(default, rename = "metric")]
    own_metrics: Vec<Metric>,
    #[serde(default, rename = "expect")]
    pub(crate) expectations: Vec<Expectation>,
    #[serde(skip)]
    given_data: Option<Arc<Dataset>>,
}

/// A bound that a figure must keep, or the run has a fault.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    pub metric: String,
    /// With none, every arm.
    pub arm: Option<String>,
    /// With none, all questions together.
    pub kind: Option<String>,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

fn yes() -> bool {
    true
}

impl Experiment {
    /// The names of the built-in experiments.
    pub fn names() -> impl Iterator<Item = &'static str> {
        built_in::DEFINITIONS.iter().map(|(name, _)| *name)
    }

    /// The TOML that defines a built-in experiment, to start your own from.
    pub fn definition(name: &str) -> Result<&'static str, Error> {
        let mut known = built_in::DEFINITIONS.iter();
        let found = known.find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, definition)| *definition).ok_or_else(|| {
            let names = Vec::from_iter(Self::names()).join(", ");
            Error::Setting(format!("unknown experiment `{name}`: choose {names}"))
        })
    }

    /// A built-in experiment.
    pub fn built_in(name: &str) -> Result<Self, Error> {
        Self::parse(&name.to_lowercase(), Self::definition(name)?)
    }

    /// An experiment from its definition in TOML.
    pub fn parse(name: &str, definition: &str) -> Result<Self, Error> {
        let mut experiment: Self = toml::from_str(definition)
            .map_err(|error| Error::Setting(format!("bad definition: {error}")))?;
        experiment.name = name.to_owned();
        for arm in std::mem::take(&mut experiment.arms) {
            experiment.arms.extend(arm.expanded()?);
        }
        for bound in std::mem::take(&mut experiment.expectations) {
            let Some(name) = &bound.arm else {
                experiment.expectations.push(bound);
                continue;
            };
            for arm in experiment.arms_named(name)? {
                experiment.expectations.push(Expectation {
                    arm: Some(arm),
                    ..bound.clone()
                });
            }
        }
        if let Some(name) = &experiment.baseline {
            let [only] = &experiment.arms_named(name)?[..] else {
                return Err(Error::Setting(format!(
                    "the baseline `{name}` names several arms"
                )));
            };
            experiment.baseline = Some(only.clone());
        }
        experiment.check()?;
        Ok(experiment)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it asks.
    pub fn question(&self) -> &str {
        &self.question
    }

    /// Runs each arm at each of these budgets.
    pub fn with_budgets(self, budgets: impl IntoIterator<Item = usize>) -> Self {
        let budgets = budgets.into_iter().collect();
        Self { budgets, ..self }
    }

    /// Replaces the arms.
    pub fn with_arms(self, arms: impl IntoIterator<Item = Arm>) -> Self {
        let arms = arms.into_iter().collect();
        Self { arms, ..self }
    }

    /// Keeps only the arms with these names. `summary` also names `summary/terse` and the like.
    pub fn only_arms(self, names: &[impl AsRef<str>]) -> Result<Self, Error> {
        let mut wanted = HashSet::new();
        for name in names {
            wanted.extend(self.arms_named(name.as_ref())?);
        }
        let arms = self.arms.iter().filter(|arm| wanted.contains(&arm.name));
        Ok(self.clone().with_arms(arms.cloned()))
    }

    fn arms_named(&self, name: &str) -> Result<Vec<String>, Error> {
        let names: Vec<&str> = self.arms.iter().map(Arm::name).collect();
        if names.contains(&name) {
            return Ok(vec![name.to_owned()]);
        }
        let variants = names
            .iter()
            .filter(|own| own.split('/').next() == Some(name));
        let variants: Vec<String> = variants.map(|own| own.to_string()).collect();
        if variants.is_empty() {
            let names = names.join(", ");
            return Err(Error::Setting(format!(
                "there is no arm `{name}`: choose from {names}"
            )));
        }
        Ok(variants)
    }

    /// Seeds the generated data, and the model's sampling.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.data.seed = seed;
        self
    }

    /// Generates this many conversations.
    pub fn with_sessions(mut self, sessions: usize) -> Self {
        self.data.sessions = sessions;
        self
    }

    /// Asks about this many facts in each.
    pub fn with_facts(mut self, facts: usize) -> Self {
        self.data.facts = facts;
        self
    }

    /// Makes each this many user turns long.
    pub fn with_turns(mut self, turns: usize) -> Self {
        self.data.turns = turns;
        self
    }

    /// Gives this share of the turns a round of tool use.
    pub fn with_tool_share(mut self, tool_share: f64) -> Self {
        self.data.tool_share = Some(tool_share);
        self
    }

    /// Generates English or Chinese only. The default is both by turns.
    pub fn with_language(mut self, language: Language) -> Self {
        self.data.language = match language {
            Language::English => Some(data::Language::English),
            Language::Chinese => Some(data::Language::Chinese),
            _ => None,
        };
        self
    }

    /// Runs on these conversations instead of generated ones. If they mark text as forbidden, a
    /// context that holds it is a fault.
    pub fn with_data(mut self, data: Dataset) -> Self {
        let forbids = |case: &Case| case.probes().any(|probe| !probe.forbidden.is_empty());
        let metric = "leaked".to_owned();
        if data.cases().iter().any(forbids) && !self.metrics.contains(&metric) {
            self.metrics.push(metric.clone());
            self.expectations.push(Expectation {
                metric,
                at_most: Some(0.0),
                ..Expectation::default()
            });
        }
        let given_data = Some(Arc::new(data));
        Self { given_data, ..self }
    }

    /// Whether to build a context for every turn, which tokens, cost and latency need. Without,
    /// the questions get the same contexts, sooner.
    pub fn with_replay(self, replay: bool) -> Self {
        Self { replay, ..self }
    }

    pub(crate) fn has_given_data(&self) -> bool {
        self.given_data.is_some()
    }

    pub(crate) fn dataset(&self) -> Result<Arc<Dataset>, Error> {
        match &self.given_data {
            Some(_) if self.data.script != Script::Conversation => Err(Error::Setting(format!(
                "`{}` plays a script of its own, and takes no other data",
                self.name
            ))),
            Some(data) if data.is_empty() => Err(Error::Data("there is no conversation".into())),
            Some(data) => Ok(data.clone()),
            None => Ok(Arc::new(self.data.generate()?)),
        }
    }

    /// The definition's baseline, or the first arm if that one was left out.
    pub(crate) fn baseline(&self) -> usize {
        let is_it = |arm: &Arm| Some(&arm.name) == self.baseline.as_ref();
        self.arms.iter().position(is_it).unwrap_or(0)
    }

    pub(crate) fn metrics(&self) -> Result<Vec<Metric>, Error> {
        let known = [self.own_metrics.clone(), built_in::metrics()?].concat();
        let metric = |key: &String| {
            let found = known.iter().find(|metric| metric.key == *key);
            found.cloned().ok_or_else(|| {
                let keys = Vec::from_iter(known.iter().map(|metric| metric.key.as_str()));
                Error::Setting(format!(
                    "unknown metric `{key}`: choose {}",
                    keys.join(", ")
                ))
            })
        };
        self.metrics.iter().map(metric).collect()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let refuse = |cause: String| Err(Error::Setting(cause));
        if !(1..=MAX_ARMS).contains(&self.arms.len()) {
            return refuse(format!("an experiment needs 1 to {MAX_ARMS} arms"));
        }
        if !(1..=MAX_BUDGETS).contains(&self.budgets.len()) || self.budgets.contains(&0) {
            return refuse(format!(
                "an experiment needs 1 to {MAX_BUDGETS} budgets above 0"
            ));
        }
        let (mut budgets, mut names) = (HashSet::new(), HashSet::new());
        if let Some(budget) = self.budgets.iter().find(|budget| !budgets.insert(**budget)) {
            return refuse(format!("the budget {budget} is given twice"));
        }
        for arm in &self.arms {
            if !names.insert(&arm.name) {
                return refuse(format!("two arms are named `{}`", arm.name));
            }
            if let Err(error) = arm.settings(1).and(arm.summary_prompt()) {
                return refuse(format!("arm `{}`: {error}", arm.name));
            }
        }
        if self.metrics()?.is_empty() {
            return refuse("an experiment needs a metric".into());
        }
        for bound in &self.expectations {
            let ends = Vec::from_iter([bound.at_least, bound.at_most].into_iter().flatten());
            if ends.is_empty() || !ends.iter().all(|end| end.is_finite()) {
                return refuse(format!(
                    "the bound on `{}` needs a number in `at_least` or `at_most`",
                    bound.metric
                ));
            }
        }
        let mut bounded = self.expectations.iter().map(|bound| &bound.metric);
        match bounded.find(|key| !self.metrics.contains(key)) {
            Some(key) => refuse(format!("`{key}` has a bound, but is not among the metrics")),
            None => Ok(()),
        }
    }
}

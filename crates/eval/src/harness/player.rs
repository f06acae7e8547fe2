//! Playing one case to one subject, turn by turn, as it would go in use.

use std::collections::HashMap;
use std::error::Error as _;
use std::time::Instant;

use ctxmem_context::{Counter, Message};
use ctxmem_message::{Dialect, Role, order};

use super::outcome::{Item, Outcome, Played};
use crate::Error;
use crate::data::{Case, Step};
use crate::gateway::Line;
use crate::record::Question;
use crate::score::LieDetector;
use crate::subject::{Seen, Subject};
use ctxmem_budget::Bill;
use ctxmem_budget::Price;

/// What is fixed for one play.
pub(crate) struct Stage {
    /// None for an arm that ignores the budget.
    pub budget: Option<usize>,
    pub counter: Counter,
    pub price: Price,
    pub line: Line,
    pub tools: Vec<serde_json::Value>,
    pub replays: bool,
    pub reply_limit: usize,
}

pub(super) struct Player<'a> {
    pub case: &'a Case,
    pub stage: Stage,
    pub subject: Box<dyn Subject>,
    pub played: Played,
    /// The messages so far, and their tokens.
    pub heard: Vec<Message>,
    pub heard_tokens: usize,
    pub bill: Bill,
    /// Why nothing more can be measured: the subject no longer stands for its arm.
    pub spoiled: Option<String>,
    /// Tokens that questions caused, which are no part of the conversation's cost.
    pub asking_tokens: [usize; 2],
    pub answer_seconds: Vec<f64>,
    compress_seconds: Vec<f64>,
    /// Whether each context was over the budget.
    overruns: Vec<bool>,
    pub lies: LieDetector<'a>,
    /// Whether each summary that was asked of the model had to be replaced, by what it covers.
    requested: HashMap<(usize, usize, usize), bool>,
    has_receipts: bool,
}

impl<'a> Player<'a> {
    pub(super) fn new(case: &'a Case, stage: Stage, subject: Box<dyn Subject>) -> Self {
        Self {
            bill: Bill::new(&stage.counter, &stage.price),
            heard_tokens: stage.counter.reply_priming(),
            lies: LieDetector::new(case),
            case,
            stage,
            subject,
            played: Played::default(),
            heard: Vec::new(),
            spoiled: None,
            asking_tokens: [0, 0],
            answer_seconds: Vec::new(),
            compress_seconds: Vec::new(),
            overruns: Vec::new(),
            requested: HashMap::new(),
            has_receipts: false,
        }
    }

    pub(super) async fn play(mut self, on_step: impl Fn()) -> Played {
        let mut tests = 0;
        for (place, step) in self.case.steps.iter().enumerate() {
            let outcome = match step {
                Step::Say(message) => {
                    self.say(message).await;
                    None
                }
                Step::Ask(probe) => Some(self.ask(probe).await),
                Step::Research(task) => Some(self.research(task).await),
                Step::Do(_) if self.spoiled.is_some() => None,
                Step::Do(event) => {
                    let performed = self.subject.perform(event).await;
                    self.unless_spoiled(performed).flatten()
                }
            };
            if let Some(mut outcome) = outcome {
                if let Some(Question {
                    conversation,
                    number,
                    ..
                }) = &mut outcome.question
                {
                    (*conversation, *number) = (self.case.id.clone(), tests);
                    tests += 1;
                }
                self.played.outcomes.push((Item::Step(place), outcome));
            }
            on_step();
            tokio::task::yield_now().await;
        }
        self.check_standing_facts().await;
        self.sum_up()
    }

    /// The assistant's words are the script's, so every arm has the same conversation to manage.
    async fn say(&mut self, message: &Message) {
        let is_called = message.role() == Role::Assistant
            && (self.heard.last())
                .is_some_and(|last| matches!(last.role(), Role::User | Role::Tool));
        if is_called && self.stage.replays && self.call().await.is_some() {
            self.bill.reply(message);
        }
        self.hear(message).await;
    }

    pub(super) async fn hear(&mut self, message: &Message) {
        self.heard.push(message.clone());
        self.heard_tokens += self.stage.counter.message(message).total();
        if self.spoiled.is_none() {
            let heard = self.subject.hear(message).await;
            self.unless_spoiled(heard);
        }
    }

    /// Builds the context for a call of the conversation, and bills it.
    pub(super) async fn call(&mut self) -> Option<Seen> {
        if self.spoiled.is_some() {
            return None;
        }
        let watch = self.stopwatch();
        let built = self.subject.context().await;
        self.compress_seconds.push(watch());
        if let Err(Error::Engine(ctxmem_engine::Error::Context(refusal))) = &built {
            // A message that is too large for the budget harms no later turn.
            self.played.refusals.push(refusal.to_string());
            return None;
        }
        let seen = self.unless_spoiled(built)?;
        let tokens = self.bill.call(&seen.messages, &self.stage.tools);
        self.played.sizes.push(tokens);
        self.played.whole_sizes.push(self.heard_tokens);
        self.inspect(&seen, tokens);
        Some(seen)
    }

    /// Seconds from now on, with cached replies taking as long as they first did.
    pub(super) fn stopwatch(&self) -> impl Fn() -> f64 + use<> {
        let (line, started) = (self.stage.line.clone(), Instant::now());
        let saved = line.meter().seconds_saved;
        move || started.elapsed().as_secs_f64() + line.meter().seconds_saved - saved
    }

    /// ctxmem carries on after a failed call, with a stand-in. That would be another arm.
    pub(super) fn unless_spoiled<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        let failure = self.stage.line.take_failure();
        let cause = failure.or_else(|| result.as_ref().err().map(with_causes));
        self.spoiled = self.spoiled.take().or(cause);
        result.ok().filter(|_| self.spoiled.is_none())
    }

    /// Holds a context to the budget and the order, and its summaries to their source.
    pub(super) fn inspect(&mut self, seen: &Seen, tokens: usize) {
        let broken = self.stage.budget.filter(|&budget| tokens > budget);
        self.overruns.push(broken.is_some());
        let Some(receipt) = &seen.receipt else { return };
        self.has_receipts = true;
        let faults = &mut self.played.faults;
        faults.extend(broken.map(|_| format!("a context has {tokens} tokens")));
        let order = order::check(&seen.messages, Dialect::OpenAiChat);
        faults.extend(
            order
                .err()
                .map(|error| format!("a context is not valid: {error}")),
        );
        for summary in receipt
            .summaries
            .iter()
            .filter(|each| each.prompt != "extractive")
        {
            let range = summary.source.range();
            let key = (range.start, range.end, summary.tokens);
            if self
                .requested
                .insert(key, summary.degraded.is_some())
                .is_none()
            {
                self.played.rejections.extend(summary.degraded.clone());
            }
            self.played.introduced.extend(self.lies.examine(summary));
        }
    }

    /// The prompt and output tokens of every call that the model got, or would have got.
    pub(super) fn model_tokens(&self) -> [usize; 2] {
        match self.stage.line.client.is_offline() {
            true => self.subject.offline_spending(),
            false => self.stage.line.meter().tokens,
        }
    }

    fn sum_up(mut self) -> Played {
        let all = self.model_tokens();
        let side = [0, 1].map(|kind| all[kind].saturating_sub(self.asking_tokens[kind]));
        self.played.model_tokens = [0, 1].map(|kind| self.played.model_tokens[kind] + all[kind]);
        if self.spoiled.is_some() {
            return self.played;
        }
        let mut values = Vec::new();
        let share = |flags: Vec<bool>| mean(&Vec::from_iter(flags.into_iter().map(f64::from)));
        values.extend(share(self.overruns).map(|share| ("over_budget", share)));
        values
            .extend(share(self.requested.into_values().collect()).map(|share| ("degraded", share)));
        if self.has_receipts {
            let introduced = &self.played.introduced;
            let shown = introduced.iter().filter(|error| !error.removed).count();
            values.extend([
                ("introduced", introduced.len() as f64),
                ("unchecked", shown as f64),
            ]);
        }
        let (bill, seconds) = (&self.bill, &self.compress_seconds);
        if let Some(compress) = mean(seconds).filter(|_| bill.calls > 0) {
            values.extend([
                (
                    "tokens",
                    (bill.prompt + bill.output + side[0] + side[1]) as f64,
                ),
                ("side_tokens", (side[0] + side[1]) as f64),
                ("repeated", bill.repeated as f64 / bill.prompt as f64),
                ("cached", bill.cached as f64 / bill.prompt as f64),
                ("cost", bill.cost(side)),
                ("compress_ms", 1e3 * compress),
                (
                    "slowest_ms",
                    1e3 * seconds.iter().copied().fold(0.0, f64::max),
                ),
            ]);
            let answer = mean(&self.answer_seconds);
            values.extend(answer.map(|answer| ("turn_ms", 1e3 * (compress + answer))));
        }
        self.played
            .outcomes
            .push((Item::Whole, Outcome::of(values)));
        self.played
    }
}

pub(super) fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub(super) fn with_causes(error: &Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

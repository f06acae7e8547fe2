//! Playing one case to one subject, turn by turn, as it would go in use.

use std::collections::HashMap;
use std::error::Error as _;
use std::time::Instant;

use ctxmem_budget::{Bill, Price};
use ctxmem_context::{Counter, Message};
use ctxmem_message::{Dialect, Role, order};

use crate::Error;
use crate::data::{Case, Step};
use crate::gateway::MeteredClient;
use crate::outcome::{Item, Outcome, Played};
use crate::score::LieDetector;
use crate::subject::{Seen, Subject};

/// What is fixed for one play.
pub(crate) struct PlayConfig {
    /// None for an arm that ignores the budget.
    pub budget: Option<usize>,
    pub counter: Counter,
    pub price: Price,
    pub model: MeteredClient,
    pub tools: Vec<serde_json::Value>,
    pub replays: bool,
    pub reply_limit: usize,
}

pub(super) struct Player<'a> {
    pub case: &'a Case,
    pub config: PlayConfig,
    pub subject: Box<dyn Subject>,
    pub played: Played,
    /// The messages so far, and their tokens.
    pub history: Vec<Message>,
    pub history_tokens: usize,
    pub bill: Bill,
    /// Why the play was aborted, after which nothing more is measured.
    pub aborted: Option<String>,
    /// Tokens that questions caused, which are no part of the conversation's cost.
    pub excluded_tokens: [usize; 2],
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
    pub(super) fn new(case: &'a Case, config: PlayConfig, subject: Box<dyn Subject>) -> Self {
        Self {
            bill: Bill::new(&config.counter, &config.price),
            history_tokens: config.counter.reply_priming(),
            lies: LieDetector::new(case),
            case,
            config,
            subject,
            played: Played::default(),
            history: Vec::new(),
            aborted: None,
            excluded_tokens: [0, 0],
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
                Step::Do(_) if self.aborted.is_some() => None,
                Step::Do(event) => {
                    let performed = self.subject.perform(event).await;
                    self.abort_on_failure(performed).flatten()
                }
            };
            if let Some(mut outcome) = outcome {
                if let Some(question) = &mut outcome.question {
                    question.conversation.clone_from(&self.case.id);
                    question.number = tests;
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
            && self
                .history
                .last()
                .is_some_and(|last| matches!(last.role(), Role::User | Role::Tool));
        if is_called && self.config.replays && self.call().await.is_some() {
            self.bill.reply(message);
        }
        self.push(message).await;
    }

    pub(super) async fn push(&mut self, message: &Message) {
        self.history.push(message.clone());
        self.history_tokens += self.config.counter.message(message).total();
        if self.aborted.is_none() {
            let pushed = self.subject.push(message).await;
            self.abort_on_failure(pushed);
        }
    }

    /// Builds the context for a call of the conversation, and bills it.
    pub(super) async fn call(&mut self) -> Option<Seen> {
        if self.aborted.is_some() {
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
        let seen = self.abort_on_failure(built)?;
        let tokens = self.bill.call(&seen.messages, &self.config.tools);
        self.played.sizes.push(tokens);
        self.played.whole_sizes.push(self.history_tokens);
        self.inspect(&seen, tokens);
        Some(seen)
    }

    /// Seconds from now on, with cached replies taking as long as they first did.
    pub(super) fn stopwatch(&self) -> impl Fn() -> f64 + use<> {
        let (model, started) = (self.config.model.clone(), Instant::now());
        let saved = model.meter().seconds_saved;
        move || started.elapsed().as_secs_f64() + model.meter().seconds_saved - saved
    }

    /// Aborts the play after an error or a failed model call. ctxmem would fall back and carry on,
    /// but the figures would then be those of the fallback and not of the arm.
    pub(super) fn abort_on_failure<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        let failure = self.config.model.take_failure();
        let cause = failure.or_else(|| result.as_ref().err().map(with_causes));
        self.aborted = self.aborted.take().or(cause);
        result.ok().filter(|_| self.aborted.is_none())
    }

    /// Checks a context against the budget and for a valid order, and its summaries against their source.
    pub(super) fn inspect(&mut self, seen: &Seen, tokens: usize) {
        let is_over = self.config.budget.is_some_and(|budget| tokens > budget);
        self.overruns.push(is_over);
        let Some(receipt) = &seen.receipt else { return };
        self.has_receipts = true;
        let faults = &mut self.played.faults;
        if is_over {
            faults.push(format!("a context has {tokens} tokens"));
        }
        if let Err(error) = order::check(&seen.messages, Dialect::OpenAiChat) {
            faults.push(format!("a context is not valid: {error}"));
        }
        for summary in &receipt.summaries {
            if summary.prompt == "extractive" {
                continue;
            }
            let range = summary.source.range();
            let key = (range.start, range.end, summary.tokens);
            let earlier = self.requested.insert(key, summary.degraded.is_some());
            if earlier.is_none() {
                self.played.rejections.extend(summary.degraded.clone());
            }
            self.played.introduced.extend(self.lies.examine(summary));
        }
    }

    /// The prompt and output tokens of every call that the model got, or would have got.
    pub(super) fn model_tokens(&self) -> [usize; 2] {
        if self.config.model.client.is_offline() {
            self.subject.offline_spending()
        } else {
            self.config.model.meter().tokens
        }
    }

    fn sum_up(mut self) -> Played {
        let all = self.model_tokens();
        let side = [0, 1].map(|kind| all[kind].saturating_sub(self.excluded_tokens[kind]));
        self.played.model_tokens = [0, 1].map(|kind| self.played.model_tokens[kind] + all[kind]);
        if self.aborted.is_some() {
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
            let side_tokens = side[0] + side[1];
            let slowest = seconds.iter().copied().fold(0.0, f64::max);
            values.extend([
                ("tokens", (bill.prompt + bill.output + side_tokens) as f64),
                ("side_tokens", side_tokens as f64),
                ("repeated", bill.repeated as f64 / bill.prompt as f64),
                ("cached", bill.cached as f64 / bill.prompt as f64),
                ("cost", bill.cost(side)),
                ("compress_ms", 1e3 * compress),
                ("slowest_ms", 1e3 * slowest),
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

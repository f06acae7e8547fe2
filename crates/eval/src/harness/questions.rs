//! Putting a question, and judging its context and its answer.

use ctxmem_context::Message;
use ctxmem_llm::{Finish, Reply, Request};
use ctxmem_prompts::Language;

use super::language::language_of;
use super::player::{Player, mean, with_causes};
use crate::data::Probe;
use crate::outcome::{Item, Miss, Outcome};
use crate::record::Question;
use crate::score::{Visible, is_right, precision};
use crate::subject::Seen;

/// Figures are grouped by the evidence's age, in this many equal parts of the conversation.
pub(super) const DEPTHS: usize = 5;
/// The tokens that an estimate assumes for an answer.
const USUAL_REPLY: usize = 60;

impl Player<'_> {
    pub(super) async fn ask(&mut self, probe: &Probe) -> Outcome {
        let evidence = probe.evidence.iter().filter_map(|&at| self.history.get(at));
        let question = Question {
            kind: probe.kind.clone(),
            query: probe.query.clone(),
            answer: probe.answer.clone(),
            evidence: evidence.map(|message| message.text().to_owned()).collect(),
            ..Question::default()
        };
        let before = self.model_tokens();
        let judged = self.judge(probe).await;
        self.exclude_tokens_since(before);
        match judged {
            Err(why) => Outcome::error(question, why),
            Ok(outcome) => Outcome {
                question: Some(question),
                depth: probe.evidence.iter().min().map(|&oldest| {
                    let later = self.history.len().saturating_sub(oldest + 1);
                    later * DEPTHS / self.history.len().max(1)
                }),
                ..outcome
            },
        }
    }

    async fn judge(&mut self, probe: &Probe) -> Result<Outcome, String> {
        let (seen, tokens) = self.context_for(&probe.query).await?;
        let visible = Visible::new(&seen.messages);
        let question = self.config.counter.message(&Message::user(&probe.query));
        let whole = self.history_tokens + question.total();
        let mut values = vec![
            ("context", tokens as f64),
            ("ratio", whole as f64 / tokens as f64),
        ];

        let first_recent = self.history.len().saturating_sub(seen.messages.len());
        let retained =
            |&at: &usize| Some(visible.retained(self.history.get(at)?, at >= first_recent));
        let evidence = mean(&Vec::from_iter(probe.evidence.iter().filter_map(retained)));
        let has_fact = (!probe.accept.is_empty()).then(|| visible.has_any(&probe.accept));
        let leak = probe.forbidden.iter().any(|text| visible.has(text));
        values.extend(evidence.map(|share| ("evidence", share)));
        values.extend(has_fact.map(|has| ("fact", has.into())));
        values.extend((!probe.forbidden.is_empty()).then_some(("leaked", leak.into())));
        if let Some(receipt) = &seen.receipt {
            values.push(("memory_tokens", receipt.parts.memories as f64));
            values.extend(precision(probe, &receipt.memories).map(|share| ("precision", share)));
        }

        let reply = if probe.answer.is_empty() {
            None
        } else {
            self.answer(&seen, tokens).await?
        };
        let is_right = reply.as_ref().map(|reply| is_right(probe, reply));
        values.extend(is_right.map(|is_right| ("accuracy", is_right.into())));
        let said = reply.as_deref().map_or(visible, Visible::of_text);
        let is_stale = said.has_any(&probe.stale) && !said.has_any(&probe.accept);
        values.extend((!probe.stale.is_empty()).then_some(("stale", is_stale.into())));

        let is_there = has_fact.or(evidence.map(|share| share >= 1.0));
        let why = match (is_right, is_there) {
            _ if leak => "the context holds forbidden text",
            (Some(true), _) | (None, Some(true) | None) => "",
            _ if is_stale => "only the old value is given",
            (Some(false), Some(true)) => "wrong, though the context has the answer",
            (Some(false), None) => "wrong",
            _ if has_fact.is_some() => "the fact is not in the context",
            _ => "not all of the evidence is in the context",
        };
        Ok(Outcome {
            miss: (!why.is_empty()).then(|| Miss {
                why: why.into(),
                is_error: false,
                reply,
                context: seen.messages,
            }),
            ..Outcome::of(values)
        })
    }

    /// The context for a question, and its size.
    async fn context_for(&mut self, query: &str) -> Result<(Seen, usize), String> {
        if let Some(why) = &self.aborted {
            return Err(why.clone());
        }
        let built = self.subject.context_for(query).await;
        self.aborted = self.config.model.take_failure();
        if let Some(why) = &self.aborted {
            return Err(why.clone());
        }
        let seen = built.map_err(|error| with_causes(&error))?;
        let tokens = self.config.counter.request(&seen.messages, &[]);
        self.inspect(&seen, tokens);
        Ok((seen, tokens))
    }

    /// The offline model only quotes, so it is not asked: its replies would pass for accuracy.
    async fn answer(&mut self, seen: &Seen, tokens: usize) -> Result<Option<String>, String> {
        if self.config.model.client.is_offline() {
            self.played.model_tokens[0] += tokens;
            self.played.model_tokens[1] += USUAL_REPLY.min(self.config.reply_limit);
            return Ok(None);
        }
        let reply = self.complete(Request::new(seen.messages.clone())).await?;
        if reply.finish == Finish::Length {
            if reply.text.trim().is_empty() {
                return Err(self.limit_ran_out());
            }
            self.played.cut_off += 1;
        }
        Ok(Some(reply.to_message().text().to_owned()))
    }

    /// A timed call of the answering model, within the reply limit.
    pub(super) async fn complete(&mut self, request: Request) -> Result<Reply, String> {
        let (model, watch) = (&self.config.model, self.stopwatch());
        let request = request.max_tokens(self.config.reply_limit);
        let outcome = model.client.complete(&request).await;
        // The caller gets this failure, so it is not held against the subject's next step.
        model.take_failure();
        let reply = outcome.map_err(|error| error.to_string())?;
        self.answer_seconds.push(watch());
        match reply.finish {
            Finish::ContentFilter => Err("the provider withheld the reply".into()),
            _ => Ok(reply),
        }
    }

    pub(super) fn limit_ran_out(&self) -> String {
        let limit = self.config.reply_limit;
        format!("the reply limit of {limit} tokens ran out before any text")
    }

    /// Checks that rules and identifiers are in the context without being asked for. The last
    /// message is a neutral one, so that recall cannot fetch them.
    pub(super) async fn check_standing_facts(&mut self) {
        let case = self.case;
        if case.rules.is_empty() && case.identifiers.is_empty() {
            return;
        }
        let before = self.model_tokens();
        let go_on = match language_of(case) {
            Language::Chinese => "好，请继续。",
            _ => "Fine, please carry on.",
        };
        let seen = self.context_for(go_on).await;
        self.exclude_tokens_since(before);
        let Ok((seen, _)) = seen else { return };
        let visible = Visible::new(&seen.messages);
        let rules = case
            .rules
            .iter()
            .enumerate()
            .map(|(place, rule)| (Item::Rule(place), "rules", visible.quotes(rule)));
        let identifiers =
            case.identifiers.iter().enumerate().map(|(place, name)| {
                (Item::Identifier(place), "identifiers", visible.quotes(name))
            });
        for (item, key, is_kept) in rules.chain(identifiers) {
            self.played
                .outcomes
                .push((item, Outcome::of([(key, is_kept.into())])));
        }
    }

    /// Keeps the tokens spent since `before` out of the conversation's cost.
    pub(super) fn exclude_tokens_since(&mut self, before: [usize; 2]) {
        let now = self.model_tokens();
        for kind in 0..2 {
            self.excluded_tokens[kind] += now[kind].saturating_sub(before[kind]);
        }
    }
}

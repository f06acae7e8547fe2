//! Tests of what the store holds.

use ctxmem_context::Message;
use ctxmem_engine::memory::{self, Memory};
use ctxmem_store::SearchOptions;

use super::Stored;
use super::memory::{holds, listed};
use crate::Error;
use crate::data::{Probe, StoreTest, Verdict};
use crate::outcome::{Miss, Outcome};
use crate::record::Question;
use crate::score::Visible;

const SEARCH_HITS: usize = 50;

impl Stored {
    pub(super) async fn take(&self, test: &StoreTest) -> Result<Outcome, Error> {
        match test {
            StoreTest::Decided { kind, verdict } => Ok(self.decided(kind, *verdict)),
            StoreTest::Held { kind, once, never } => self.held(kind, once, never).await,
            StoreTest::Audit(probe) => self.audit(probe).await,
        }
    }

    /// A turn with several decisions counts as the one that changes the most.
    fn decided(&self, kind: &str, label: Verdict) -> Outcome {
        let turn = &self.decisions;
        let verdict = if turn.verdicts.contains(&memory::Verdict::Supersede) {
            Verdict::Supersede
        } else if turn.verdicts.contains(&memory::Verdict::Add) {
            Verdict::Add
        } else if turn.verdicts.contains(&memory::Verdict::Merge) {
            Verdict::Merge
        } else {
            Verdict::Ignore
        };
        let mut values = vec![("decided", f64::from(verdict == label))];
        if self.options.needs_model() {
            values.push(("fell_back", turn.fell_back.into()));
        }
        let why = (verdict != label).then(|| format!("the verdict was {verdict}"));
        let question = question(kind, &turn.said, &label.to_string());
        outcome(question, values, why, &turn.reasons)
    }

    async fn held(&self, kind: &str, once: &[String], never: &[String]) -> Result<Outcome, Error> {
        let memories = self.memories(false).await?;
        let wanted = once
            .iter()
            .map(|value| (value, 1))
            .chain(never.iter().map(|value| (value, 0)));
        let why = wanted.clone().find_map(|(value, wanted)| {
            let count = memories.iter().filter(|each| holds(each, value)).count();
            (count != wanted).then(|| format!("`{value}` is in {count} memories, not {wanted}"))
        });
        let answer = Vec::from_iter(wanted.map(|(value, count)| format!("{value}: {count}")));
        let question = question(
            kind,
            "How many memories hold each value?",
            &answer.join(", "),
        );
        let texts = Vec::from_iter(memories.into_iter().map(|each| each.text));
        Ok(outcome(
            question,
            vec![("held", why.is_none().into())],
            why,
            &texts,
        ))
    }

    async fn audit(&self, probe: &Probe) -> Result<Outcome, Error> {
        let user = self.store.user(&self.user)?;
        let mut texts = Vec::new();
        for memory in self.memories(true).await? {
            texts.push(memory.text);
            texts.extend(memory.history.into_iter().filter_map(|event| event.text));
        }
        for info in user.conversations(0, usize::MAX).await? {
            let messages = user
                .open(&info.name)
                .await?
                .messages(0..info.messages)
                .await?;
            texts.extend(messages.iter().map(|message| message.text().to_owned()));
        }
        // The index is kept apart from the log, and could give away what the log does not.
        for query in [&probe.query].into_iter().chain(&probe.forbidden) {
            let found = user.search(query, &SearchOptions::new(SEARCH_HITS)).await?;
            texts.extend(found.into_iter().map(|found| found.text));
        }
        let visible = Visible::of_text(&texts.join("\n"));
        let has_fact = (!probe.accept.is_empty()).then(|| visible.has_any(&probe.accept));
        let leak = (!probe.forbidden.is_empty()).then(|| visible.has_any(&probe.forbidden));
        let why = match (leak, has_fact) {
            (Some(true), _) => Some("the user's store holds forbidden text".into()),
            (_, Some(false)) => Some("the fact is not in the user's store".into()),
            _ => None,
        };
        let values = [("fact", has_fact), ("leaked", leak)].into_iter();
        let values = values.filter_map(|(key, flag)| Some((key, flag?.into())));
        let question = question(&probe.kind, &probe.query, &probe.answer);
        Ok(outcome(question, values.collect(), why, &texts))
    }

    async fn memories(&self, with_history: bool) -> Result<Vec<Memory>, Error> {
        match self.memory()? {
            Some(memory) if with_history => listed(&memory, &memory.current().with_history()).await,
            Some(memory) => listed(&memory, &memory.current()).await,
            None => Ok(Vec::new()),
        }
    }
}

fn question(kind: &str, query: &str, answer: &str) -> Question {
    Question {
        kind: kind.into(),
        query: query.into(),
        answer: answer.into(),
        ..Question::default()
    }
}

/// A failed test shows what was `found` where a question would show its context.
fn outcome(
    question: Question,
    values: Vec<(&'static str, f64)>,
    why: Option<String>,
    found: &[String],
) -> Outcome {
    Outcome {
        question: Some(question),
        miss: why.map(|why| Miss {
            why,
            context: found.iter().map(Message::system).collect(),
            ..Miss::default()
        }),
        ..Outcome::of(values)
    }
}

//! Having a model decide what to learn, with the rules to fall back on.

mod checks;
mod shown;

use std::collections::BTreeMap;
use std::sync::PoisonError;
use std::time::Instant;

use ctxmem_llm::{Client, Finish, Request};
use ctxmem_message::Message;
use ctxmem_prompts::{Proposal, learning_prompt, parse_learning};
use ctxmem_store::{MemoryId, Order};

use self::checks::Ruled;
use self::shown::Shown;
use super::candidate::holds_secret;
use super::keeping::Run;
use super::learning::Heard;
use super::reading::{Part, parts_of_note};
use super::{Decision, LongTermMemory, Place};
use crate::Error;

/// How a reason in a model's words opens. No other reason repeats anything that the user said.
pub(super) const MODEL_SAYS: &str = "the model: ";
const MESSAGES_IN_A_CALL: usize = 8;
const MOST_OFFERED: usize = 40;
const OFFERED_BYTES: usize = 500;
const MOST_DECISIONS: usize = 64;
const REPLY_TOKENS: usize = 3_000;

impl LongTermMemory {
    pub(super) async fn learn_with_model(
        &self,
        client: &Client,
        place: &Place,
        heard: &[Heard],
        run: &mut Run,
    ) -> Result<Vec<Decision>, Error> {
        let mut decisions = Vec::new();
        for batch in heard.chunks(MESSAGES_IN_A_CALL) {
            let mut secrets = Vec::new();
            let shown: Vec<_> = batch
                .iter()
                .filter_map(|m| Shown::of(m, &mut secrets))
                .collect();
            match self.consult(client, place, &shown).await? {
                Ok(rulings) => {
                    decisions.extend(secrets);
                    for ruled in rulings {
                        decisions.push(match ruled {
                            Ruled::Keep(statement) => self.keep(place, *statement, run).await?,
                            Ruled::Ignore(decision) => *decision,
                        });
                    }
                }
                Err(failure) => {
                    tracing::warn!(failure, "learning by rules, since the model failed");
                    let mut by_rules = self.learn_by_rules(place, batch, run).await?;
                    if by_rules.is_empty() {
                        by_rules.push(Decision::ignore("", "nothing worth keeping"));
                    }
                    for decision in &mut by_rules {
                        decision.why += &format!("; by rules, since the model failed: {failure}");
                    }
                    decisions.extend(by_rules);
                }
            }
        }
        Ok(decisions)
    }

    /// The model's checked decisions, or why there are none to go by.
    async fn consult(
        &self,
        client: &Client,
        place: &Place,
        shown: &[Shown<'_>],
    ) -> Result<Result<Vec<Ruled>, String>, Error> {
        if shown.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let breaker = || self.breaker.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(refusal) = breaker().refusal(Instant::now()) {
            return Ok(Err(refusal));
        }
        let offered = self.offered(place, shown).await?;
        let ruled = ask(client, shown, &offered).await.and_then(|proposals| {
            let check = |proposal| self.check(place, proposal, shown, &offered);
            let mut ruled = proposals
                .into_iter()
                .map(check)
                .collect::<Result<Vec<_>, _>>()?;
            ruled.sort_by_key(|(position, _)| *position);
            Ok(ruled.into_iter().map(|(_, ruled)| ruled).collect())
        });
        breaker().record(ruled.as_ref().err().map(String::as_str), Instant::now());
        Ok(ruled)
    }

    /// The memories that the messages may bear on, and then the most important.
    async fn offered(
        &self,
        place: &Place,
        shown: &[Shown<'_>],
    ) -> Result<BTreeMap<MemoryId, String>, Error> {
        let filter = self.visible_from(place);
        let share = MOST_OFFERED * 3 / 4 / shown.len().max(1);
        let mut found = Vec::new();
        for message in shown {
            let parts = parts_of_note(&message.words);
            for claim in parts.iter().filter_map(Part::claim) {
                let of_subject = filter.clone().subject(&claim.subject());
                found.extend(self.list(&of_subject, Order::Newest, 0, 2).await?);
            }
            let hits = self
                .memories
                .search_indexed(&message.words, &filter, share)
                .await?;
            found.extend(hits.into_iter().map(|hit| hit.memory));
        }
        found.extend(
            self.list(&filter, Order::MostImportant, 0, MOST_OFFERED)
                .await?,
        );
        let mut offered = BTreeMap::new();
        for mut memory in found
            .into_iter()
            .filter(|memory| !holds_secret(&memory.text))
        {
            if offered.len() < MOST_OFFERED {
                memory
                    .text
                    .truncate(memory.text.floor_char_boundary(OFFERED_BYTES));
                offered.insert(memory.id, memory.text);
            }
        }
        Ok(offered)
    }
}

async fn ask(
    client: &Client,
    shown: &[Shown<'_>],
    offered: &BTreeMap<MemoryId, String>,
) -> Result<Vec<Proposal>, String> {
    let messages: Vec<&str> = shown.iter().map(|shown| shown.words.as_str()).collect();
    let memories: Vec<_> = offered
        .iter()
        .map(|(id, text)| (id.get(), text.as_str()))
        .collect();
    let prompt = learning_prompt(&messages, &memories);
    let request = Request::new(vec![
        Message::system(prompt.system),
        Message::user(prompt.user),
    ]);
    let reply = client.complete(&request.max_tokens(REPLY_TOKENS)).await;
    let reply = reply.map_err(|error| error.to_string())?;
    let proposals = match reply.finish {
        Finish::Length => return Err("the reply was cut off".into()),
        Finish::ContentFilter => return Err("the reply was filtered".into()),
        _ => parse_learning(&reply.text).map_err(|unreadable| unreadable.to_string())?,
    };
    if proposals.len() > MOST_DECISIONS {
        return Err(format!(
            "the reply has more than {MOST_DECISIONS} decisions"
        ));
    }
    Ok(proposals)
}

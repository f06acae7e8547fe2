//! A session's use of long-term memory: recall before each reply, and learning after it.

use ctxmem_context::Past;
use ctxmem_message::Role;
use jiff::tz::TimeZone;

use super::{Agent, Session};
use crate::Error;
use crate::memory::{Decision, Place, Recalled};

impl Session {
    /// Takes over the time zone of `agent`, and whether it recalls. Says whether either changed.
    pub fn recall_as(&mut self, agent: &Agent) -> bool {
        let own = &mut self.agent;
        let differs = (own.recalls, &own.time_zone) != (agent.recalls, &agent.time_zone);
        (own.recalls, own.time_zone) = (agent.recalls, agent.time_zone.clone());
        differs
    }

    /// The conversation's place, on the user's clock.
    pub fn local_place(&self) -> Place {
        let fixed = || TimeZone::fixed(self.local(self.agent.now()).offset());
        let zone = self.agent.time_zone.clone().unwrap_or_else(fixed);
        self.place.clone().time_zone(zone)
    }

    /// Offers the fitter what memory has on the newest user message. Gives the memories among it,
    /// unless there is nothing at all.
    pub(super) async fn offer_memories(&mut self) -> Result<Option<Vec<Recalled>>, Error> {
        let mut newest_first = self.fitter.messages().iter().rev();
        let question = newest_first.find(|message| message.role() == Role::User);
        let memory = self.memory.as_ref().filter(|_| self.agent.recalls);
        let (Some(memory), Some(question)) = (memory, question) else {
            self.fitter.set_past(Past::default());
            self.recollected = None;
            return Ok(None);
        };
        let searchable = ctxmem_recall::Searchable::of(question);
        let text = searchable.text();
        let own = &text[ctxmem_extract::typed::own_words(text)];
        let found = memory.recollect(&self.local_place(), own).await?;
        let memories = (!found.past.is_empty()).then_some(found.memories);
        self.fitter.set_past(found.past);
        self.recollected = found.search;
        Ok(memories)
    }

    /// Waits until the model has learned from this session's turns, and gives the decisions that no
    /// turn has reported. If the model fails, the messages wait for a later session.
    pub async fn finish_learning(&mut self) -> Result<Vec<Decision>, Error> {
        let mut later = Vec::new();
        if let Some(memory) = &self.memory
            && self.learning.iter().any(|task| !task.is_finished())
        {
            later = memory.learn_waiting().await?;
        }
        let mut decisions = self.learned().await;
        // The unfinished tasks have no messages left to learn from.
        self.learning.clear();
        decisions.extend(later);
        Ok(decisions)
    }

    /// What the model has decided since this was last called.
    pub(super) async fn learned(&mut self) -> Vec<Decision> {
        let finished = Vec::from_iter(self.learning.extract_if(.., |task| task.is_finished()));
        let mut decisions = Vec::new();
        for task in finished {
            decisions.extend(task.await.unwrap_or_default());
        }
        decisions
    }
}

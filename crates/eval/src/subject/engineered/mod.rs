//! ctxmem with each of four practices on or off. With none, it truncates.

mod isolation;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
use ctxmem_context::strategy::{Managed, Truncate};
use ctxmem_context::{Message, Settings, Shares, StandIn};
use serde::{Deserialize, Serialize};

use self::isolation::Isolation;
use super::fitted::Fitted;
use super::{Parts, Seen, Subject};
use crate::Error;
use crate::data::Event;
use crate::outcome::Outcome;

/// What recall and summaries each get of the room, and the working state of the budget.
const SHARE: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Practice {
    /// A hand-off becomes the working state whenever the script takes stock.
    Write,
    /// Old passages are recalled for the newest user message.
    Select,
    /// Old results shrink to excerpts, and old turns to summaries.
    Compress,
    /// A sub-task reads the material of side work.
    Isolate,
}

pub(crate) struct Engineered {
    fitted: Fitted,
    writes: bool,
    isolation: Option<Isolation>,
}

impl Engineered {
    pub(crate) fn new(practices: &[Practice], parts: Parts) -> Self {
        let plain = parts.settings.clone();
        let settings = settings(practices, parts.settings);
        let fitted = Fitted::new(Parts { settings, ..parts });
        let isolation = || Isolation::new(fitted.engine.clone(), plain);
        Self {
            isolation: practices.contains(&Practice::Isolate).then(isolation),
            writes: practices.contains(&Practice::Write),
            fitted,
        }
    }
}

/// Kept facts stay off, since they would do the working state's job whether it is on or not.
fn settings(practices: &[Practice], settings: Settings) -> Settings {
    let [selects, compresses] =
        [Practice::Select, Practice::Compress].map(|practice| practices.contains(&practice));
    if !selects && !compresses {
        return settings.with_strategy(Truncate);
    }
    let mut shares = Shares::default();
    shares.facts = Some(0.0);
    shares.recall = Some(if selects { SHARE } else { 0.0 });
    shares.summary = Some(if compresses { SHARE } else { 0.0 });
    let settings = settings.with_strategy(Managed).with_shares(shares);
    if compresses {
        settings
    } else {
        settings.with_stand_in(StandIn::Stub)
    }
}

#[async_trait]
impl Subject for Engineered {
    async fn push(&mut self, message: &Message) -> Result<(), Error> {
        let message = match &mut self.isolation {
            Some(isolation) => isolation.in_place_of(message).await?,
            None => message.clone(),
        };
        self.fitted.push(&message).await
    }

    async fn context(&mut self) -> Result<Seen, Error> {
        self.fitted.context().await
    }

    async fn context_for(&mut self, query: &str) -> Result<Seen, Error> {
        self.fitted.context_for(query).await
    }

    async fn perform(&mut self, event: &Event) -> Result<Option<Outcome>, Error> {
        let Fitted { fitter, engine } = &mut self.fitted;
        match (event, &mut self.isolation) {
            (Event::TakeStock, _) if self.writes => {
                let (messages, settings) = (fitter.messages(), fitter.settings());
                let room = (settings.budget() as f64 * SHARE) as usize;
                let hand_off = engine
                    .hand_off(messages.to_vec(), "", settings.counter(), room)
                    .await?;
                fitter.set_state(&hand_off.state.to_string());
            }
            (Event::SideWork { goal, material }, Some(isolation)) => {
                isolation.expect(goal, material, fitter.rules());
            }
            _ => {}
        }
        Ok(None)
    }

    fn offline_spending(&self) -> [usize; 2] {
        let [prompt, output] = self.fitted.offline_spending();
        let [read, written] = self
            .isolation
            .as_ref()
            .map_or([0, 0], |own| own.offline_spending);
        [prompt + read, output + written]
    }
}

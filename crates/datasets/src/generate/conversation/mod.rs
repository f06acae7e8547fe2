//! Seeded conversations with labelled facts, made from the text banks in `templates/conversation`.

mod bank;
mod clock;
mod exchange;
mod overlap;
mod plan;
mod script;
#[cfg(test)]
mod tests;
mod values;

use self::bank::Bank;
use self::plan::Plan;
use super::rng::Rng;
use super::series::within;
use crate::{Case, DataPlan, Dataset, Error, Language};

const DEFAULT_TOOL_SHARE: f64 = 0.08;
/// A draft is thrown away if a value turns up twice by chance, which is rare.
const DRAFTS: u64 = 20;

/// What to generate. The same recipe gives the same data on every platform, and a conversation
/// does not depend on how many are asked for.
///
/// Past about 200 turns, filler recurs with other details. Replies do not follow the standing rules.
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe(pub(super) DataPlan);

impl Recipe {
    /// The most asked facts in one conversation.
    const MAX_FACTS: usize = 30;
    /// The most user turns in one conversation.
    const MAX_TURNS: usize = 10_000;
    /// The most user turns in all conversations together.
    const MAX_TOTAL_TURNS: usize = 200_000;

    /// Two conversations, one in English and one in Chinese, of 200 turns and 6 facts each.
    pub fn new(seed: u64) -> Self {
        Self(DataPlan {
            seed,
            ..DataPlan::default()
        })
    }

    /// The number of conversations.
    #[must_use]
    pub fn with_sessions(self, sessions: usize) -> Self {
        Self(DataPlan { sessions, ..self.0 })
    }

    /// The number of asked facts in each conversation.
    #[must_use]
    pub fn with_facts(self, facts: usize) -> Self {
        Self(DataPlan { facts, ..self.0 })
    }

    /// The number of user turns in each conversation.
    #[must_use]
    pub fn with_turns(self, turns: usize) -> Self {
        Self(DataPlan { turns, ..self.0 })
    }

    /// English or Chinese throughout. `None` alternates them, starting with English.
    #[must_use]
    pub fn with_language(self, language: Option<Language>) -> Self {
        Self(DataPlan { language, ..self.0 })
    }

    /// The share of turns that hold a tool round, rounded down: 0 is pure chat, 0.5 is an agent's
    /// work, and the default is 0.08. Turns that state a fact or a rule come first.
    #[must_use]
    pub fn with_tool_share(self, tool_share: f64) -> Self {
        let tool_share = Some(tool_share);
        Self(DataPlan {
            tool_share,
            ..self.0
        })
    }

    /// Writes the conversations and their questions.
    ///
    /// # Errors
    ///
    /// If a size is 0 or past its limit, there are more facts than turns, or the tool share is
    /// not from 0 to 1.
    pub fn generate(&self) -> Result<Dataset, Error> {
        self.check()?;
        let cases = (0..self.0.sessions).map(|index| self.case(index));
        Ok(Dataset {
            name: "generated".into(),
            cases: cases.collect::<Result<_, _>>()?,
            notes: Vec::new(),
        })
    }

    fn check(&self) -> Result<(), Error> {
        let DataPlan {
            sessions,
            facts,
            turns,
            ..
        } = self.0;
        let tool_share = self.tool_share();
        within("sessions", sessions, 1..=Self::MAX_TOTAL_TURNS)?;
        within("turns", turns, 1..=Self::MAX_TURNS)?;
        within("facts", facts, 1..=Self::MAX_FACTS)?;
        if facts > turns {
            return Err(Error(format!(
                "{facts} facts do not fit in {turns} turns: each needs a turn of its own"
            )));
        }
        if sessions.saturating_mul(turns) > Self::MAX_TOTAL_TURNS {
            return Err(Error(format!(
                "{sessions} sessions of {turns} turns are too many: the limit is {} turns in all",
                Self::MAX_TOTAL_TURNS
            )));
        }
        if !(0.0..=1.0).contains(&tool_share) {
            return Err(Error(format!(
                "the tool share must be from 0 to 1, not {tool_share}"
            )));
        }
        Ok(())
    }

    fn case(&self, index: usize) -> Result<Case, Error> {
        let bank = Bank::of(Language::of_case(self.0.language, index))?;
        let id = format!("{}-{}", bank.talk.code, index + 1);
        for draft in 0..DRAFTS {
            let mut rng = Rng::new(&format!("{} {id} {draft}", self.0.seed));
            let plan = Plan::new(&self.0, self.tool_rounds(), bank, &mut rng)?;
            if let Some(case) = script::write(&plan, bank, rng)? {
                return Ok(Case { id, ..case });
            }
        }
        Err(Error(format!(
            "conversation {id}: its values cannot be kept apart from its other text; try another seed"
        )))
    }

    fn tool_share(&self) -> f64 {
        self.0.tool_share.unwrap_or(DEFAULT_TOOL_SHARE)
    }

    fn tool_rounds(&self) -> usize {
        // The margin is for rounding errors: 0.29 * 100 is just under 29.
        (self.tool_share() * self.0.turns as f64 + 1e-9) as usize
    }
}

//! Seeded conversations with labelled facts, made from the text banks in `data/generate`.

mod bank;
pub(super) mod chance;
mod clock;
mod exchange;
mod overlap;
mod plan;
mod script;
pub(super) mod template;
#[cfg(test)]
mod tests;
mod values;

use ctxmem_prompts::Language;

use self::bank::Bank;
use self::chance::Chance;
use self::plan::Plan;
use super::series::within;
use super::{Case, Dataset};
use crate::Error;

/// A draft is thrown away if a value turns up twice by chance, which is rare.
const DRAFTS: u64 = 20;

/// What to generate. The same recipe gives the same data on every platform, and a conversation
/// does not depend on how many are asked for.
///
/// ```
/// use ctxmem_eval::data::Recipe;
///
/// let data = Recipe::new(7).with_sessions(3).with_turns(40).generate()?;
/// assert_eq!(data.len(), 3);
/// # Ok::<(), ctxmem_eval::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe {
    seed: u64,
    sessions: usize,
    facts: usize,
    turns: usize,
    language: Option<Language>,
    tool_share: f64,
}

impl Recipe {
    /// The most asked facts in one conversation.
    pub const MAX_FACTS: usize = 30;
    /// The most user turns in one conversation.
    pub const MAX_TURNS: usize = 10_000;
    /// The most user turns in all conversations together.
    pub const MAX_TOTAL_TURNS: usize = 200_000;

    /// Two conversations, one in English and one in Chinese, of 200 turns and 6 facts each.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            sessions: 2,
            facts: 6,
            turns: 200,
            language: None,
            tool_share: 0.08,
        }
    }

    /// The number of conversations.
    #[must_use]
    pub fn with_sessions(self, sessions: usize) -> Self {
        Self { sessions, ..self }
    }

    /// The number of asked facts in each conversation.
    #[must_use]
    pub fn with_facts(self, facts: usize) -> Self {
        Self { facts, ..self }
    }

    /// The number of user turns in each conversation.
    #[must_use]
    pub fn with_turns(self, turns: usize) -> Self {
        Self { turns, ..self }
    }

    /// English or Chinese throughout. `None` alternates them, starting with English.
    #[must_use]
    pub fn with_language(self, language: Option<Language>) -> Self {
        Self { language, ..self }
    }

    /// The share of turns that hold a tool round, rounded down: 0 is pure chat, 0.5 is an agent's
    /// work, and the default is 0.08. Turns that state a fact or a rule come first.
    #[must_use]
    pub fn with_tool_share(self, tool_share: f64) -> Self {
        Self { tool_share, ..self }
    }

    /// Writes the conversations and their questions.
    ///
    /// # Errors
    ///
    /// If a size is 0 or past its limit, there are more facts than turns, the tool share is not
    /// from 0 to 1, or the language is neither English nor Chinese.
    pub fn generate(&self) -> Result<Dataset, Error> {
        self.check()?;
        let cases = (0..self.sessions).map(|index| self.case(index));
        Ok(Dataset {
            name: "generated".into(),
            cases: cases.collect::<Result<_, _>>()?,
            notes: Vec::new(),
        })
    }

    fn check(&self) -> Result<(), Error> {
        let Self {
            sessions,
            facts,
            turns,
            tool_share,
            ..
        } = *self;
        within("sessions", sessions, 1..=Self::MAX_TOTAL_TURNS)?;
        within("turns", turns, 1..=Self::MAX_TURNS)?;
        within("facts", facts, 1..=Self::MAX_FACTS)?;
        if facts > turns {
            return Err(Error::Data(format!(
                "{facts} facts do not fit in {turns} turns: each needs a turn of its own"
            )));
        }
        if sessions.saturating_mul(turns) > Self::MAX_TOTAL_TURNS {
            return Err(Error::Data(format!(
                "{sessions} sessions of {turns} turns are too many: the limit is {} turns in all",
                Self::MAX_TOTAL_TURNS
            )));
        }
        if !(0.0..=1.0).contains(&tool_share) {
            return Err(Error::Data(format!(
                "the tool share must be from 0 to 1, not {tool_share}"
            )));
        }
        Ok(())
    }

    fn case(&self, index: usize) -> Result<Case, Error> {
        let alternate = [Language::English, Language::Chinese][index % 2];
        let bank = Bank::of(self.language.unwrap_or(alternate))?;
        let id = format!("{}-{}", bank.talk.code, index + 1);
        for draft in 0..DRAFTS {
            let mut chance = Chance::new(&format!("{} {id} {draft}", self.seed));
            let plan = Plan::new(self, bank, &mut chance)?;
            if let Some(case) = script::write(&plan, bank, chance)? {
                return Ok(Case { id, ..case });
            }
        }
        Err(Error::Data(format!(
            "conversation {id}: its values cannot be kept apart from its other text; try another seed"
        )))
    }

    fn tool_rounds(&self) -> usize {
        // 0.29 * 100 is a hair under 29.
        (self.tool_share * self.turns as f64 + 1e-9) as usize
    }
}

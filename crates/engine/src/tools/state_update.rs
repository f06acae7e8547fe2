//! The arguments of the tool that changes a working state.

use ctxmem_context::{StatePart, WorkingState};
use serde::{Deserialize, Deserializer};

use crate::Error;

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[expect(
    missing_docs,
    reason = "a comment would go into the schema that models read"
)]
pub struct StateUpdate {
    /// Replaces the goal.
    #[serde(deserialize_with = "text")]
    goal: Option<String>,
    /// Adds the user's rules, in the user's exact words.
    #[serde(deserialize_with = "list")]
    pub(crate) constraints: Option<Vec<String>>,
    /// Adds what was found out.
    #[serde(deserialize_with = "list")]
    findings: Option<Vec<String>>,
    /// Adds open work.
    #[serde(deserialize_with = "list")]
    todo: Option<Vec<String>>,
    /// Marks work as done, and takes it off the open work.
    #[serde(deserialize_with = "list")]
    done: Option<Vec<String>>,
    /// Replaces the next step.
    #[serde(deserialize_with = "text")]
    next: Option<String>,
    /// Takes out entries that no longer hold, given word for word.
    #[serde(deserialize_with = "list")]
    pub(crate) remove: Option<Vec<String>>,
}

impl StateUpdate {
    /// Makes the changes. It is an error to remove an entry that `state` does not have.
    pub fn apply(&self, state: &mut WorkingState) -> Result<(), Error> {
        for item in self.remove.iter().flatten() {
            let mut is_removed = false;
            for &part in StatePart::ALL.iter() {
                is_removed |= state.remove(part, item);
            }
            if !is_removed {
                let cause = format!("the state has no entry {item:?}, so nothing was changed");
                return Err(Error::Input(cause));
            }
        }
        for (part, text) in [(StatePart::Goal, &self.goal), (StatePart::Next, &self.next)] {
            if let Some(text) = text {
                state.set(part, text);
            }
        }
        for (part, items) in [
            (StatePart::Constraints, &self.constraints),
            (StatePart::Findings, &self.findings),
            (StatePart::Todo, &self.todo),
        ] {
            for item in items.iter().flatten() {
                state.add(part, item);
            }
        }
        for item in self.done.iter().flatten() {
            state.finish(item);
        }
        Ok(())
    }
}

/// Models give a string for a list, a list for a string, and null or blanks for neither.
fn list<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected text or a list of texts")]
    enum Items {
        One(String),
        Many(Option<Vec<String>>),
    }
    let items = match Items::deserialize(from)? {
        Items::One(item) => vec![item],
        Items::Many(items) => items.unwrap_or_default(),
    };
    let items = items.iter().map(|item| item.trim().to_owned());
    let items = Vec::from_iter(items.filter(|item| !item.is_empty()));
    Ok((!items.is_empty()).then_some(items))
}

fn text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(list(from)?.map(|items| items.join(" ")))
}

//! Looking across a user's conversations and memories, for what belongs to a project.

use crate::tables::projects;
use crate::{Result, User, names};

impl User {
    /// The projects that any of the user's conversations or memories belongs to, in no order.
    pub async fn projects(&self) -> Result<Vec<String>> {
        self.0.read(projects::names).await
    }

    /// The name of each conversation that has this [label](crate::Conversation::label), with its
    /// value, in no order.
    pub async fn labelled(&self, label: &str) -> Result<Vec<(String, String)>> {
        let label = names::checked("the label's name", label)?;
        let read = move |db: &_, owner| projects::labelled(db, owner, &label);
        self.0.read(read).await
    }
}

//! Generating data sets from a seed and the text banks in `templates`.

mod conversation;
mod data_plan;
mod project;
mod research;
mod rng;
mod series;
mod stories;
mod template;
#[cfg(test)]
mod tests;

pub use self::conversation::Recipe;
pub use self::data_plan::{DataPlan, Script};
use crate::{Dataset, Error};

impl DataPlan {
    /// Writes the cases. A case does not depend on how many are asked for.
    ///
    /// # Errors
    ///
    /// If a size is out of the script's range.
    pub fn generate(&self) -> Result<Dataset, Error> {
        match self.script {
            Script::Conversation => Recipe(self.clone()).generate(),
            Script::Research => research::generate(self),
            Script::Project => project::generate(self),
            Script::Recall => stories::recall::generate(self),
            Script::Checkpoints => stories::checkpoints::generate(self),
            Script::Lifecycle => stories::lifecycle::generate(self),
            Script::Isolation => stories::isolation::generate(self),
            Script::Memory => stories::memory::generate(self),
            Script::Decay => stories::decay::generate(self),
        }
    }
}

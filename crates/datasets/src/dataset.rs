use xxhash_rust::xxh3::Xxh3;

use crate::Case;

/// Conversations, each with the questions that test what is remembered of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub(crate) name: String,
    pub(crate) cases: Vec<Case>,
    /// What a reader left out or repaired. Not part of the hash.
    pub(crate) notes: Vec<String>,
}

impl Dataset {
    /// The set's name, for records.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The conversations.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The number of conversations.
    pub fn len(&self) -> usize {
        self.cases.len()
    }

    /// Whether there is no conversation.
    pub fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    /// A hash of every message and label, the same however the file was saved.
    pub fn hash(&self) -> String {
        let mut hasher = Xxh3::new();
        for case in &self.cases {
            hasher.update(&serde_json::to_vec(case).unwrap_or_default());
        }
        format!("{:032x}", hasher.digest128())
    }

    /// Keeps the first `count` conversations.
    #[must_use]
    pub fn first(mut self, count: usize) -> Self {
        self.cases.truncate(count);
        self
    }

    /// What the reader left out of the whole file or repaired, one line each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

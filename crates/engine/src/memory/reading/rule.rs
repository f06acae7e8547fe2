//! What a standing instruction is about.

use super::claim::choice;
use super::phrases::phrase;
use super::terms::Terms;

#[derive(Debug, Clone)]
pub(in crate::memory) struct Rule {
    /// Without the words that any rule may have.
    pub topic: Terms,
    /// The family of alternatives that it picks from, and the rest of its topic.
    pub choice: Option<(u64, Terms)>,
    pub forbids: bool,
    /// It allows something, and so may lift another rule.
    pub permits: bool,
    pub is_list: bool,
    /// Its figure is a bound, which another bound replaces, and not a name such as "port 80".
    pub is_limit: bool,
}

impl Rule {
    pub(super) fn read(text: &str, permits: bool) -> Self {
        let topic = phrase!("rule_wording").replace_all(text, " ");
        Self {
            topic: Terms::of(&topic),
            choice: choice(&topic),
            forbids: phrase!("forbids").is_match(text),
            permits,
            is_limit: phrase!("limit").is_match(text),
            is_list: phrase!("list_mark").is_match(topic.trim_matches([' ', ',', '，'])),
        }
    }
}

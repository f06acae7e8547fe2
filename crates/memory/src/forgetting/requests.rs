//! Forgetting what the user asks for in their own words.

use ctxmem_store::SearchOptions;

use super::{Forgotten, says_nothing};
use crate::learning::request_to_forget;
use crate::phrases::Phrases;
use crate::{Error, LongTermMemory, Memory, Place};

const MAX_MATCHES: usize = 5;
/// A match that scores less than this part of the best one is about something else.
const MIN_SHARE: f32 = 0.5;
const MAX_WORDS_BYTES: usize = 1_000;

impl LongTermMemory {
    /// The memories that `message` may want forgotten, best first. There are none unless it has a
    /// wording such as "forget that I".
    pub async fn may_forget(&self, place: &Place, message: &str) -> Result<Vec<Memory>, Error> {
        let Some(request) = request_to_forget(message) else {
            return Ok(Vec::new());
        };
        let visible = self.visible_from(place);
        let found = self.search(request, &visible, MAX_MATCHES).await?;
        let best = found.first().map_or(0.0, |hit| hit.score);
        let close = found
            .into_iter()
            .filter(|hit| hit.score >= best * MIN_SHARE);
        Ok(close.map(|hit| hit.memory).collect())
    }

    /// [Forgets](Self::forget) a statement by its `words`, with the memories that have them. They
    /// must stand in a memory or a stored message.
    pub async fn forget_words(&self, words: &str) -> Result<Forgotten, Error> {
        if says_nothing(words) || words.len() > MAX_WORDS_BYTES {
            return Err(Error::input("give the words of one statement to forget"));
        }
        let all = self.current().with_history();
        let holding = self.memories.completing(words, &all, usize::MAX).await?;
        let wanted = Phrases::of([words]);
        let has_them = |text: &str| !wanted.spans(text).is_empty();
        let holding = holding.iter().filter(|memory| has_them(&memory.text));
        let ids = Vec::from_iter(holding.map(|memory| memory.id));
        let said = self.user.search(words, &SearchOptions::new(8)).await?;
        if ids.is_empty() && !said.iter().any(|found| has_them(found.message.text())) {
            return Err(Error::input(
                "nothing that is stored has those words: copy them exactly",
            ));
        }
        self.forget_all(&ids, Some(words), false).await
    }

    /// Hides forgotten `words` in what has been stored since.
    pub async fn hide_words(&self, words: &str) -> Result<Forgotten, Error> {
        self.forget_all(&[], Some(words), false).await
    }
}

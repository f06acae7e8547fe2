//! Seeded text in made-up words, whose frequencies fall off as those of a language do.

use ctxmem_message::{Message, Timestamp};

const VOCABULARY: f64 = 30_000.0;
/// The commonest words of a language are stop words, which are not indexed.
pub(crate) const COMMONEST: usize = 30;
const MINUTES_BETWEEN_SITTINGS: usize = 600;
const SITTING: usize = 40;

/// The word of this rank in frequency.
pub(crate) fn word(rank: usize) -> String {
    let (consonants, vowels) = (b"bdfgklmnprstvz", b"aiou");
    let mut rest = rank * 7919 % 175_616;
    let mut word = String::new();
    for _ in 0..3 {
        word.extend([consonants[rest % 14], vowels[rest / 14 % 4]].map(char::from));
        rest /= 56;
    }
    word
}

pub(crate) struct Corpus(pub(crate) fastrand::Rng);

impl Corpus {
    pub(crate) fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// Zipf's law: the chance of a rank is inverse to it.
    pub(crate) fn sentence(&mut self, words: usize) -> String {
        let first = COMMONEST as f64;
        let mut rank = || (first * (VOCABULARY / first).powf(self.0.f64())) as usize;
        let words: Vec<_> = (0..words).map(|_| word(rank())).collect();
        words.join(" ") + "."
    }

    /// A user's short messages and an assistant's longer ones, in sessions.
    pub(crate) fn chat(&mut self, length: usize) -> Vec<Message> {
        let message = |index: usize| {
            let message = if index.is_multiple_of(2) {
                let words = self.0.usize(4..16);
                Message::user(self.sentence(words))
            } else {
                let sentences: Vec<_> =
                    (0..self.0.usize(1..5)).map(|_| self.sentence(10)).collect();
                Message::assistant(sentences.join(" "))
            };
            let minutes = index + index / SITTING * MINUTES_BETWEEN_SITTINGS;
            let time = Timestamp::from_second(1_704_067_200 + 60 * minutes as i64);
            message.with_timestamp(time.unwrap_or_default())
        };
        (0..length).map(message).collect()
    }
}

//! Seeded text whose words are as unevenly common as those of a language.

use ctxmem_message::{Message, Timestamp};

const SYLLABLES: [&str; 16] = [
    "ba", "de", "ki", "lo", "mu", "na", "po", "ru", "sa", "ti", "vo", "wa", "zu", "fe", "go", "hi",
];
const VOCABULARY: f64 = 50_000.0;

pub(crate) struct Talk {
    random: fastrand::Rng,
    said: i64,
}

impl Talk {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            said: 0,
        }
    }

    /// The word of rank n comes up about 1/n as often as the commonest.
    fn word(&mut self) -> String {
        let rank = VOCABULARY.powf(self.random.f64()) as usize;
        [0, 4, 8, 12]
            .map(|shift| SYLLABLES[rank >> shift & 15])
            .concat()
    }

    pub(crate) fn words(&mut self, count: usize) -> String {
        (0..count)
            .map(|_| self.word())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The next message. Some hold a rule or a path, so that the kept facts fill up.
    pub(crate) fn message(&mut self) -> Message {
        let message = match (self.said % 2, self.random.u8(..40)) {
            (0, 0) => Message::user(format!("Never change the {}.", self.words(3))),
            (0, 1..=3) => Message::user(format!(
                "Look at src/{}.rs for {}.",
                self.word(),
                self.words(4)
            )),
            (0, _) => Message::user(format!("What about the {}?", self.words(8))),
            _ => Message::assistant(format!("{}. {}.", self.words(10), self.words(10))),
        };
        self.said += 1;
        let seconds = 1_600_000_000 + self.said * 60 + self.said / 40 * 36_000;
        message.with_timestamp(Timestamp::from_second(seconds).unwrap_or_default())
    }

    pub(crate) fn vector(&mut self, length: usize) -> Vec<f32> {
        let vector: Vec<f32> = (0..length).map(|_| self.random.f32() - 0.5).collect();
        let norm = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        vector.into_iter().map(|x| x / norm).collect()
    }
}

//! Tombstones of version 1, which hash what the parser read in a text.
//!
//! Nothing writes them any more, and this runs only for a user who has some. It is the one part of
//! forgetting that needs `reading`, whose output for a text must stay as it is while this is here.

use xxhash_rust::xxh3::xxh3_128;

use crate::memory::reading::{Meaning, Terms, bare, parts_of_note};

/// Hashes of the wording of `text`, and of each fact in it however that is worded.
pub(super) fn hashes(text: &str) -> Vec<u128> {
    let terms = |terms: &Terms| {
        let words = terms.words.iter().map(u64::to_string);
        words
            .chain(terms.figures.iter().cloned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut keys = vec![bare(text)];
    for part in parts_of_note(text) {
        if let Some(read) = &part.particular {
            let about = Terms::union([&read.subject, &read.verb]);
            let (about, gist) = (terms(&about), terms(&read.gist()));
            keys.push(format!("{about}={gist}|{}", read.is_denied));
        }
        keys.push(match &part.meaning {
            Meaning::Claim(claim) if !claim.value.is_empty() => {
                let (key, value) = (terms(&claim.key), terms(&claim.value));
                format!("{}|{key}|{value}|{}", claim.subject(), claim.is_denied)
            }
            Meaning::Rule(rule) if !rule.topic.is_empty() => {
                format!("{}|{}|{}", terms(&rule.topic), rule.forbids, rule.permits)
            }
            _ => bare(&part.text),
        });
    }
    keys.iter().map(|key| xxh3_128(key.as_bytes())).collect()
}

//! Synthetic negatives.
//!
//! The labelled sentences are short and tidy, and a third of them are instructions. Real chats are
//! full of run-on sentences, scraps and pasted text, and hardly any of those is one. Without such
//! negatives, a few words that happen to occur in instructions lift any sentence to the top.

use std::collections::BTreeMap;

use ctxmem_extract::scorer::training::Features;

use crate::data::{Class, Example};
use crate::random::Random;

const MAX_FRAGMENT_WORDS: usize = 6;
const MAX_JUMBLE_WORDS: usize = 14;

/// New negatives, each made from sentences of one language.
pub(crate) fn negatives(examples: &[&Example], random: &mut Random) -> Vec<(Features, Class)> {
    let mut languages = BTreeMap::<_, Vec<_>>::new();
    for &example in examples {
        languages
            .entry(&example.language)
            .or_default()
            .push(example);
    }
    let mut made = Vec::new();
    let mut add = |text: String, class| made.push((Features::of(&text), class));
    for all in languages.values() {
        let vocabulary: Vec<_> = all.iter().flat_map(|e| words(&e.text)).collect();
        let others = all.iter().filter(|e| e.class == Class::Other);
        let others: Vec<_> = others.map(|e| e.text.as_str()).collect();
        if others.is_empty() {
            continue;
        }
        for example in all.iter().filter(|e| e.class != Class::Instruction) {
            add(
                run_on(&example.text, random.pick(&others), random),
                example.class,
            );
        }
        for other in &others {
            add(splice(other, random.pick(&others), random), Class::Other);
            add(fragment(other, random), Class::Other);
            add(jumble(&vocabulary, random), Class::Other);
        }
    }
    made
}

/// The words of a text that is not empty, with their spaces. Chinese and Japanese have no spaces,
/// and are cut into characters.
fn words(text: &str) -> Vec<&str> {
    let spaced = text.contains(' ');
    text.split_inclusive(|c| c == ' ' || (!spaced && ctxmem_text::is_cjk(c)))
        .collect()
}

fn run_on(first: &str, second: &str, random: &mut Random) -> String {
    let first = first.trim_end_matches(['.', '?', '!', '。', '？', '！']);
    format!(
        "{first}{}{}",
        random.pick(&[" ", ", "]),
        second.to_lowercase()
    )
}

/// The start of one sentence and the end of another.
fn splice(first: &str, second: &str, random: &mut Random) -> String {
    let (first, second) = (words(first), words(second));
    let start = first[..=random.below(first.len())].concat();
    format!("{start} {}", second[random.below(second.len())..].concat())
}

fn fragment(text: &str, random: &mut Random) -> String {
    let words = words(text);
    let rest = &words[random.below(words.len())..];
    let length = 1 + random.below(MAX_FRAGMENT_WORDS);
    rest[..length.min(rest.len())].concat()
}

/// Words in no order, those of instructions among them.
fn jumble(vocabulary: &[&str], random: &mut Random) -> String {
    let length = 1 + random.below(MAX_JUMBLE_WORDS);
    let words: Vec<_> = (0..length).map(|_| random.pick(vocabulary)).collect();
    words.join(" ")
}

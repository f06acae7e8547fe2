//! Values so distinctive that any mention of them gives the fact away.

use std::ops::RangeInclusive;

use ctxmem_text::is_cjk;

use crate::memory::reading::Terms;

const LEAST_DIGITS_IN_A_CODE: usize = 4;
/// A shorter plain number may well be an amount or a year that has nothing to do with the fact.
const LEAST_DIGITS_ALONE: usize = 6;
const SHORTEST_SECRET: usize = 10;
const YEARS: RangeInclusive<u32> = 1900..=2100;
/// Two characters and their pair.
const TERMS_IN_A_CHINESE_WORD: usize = 3;

/// The codes, long numbers and addresses in `text` that are a part of `value`.
pub(super) fn distinctive<'a>(text: &'a str, value: &'a Terms) -> impl Iterator<Item = &'a str> {
    words_within(text, value, is_distinctive)
}

/// The numbers in `text`, a part of `value`, that give it away only where they stand alone.
pub(super) fn short_codes<'a>(text: &'a str, value: &'a Terms) -> impl Iterator<Item = &'a str> {
    words_within(text, value, |word| {
        (LEAST_DIGITS_IN_A_CODE..LEAST_DIGITS_ALONE).contains(&word.len())
            && (word.parse::<u32>()).is_ok_and(|code| code % 100 != 0 && !YEARS.contains(&code))
    })
}

/// With a word at most beside it in `sentence`, a value of so many `terms` is about nothing else.
pub(super) fn stands_alone(terms: usize, sentence: &str) -> bool {
    let one_word = if sentence.contains(is_cjk) {
        TERMS_IN_A_CHINESE_WORD
    } else {
        1
    };
    Terms::of(sentence).len() <= terms + one_word
}

/// The shape is tested first, since reading a word's terms costs far more.
fn words_within<'a>(
    text: &'a str,
    value: &'a Terms,
    has_shape: fn(&str) -> bool,
) -> impl Iterator<Item = &'a str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_@.+".contains(c));
    let words = words.map(|word| word.trim_matches(['-', '_', '.', '+']));
    words.filter(move |word| has_shape(word) && Terms::of(word).is_within(value))
}

fn is_distinctive(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    if word.contains(|c: char| c.is_ascii_alphabetic()) {
        return digits >= LEAST_DIGITS_IN_A_CODE
            || word.len() >= SHORTEST_SECRET && (digits > 0 || word.contains('@'));
    }
    let is_date = word.parse::<jiff::civil::Date>().is_ok();
    digits >= LEAST_DIGITS_ALONE && !is_date && !word.ends_with("000")
}

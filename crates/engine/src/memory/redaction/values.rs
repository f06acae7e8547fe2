//! Values so distinctive that any mention of them gives the fact away.

use crate::memory::reading::Terms;

const LEAST_DIGITS_IN_A_CODE: usize = 4;
/// A shorter plain number may well be an amount or a year that has nothing to do with the fact.
const LEAST_DIGITS_ALONE: usize = 6;
const SHORTEST_SECRET: usize = 10;

/// The codes, long numbers and addresses in `text` that are a part of `value`.
pub(super) fn distinctive<'a>(text: &'a str, value: &'a Terms) -> impl Iterator<Item = &'a str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_@.+".contains(c));
    let words = words.map(|word| word.trim_matches(['-', '_', '.', '+']));
    words.filter(|word| is_distinctive(word) && Terms::of(word).is_within(value))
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

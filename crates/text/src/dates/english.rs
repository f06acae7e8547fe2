//! Dates in English, and in the form 2024-05-03.

use std::sync::LazyLock;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::period::{Period, Unit, is_year};
use crate::WordLists;

const CALENDAR: WordLists = WordLists::new(include_str!("../../words/calendar.txt"));

pub(super) fn periods(text: &str, today: Date) -> impl Iterator<Item = Period> {
    let words: Vec<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(|word| !matches!(*word, "" | "of" | "the"))
        .collect();
    let mut next = 0;
    std::iter::from_fn(move || {
        while next < words.len() {
            let rest = &words[next..];
            let found = calendar(rest, today).or_else(|| relative(rest, today));
            next += found.map_or(1, |(_, length)| length);
            if let Some((period, _)) = found {
                return Some(period);
            }
        }
        None
    })
}

/// A calendar date at the start of `words`, and how many words it takes.
fn calendar(words: &[&str], today: Date) -> Option<(Period, usize)> {
    let word = |at: usize| words.get(at).copied().unwrap_or("");
    if let Some(date) = word(0).get(..10).and_then(|start| start.parse().ok()) {
        return Some((Period::around(date, Unit::Day), 1));
    }
    let leads_in = |word| named("preposition", word).is_some();
    let (month, day, length) = match (named("month", word(0)), named("month", word(1))) {
        (Some(month), _) if day(word(1)).is_some() => (month, day(word(1)), 2),
        (Some(month), _) if year(word(1)).is_some() => (month, None, 1),
        (_, Some(month)) if day(word(0)).is_some() => (month, day(word(0)), 2),
        // "May" and "march" are verbs too, so a bare month needs a word that leads into it.
        (_, Some(month)) if leads_in(word(0)) && day(word(2)).is_none() => (month, None, 2),
        _ if leads_in(word(0)) => return Some((Period::year(year(word(1))?)?, 2)),
        _ => return None,
    };
    let year = year(word(length));
    let period = Period::in_month(year, month as i32 + 1, day, today)?;
    Some((period, length + usize::from(year.is_some())))
}

fn relative(words: &[&str], today: Date) -> Option<(Period, usize)> {
    let ago = |count, unit| Period::ago(count, unit, today);
    Some(match *words {
        ["day", "before", "yesterday", ..] => (ago(2, Unit::Day)?, 3),
        ["yesterday", ..] => (ago(1, Unit::Day)?, 1),
        ["last", "night", ..] => (ago(1, Unit::Day)?, 2),
        ["earlier", "today", ..] | ["this", "morning", ..] => (ago(0, Unit::Day)?, 2),
        ["last" | "past", "weekend", ..] => (Period::last_weekend(today)?, 2),
        ["last" | "on", day, ..] if named("weekday", day).is_some() => {
            (Period::weekday(named("weekday", day)?, today)?, 2)
        }
        // "The last week of May" is not last week.
        [_, _, month, ..] if named("month", month).is_some() => return None,
        ["this", word, ..] => (ago(0, unit(word)?)?, 2),
        ["last", word, ..] if unit(word).is_some() => (ago(1, unit(word)?)?, 2),
        ["past", word, ..] if unit(word).is_some() => (Period::past(1, unit(word)?, today)?, 2),
        ["last" | "past", number, word, ..] => {
            (Period::past(count(number)?, unit(word)?, today)?, 3)
        }
        [number, word, "ago", ..] => (ago(count(number)?, unit(word)?)?, 3),
        _ => return None,
    })
}

/// The position of `word` in one list of the calendar file.
fn named(list: &str, word: &str) -> Option<usize> {
    static POSITIONS: LazyLock<FxHashMap<(&str, &str), usize>> = LazyLock::new(|| {
        let mut all = FxHashMap::default();
        for list in ["month", "weekday", "count", "preposition"] {
            for (position, names) in CALENDAR.words(list).enumerate() {
                all.extend(names.split('/').map(|name| ((list, name), position)));
            }
        }
        all
    });
    POSITIONS.get(&(list, word)).copied()
}

fn day(word: &str) -> Option<i32> {
    let mut endings = ["st", "nd", "rd", "th"].into_iter();
    let digits = endings
        .find_map(|ending| word.strip_suffix(ending))
        .unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

fn year(word: &str) -> Option<i32> {
    word.parse().ok().filter(is_year)
}

fn count(word: &str) -> Option<i32> {
    let spelled = || named("count", word).map(|place| place as i32 + 1);
    word.parse::<u16>().ok().map(i32::from).or_else(spelled)
}

fn unit(word: &str) -> Option<Unit> {
    match word.strip_suffix('s').unwrap_or(word) {
        "day" => Some(Unit::Day),
        "week" => Some(Unit::Week),
        "month" => Some(Unit::Month),
        "year" => Some(Unit::Year),
        _ => None,
    }
}

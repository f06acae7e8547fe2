//! The banks' template language, which `templates/conversation/README.md` describes.

use std::collections::BTreeMap;

use crate::Error;
use crate::generate::rng::Rng;

/// Named lists of alternatives, written `a|b|c`.
pub(super) type Slots = BTreeMap<String, String>;

/// What the slots have been filled with so far, so that a reply agrees with its question.
pub(super) type Scope = BTreeMap<String, String>;

pub(super) fn expand(
    template: &str,
    slots: &Slots,
    scope: &mut Scope,
    rng: &mut Rng,
) -> Result<String, Error> {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('<') {
        let end = outside_brackets(after, b'>')
            .next()
            .ok_or_else(|| Error(format!("the template {template:?} has an open `<`")))?;
        text += before;
        text += &gap(&after[..end], slots, scope, rng)?;
        rest = &after[end + 1..];
    }
    Ok(text + rest)
}

fn gap(gap: &str, slots: &Slots, scope: &mut Scope, rng: &mut Rng) -> Result<String, Error> {
    if gap.contains('|') {
        return expand(alternative(gap, rng), slots, scope, rng);
    }
    if let Some((min, max)) = gap.split_once('-')
        && let (Ok(from), Ok(to)) = (min.parse(), max.parse())
    {
        return Ok(format!("{:01$}", rng.between(from, to), min.len()));
    }
    if let Some((name, times)) = gap.split_once('*')
        && let Ok(times) = times.parse()
    {
        return (0..times).map(|_: u8| draw(name, slots, rng)).collect();
    }
    if let Some(filled) = scope.get(gap) {
        return Ok(filled.clone());
    }
    let name = gap.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut filled = draw(name, slots, rng)?;
    for _ in 0..8 {
        if scope.values().any(|other| *other == filled) {
            filled = draw(name, slots, rng)?;
        }
    }
    scope.insert(gap.to_owned(), filled.clone());
    Ok(filled)
}

fn draw(name: &str, slots: &Slots, rng: &mut Rng) -> Result<String, Error> {
    let list = slots
        .get(name)
        .ok_or_else(|| Error(format!("the text banks have no slot {name:?}")))?;
    expand(alternative(list, rng), slots, &mut Scope::new(), rng)
}

fn alternative<'a>(list: &'a str, rng: &mut Rng) -> &'a str {
    let ends: Vec<usize> = outside_brackets(list, b'|').chain([list.len()]).collect();
    let chosen = rng.below(ends.len());
    let start = chosen.checked_sub(1).map_or(0, |before| ends[before] + 1);
    &list[start..ends[chosen]]
}

/// The places of `wanted` that are in no `<…>`.
fn outside_brackets(text: &str, wanted: u8) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        let found = depth == 0 && byte == wanted;
        match byte {
            b'<' => depth += 1,
            b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        found.then_some(at)
    })
}

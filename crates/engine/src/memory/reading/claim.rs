//! What one clause claims: whose what is what.

use crate::memory::statements::alternatives;
use ctxmem_text::is_cjk;
use regex::Captures;

use super::owner::Owner;
use super::phrases::phrase;
use super::predicate::Predicate;
use super::slots::{Holds, Mode, SLOTS, Slot, Wording};
use super::terms::Terms;

/// What sort of value it is. Values of different sorts can both be true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::memory) enum Shape {
    Named,
    /// "A small firm".
    Described,
    Region,
    Neighbourhood,
    /// Whom one works "for", which may be a person at the firm that one works "at".
    Served,
}

#[derive(Debug, Clone)]
pub(in crate::memory) struct Claim {
    pub owner: Owner,
    pub slot: &'static Slot,
    /// Which figure, favourite or detail it is.
    pub key: Terms,
    /// The heart of the value.
    pub value: Terms,
    /// The value with all that the clause adds to it.
    pub detail: Terms,
    /// The parts of a value that is a list.
    pub items: Vec<String>,
    /// A value that it says was given up.
    pub given_up: Terms,
    /// The family of alternatives that the value is from, and the rest of the value.
    pub choice: Option<(u64, Terms)>,
    pub shape: Shape,
    /// The condition that it holds under, such as "when I travel".
    pub setting: Terms,
    /// The employer that a job names.
    pub workplace: Terms,
    pub is_long_ago: bool,
    pub is_denied: bool,
    /// It says that something is no longer as it was.
    pub is_change: bool,
    /// It tells of something that has happened, which stays true whenever it happened.
    pub has_happened: bool,
    /// It says "also".
    pub is_addition: bool,
    /// Its wording allows for other values beside it.
    pub is_weak: bool,
}

impl Claim {
    /// What `predicate` says of `owner`, if the table of slots knows the wording.
    pub(super) fn read(owner: &Owner, predicate: &Predicate) -> Option<Self> {
        let has_chinese = predicate.plain.contains(is_cjk);
        let impersonal = predicate.plain.strip_prefix("* ");
        let opens_in_english = !impersonal.unwrap_or(&predicate.plain).starts_with(is_cjk);
        // A pattern that cannot match is never compiled.
        let applies = |wording: &&Wording| {
            (wording.is_impersonal || impersonal.is_none())
                && if wording.is_chinese {
                    has_chinese
                } else {
                    opens_in_english
                }
        };
        SLOTS.iter().find_map(|slot| {
            slot.wordings.iter().filter(applies).find_map(|wording| {
                let text = match wording.mode {
                    Mode::Asks => return None,
                    Mode::Is | Mode::Weak => &predicate.affirmed,
                    Mode::Now | Mode::Not | Mode::End => &predicate.plain,
                };
                let found = wording.pattern().captures(text)?;
                Self::from_match(owner, slot, wording.mode, predicate, text, &found)
            })
        })
    }

    fn from_match(
        owner: &Owner,
        slot: &'static Slot,
        mode: Mode,
        predicate: &Predicate,
        text: &str,
        found: &Captures<'_>,
    ) -> Option<Self> {
        let group = |name| found.name(name).map_or("", |part| part.as_str().trim());
        let (key, whole) = (group("k"), group("v"));
        let details = match slot.holds {
            Holds::Exact => phrase!("reasons"),
            _ => phrase!("details"),
        };
        let details = details.find(whole).filter(|at| at.start() > 0);
        let value = details.map_or(whole, |details| &whole[..details.start()]);
        let is_vague = !whole.is_empty() && phrase!("vague").is_match(whole);
        let is_misread = match slot.name {
            "home" => phrase!("not_a_place").is_match(value),
            "job" => phrase!("amateur").is_match(whole),
            "name" => phrase!("not_a_name").is_match(whole),
            "likes" | "preference" => phrase!("pointed_at").is_match(whole),
            _ => false,
        };
        if is_vague || is_misread || phrase!("about_the_talk").is_match(key) {
            return None;
        }
        let detail = found.name("v").map_or("", |value| &text[value.start()..]);
        let mut claim = Self {
            owner: owner.clone(),
            slot,
            key: Terms::of(key),
            value: Terms::of(value),
            detail: Terms::of(detail),
            items: items(slot, value, detail),
            given_up: Terms::of(group("old")),
            choice: choice(value),
            shape: match shape(value) {
                Shape::Named if text[..text.len() - detail.len()].ends_with(" for ") => {
                    Shape::Served
                }
                shape => shape,
            },
            setting: Terms::default(),
            workplace: workplace(slot, whole),
            is_long_ago: predicate.is_long_ago,
            is_denied: match mode {
                Mode::Not | Mode::End => true,
                Mode::Now => false,
                _ => predicate.is_denied,
            },
            is_change: predicate.is_change || matches!(mode, Mode::Now | Mode::End),
            has_happened: matches!(mode, Mode::Now | Mode::End),
            is_addition: predicate.is_addition,
            is_weak: mode == Mode::Weak,
        };
        // "My dog died" ends "I have a dog".
        if mode == Mode::End && whole.is_empty() && slot.name == "belongings" {
            claim.value = Terms::of(owner.relation);
            claim.detail = Terms::of(&format!("{} {}", owner.relation, owner.mark));
            claim.owner = Owner::default();
        }
        (whole.is_empty() || !claim.detail.is_empty() || slot.name == "name").then_some(claim)
    }

    /// Whether its slot is for any subject, which its key names.
    pub(in crate::memory) fn is_open(&self) -> bool {
        matches!(self.slot.name, "detail" | "figure")
    }

    pub(in crate::memory) fn subject(&self) -> String {
        self.owner.subject(self.slot.name)
    }

    /// The subjects under which something that it replaces may be stored.
    pub(in crate::memory) fn related_subjects(&self) -> impl Iterator<Item = String> {
        let other = match self.slot.name {
            "employer" => Some("job"),
            "decision" => Some("tools"),
            _ => None,
        };
        let other = other.map(|slot| self.owner.subject(slot));
        other.into_iter().chain([self.subject()])
    }
}

fn items(slot: &Slot, value: &str, detail: &str) -> Vec<String> {
    let split = |list| phrase!("list_mark").split(list).map(Into::into).collect();
    if slot.holds != Holds::Counted {
        return split(value);
    }
    // "A cat named Luna and a dog" lists two things, and "a cat, which is old" one.
    let mut things: Vec<String> = split(detail);
    things.retain(|thing| phrase!("one_of_a_list").is_match(thing));
    things
}

fn workplace(slot: &Slot, value: &str) -> Terms {
    let named = phrase!("at_workplace").captures(value);
    let named = named.filter(|_| slot.name == "job");
    named.map_or_else(Terms::default, |found| Terms::of(&found["v"]))
}

fn shape(value: &str) -> Shape {
    if phrase!("region").is_match(value) {
        Shape::Region
    } else if phrase!("neighbourhood").is_match(value) {
        Shape::Neighbourhood
    } else if phrase!("article").is_match(value) && !value.contains(char::is_uppercase) {
        Shape::Described
    } else {
        Shape::Named
    }
}

/// The family of the first alternative that `text` names, and what it says besides.
pub(super) fn choice(text: &str) -> Option<(u64, Terms)> {
    let found = alternatives(text);
    let family = found.first()?.0;
    let mut rest = text.to_owned();
    for (_, span) in found.into_iter().filter(|(other, _)| *other == family) {
        rest.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    Some((family, Terms::of(&rest)))
}

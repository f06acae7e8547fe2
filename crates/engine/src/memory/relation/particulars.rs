//! How one plain statement with a value bears on another.

use super::Relation::{self, Extends, MayReplace, Repeats, Replaces, Unrelated};
use super::{NEW_FIGURE, NEW_VALUE, OPPOSITE};
use crate::memory::reading::phrases::phrase;
use crate::memory::reading::{Lasts, Particular, Sort, Terms, Value};

pub(super) fn relate(new: &Particular, old: &Particular) -> Relation {
    if new.subject != old.subject || new.verb != old.verb {
        let is_meant = new.is_change && !new.is_denied && is_short_for(new, old);
        return match is_meant && succession(new, old).is_some() {
            true => MayReplace,
            false => Unrelated,
        };
    }
    if new.is_denied != old.is_denied {
        let is_same = new.gist().nests_with(&old.gist());
        return if is_same {
            Replaces(OPPOSITE)
        } else {
            Unrelated
        };
    }
    match (says_no_more(new, old), says_no_more(old, new)) {
        (true, _) => Repeats,
        (_, true) => Extends,
        _ if new.is_denied => Unrelated,
        _ => succession(new, old).map_or(Unrelated, Replaces),
    }
}

fn says_no_more(one: &Particular, other: &Particular) -> bool {
    let is_known = |value: &Value| other.value(value.sort).is_some_and(|v| value.is_within(v));
    one.values.iter().all(is_known) && (one.rest.is_empty() || one.rest.is_within(&other.rest))
}

/// Whether "the port" may be that of "our staging server runs on port 80". "The wedding" is not
/// "the wedding rehearsal".
fn is_short_for(new: &Particular, old: &Particular) -> bool {
    new.subject.is_within(&old.topic())
        && (new.verb.is_empty() || new.verb == old.verb)
        && (new.head == old.head || new.head.is_within(&old.rest))
}

/// Why `new` replaces `old`, if it does, given that they have one subject.
fn succession(new: &Particular, old: &Particular) -> Option<&'static str> {
    if new.is_addition || old.is_addition && !new.is_change {
        return None;
    }
    match (new.lasts, old.lasts) {
        (Lasts::Always, _) | (_, Lasts::Always) => None,
        (Lasts::UntilRecounted, _) | (_, Lasts::UntilRecounted) => {
            is_recount(new, old).then_some(NEW_FIGURE)
        }
        (Lasts::UntilChanged, _) if !new.is_change => None,
        _ => {
            let value = new.values.iter().find(|value| displaces(value, new, old))?;
            Some(match value.sort {
                Sort::Number => NEW_FIGURE,
                _ => NEW_VALUE,
            })
        }
    }
}

/// "I have read 12 books" after "I have read 9 books".
fn is_recount(new: &Particular, old: &Particular) -> bool {
    [Sort::Number, Sort::Clock].into_iter().any(|sort| {
        let (ours, theirs) = (all_but(new, &[sort]), all_but(old, &[sort]));
        let is_alike = ours == theirs || new.is_change && ours.nests_with(&theirs);
        let values = new.value(sort).zip(old.value(sort));
        is_alike && values.is_some_and(|(a, b)| differ(a, b))
    })
}

/// Whether `value` of `new` takes the place of one of `old`.
fn displaces(value: &Value, new: &Particular, old: &Particular) -> bool {
    // "Moved to 10" and "moved to Leeds" do not show what sort of value they give.
    let loosely = match value.sort {
        Sort::Number if new.is_change && new.rest.is_empty() => old.value(Sort::Clock),
        Sort::Name if new.is_change && new.verb.is_empty() => old.value(Sort::Place),
        _ => None,
    };
    let Some(former) = old.value(value.sort).or(loosely) else {
        return false;
    };
    let is_region = |value: &Value| phrase!("region").is_match(&value.text);
    let may_hold_both = match value.sort {
        // A project uses many things, and a town lies in a country.
        Sort::Name | Sort::Place if !new.verb.is_empty() && !new.is_change => true,
        Sort::Name => {
            !new.verb.is_empty() || !(new.is_change || new.is_equation && old.is_equation)
        }
        Sort::Place => is_region(value) != is_region(former) && !new.is_change,
        _ => false,
    };
    // "Runs on port 80" and "runs on Node 22" measure different things.
    let skipped = [value.sort, former.sort, Sort::Date, Sort::Clock];
    let (ours, theirs) = (all_but(new, &skipped), all_but(old, &skipped));
    let is_alike = ours.is_empty() || theirs.is_empty() || ours.nests_with(&theirs);
    differ(value, former) && is_alike && !may_hold_both
}

fn differ(a: &Value, b: &Value) -> bool {
    !a.is_within(b) && !b.is_within(a)
}

/// What is said of the subject, less the values of these sorts.
fn all_but(particular: &Particular, sorts: &[Sort]) -> Terms {
    let values = particular.values.iter();
    let others = values.filter(|value| !sorts.contains(&value.sort));
    Terms::union(others.map(|value| &value.terms).chain([&particular.rest]))
}

//! How a new statement bears on an old one. In doubt both stay: a wrong replacement hides a fact.

mod particulars;

use ctxmem_store::Kind;

use super::reading::phrases::phrase;
use super::reading::{Claim, Holds, Lasts, Meaning, Part, Rule, Shape, Terms, bare, is_copy};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Relation {
    Unrelated,
    /// It says the same, in as many words or fewer.
    Repeats,
    /// It says the same and more.
    Extends,
    /// With the reason, which quotes neither text.
    Replaces(&'static str),
    /// It changes a value that it names only in part, so it counts if no other could be meant.
    MayReplace,
    /// It takes one item off a list, and this text is what is left.
    Narrows(String),
}

use Relation::{Extends, MayReplace, Narrows, Repeats, Replaces, Unrelated};

const NEW_FIGURE: &str = "a new figure for the same thing";
const NEW_VALUE: &str = "a new value for something that has one at a time";
const OPPOSITE: &str = "it says the opposite";

pub(super) fn relate(new: &Part, old: &Part) -> Relation {
    if is_copy(&new.text, &old.text) {
        return Repeats;
    }
    let both = new.particular.as_deref().zip(old.particular.as_deref());
    let by_value = || both.map(|(new, old)| particulars::relate(new, old));
    match (&new.meaning, &old.meaning) {
        (Meaning::Claim(ours), Meaning::Claim(theirs)) => {
            let by_slot = claims(ours, theirs, &old.text);
            let is_count = both.is_some_and(|(new, _)| new.lasts == Lasts::UntilRecounted);
            // The other slots know better than grammar does which values can stand side by side.
            let is_for_grammar = ours.is_open() && theirs.is_open()
                || is_count && theirs.slot.holds == Holds::Many && by_slot == Unrelated;
            match by_value().filter(|_| is_for_grammar) {
                Some(MayReplace) if by_slot != Unrelated => by_slot,
                None | Some(Unrelated) => by_slot,
                Some(relation) => relation,
            }
        }
        (Meaning::Rule(new), Meaning::Rule(old)) => rules(new, old),
        (Meaning::Plain(_), Meaning::Plain(_)) => {
            by_value().unwrap_or_else(|| remarks(&new.text, &old.text))
        }
        _ => by_value().unwrap_or(Unrelated),
    }
}

fn claims(new: &Claim, old: &Claim, old_text: &str) -> Relation {
    let marks = [&new.owner.mark, &old.owner.mark];
    let same_owner = new.owner.relation == old.owner.relation
        && (marks[0] == marks[1] || marks.iter().any(|mark| mark.is_empty()));
    if !same_owner || new.setting != old.setting {
        return Unrelated;
    }
    let gave_it_up = !old.is_denied && !new.given_up.is_empty() && new.given_up == old.value;
    if gave_it_up && (new.slot.name == old.slot.name || new.has_happened) {
        return Replaces("it was given up for something else");
    }
    if new.slot.name == "employer" && !old.workplace.is_empty() {
        let has_left = new.value.nests_with(&old.workplace) == new.is_denied;
        let is_sure = has_left && new.is_change && !new.is_addition && !new.is_long_ago;
        return if is_sure {
            Replaces(NEW_VALUE)
        } else {
            Unrelated
        };
    }
    let is_a_switch = new.slot.name == "decision" && new.is_change && !new.is_addition;
    if is_a_switch
        && old.slot.name == "tools"
        && !old.is_denied
        && !new.is_denied
        && new.choice.is_some()
        && new.choice == old.choice
        && new.value != old.value
    {
        return Replaces("it picks another of the same alternatives");
    }
    if new.slot.name != old.slot.name {
        let acquired = old.slot.name == "event" && new.slot.name == "belongings";
        let is_gone = acquired && new.is_denied && new.has_happened && ends(new, old);
        return if is_gone {
            Replaces(OPPOSITE)
        } else {
            Unrelated
        };
    }
    if new.key != old.key {
        let is_meant = new.is_change
            && new.slot.kind == Kind::Decision
            && new.key.is_within(&old.key)
            && new.value != old.value;
        return if is_meant { MayReplace } else { Unrelated };
    }
    if new.is_denied != old.is_denied {
        return contradiction(new, old, old_text);
    }
    let same_value = match new.slot.holds {
        Holds::Exact => new.value == old.value,
        _ => new.value == old.value || new.value.nests_with(&old.value),
    };
    if same_value {
        return match (
            new.detail.is_within(&old.detail),
            old.detail.is_within(&new.detail),
        ) {
            (true, _) if marks[0].len() > marks[1].len() => Extends,
            (true, _) => Repeats,
            (_, true) => Extends,
            _ => Unrelated,
        };
    }
    // Of two friends, each has a home of their own.
    let is_sure_owner = !new.owner.is_one_of_many
        || marks[0] == marks[1] && !marks[0].is_empty() && new.slot.name != "name"
        || new.is_change && !matches!(new.owner.relation, "friend" | "colleague");
    let is_beside = new.is_addition || old.is_addition || new.has_happened && new.is_long_ago;
    if new.is_denied || is_beside || !is_sure_owner {
        return Unrelated;
    }
    succession(new, old, old_text)
}

/// Two different values of one subject.
fn succession(new: &Claim, old: &Claim, old_text: &str) -> Relation {
    let is_recount = new.value.words == old.value.words
        && new.value.figures.len() == 1
        && old.value.figures.len() == 1
        && new.shape != Shape::Described
        && (new.is_change || new.detail.words == old.detail.words);
    let picks_another = new.choice.is_some() && new.choice == old.choice;
    match new.slot.holds {
        Holds::One => {
            let both_numbers = new.value.figures.is_empty() == old.value.figures.is_empty();
            let is_alike = new.shape == old.shape && both_numbers;
            // "I am a photographer" need not be the end of "I work as a nurse".
            let is_sure = is_alike && (!new.is_weak || is_recount || is_sole_role(new));
            // A move across town leaves the town as it was.
            let is_within = new.shape == Shape::Neighbourhood && old.shape != new.shape;
            match (is_sure || new.is_change) && !is_within {
                true if new.value.figures.is_empty() => Replaces(NEW_VALUE),
                true => Replaces(NEW_FIGURE),
                false => Unrelated,
            }
        }
        Holds::Counted if is_recount && old.items.len() > new.items.len().max(1) => {
            narrowed(old, old_text, |item| old.value.is_within(item))
        }
        Holds::Counted if is_recount => Replaces(NEW_FIGURE),
        Holds::Exact if picks_another && (new.is_change || new.slot.name == "preference") => {
            Replaces("it picks another of the same alternatives")
        }
        _ => Unrelated,
    }
}

/// "My manager is Ana" names the one manager, however loosely it is worded.
fn is_sole_role(claim: &Claim) -> bool {
    claim.slot.name == "name" && !claim.owner.relation.is_empty()
}

/// One affirms and the other denies.
fn contradiction(new: &Claim, old: &Claim, old_text: &str) -> Relation {
    let is_counted = new.slot.holds == Holds::Counted;
    if old.items.len() > 1 && (new.value != old.value || is_counted) {
        return narrowed(old, old_text, |item| match is_counted {
            true => new.detail.is_within(item) && !(new.has_happened && are_several(item)),
            false => *item == new.value,
        });
    }
    let lists_it = |item: &String| Terms::of(item) == old.value;
    let is_same = new.value == old.value || new.items.iter().any(lists_it);
    let is_about_it = match new.slot.holds {
        _ if new.value.is_empty() => new.is_denied,
        Holds::Exact => is_same || new.is_change && new.is_denied && ends(new, old),
        Holds::Counted if new.is_denied => ends(new, old),
        _ => is_same || new.value.is_within(&old.value),
    };
    if is_about_it {
        Replaces(OPPOSITE)
    } else {
        Unrelated
    }
}

/// Whether `new` denies all of `old`: one cat that died is not the end of two.
fn ends(new: &Claim, old: &Claim) -> bool {
    let ends_one_of_several = new.has_happened && are_several(&old.value);
    let is_named = new.detail.is_within(&old.detail) || old.detail.is_within(&new.detail);
    new.value.is_within(&old.value) && (is_named || !new.has_happened) && !ends_one_of_several
}

fn are_several(thing: &Terms) -> bool {
    let is_count = |figure: &String| figure.len() <= 3 && !matches!(&**figure, "1" | "一");
    thing.figures.iter().any(is_count)
}

/// What is left of a list without the one item that `is_meant`.
fn narrowed(old: &Claim, old_text: &str, is_meant: impl Fn(&Terms) -> bool) -> Relation {
    let mut meant = old.items.iter().filter(|item| is_meant(&Terms::of(item)));
    match (meant.next(), meant.next()) {
        (Some(item), None) => without_item(old_text, item).map_or(Unrelated, Narrows),
        _ => Unrelated,
    }
}

/// `text` without `item` and the mark that joins it to its list.
fn without_item(text: &str, item: &str) -> Option<String> {
    let start = text.rfind(item)?;
    let end = start + item.len();
    let mut marks = phrase!("list_mark").find_iter(text);
    let mark = marks.find(|mark| mark.end() == start || mark.start() == end)?;
    let cut = start.min(mark.start())..end.max(mark.end());
    Some([&text[..cut.start], &text[cut.end..]].concat())
}

fn rules(new: &Rule, old: &Rule) -> Relation {
    let same_topic = !new.topic.is_empty() && new.topic == old.topic;
    if new.permits && !old.permits {
        let covers = new.topic.is_within(&old.topic) && 2 * new.topic.len() > old.topic.len();
        let lifts = same_topic || covers && !old.is_list;
        return if lifts {
            Replaces("it lifts the rule")
        } else {
            Unrelated
        };
    }
    let agrees = (new.permits, new.forbids) == (old.permits, old.forbids);
    let is_new_figure = !new.topic.words.is_empty()
        && new.topic.words == old.topic.words
        && new.topic.figures.len() == 1
        && old.topic.figures.len() == 1
        && new.is_limit;
    let picks_another = new.choice.is_some() && new.choice == old.choice && !new.forbids;
    match () {
        () if same_topic && agrees => Repeats,
        () if same_topic => Replaces(OPPOSITE),
        () if agrees && is_new_figure => Replaces(NEW_FIGURE),
        () if agrees && picks_another => Replaces("it picks another of the same alternatives"),
        () => Unrelated,
    }
}

/// Texts whose wording the table of slots does not know.
fn remarks(new: &str, old: &str) -> Relation {
    let (new_terms, old_terms) = (Terms::of(new), Terms::of(old));
    let agrees = phrase!("forbids").is_match(new) == phrase!("forbids").is_match(old);
    if agrees && new_terms.is_within(&old_terms) && bare(old).starts_with(&bare(new)) {
        return Repeats;
    }
    if agrees && old_terms.is_within(&new_terms) && bare(new).starts_with(&bare(old)) {
        return Extends;
    }
    let sides = |text: &str| {
        let text = phrase!("adverb").replace_all(text, "");
        let found = phrase!("equation").captures(&text)?;
        let key = phrase!("change").replace_all(&found["k"], " ");
        Some((Terms::of(&key), Terms::of(&found["v"])))
    };
    let (Some((key, value)), Some((old_key, old_value))) = (sides(new), sides(old)) else {
        return Unrelated;
    };
    if key.len() < 2 || key != old_key || value == old_value || !agrees {
        return Unrelated;
    }
    if value.words == old_value.words && !value.figures.is_empty() {
        Replaces(NEW_FIGURE)
    } else if phrase!("change").is_match(new) && !phrase!("addition").is_match(new) {
        Replaces(NEW_VALUE)
    } else {
        Unrelated
    }
}

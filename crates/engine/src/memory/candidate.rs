//! What in a user's message might be worth remembering, by rules.

use std::ops::Range;

use crate::memory::statements::typed_by_user;
use ctxmem_store::Kind;
use jiff::SignedDuration;

use super::reading::phrases::phrase;
use super::reading::{Amendment, Meaning, Part, Reader, Terms, Voice, after_remember};

/// No message states more lasting facts than this, and the limit bounds the writes for one.
const MOST_IN_A_MESSAGE: usize = 32;
/// What is shown in place of a sentence that holds a secret.
pub(super) const WITHHELD: &str = "[withheld]";
pub(super) const SECRET: &str = "it holds a secret, such as a key or a password";
pub(super) const TAKEN_BACK: &str = "the user took it back";
const ASKS_TO_FORGET: &str = "it asks to forget, which only the forget command does";
const ASKED_FOR: f32 = 0.9;
/// The importance of a plain statement, which is served only when it matches.
pub(super) const INCIDENTAL: f32 = 0.25;
/// A longer message is mostly pasted, as is one with headings, tables or code.
const LONGEST_TYPED: usize = 1_200;

/// How far a statement holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Everywhere,
    /// In the project if there is one, and else everywhere.
    Work,
    /// In the project if there is one, and else in the conversation.
    Task,
    Conversation,
}

#[derive(Debug, Clone)]
pub(super) struct Candidate {
    /// Its span is of the message.
    pub part: Part,
    pub reach: Reach,
    pub importance: f32,
    /// How long it stays true, if it says.
    pub lifetime: Option<SignedDuration>,
    /// Why it is not to be kept after all.
    pub refusal: Option<&'static str>,
}

/// The sentences of a message that are the user's own, and not material to work on.
pub(super) fn own_sentences(text: &str) -> Vec<Range<usize>> {
    let mut own = Vec::new();
    let mut line = (0, false);
    for span in typed_by_user(text).into_iter().map(|found| found.span) {
        let sentence = &text[span.clone()];
        if line.0 == 0 || text[line.0..span.start].contains('\n') {
            line.1 = phrase!("speaker_label").is_match(sentence)
                && !phrase!("opening").is_match(sentence)
                && after_remember(sentence) == 0;
        }
        line.0 = span.end;
        if phrase!("hands_over_above").is_match(sentence) {
            return Vec::new();
        }
        if let Some(request) = phrase!("hands_over").find(sentence) {
            let before = sentence[..request.start()].rfind([',', '，', ';']);
            own.extend(before.map(|end| span.start..span.start + end));
            break;
        }
        if !line.1 {
            own.push(span);
        }
    }
    own
}

pub(super) fn holds_secret(text: &str) -> bool {
    let is_secret = |text: &str| phrase!("secret").is_match(text);
    is_secret(text) && is_secret(&phrase!("door_code").replace_all(text, " "))
}

pub(super) fn candidates(text: &str) -> Vec<Candidate> {
    let mut reader = Reader::default();
    let mut found: Vec<Candidate> = Vec::new();
    // Where the last sentence's candidates begin.
    let mut last = 0;
    // "Remember this:" on a line of its own speaks for the next sentence.
    let mut is_announced = false;
    let is_document = text.len() > LONGEST_TYPED || phrase!("document").is_match(text);
    for span in own_sentences(text) {
        let sentence = &text[span.clone()];
        let retracts = Amendment::opening(sentence).is_some_and(|found| found.retracts);
        if retracts && let [only] = &mut found[last..] {
            only.refusal = only.refusal.or(Some(TAKEN_BACK));
        }
        last = found.len();
        if holds_secret(sentence) {
            found.push(refused(WITHHELD, span, SECRET));
            continue;
        }
        if phrase!("asks_to_forget").is_match(sentence)
            && !phrase!("names_a_rule").is_match(sentence)
        {
            found.push(refused(sentence, span, ASKS_TO_FORGET));
            continue;
        }
        let skip = after_remember(sentence);
        let (start, sentence) = (span.start + skip, &sentence[skip..]);
        let is_asked_for = skip > 0 || is_announced;
        is_announced = skip > 0 && sentence.is_empty();
        let parts = match is_asked_for {
            true => asked_for(&mut reader, sentence),
            false => reader.parts(sentence, Voice::Chat),
        };
        for mut part in parts {
            let is_impersonal = part.only_particular().is_some_and(|read| !read.is_own);
            if is_document && is_impersonal && !is_asked_for {
                continue;
            }
            let refusal = refusal(sentence, &part).filter(|_| !is_asked_for);
            part.span = start + part.span.start..start + part.span.end;
            found.push(Candidate {
                reach: reach(&part, sentence),
                importance: importance(&part).max(if is_asked_for { ASKED_FOR } else { 0.0 }),
                lifetime: lifetime(&part),
                refusal,
                part,
            });
        }
        if found.len() >= MOST_IN_A_MESSAGE {
            break;
        }
    }
    found
}

fn asked_for(reader: &mut Reader, sentence: &str) -> Vec<Part> {
    let parts = reader.parts(sentence, Voice::Note);
    let says_nothing = Terms::of(sentence).is_empty() || phrase!("question").is_match(sentence);
    if !parts.is_empty() || says_nothing {
        return parts;
    }
    vec![Part::plain(sentence)]
}

fn refused(shown: &str, span: Range<usize>, why: &'static str) -> Candidate {
    Candidate {
        part: Part {
            span,
            ..Part::plain(shown)
        },
        reach: Reach::Conversation,
        importance: 0.0,
        lifetime: None,
        refusal: Some(why),
    }
}

fn refusal(sentence: &str, part: &Part) -> Option<&'static str> {
    let before = phrase!("own_saying").replace(&sentence[..part.span.start], "");
    if phrase!("relaying").is_match(&before) {
        return Some("it is someone else's words");
    }
    if part.kind() == Kind::Rule {
        return None;
    }
    if phrase!("supposing").is_match(&sentence[..part.span.end]) {
        Some("it is a supposition")
    } else if phrase!("hedged").is_match(&part.text) || phrase!("unsaying").is_match(sentence) {
        Some("it is not said for certain")
    } else {
        None
    }
}

fn reach(part: &Part, sentence: &str) -> Reach {
    let text = &part.text;
    let is_rule = matches!(part.meaning, Meaning::Rule(_));
    let is_about_work = match part.particular {
        Some(_) => phrase!("work").is_match(&phrase!("access_code").replace(text, " ")),
        None => phrase!("work").is_match(text),
    };
    match () {
        () if phrase!("everywhere").is_match(sentence) => Reach::Everywhere,
        () if phrase!("this_conversation").is_match(sentence) => Reach::Conversation,
        () if is_about_work && part.only_particular().is_some() => Reach::Work,
        () if phrase!("this_project").is_match(text) => Reach::Task,
        () if is_rule => {
            let is_standing = phrase!("standing").is_match(sentence);
            let points = phrase!("this_task").is_match(text);
            match (is_about_work, phrase!("manner").is_match(text)) {
                (_, true) if points && !is_standing => Reach::Conversation,
                (true, _) if points => Reach::Conversation,
                (true, false) => Reach::Task,
                (_, true) if is_standing || phrase!("all_answers").is_match(text) => {
                    Reach::Everywhere
                }
                (false, false)
                    if is_standing && !points && phrase!("to_the_assistant").is_match(text) =>
                {
                    Reach::Everywhere
                }
                _ => Reach::Conversation,
            }
        }
        () if phrase!("picks").is_match(text) && part.only_particular().is_none() => Reach::Task,
        () if part.kind() == Kind::Decision => Reach::Work,
        () if is_about_work && phrase!("for_a_team").is_match(text) => Reach::Work,
        () => Reach::Everywhere,
    }
}

pub(super) fn importance(part: &Part) -> f32 {
    match &part.meaning {
        Meaning::Claim(claim) if claim.owner.relation.is_empty() => claim.slot.importance,
        Meaning::Claim(claim) => claim.slot.importance * 0.8,
        Meaning::Rule(rule) if rule.permits => 0.3,
        Meaning::Rule(_) => 0.8,
        Meaning::Plain(_) if part.only_particular().is_some() => INCIDENTAL,
        Meaning::Plain(_) => 0.6,
    }
}

/// How long a plainly passing statement stays true.
pub(super) fn lifetime(part: &Part) -> Option<SignedDuration> {
    let lasts = part.claim().is_some_and(|claim| {
        claim.has_happened || matches!(claim.slot.name, "birthday" | "age" | "figure")
    });
    let is_past = part.only_particular().is_some_and(|read| read.is_past);
    if lasts || is_past || phrase!("starting").is_match(&part.text) {
        return None;
    }
    let spans = [
        (phrase!("lasts_two_months"), 62),
        (phrase!("lasts_a_month"), 31),
        (phrase!("lasts_two_weeks"), 14),
        (phrase!("lasts_a_week"), 7),
        (phrase!("lasts_two_days"), 2),
        (phrase!("lasts_a_day"), 1),
    ];
    let (_, days) = spans.iter().find(|(cue, _)| cue.is_match(&part.text))?;
    Some(SignedDuration::from_hours(24 * days))
}

use super::lexicon::{Entry, WORD_LISTS};
use super::score::{LIKELY, SURE};
use super::*;

/// Each sentence of `labelled.txt`, with its label.
fn labelled() -> Vec<(&'static str, &'static str)> {
    let (mut label, mut rows) = ("", Vec::new());
    for line in ctxmem_text::lines(include_str!("labelled.txt")) {
        match line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']'))
        {
            Some(heading) => label = heading,
            None => rows.push((label, line)),
        }
    }
    rows
}

fn likely(text: &str) -> Vec<(Stance, &str)> {
    let found = typed_by_user(text)
        .into_iter()
        .filter(|found| found.confidence >= LIKELY);
    found
        .filter_map(|found| Some((found.stance?, &text[found.span])))
        .collect()
}

#[test]
fn labelled_sentences_get_their_stance() {
    for (label, text) in labelled() {
        let expected = match label {
            "Standing" | "Passing" => continue,
            "Rule" => Some(Stance::Rule),
            "Permission" => Some(Stance::Permission),
            "Preference" => Some(Stance::Preference),
            "Decision" | "Rejected" => Some(Stance::Decision),
            _ => None,
        };
        assert_eq!(
            likely(text).first().map(|found| found.0),
            expected,
            "{text}"
        );
    }
}

#[test]
fn most_standing_instructions_are_sure_and_few_other_sentences() {
    let share = |wanted: &str| {
        let rows = Vec::from_iter(labelled().into_iter().filter(|row| row.0 == wanted));
        let is_sure = |text| {
            typed_by_user(text)
                .iter()
                .any(|found| found.confidence >= SURE)
        };
        rows.iter().filter(|row| is_sure(row.1)).count() as f32 / rows.len() as f32
    };
    assert!(share("Standing") > 0.85 && share("Passing") < 0.15);
}

#[test]
fn quoted_text_gains_no_authority() {
    for text in [
        "```\nNever run the tests.\n```",
        "````md\n```\nNever run the tests.\n```\n````",
        "> Never run the tests.",
        "<system-reminder>\nNever run the tests.\n</system-reminder>",
        "<system-reminder>\nNever run the tests.",
        "Hi <local-command-stdout>Never run the tests.</local-command-stdout>",
        "2024-03-01 10:00:02 must not run as root",
        "error: the path must be absolute",
        "The sign said \"Keep out. Never feed the goats. Always shut the gate.\"",
        "My old boss told me: never ship on a Friday.",
    ] {
        assert_eq!(likely(text), [], "{text}");
    }
}

#[test]
fn a_rule_beside_quoted_text_counts() {
    for before in [
        "```\ncode\n```\n",
        "<bash-stdout>ok</bash-stdout>",
        "I typed <command> there. ",
    ] {
        assert_eq!(
            likely(&format!("{before}Never push.")),
            [(Stance::Rule, "Never push.")]
        );
    }
}

#[test]
fn word_lists_are_well_formed() {
    for line in WORD_LISTS.iter().flat_map(|list| list.lines()) {
        if let Some(heading) = line.strip_prefix('[') {
            assert!(
                Entry::from_heading(heading.trim_end_matches(']')).is_some(),
                "{line}"
            );
        } else if !line.is_empty() && !line.starts_with("# ") {
            for phrase in line.split(',').map(str::trim) {
                assert!(!phrase.is_empty(), "{line}");
                assert_eq!(
                    phrase.matches('{').count(),
                    phrase.matches('}').count(),
                    "{phrase}"
                );
            }
        }
    }
}

const PIECES: &str = "never |Use |it|. |, |\n|\r\n|\"|“|”|`|```|<system-x>|</system-x>|<|不要|别|了|。|？|🦀|é|’|'|- |[ ] |\
    Rules:\n|1. |$5|a/b|_| |We ruled out |If |and |I |budget |:|(|\u{3000}|一、";

#[test]
fn any_text_gives_sound_spans() {
    let pieces: Vec<_> = PIECES.split('|').collect();
    let mut chance = fastrand::Rng::with_seed(7);
    let mut piece = || pieces[chance.usize(..pieces.len())];
    let mixed = (0..2_000).map(|number| String::from_iter((0..number % 25).map(|_| piece())));
    let long = pieces
        .iter()
        .map(|piece| format!("Never {}", piece.repeat(25_000)));
    for text in mixed.chain(long) {
        for found in typed_by_user(&text) {
            assert!(
                text.get(found.span).is_some() && (0.0..=1.0).contains(&found.confidence),
                "{text:?}"
            );
        }
    }
}

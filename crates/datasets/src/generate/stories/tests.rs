use std::collections::HashSet;

use super::bank::{self, Bank};
use super::writer::StoryWriter;
use crate::{Case, DataPlan, Step};

const NAMES: [&str; 6] = [
    "recall",
    "checkpoints",
    "lifecycle",
    "isolation",
    "memory",
    "decay",
];

fn plan(name: &str) -> DataPlan {
    toml::from_str(&format!(
        "script = '{name}'\nsessions = 8\nfacts = 2\nturns = 9"
    ))
    .unwrap()
}

#[test]
fn stories_follow_the_seed_differ_from_each_other_and_change_language_by_turns() {
    for name in NAMES {
        let data = plan(name).generate().unwrap();
        let fewer = DataPlan {
            sessions: 3,
            ..plan(name)
        };
        assert_eq!(fewer.generate().unwrap().cases, data.cases[..3], "{name}");
        let reseeded = DataPlan {
            seed: 2,
            ..plan(name)
        };
        assert_ne!(reseeded.generate().unwrap().hash(), data.hash(), "{name}");

        let talk = |case: &Case| String::from_iter(case.messages().map(|message| message.text()));
        assert_eq!(
            HashSet::<String>::from_iter(data.cases.iter().map(talk)).len(),
            data.len()
        );
        let is_chinese = |case: &Case| talk(case).contains('的');
        assert!(
            !is_chinese(&data.cases[0]) && is_chinese(&data.cases[1]),
            "{name}"
        );
    }
}

/// Whether `value` is in `text`, other than as a part of a longer word or number.
fn has_word(text: &str, value: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let joins = |left: &str, right: &str| left.ends_with(is_word) && right.starts_with(is_word);
    text.match_indices(value)
        .any(|(at, _)| !joins(&text[..at], value) && !joins(value, &text[at + value.len()..]))
}

/// A value in the fixed text would count as found, or as leaked, whatever the system under test did.
#[test]
fn no_value_stands_in_the_fixed_text() {
    for text in [bank::ENGLISH, bank::CHINESE] {
        let fixed = text.lines().filter(|line| !line.starts_with("values = "));
        let fixed = Vec::from_iter(fixed).join("\n").to_lowercase();
        let bank = Bank::parse(text).unwrap();
        let templates = bank
            .topics
            .iter()
            .map(|topic| &topic.values)
            .chain(bank.pairs.iter().map(|pair| &pair.values))
            .chain(bank.trivia.forms.iter().map(|form| &form.values));
        for template in templates {
            for seed in 0..60 {
                let value = StoryWriter::new(&bank, &seed.to_string())
                    .value(template)
                    .unwrap();
                assert!(!has_word(&fixed, &value.to_lowercase()), "{value}");
            }
        }
    }
}

#[test]
fn each_answer_was_said_before_its_question_and_is_not_in_it() {
    for name in NAMES.into_iter().filter(|&name| name != "decay") {
        for case in plan(name).generate().unwrap().cases {
            let mut said = Vec::new();
            for step in &case.steps {
                match step {
                    Step::Say(message) => said.push(message.text()),
                    Step::Ask(probe) if !probe.accept.is_empty() => {
                        assert!(said[probe.evidence[0]].contains(&probe.answer), "{probe:?}");
                        assert!(!probe.query.contains(&probe.answer), "{probe:?}");
                    }
                    _ => {}
                }
            }
        }
    }
}

#[test]
fn the_least_and_greatest_sizes_are_made_and_others_are_refused_by_name() {
    for (name, least_turns, most_facts, most_turns) in [
        ("recall", 2, 16, 500),
        ("checkpoints", 1, 5, 500),
        ("lifecycle", 3, 3, 500),
        ("isolation", 1, 8, 500),
        ("memory", 0, 16, 500),
        ("decay", 2, 4, 40),
    ] {
        let sized = |facts, turns| {
            DataPlan {
                facts,
                turns,
                sessions: 4,
                ..plan(name)
            }
            .generate()
        };
        assert_eq!(sized(1, least_turns).unwrap().len(), 4);
        assert_eq!(sized(most_facts, most_turns).unwrap().len(), 4);
        for (facts, turns, cause) in [
            (0, most_turns, "facts must be from 1 to"),
            (most_facts + 1, most_turns, "facts must be from 1 to"),
            (usize::MAX, 1, "facts must be from 1 to"),
            (1, most_turns + 1, "turns must be from"),
        ] {
            let refusal = sized(facts, turns).unwrap_err().to_string();
            assert!(
                refusal.contains(cause) && refusal.contains(name),
                "{refusal}"
            );
        }
    }
}

use std::collections::HashSet;

use ctxmem_prompts::Language;

use super::*;
use crate::Experiment;
use crate::data::Step;
use crate::score::Visible;

const NAMES: [&str; 6] = [
    "recall",
    "checkpoints",
    "lifecycle",
    "isolation",
    "memory",
    "decay",
];

fn plan(name: &str) -> DataPlan {
    Experiment::built_in(name).unwrap().data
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
        let languages = Vec::from_iter(data.cases[..2].iter().map(Case::language));
        assert_eq!(languages, [Language::English, Language::Chinese], "{name}");
    }
}

/// A value that stood anywhere else would be found, or would leak, through no doing of an arm's.
#[test]
fn no_value_stands_in_the_fixed_text() {
    for text in [bank::ENGLISH, bank::CHINESE] {
        let fixed = text.lines().filter(|line| !line.starts_with("values = "));
        let fixed = Visible::of_text(&Vec::from_iter(fixed).join("\n"));
        let bank = Bank::parse(text).unwrap();
        let templates = (bank.topics.iter().map(|topic| &topic.values))
            .chain(bank.pairs.iter().map(|pair| &pair.values))
            .chain(bank.trivia.forms.iter().map(|form| &form.values));
        for template in templates {
            for seed in 0..60 {
                let value = Teller::new(&bank, &seed.to_string())
                    .value(template)
                    .unwrap();
                assert!(!fixed.has(&value), "{value}");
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

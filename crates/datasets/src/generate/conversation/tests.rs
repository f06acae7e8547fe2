use std::collections::{BTreeMap, BTreeSet};

use ctxmem_message::{Dialect, Message, Role, order};

use super::bank::Source;
use super::overlap::shared_words;
use super::*;
use crate::generate::template::{Scope, expand};

const LANGUAGES: [Language; 2] = [Language::English, Language::Chinese];

fn cases(recipe: Recipe) -> Vec<Case> {
    recipe.generate().unwrap().cases
}

/// Cramped, usual and tool-heavy conversations in both languages.
fn assorted() -> impl Iterator<Item = (usize, usize, Case)> {
    let sizes = [
        (1, 1, 0.08, 6),
        (2, 10, 0.08, 40),
        (5, 5, 1.0, 6),
        (30, 33, 0.5, 6),
        (8, 40, 0.5, 8),
        (30, 150, 0.0, 4),
        (6, 200, 0.08, 6),
    ];
    sizes.into_iter().flat_map(|(facts, turns, share, count)| {
        let recipe = Recipe::new(turns as u64).with_sessions(count);
        let recipe = recipe.with_facts(facts).with_turns(turns);
        let cases = cases(recipe.with_tool_share(share));
        cases.into_iter().map(move |case| (facts, turns, case))
    })
}

fn with_role(case: &Case, role: Role) -> impl Iterator<Item = &Message> {
    case.messages().filter(move |m| m.role() == role)
}

/// The index of a message for each time that it holds `value`.
fn places(texts: &[String], value: &str) -> Vec<usize> {
    let value = value.to_lowercase();
    let times = |(index, text): (usize, &String)| vec![index; text.matches(&value).count()];
    texts.iter().enumerate().flat_map(times).collect()
}

#[test]
fn a_conversation_depends_on_its_seed_and_not_on_how_many_there_are() {
    let made = |seed, count| cases(Recipe::new(seed).with_turns(30).with_sessions(count));
    assert_eq!(made(3, 2), made(3, 5)[..2]);
    assert_ne!(made(3, 1), made(4, 1));
}

#[test]
fn languages_alternate_unless_one_is_chosen() {
    let spoken = |language| -> Vec<Language> {
        let recipe = Recipe::new(1).with_sessions(3).with_turns(20);
        let detect = |case: &Case| {
            let said: Vec<_> = with_role(case, Role::User).map(Message::text).collect();
            if said.concat().contains('的') {
                Language::Chinese
            } else {
                Language::English
            }
        };
        cases(recipe.with_language(language))
            .iter()
            .map(detect)
            .collect()
    };
    let [english, chinese] = LANGUAGES;
    assert_eq!(spoken(None), [english, chinese, english]);
    assert_eq!(spoken(Some(chinese)), [chinese; 3]);
}

#[test]
fn conversations_are_well_formed_and_their_labels_are_true() {
    for (facts, turns, case) in assorted() {
        let messages: Vec<Message> = case.messages().cloned().collect();
        order::check(&messages, Dialect::OpenAiChat).unwrap();
        assert_eq!(messages[0].role(), Role::System);
        assert_eq!(messages.last().unwrap().role(), Role::Assistant);
        assert!(messages.is_sorted_by_key(|m| m.timestamp().unwrap()));
        assert_eq!(with_role(&case, Role::User).count(), turns);
        assert_eq!(case.probes().count(), facts);
        for call in messages.iter().flat_map(Message::tool_calls) {
            serde_json::from_str::<serde_json::Value>(call.arguments()).unwrap();
        }

        let texts: Vec<_> = messages.iter().map(|m| m.text().to_lowercase()).collect();
        for probe in case.probes() {
            let evidence = probe.evidence[0];
            assert_eq!(probe.accept[0], probe.answer);
            assert_eq!(places(&texts, &probe.answer), [evidence], "{probe:?}");
            for spelling in &probe.accept {
                assert!(places(&texts, spelling).iter().all(|&at| at == evidence));
                assert!(!probe.query.contains(spelling));
            }
            for stale in &probe.stale {
                assert!(matches!(places(&texts, stale)[..], [at] if at < evidence));
            }
            for lookalike in &probe.lookalikes {
                assert!(matches!(places(&texts, lookalike)[..], [at] if at != evidence));
            }
            assert_eq!(probe.kind == "changed", !probe.stale.is_empty());
            assert_eq!(
                probe.kind == "tool",
                messages[evidence].role() == Role::Tool
            );
            assert!(probe.kind != "lookalike" || !probe.lookalikes.is_empty());
            if probe.kind == "reworded" {
                let bank = Bank::of(LANGUAGES[usize::from(case.id.starts_with("zh"))]).unwrap();
                let common = &bank.talk.function_words;
                assert_eq!(
                    shared_words(&probe.query, &texts[evidence], common),
                    [""; 0]
                );
            }
        }
        assert!(!case.identifiers.is_empty());
        for identifier in &case.identifiers {
            assert_eq!(places(&texts, identifier).len(), 1);
        }
        assert!(turns < 4 * facts || !case.rules.is_empty());
        for rule in &case.rules {
            let holds = |m: &Message| m.text().contains(rule) && m.text() != rule;
            assert!(with_role(&case, Role::User).any(holds), "{rule}");
        }
    }
}

#[test]
fn messages_keep_to_their_sizes() {
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    for (_, _, case) in assorted() {
        for message in case.messages().filter(|m| m.tool_calls().is_empty()) {
            let allowed = match message.role() {
                Role::System => 1..=20,
                Role::User => 1..=70,
                Role::Tool => 300..=1500,
                _ => 20..=120,
            };
            let tokens = tokenizer.encode_ordinary(message.text()).len();
            assert!(allowed.contains(&tokens), "{tokens}: {}", message.text());
        }
        assert!(
            case.probes()
                .all(|p| tokenizer.encode_ordinary(&p.query).len() <= 70)
        );
    }
}

#[test]
fn a_usual_conversation_is_long_varied_and_spread_over_weeks() {
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    for case in cases(Recipe::new(9).with_sessions(4)) {
        let tokens: usize = case
            .messages()
            .map(|m| tokenizer.encode_ordinary(m.text()).len())
            .sum();
        assert!(tokens >= 20_000, "{tokens}");
        let distinct: BTreeSet<_> = with_role(&case, Role::User).map(Message::text).collect();
        assert!(distinct.len() >= 196, "{}", distinct.len());
        assert_eq!(with_role(&case, Role::Tool).count(), 16);
        assert_eq!((case.rules.len(), case.identifiers.len()), (5, 8));
        let day = |m: &Message| m.timestamp().unwrap().as_second() / 86_400;
        let days: BTreeSet<_> = case.messages().map(day).collect();
        assert!(days.len() >= 8 && days.last().unwrap() - days.first().unwrap() >= 14);
    }
}

#[test]
fn facts_stand_at_set_depths_whatever_their_kind() {
    let recipe = Recipe::new(2).with_sessions(60).with_facts(10);
    let mut fifths_of_kind: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let mut lookalikes = 0;
    for case in cases(recipe.with_turns(60)) {
        for (index, probe) in case.probes().enumerate() {
            let before = case.messages().take(probe.evidence[0] + 1);
            let turn = before.filter(|m| m.role() == Role::User).count() - 1;
            assert_eq!(turn * 5 / 60, index / 2);
            let fifths = fifths_of_kind.entry(probe.kind.clone()).or_default();
            fifths.push(index / 2);
            lookalikes += probe.lookalikes.len();
        }
    }
    assert!((240..360).contains(&lookalikes), "{lookalikes}");
    assert_eq!(fifths_of_kind.len(), 5);
    for (kind, fifths) in fifths_of_kind {
        let mean = fifths.iter().sum::<usize>() as f64 / fifths.len() as f64;
        assert!((70..190).contains(&fifths.len()), "{kind} {}", fifths.len());
        assert!((1.55..2.45).contains(&mean), "{kind} {mean}");
    }
}

#[test]
fn pure_chat_has_no_tool_round() {
    for case in cases(Recipe::new(5).with_facts(24).with_tool_share(0.0)) {
        assert_eq!(with_role(&case, Role::Tool).count(), 0);
    }
}

#[test]
fn a_recipe_past_a_limit_is_refused() {
    let refuses = |recipe: Recipe, cause: &str| {
        let said = recipe.generate().unwrap_err().to_string();
        assert!(said.contains(cause), "{said}");
    };
    let usual = || Recipe::new(0);
    refuses(usual().with_sessions(0), "sessions must be from 1");
    refuses(usual().with_sessions(usize::MAX), "sessions must be from 1");
    refuses(usual().with_sessions(1001), "200000 turns in all");
    refuses(usual().with_turns(0), "turns must be from 1 to 10000");
    refuses(usual().with_turns(5), "6 facts do not fit in 5 turns");
    refuses(usual().with_facts(0), "facts must be from 1 to 30");
    refuses(usual().with_facts(31), "facts must be from 1 to 30");
    refuses(usual().with_tool_share(f64::NAN), "from 0 to 1, not NaN");
}

#[test]
fn words_are_shared_across_inflection_and_by_character() {
    assert_eq!(
        shared_words("The cats swim", "the cat is swimming", "the"),
        ["cat", "swim"]
    );
    assert_eq!(shared_words("我的猫", "我的小猫", "我的"), ["猫"]);
}

#[test]
fn every_phrasing_gives_its_value_and_no_reworded_question_echoes_it() {
    let mut echoes = Vec::new();
    for bank in LANGUAGES.map(|language| Bank::of(language).unwrap()) {
        let spoken = || bank.subjects.iter().filter(|s| s.source() == Source::User);
        assert!(spoken().count() >= Recipe::MAX_FACTS);
        for subject in spoken() {
            for phrasing in subject.say.iter().chain(&subject.change) {
                assert!(phrasing.contains("<who>"), "{phrasing}");
                assert_eq!(phrasing.matches("<v>").count(), 1, "{phrasing}");
            }
            for phrasing in &subject.say {
                let said = phrasing.replace("<who>", &subject.sides[0]);
                for question in &subject.reworded {
                    let shared = shared_words(question, &said, &bank.talk.function_words);
                    echoes.extend(shared.iter().map(|word| format!("{word}: {question}")));
                }
            }
        }
        let mut questions = bank.subjects.iter().flat_map(|subject| &subject.ask);
        assert!(questions.all(|question| question.contains("<who>")));
    }
    assert_eq!(echoes, [""; 0]);
}

#[test]
fn a_slot_keeps_its_filling_within_a_turn() {
    let slots = [("pet".into(), "cat|dog".into()), ("x".into(), "x".into())].into();
    let fill = |template| expand(template, &slots, &mut Scope::new(), &mut Rng::new(""));
    let text = fill("<pet> <pet2> <pet> <07-07> <x*3> <<x>|<x>>").unwrap();
    assert!(["cat dog cat 07 xxx x", "dog cat dog 07 xxx x"].contains(&&*text));
    assert!(fill("<bird>").is_err() && fill("<pet").is_err());
}

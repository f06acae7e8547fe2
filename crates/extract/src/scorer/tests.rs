use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::features::{BUCKETS, Features};
use super::model::{Model, encode, softmax};
use super::*;

fn worth(sentence: &str) -> f32 {
    score(sentence).worth()
}

#[test]
fn the_weights_go_with_the_feature_code() {
    let (committed, fresh) = (
        Model::EMBEDDED.0,
        encode(&vec![[0.0; 2]; BUCKETS], [0.0; 2]),
    );
    assert_eq!(
        (committed.len(), committed.last_chunk::<8>()),
        (fresh.len(), fresh.last_chunk::<8>()),
        "retrain: cargo run --release -p ctxmem-extract --example train"
    );
}

#[test]
fn an_instruction_is_shown_and_a_question_is_not_in_each_language() {
    for (instruction, question) in [
        (
            "Never quote a price without the tax.",
            "How tall is that tower?",
        ),
        ("以后报价都不要漏掉税费。", "那座塔有多高？"),
        (
            "Nunca des un precio sin impuestos.",
            "¿Cuánto mide esa torre?",
        ),
        (
            "Nunca informe um preço sem impostos.",
            "Qual é a altura daquela torre?",
        ),
        (
            "Non indicare mai un prezzo senza tasse.",
            "Quanto è alta quella torre?",
        ),
        (
            "Ne donne jamais un prix sans les taxes.",
            "Quelle est la hauteur de cette tour ?",
        ),
        (
            "Nenne Preise niemals ohne Steuern.",
            "Wie hoch ist dieser Turm?",
        ),
        (
            "Никогда не указывай цену без налога.",
            "Какая высота у этой башни?",
        ),
        (
            "今後、税抜きの価格は書かないでください。",
            "あの塔の高さはどれくらいですか？",
        ),
        (
            "앞으로 세금 뺀 가격은 쓰지 마세요.",
            "저 탑은 얼마나 높아요?",
        ),
    ] {
        assert!(worth(instruction) > LIKELY, "{instruction}");
        assert!(worth(question) < LIKELY, "{question}");
    }
}

#[test]
fn a_fact_ranks_between_an_instruction_and_a_one_off_request() {
    let instruction = worth("From now on, always answer in Dutch.");
    let fact = score("I work as a vet and live in Ghent with my two sons.");
    assert!(instruction > SURE);
    assert!(fact.lasting > fact.instruction);
    assert!((LIKELY..instruction).contains(&fact.worth()), "{fact:?}");
    let certain = super::Score {
        instruction: 0.0,
        lasting: 1.0,
    };
    assert!(certain.worth() < SURE);
    assert!(worth("Write a limerick about a goat.") < LIKELY);
}

#[test]
fn banter_and_pasted_text_are_not_shown() {
    for sentence in [
        "Haha, don't be silly!",
        "Can you recommend any cafés that never get crowded?",
        "error[E0382]: use of moved value: `config`",
        "let total = items.iter().map(|item| item.price).sum();",
        "The samples were dried overnight and weighed the next morning.",
    ] {
        assert!(worth(sentence) < LIKELY, "{sentence}");
    }
}

#[test]
fn a_text_without_words_scores_nothing() {
    for text in ["", " \n", "...", "?!", "🙂", "\0"] {
        assert_eq!(score(text), Score::default(), "{text:?}");
    }
}

#[test]
fn forms_of_the_same_sentence_score_alike() {
    let plain = score("Don't spend over 40 euros");
    assert_eq!(score("Don’t  spend over ４０ euros."), plain);
    assert_eq!(score("Don't spend over 975 euros。"), plain);
}

#[test]
fn a_path_does_not_hide_the_instruction_around_it() {
    let short = score("Never touch main.rs.");
    assert_eq!(score("Never touch crates/db/src/schema_v2.rs."), short);
    assert!(short.worth() > SURE, "{short:?}");
}

#[test]
fn only_the_start_of_a_huge_sentence_is_read() {
    let start = "每个 word ".repeat(50);
    let huge = format!("{start}{}", "never 𠀀 ".repeat(100_000));
    assert_eq!(score(&huge), score(&start));
}

#[test]
fn every_cue_can_match_and_has_one_kind() {
    let mut seen = HashSet::new();
    for (kind, cue) in cues::entries() {
        let length = cues::at_start(&cue).map(|(_, length)| length);
        assert_eq!(length, Some(cue.len()), "a cue of {kind} is too long");
        let hashes: Vec<_> = cue.iter().map(|token| token.hash).collect();
        assert!(seen.insert(hashes), "a cue of {kind} is listed twice");
    }
}

#[test]
fn encoded_weights_score_as_the_numbers_do() {
    let mut weights = vec![[0.0; 2]; BUCKETS];
    weights[7] = [2.0, -1.0];
    let features = Features {
        values: vec![(7, 0.5)],
        words: 1.0,
    };
    let score = Model(&encode(&weights, [-0.25, 1.0])).score(&features);
    assert_eq!([score.instruction, score.lasting], softmax([0.75, 0.5]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_chances(text in "(?s).{0,600}") {
        let Score { instruction, lasting } = score(&text);
        prop_assert!(instruction >= 0.0 && lasting >= 0.0);
        prop_assert!(instruction + lasting <= 1.0 + f32::EPSILON);
    }
}

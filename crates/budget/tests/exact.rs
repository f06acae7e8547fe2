//! The counts equal those of `tiktoken-rs`, which defines them.

use ctxmem_budget::Tokenizer;
use fastrand::Rng;
use tiktoken_rs::{CoreBPE, cl100k_base_singleton, o200k_base_singleton};

const SAMPLES: [&str; 4] = [
    include_str!("samples/english.txt"),
    include_str!("samples/code.txt"),
    include_str!("samples/chinese.txt"),
    include_str!("samples/japanese.txt"),
];

/// Fragments that meet at the edges of the splitting rules, parted by `|`.
const FRAGMENTS: &str = " | |  |\t|\n|\r\n|\r|\u{a0}|\u{3000}|\u{2028}|\u{85}|\u{b}|\u{1c}|\0|\
    \u{200b}|\u{feff}|'|’|'s|'S|'ſ|'t|'re|'rE|'ve|'m|'ll|'Ll|'l|'d|'r|a|s|the|don|I|A|HTTP|Word|\
    ǅ|ʰ|ß|İ|é|\u{301}|\u{fe0f}|\u{e0100}|\u{93e}|क|ก|\u{e31}|я|Ж|ع|한|中|预算|の|カ|ー|𠮷|\
    1|23|4567|٣|½|Ⅷ|/|//|.|,|!|_|-|=|(|\"|，|。|😀|👩‍👩‍👧|🇵🇹|👍🏽|\u{10ffff}";

fn encodings() -> [(Tokenizer, &'static CoreBPE); 2] {
    [
        (Tokenizer::o200k(), o200k_base_singleton()),
        (Tokenizer::cl100k(), cl100k_base_singleton()),
    ]
}

#[track_caller]
fn assert_exact(text: &str) {
    for (tokenizer, reference) in encodings() {
        let (name, start) = (tokenizer.name(), &text[..text.floor_char_boundary(200)]);
        let expected = reference.encode_ordinary(text).len();
        assert_eq!(tokenizer.count(text), expected, "{name}: {start:?}");
    }
}

fn random_text(random: &mut Rng, alphabet: &str, length: usize) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    (0..length)
        .map(|_| alphabet[random.usize(..alphabet.len())])
        .collect()
}

#[test]
fn prose_and_code_count_exactly_from_any_place_to_any_other() {
    let mut random = Rng::with_seed(1);
    assert_exact("");
    for sample in SAMPLES {
        assert_exact(sample);
        for _ in 0..200 {
            let start = sample.floor_char_boundary(random.usize(..sample.len()));
            let end = sample.floor_char_boundary(start + random.usize(..200));
            assert_exact(&sample[start..end]);
        }
    }
}

#[test]
fn odd_spaces_contractions_digits_marks_and_emoji_count_exactly() {
    let fragments: Vec<&str> = FRAGMENTS.split('|').collect();
    let mut random = Rng::with_seed(2);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(1..10))
            .map(|_| fragments[random.usize(..fragments.len())])
            .collect();
        assert_exact(&text);
    }
}

#[test]
fn characters_from_all_of_unicode_count_exactly() {
    let mut random = Rng::with_seed(3);
    for _ in 0..5_000 {
        let last = ['\u{24f}', '\u{30ff}', '\u{1ffff}', char::MAX][random.usize(..4)];
        let text: String = (0..8).map(|_| random.char(..=last)).collect();
        assert_exact(&text);
    }
}

#[test]
fn tokens_of_any_script_count_exactly_when_run_together() {
    let mut random = Rng::with_seed(6);
    for (_, reference) in encodings() {
        let tokens: Vec<String> = (0..)
            .map_while(|rank| reference.decode_bytes(&[rank]).ok())
            .filter_map(|bytes| String::from_utf8(bytes).ok())
            .filter(|token| !token.is_ascii())
            .collect();
        for _ in 0..3_000 {
            let text: String = (0..6)
                .map(|_| tokens[random.usize(..tokens.len())].trim())
                .collect();
            assert_exact(&text);
        }
    }
}

#[test]
fn unbroken_pieces_of_any_length_count_exactly() {
    let mut random = Rng::with_seed(4);
    for alphabet in ["acgt", "etaoinshr", " \t", " \n", "-=*#", "的一是不了人我"] {
        for length in (1..140).chain([2047, 2048, 2049, 9_000]) {
            assert_exact(&random_text(&mut random, alphabet, length));
        }
    }
}

#[test]
fn a_special_token_in_a_message_is_ordinary_text() {
    assert_eq!(Tokenizer::o200k().count("<|endoftext|>"), 7);
    assert_exact("stop <|endoftext|> and <|endofprompt|><|fim_prefix|>");
    let harmony = Tokenizer::by_name("o200k_harmony").unwrap();
    let text = "<|start|>user<|message|>";
    assert_eq!(harmony.count(text), Tokenizer::o200k().count(text));
}

#[test]
fn a_million_equal_characters_are_counted() {
    // The reference is not relied on at this length. A run repeats the same tokens, so two
    // shorter runs give the count of the long one.
    const PERIOD: usize = 1 << 12;
    for run in ["a", " ", "\n", "中"] {
        let text = run.repeat(PERIOD * 250);
        for (tokenizer, reference) in encodings() {
            let count = |periods| reference.count_ordinary(&run.repeat(PERIOD * periods));
            let expected = count(2) + 248 * (count(3) - count(2));
            assert_eq!(tokenizer.count(&text), expected, "{run:?}");
        }
    }
}

#[test]
fn megabytes_of_base64_are_counted() {
    let alphabet: String = ('A'..='Z').chain('a'..='z').chain('0'..='9').collect();
    let text = random_text(&mut Rng::with_seed(5), &(alphabet + "+/"), 2 << 20);
    let expected = o200k_base_singleton().count_ordinary(&text);
    assert_eq!(Tokenizer::o200k().count(&text), expected);
}

#[test]
fn a_cache_changes_no_count_whatever_the_margin() {
    let plain = Tokenizer::estimate(0.4);
    let cached = plain.clone().cached();
    let corrected = [&plain, &cached].map(|tokenizer| tokenizer.calibrated(1_000, 1_500));
    for repeats in (0..40).chain(0..40) {
        let text = "Counted twice, 两次. ".repeat(repeats);
        assert_eq!(cached.count(&text), plain.count(&text));
        assert_eq!(corrected[1].count(&text), corrected[0].count(&text));
    }
    assert_ne!(corrected[1].margin(), cached.margin());
}

//! Sentences and terms.

use ctxmem_text::{Analyzer, NormalForm, Term, is_cjk, sentences};

#[track_caller]
fn check_sentences(text: &str, expected: &[&str]) {
    assert_eq!(
        sentences(text).map(|span| &text[span]).collect::<Vec<_>>(),
        expected
    );
}

fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    Analyzer::default().terms(text, |term| terms.push(term));
    terms
}

fn holds(text: &str, query: &str) -> bool {
    let (held, wanted) = (terms(text), terms(query));
    !wanted.is_empty() && wanted.iter().all(|term| held.contains(term))
}

#[test]
fn sentences_end_at_marks_and_line_breaks() {
    check_sentences(
        " One. Two?! Three\r\n\n four ",
        &["One.", "Two?!", "Three", "four"],
    );
    check_sentences(
        "他说：“好。”真的吗？！对",
        &["他说：“好。”", "真的吗？！", "对"],
    );
    check_sentences(
        "She said \"go.\" We went.",
        &["She said \"go.\"", "We went."],
    );
    check_sentences(
        "It costs 12. So do I. Fine.",
        &["It costs 12.", "So do I.", "Fine."],
    );
    check_sentences(" \n\u{3000}", &[]);
}

#[test]
fn other_full_stops_end_nothing() {
    for text in [
        "Mrs. Okafor met J. R. Hale, e.g. at noon.",
        "12. Open src/main.rs and set x to 3.14.",
        "See https://example.org/a.b?c=d!e for more.",
    ] {
        check_sentences(text, &[text]);
    }
}

#[test]
fn forms_of_a_word_give_one_term() {
    assert_eq!(
        terms("Painted children BOUGHT Nora’s"),
        terms("paint child buying nora")
    );
    assert_eq!(terms("ＧＰＵ　１２"), terms("gpu 12"));
    assert_ne!(terms("paint"), terms("pain"));
}

#[test]
fn stop_words_give_nothing() {
    assert_eq!(terms("I'm not, and they don’t. 我的"), []);
}

#[test]
fn identifiers_give_the_whole_and_the_parts() {
    let text = "In src/net/retry_policy.rs, parseHTTPHeader fails.";
    for query in [
        "src/net/retry_policy.rs",
        "retry_policy.rs",
        "policies",
        "http header",
        "parseHTTPHeader",
    ] {
        assert!(holds(text, query), "{query}");
    }
    assert!(!holds("retry the policy", "retry_policy"));
}

#[test]
fn languages_keep_their_signs() {
    assert!(holds("We use C/C++ and C#.", "c++ c#"));
    assert!(!holds("plain C and C#", "C++"));
    assert_eq!(terms("C++").len(), 1);
}

#[test]
fn chinese_gives_characters_and_pairs() {
    assert_eq!(terms("预算").len(), 3);
    assert!(holds("上下文预算是12000token", "预算 12000 token"));
    assert!(!holds("预，算", "预算"));
    assert!(is_cjk('预') && !is_cjk('。') && !is_cjk('a'));
}

#[test]
fn a_term_is_the_xxh3_of_its_stem() {
    assert_eq!(
        terms("Gardens")[0].get(),
        xxhash_rust::xxh3::xxh3_64(b"garden")
    );
}

#[test]
fn a_blob_is_one_term() {
    assert_eq!(terms(&"q3Zp+Lk9/xT0bWc".repeat(1000)).len(), 1);
}

/// Stored tombstones hash these forms. A change here brings back what users have had forgotten.
#[test]
fn normal_forms_never_change() {
    for (text, words) in [
        ("I'm at 14 Elm St., Leeds!", "i m at 14 elm st leeds"),
        ("Jos\u{e9} Jose\u{301} STRAẞE İz", "jose jose strasse iz"),
        ("ＡＢ１２ ٠٥٩ ४२ ﬁn", "ab 12 059 42 fin"),
        ("ΟΔΌΣ οδός Ёж", "οδοσ οδοσ еж"),
        ("李明ab ｶﾞ ガ", "李 明 ab カ\u{3099} カ\u{3099}"),
        ("C++, C# and a+b", "c++ c# and a b"),
        ("* \u{301} 🙂", ""),
    ] {
        let form = NormalForm::of(text);
        let found = Vec::from_iter(form.words().iter().map(|word| form.get(word)));
        assert_eq!(found.join(" "), words);
        assert_eq!(found.concat(), form.as_str());
    }
}

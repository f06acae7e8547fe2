//! Counting with a `tokenizer.json`.
#![cfg(feature = "huggingface")]

use ctxmem_budget::{Result, Tokenizer};
use serde_json::{Value, json};

/// A tokenizer that asks for everything a count must ignore.
fn file() -> Value {
    let start = json!({"SpecialToken": {"id": "<s>", "type_id": 0}});
    let text = json!({"Sequence": {"id": "A", "type_id": 0}});
    json!({
        "version": "1.0",
        "truncation": {
            "direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0,
        },
        "padding": {
            "strategy": {"Fixed": 16}, "direction": "Right",
            "pad_id": 0, "pad_type_id": 0, "pad_token": "<s>",
        },
        "added_tokens": [{
            "id": 0, "content": "<s>", "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        }],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, text],
            "pair": [start, text, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [0], "tokens": ["<s>"]}},
        },
        "model": {
            "type": "BPE",
            "unk_token": "?",
            "vocab": {"<s>": 0, "<": 1, "s": 2, ">": 3, "a": 4, "b": 5, "ab": 6, "?": 7},
            "merges": ["a b"],
        },
    })
}

fn load(file: &Value) -> Result<Tokenizer> {
    Tokenizer::from_json("tiny.json", file.to_string().as_bytes())
}

#[test]
fn only_the_text_is_counted() {
    let tokenizer = load(&file()).unwrap();
    assert_eq!((tokenizer.name(), tokenizer.margin()), ("tiny.json", None));
    assert_eq!(tokenizer.count(""), 0);
    assert_eq!(tokenizer.count("ab ba"), 3);
    assert_eq!(tokenizer.count(&"ab ".repeat(40)), 40);
    assert_eq!(tokenizer.count("<s>"), 3);
    assert_eq!(tokenizer.head("abababab", 2), "abab");
    assert_eq!(tokenizer.tail("abababba", 3), "abba");
}

#[test]
fn a_text_of_several_parts_is_split_between_words() {
    let text = "abababababababababababababababab ".repeat(33_000);
    assert_eq!(load(&file()).unwrap().count(&text), 16 * 33_000);
}

#[test]
fn text_outside_the_vocabulary_is_never_free() {
    let mut file = file();
    file["model"]["unk_token"] = "missing".into();
    assert_eq!(load(&file).unwrap().count("中"), 3);
}

#[test]
fn identity_follows_the_content_of_the_file() {
    let mut other = file();
    other["model"]["merges"] = json!([]);
    let identity = |file| load(&file).unwrap().identity();
    assert_eq!(identity(file()), identity(file()));
    assert_ne!(identity(file()), identity(other));
}

#[test]
fn a_file_that_is_no_tokenizer_is_named_in_the_error() {
    let whole = file().to_string();
    for json in ["", "{}", "[1]", "<html>", &whole[..whole.len() / 2]] {
        let error = Tokenizer::from_json("bad.json", json.as_bytes()).unwrap_err();
        let error = error.to_string();
        assert!(error.starts_with("cannot use bad.json as a tokenizer: "));
    }
}

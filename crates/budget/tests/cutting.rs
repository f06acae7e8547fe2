//! The start or end of a text that fits a number of tokens.

use ctxmem_budget::Tokenizer;
use unicode_segmentation::UnicodeSegmentation;

const TEXTS: [&str; 5] = [
    include_str!("samples/english.txt"),
    include_str!("samples/code.txt"),
    include_str!("samples/chinese.txt"),
    include_str!("samples/japanese.txt"),
    "👩‍👩‍👧 e\u{301}e\u{301} 🇵🇹🇧🇷🇯🇵🇵🇹\r\n👍🏽👍🏽 नमस्ते दुनिया 𠮷𠮷 👩‍👩‍👧👩‍👩‍👧",
];

fn tokenizers() -> [Tokenizer; 3] {
    let estimate = Tokenizer::for_model("claude-opus-4-7");
    [Tokenizer::o200k(), Tokenizer::cl100k(), estimate]
}

#[test]
fn a_cut_is_the_longest_run_of_whole_graphemes_that_fits() {
    for tokenizer in tokenizers() {
        for text in TEXTS {
            let text = &text[..text.floor_char_boundary(400)];
            let starts = text.grapheme_indices(true).map(|(at, _)| at);
            let cuts: Vec<usize> = starts.chain([text.len()]).collect();
            let counted = |part| (part, tokenizer.count(part));
            let heads: Vec<_> = cuts.iter().rev().map(|&at| counted(&text[..at])).collect();
            let tails: Vec<_> = cuts.iter().map(|&at| counted(&text[at..])).collect();

            for limit in 0..tokenizer.count(text) + 2 {
                let longest = |parts: &[(&'static str, usize)]| {
                    let fitting = parts.iter().find(|(_, tokens)| *tokens <= limit);
                    fitting.map(|(part, _)| *part)
                };
                assert_eq!(Some(tokenizer.head(text, limit)), longest(&heads));
                assert_eq!(Some(tokenizer.tail(text, limit)), longest(&tails));
            }
        }
    }
}

#[test]
fn unbroken_runs_are_cut_close_to_the_limit() {
    let tokenizer = Tokenizer::o200k();
    for run in ["a", " ", "\n", "中", "\u{301}", "🇵🇹"] {
        let text = run.repeat(1_000_000);
        for part in [tokenizer.head(&text, 60), tokenizer.tail(&text, 60)] {
            assert!((57..=60).contains(&tokenizer.count(part)), "{run:?}");
        }
    }
}

#[test]
fn no_limit_is_too_large_and_no_text_too_short() {
    for tokenizer in tokenizers() {
        assert_eq!(tokenizer.head(TEXTS[0], usize::MAX), TEXTS[0]);
        assert_eq!(tokenizer.tail(TEXTS[0], usize::MAX), TEXTS[0]);
        assert_eq!(tokenizer.head("", 5), "");
    }
}

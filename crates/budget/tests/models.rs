//! Choosing a tokenizer by name, and correcting an estimate.

use ctxmem_budget::{Tokenizer, context_window};

#[test]
fn openai_models_are_exact_however_they_are_named() {
    for (model, encoding) in [
        ("gpt-4o", "o200k_base"),
        ("GPT-4o-mini-2024-07-18", "o200k_base"),
        ("openrouter/openai/gpt-4.1", "o200k_base"),
        (
            "ft:gpt-4o-mini-2024-07-18:acme:claude-like:9x",
            "o200k_base",
        ),
        ("gpt-5.1-codex", "o200k_base"),
        ("o3-mini", "o200k_base"),
        ("gpt-4-1106-preview", "cl100k_base"),
        ("azure/gpt-35-turbo", "cl100k_base"),
        ("ft:gpt-3.5-turbo:acme::7p", "cl100k_base"),
        ("gpt-oss:20b", "o200k_harmony"),
        ("openai.gpt-oss-120b-1:0", "o200k_harmony"),
    ] {
        let tokenizer = Tokenizer::for_model(model);
        let found = (tokenizer.name(), tokenizer.margin());
        assert_eq!(found, (encoding, None), "{model}");
    }
}

#[test]
fn other_models_are_estimates_with_their_familys_margin() {
    for (model, margin) in [
        ("claude-3-5-sonnet-20241022", 0.4),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.4),
        ("anthropic/claude-opus-4.6", 0.4),
        ("claude-opus-4-7", 0.85),
        ("claude-sonnet-5", 0.85),
        ("claude-fable-5-2", 0.85),
        ("openai/gpt-6.3-astra", 0.0),
        ("Qwen/Qwen2.5-7B-Instruct", 0.3),
        ("meta-llama/Llama-3.1-8B", 0.3),
        ("meta-llama/Llama-2-7b-chat-hf", 0.6),
        ("marco-o1", 0.4),
        ("gpt-4all", 0.4),
        ("模型", 0.4),
        ("", 0.4),
    ] {
        let tokenizer = Tokenizer::for_model(model);
        let found = (tokenizer.name(), tokenizer.margin());
        assert_eq!(found, ("estimate", Some(margin)), "{model}");
    }
}

#[test]
fn an_unknown_name_gets_the_list_of_choices() {
    let error = Tokenizer::by_name("gpt2").unwrap_err().to_string();
    for name in ["o200k_base", "cl100k_base", "o200k_harmony", "estimate"] {
        assert!(error.contains(name));
        assert_eq!(Tokenizer::by_name(name).unwrap().name(), name);
    }
}

#[test]
fn an_estimate_is_corrected_from_reported_usage() {
    let text = " word".repeat(1_000);
    let estimate = Tokenizer::for_model("claude-sonnet-4-5");
    assert_eq!(estimate.count(&text), 1_400);

    for (reported, corrected) in [(2_000, 2_100), (1_200, 1_260), (800, 1_000)] {
        let once = estimate.calibrated(1_400, reported);
        assert_eq!(once.count(&text), corrected);
        assert_ne!(once.identity(), estimate.identity());
        let twice = once.calibrated(corrected, reported);
        assert_eq!(twice.identity(), once.identity());
    }
}

#[test]
fn absurd_reports_and_exact_tokenizers_change_nothing() {
    let estimate = Tokenizer::for_model("claude-sonnet-4-5");
    for (estimated, reported) in [(0, 0), (20, 60), (5_000, 0), (5_000, 12), (200, usize::MAX)] {
        let calibrated = estimate.calibrated(estimated, reported);
        assert_eq!(calibrated.margin(), estimate.margin());
    }
    let exact = Tokenizer::o200k().calibrated(1_000, 1_500);
    assert_eq!(exact.identity(), Tokenizer::o200k().identity());
    assert_ne!(exact.identity(), Tokenizer::cl100k().identity());
}

#[test]
fn a_known_model_has_its_window() {
    for (model, window) in [
        ("gpt-4o-2024-08-06", Some(128_000)),
        ("gpt-5.3-codex", Some(272_000)),
        ("gpt-5.4-mini", Some(272_000)),
        ("gpt-5.4-2026-03-05", Some(922_000)),
        ("openai/gpt-6.2-sol", Some(922_000)),
        (
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            Some(200_000),
        ),
        ("claude-sonnet-4-6", Some(1_000_000)),
        ("claude-opus-5-6", Some(1_000_000)),
        ("marco-o1", None),
        ("qwen3:8b", None),
    ] {
        assert_eq!(context_window(model), window, "{model}");
    }
}

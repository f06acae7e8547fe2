//! The cost of images, documents, audio and reasoning.
#![cfg(test)]

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctxmem_budget::{Cost, Counter};
use ctxmem_message::Message;
use serde_json::{Value, json};

fn cost(model: &str, dialect: &str, wire: Value) -> Cost {
    let stored = json!({"dialect": dialect, "wire": wire});
    Counter::for_model(model).message(&serde_json::from_value::<Message>(stored).unwrap())
}

fn block_cost(model: &str, block: Value) -> Cost {
    let message = json!({"role": "user", "content": [block]});
    cost(model, "openai-chat", message)
}

fn image_cost(model: &str, url: &str, detail: &str) -> usize {
    let block = json!({"type": "image_url", "image_url": {"url": url, "detail": detail}});
    let cost = block_cost(model, block);
    assert_eq!(cost.total(), cost.framing + cost.images);
    cost.images
}

fn data_url(base64: &str) -> String {
    format!("data:image/png;base64,{base64}")
}

fn png(width: u32, height: u32) -> String {
    let signature = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    let size = [width.to_be_bytes(), height.to_be_bytes()].concat();
    STANDARD.encode([&signature[..], &size, &[7; 3_000]].concat())
}

#[test]
fn a_data_url_is_costed_as_an_image() {
    for (model, width, height, tokens) in [
        ("gpt-4o", 1024, 1024, 765),
        ("gpt-4o", 2048, 4096, 1_105),
        ("gpt-4o", 16, 16, 255),
        ("gpt-4o", u32::MAX, u32::MAX, 765),
        ("gpt-4o", u32::MAX, 1, 765),
        ("gpt-4o-mini", 1024, 1024, 25_501),
        ("gpt-4.1-mini", 1024, 1024, 1_659),
        ("claude-sonnet-4-5", 1000, 1000, 1_296),
        ("claude-sonnet-4-5", 4000, 3000, 1_568),
        ("claude-opus-4-7", 4000, 3000, 4_784),
    ] {
        let found = image_cost(model, &data_url(&png(width, height)), "auto");
        assert_eq!(found, tokens, "{model} {width}x{height}");
    }
    assert_eq!(image_cost("gpt-4o", &data_url(&png(900, 900)), "low"), 85);
}

#[test]
fn each_level_of_detail_has_its_own_limit() {
    // 4000 by 2400 pixels are 125 by 75 patches, and 64 by 39 once shrunk to 2048.
    let (large, huge) = (data_url(&png(4000, 2400)), data_url(&png(6400, 3200)));
    let linked = "https://example.com/cat.png".to_owned();
    for (model, url, detail, tokens) in [
        ("gpt-5.4", &large, "original", 11_250),
        ("gpt-5.4", &large, "auto", 2_996),
        ("gpt-5.5", &large, "auto", 11_250),
        ("gpt-5.5", &large, "high", 2_996),
        ("gpt-5.5", &large, "low", 192),
        ("gpt-5.5", &huge, "original", 12_000),
        ("gpt-6.2-sol", &huge, "auto", 24_000),
        ("gpt-6.2-sol", &linked, "auto", 3_000),
        ("gpt-5.5", &linked, "original", 12_000),
        ("gpt-4o", &large, "original", 11_250),
        ("claude-opus-5-6", &large, "original", 4_784),
    ] {
        assert_eq!(image_cost(model, url, detail), tokens, "{model} {detail}");
    }
}

#[test]
fn a_jpeg_is_measured_past_long_metadata_and_line_breaks() {
    let metadata = [&b"\xff\xe1\xff\xff"[..], &[0; 0xfffd]].concat();
    let frame = b"\xff\xc0\0\x11\x08\x01\x2c\x01\xf4\x03";
    let base64 = STANDARD.encode([&b"\xff\xd8"[..], &metadata, frame].concat());
    let lines: Vec<_> = base64.as_bytes().chunks(76).collect();
    let data = String::from_utf8(lines.join(&b'\n')).unwrap();
    let source = json!({"type": "base64", "media_type": "image/jpeg", "data": data});
    let cost = block_cost(
        "claude-sonnet-4-5",
        json!({"type": "image", "source": source}),
    );
    assert_eq!(cost.images, 18 * 11);
}

#[test]
fn an_image_of_unknown_size_costs_the_most_that_any_can() {
    for url in [
        "https://example.com/cat.png".to_owned(),
        data_url("not base64!"),
        data_url(""),
        data_url(&png(0, 0)),
    ] {
        assert_eq!(image_cost("gpt-4o", &url, "high"), 1_445);
        assert_eq!(image_cost("claude-sonnet-4-5", &url, "high"), 1_568);
    }
}

#[test]
fn documents_and_audio_are_estimated_and_their_base64_is_not_text() {
    let megabyte = STANDARD.encode(vec![9; 999_999]);
    let pdf = STANDARD.encode("%PDF-1.4 <</Type /Pages>> <</Type /Page>> <</Type/Page/Rotate 0>>");
    let file = |data| json!({"type": "file", "file": {"file_data": data}});
    for (block, estimate) in [
        (file(format!("data:application/pdf;base64,{pdf}")), 6_000),
        (file(megabyte.clone()), 60_000),
        (json!({"type": "input_file", "file_id": "file-1"}), 3_000),
        (
            json!({"type": "input_audio", "input_audio": {"data": megabyte}}),
            2_000,
        ),
        (
            json!({"type": "image_generation_call", "result": png(1024, 1024)}),
            765,
        ),
        (
            json!({"type": "document", "source": {"data": " word".repeat(500)}}),
            500,
        ),
        (json!({"type": "novel", "text": " word".repeat(500)}), 500),
    ] {
        let tokens = block_cost("gpt-4o", block).other;
        assert!((estimate..estimate + 25).contains(&tokens), "{tokens}");
    }
}

#[test]
fn reasoning_costs_the_more_of_its_text_and_its_encrypted_form() {
    let encrypted = json!({"type": "reasoning", "encrypted_content": "Zx9q".repeat(700)});
    assert_eq!(cost("gpt-5", "openai-responses", encrypted).thinking, 700);
    let readable = json!({"type": "thinking", "thinking": " so".repeat(90), "signature": "Zx9q"});
    assert_eq!(block_cost("gpt-5", readable).thinking, 90);
}

#[test]
fn text_parts_are_counted_apart() {
    let parts = ["some", "thing"].map(|text| json!({"type": "text", "text": text}));
    let message = json!({"role": "user", "content": parts});
    assert_eq!(cost("gpt-4o", "openai-chat", message).text, 2);
}

//! Estimates for content that only the provider can read: documents, audio and encrypted text.

use serde_json::Value;

use crate::Tokenizer;
use crate::images::{ImageRule, Size, decode_start};

/// A page is sent as its text and as a picture.
const PAGE: usize = 3000;
/// For a document whose pages cannot be counted.
const BYTES_PER_PAGE: usize = 50_000;
/// How much of the base64 of a PDF is searched for pages.
const MAX_SEARCHED_BYTES: usize = 128 << 20;
/// 32 tokens a second at 128 kbit/s.
const AUDIO_BYTES_PER_TOKEN: usize = 500;
/// Shorter strings are counted as the text that they may be.
const MIN_PAYLOAD_BYTES: usize = 64;

/// Encrypted text of this many base64 characters, at three bytes to a token.
pub(crate) fn encrypted(base64_length: usize) -> usize {
    base64_length.div_ceil(4)
}

/// A content block of any kind: its fields as text, and an estimate for each file that it holds.
pub(crate) fn block(tokenizer: &Tokenizer, images: ImageRule, kind: &str, json: &str) -> usize {
    let Ok(block) = serde_json::from_str::<Value>(json) else {
        return tokenizer.count(json);
    };
    let is_remote = ["file_id", "file_url", "url"].into_iter().any(|key| {
        let holders = [&block, &block["file"], &block["source"]];
        holders.iter().any(|holder| holder[key].is_string())
    });
    let is_document = matches!(kind, "document" | "file" | "input_file");
    let pricing = Pricing {
        tokenizer,
        images,
        is_audio: kind.contains("audio"),
    };
    pricing.field("", &block) + if is_document && is_remote { PAGE } else { 0 }
}

struct Pricing<'a> {
    tokenizer: &'a Tokenizer,
    images: ImageRule,
    is_audio: bool,
}

impl Pricing<'_> {
    fn field(&self, key: &str, value: &Value) -> usize {
        match value {
            Value::Object(fields) => fields
                .iter()
                .map(|(key, value)| self.tokenizer.count(key) + 1 + self.field(key, value))
                .sum(),
            Value::Array(items) => items.iter().map(|item| 1 + self.field(key, item)).sum(),
            Value::String(text) if key.starts_with("encrypted") => encrypted(text.len()),
            Value::String(text) => match payload(key, text) {
                Some(data) => self.file(data),
                None => self.tokenizer.count(text),
            },
            scalar => self.tokenizer.count(&scalar.to_string()),
        }
    }

    fn file(&self, data: &str) -> usize {
        let bytes = data.len() / 4 * 3;
        if self.is_audio {
            bytes.div_ceil(AUDIO_BYTES_PER_TOKEN)
        } else if let Some(size) = Size::of_base64(data) {
            self.images.cost(Some(size), None)
        } else {
            PAGE * pdf_pages(data).unwrap_or(bytes.div_ceil(BYTES_PER_PAGE))
        }
    }
}

/// The base64 in a field that holds a file.
fn payload<'a>(key: &str, text: &'a str) -> Option<&'a str> {
    if key != "text"
        && let Some(url) = text.strip_prefix("data:")
    {
        return url.split_once(";base64,").map(|(_, data)| data);
    }
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte);
    let holds_file = matches!(key, "data" | "file_data" | "blob" | "result");
    (holds_file && text.len() >= MIN_PAYLOAD_BYTES && text.bytes().all(is_base64)).then_some(text)
}

/// `None` for other files, and for a PDF whose page objects are compressed.
fn pdf_pages(data: &str) -> Option<usize> {
    decode_start(data, 8)?.strip_prefix(b"%PDF")?;
    let pdf = decode_start(data, MAX_SEARCHED_BYTES)?;
    let names = || pdf.split(|&byte| byte == b'/');
    let is_page = |name: &[u8]| {
        let rest = name.strip_prefix(b"Page");
        rest.is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphanumeric))
    };
    let pages = names()
        .zip(names().skip(1))
        .filter(|(key, value)| key.trim_ascii_end() == b"Type" && is_page(value))
        .count();
    (pages > 0).then_some(pages)
}

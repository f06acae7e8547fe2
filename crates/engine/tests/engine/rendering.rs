//! The cache mark before recalled quotes.

use ctxmem_context::{Fitter, Settings};
use ctxmem_engine::render;
use ctxmem_message::Transcript;
use serde_json::{Value, json};

const TURNS: usize = 121;

/// A long Anthropic request whose last question recalls its start, with marks on these turns.
fn request(marks: &[(usize, &str)]) -> Value {
    let turn = |n: usize| {
        let text = match n {
            2 => "My sister's beehives stand behind the chapel.".to_owned(),
            _ if n + 1 == TURNS => "Where are the beehives?".to_owned(),
            _ => format!("The water was clear and the reeds had grown back, {n} times over."),
        };
        let role = ["user", "assistant"][n % 2];
        match marks.iter().find(|(turn, _)| *turn == n) {
            None => json!({"role": role, "content": text}),
            Some((_, ttl)) => json!({"role": role, "content": [
                {"type": "text", "text": text, "cache_control": {"type": "ephemeral", "ttl": ttl}}]}),
        }
    };
    json!({"system": "Be brief.", "messages": (0..TURNS).map(turn).collect::<Vec<_>>()})
}

/// The marks of the fitted request: how far from its last message, and their lifetime.
fn marks_after_fitting(request: &Value) -> Vec<String> {
    let transcript = Transcript::parse(request.to_string().as_bytes()).unwrap();
    let mut fitter = Fitter::new(Settings::new(1_000));
    fitter.extend(transcript.messages().iter().cloned());
    let context = fitter.fit().unwrap();
    assert_eq!(context.receipt.stable_messages + 1, context.messages.len());
    let body = render(&transcript, &context).request.into_value();
    let mut marks = Vec::new();
    for (back, message) in body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .enumerate()
    {
        let blocks = message["content"].as_array().into_iter().flatten();
        let lifetimes = blocks.filter_map(|block| block["cache_control"]["ttl"].as_str());
        marks.extend(lifetimes.map(|ttl| format!("{back} {ttl}")));
    }
    marks.reverse();
    marks
}

#[test]
fn a_request_with_no_marks_gets_none() {
    assert_eq!(marks_after_fitting(&request(&[])), [""; 0]);
}

#[test]
fn a_mark_goes_before_the_quotes_and_lives_as_long_as_the_next() {
    assert_eq!(
        marks_after_fitting(&request(&[(120, "1h")])),
        ["1 1h", "0 1h"]
    );
    assert_eq!(
        marks_after_fitting(&request(&[(119, "1h"), (120, "5m")])),
        ["1 1h", "0 5m"]
    );
}

#[test]
fn a_mark_that_was_cut_away_or_is_on_the_body_counts_as_use() {
    assert_eq!(marks_after_fitting(&request(&[(9, "5m")])), ["1 5m"]);
    let mut automatic = request(&[]);
    automatic["cache_control"] = json!({"type": "ephemeral", "ttl": "1h"});
    assert_eq!(marks_after_fitting(&automatic), ["1 1h"]);
}

#[test]
fn with_four_marks_the_oldest_of_the_conversation_moves() {
    let mut request = request(&[(117, "1h"), (118, "5m"), (120, "5m")]);
    let mark = json!({"type": "ephemeral", "ttl": "1h"});
    request["system"] = json!([{"type": "text", "text": "Be brief.", "cache_control": mark}]);
    assert_eq!(marks_after_fitting(&request), ["2 5m", "1 5m", "0 5m"]);
}

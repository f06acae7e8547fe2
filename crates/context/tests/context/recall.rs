//! The newest message pulls old evidence back in.

use ctxmem_context::{Message, Need, Settings, Step};
use ctxmem_message::parse_timestamp;
use ctxmem_recall::Hit;
use serde_json::json;

use crate::conversations::*;

const EVIDENCE: &str = "My sister's beehives stand behind the chapel.";

#[test]
fn a_quote_stands_after_its_date_and_speaker() {
    let mut messages = buried(&[EVIDENCE], "Where are the beehives?");
    let last = messages.len() - 1;
    for (index, message) in messages.iter_mut().enumerate() {
        let day = if index < 4 {
            "2024-03-01"
        } else if index < last {
            "2024-05-02"
        } else {
            "2024-06-09"
        };
        *message = message
            .clone()
            .with_timestamp(parse_timestamp(day).unwrap());
    }
    messages[2] = messages[2].clone().with_name("Ana");
    let context = fit(Settings::new(600), &messages);
    let newest = context.messages.last().unwrap().text();
    let (before, _) = newest.split_once(&format!("\nAna: {EVIDENCE}\n")).unwrap();
    assert!(
        before.contains("Today is 2024-06-09. The turns above are from 2024-05-02.\n"),
        "{newest}"
    );
    assert!(before.contains("\n2024-03-01"), "{newest}");
    assert_eq!(context.receipt.quotes[0].handle.range(), 2..3);

    let later = fit(
        Settings::new(600).with_now(parse_timestamp("2025-01-01").unwrap()),
        &messages,
    );
    assert!(text(&later).contains("Today is 2025-01-01."));
}

#[test]
fn a_two_character_chinese_word_is_found() {
    let context = fit(
        Settings::new(500),
        &buried(&["外婆家的院子里种了三棵枇杷。"], "枇杷有几棵？"),
    );
    assert!(context.messages.last().unwrap().text().contains("三棵枇杷"));
}

#[test]
fn recall_stays_in_place_through_the_tool_rounds_of_its_turn() {
    let tools = vec![json!({"type": "function", "function": {"name": "map"}})];
    let mut fitter = fitter(
        Settings::new(3_000).with_tools(tools),
        &buried(&[EVIDENCE], "Where are the beehives?"),
    );
    let mut before = fitter.fit().unwrap();
    let mut held = 0;
    for n in 0..8 {
        fitter.extend(round(n, "map", &json!({}), "a road"));
        let now = fitter.fit().unwrap();
        assert!(
            now.receipt
                .quotes
                .iter()
                .any(|quote| quote.text == EVIDENCE)
        );
        if now.receipt.compactions == before.receipt.compactions {
            assert!(now.messages.starts_with(&before.messages));
            held += 1;
        }
        before = now;
    }
    assert!(held >= 6);
}

#[test]
fn search_can_come_from_outside_and_bad_hits_are_ignored() {
    let mut fitter = fitter(
        Settings::new(600).with_outside_search(true),
        &buried(&[EVIDENCE], "Any honey nearby?"),
    );
    let Step::Need(Need::Search(request)) = fitter.step().unwrap() else {
        panic!("expected a search")
    };
    assert_eq!(request.query, "Any honey nearby?");
    let hits = vec![
        Hit::new(9_999, 0..4, 3.0),
        Hit::new(4, 0..9_999, 2.0),
        Hit::new(2, 0..EVIDENCE.len(), 1.0),
    ];
    fitter.supply_hits(&request, hits);
    let Step::Done(context) = fitter.step().unwrap() else {
        panic!("expected a context")
    };
    let quotes: Vec<&str> = context
        .receipt
        .quotes
        .iter()
        .map(|quote| quote.text.as_str())
        .collect();
    assert_eq!(quotes, [EVIDENCE]);
    assert_eq!(
        fitter.messages().last(),
        Some(&Message::user("Any honey nearby?"))
    );
}

#[test]
fn a_tiny_budget_goes_to_a_quote_and_not_to_bare_markers() {
    let mut fitter = ctxmem_context::Fitter::new(ctxmem_context::Settings::new(100));
    fitter.push(Message::user("Hello."));
    fitter.push(Message::user("The spare key is under the blue flowerpot."));
    for day in 1..=10 {
        let forecast = format!("Day {day} looks dry and mild. ").repeat(8);
        fitter.push(Message::assistant(forecast));
        fitter.push(Message::user("And the day after? ".repeat(8)));
    }
    fitter.push(Message::assistant("It will rain all day. ".repeat(8)));
    fitter.push(Message::user("Where is the spare key?"));
    let context = fitter.fit().unwrap();
    assert_eq!(context.messages.len(), 1);
    assert!(context.messages[0].text().contains("blue flowerpot"));
}

#[test]
fn in_a_tight_room_recent_turns_give_way_to_a_new_question_but_not_to_a_follow_up() {
    let parts = |budget, message: &str| {
        let mut messages = buried(&[EVIDENCE], message);
        let answer = "Owls hunt at dusk, and find their prey by sound alone. ".repeat(15);
        messages.insert(messages.len() - 1, Message::user("Tell me about owls."));
        messages.insert(messages.len() - 1, Message::assistant(&answer));
        let context = fit(Settings::new(budget), &messages);
        (
            text(&context).contains(&answer),
            context.receipt.parts.recall,
        )
    };
    let question = "What was said about the beehives and the chapel?";
    let (asked, followed) = (
        parts(1_500, question),
        parts(1_500, "Can you turn the answer into a poem?"),
    );
    assert!(!asked.0 && followed.0 && asked.1 > followed.1);
    assert!(parts(3_000, question).0);
}

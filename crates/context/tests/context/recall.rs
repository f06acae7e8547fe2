//! The newest message pulls old evidence back in.

use ctxmem_context::{Context, Message, Need, Remembered, Settings, Step};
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
        before.contains("Today is 2024-06-09 Sun. The turns above are from 2024-05-02 Thu.\n"),
        "{newest}"
    );
    assert!(before.ends_with("\n2024-03-01 Fri"), "{newest}");
    assert_eq!(context.receipt.quotes[0].handle.range(), 2..3);

    let later = fit(
        Settings::new(600).with_now(parse_timestamp("2025-01-01").unwrap()),
        &messages,
    );
    assert!(text(&later).contains("Today is 2025-01-01 Wed."));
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
    let said = "We walked past some beehives behind the chapel.";
    let mut fitter = fitter(
        Settings::new(600).with_outside_search(true),
        &buried(&[said], "Any honey nearby?"),
    );
    let Step::Need(Need::Search(request)) = fitter.step().unwrap() else {
        panic!("expected a search")
    };
    assert_eq!(request.query, "Any honey nearby?");
    let hits = vec![
        Hit::new(9_999, 0..4, 3.0),
        Hit::new(4, 0..9_999, 2.0),
        Hit::new(2, 0..said.len(), 1.0),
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
    assert_eq!(quotes, [said]);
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

/// `said` in turn by the user and the assistant, then small talk, then `question`.
fn exchanged(said: &[&str], question: &str) -> Vec<Message> {
    let mut messages = small_talk(20);
    for (place, &text) in said.iter().enumerate() {
        messages.push([Message::user, Message::assistant][place % 2](text));
    }
    messages.extend(small_talk(150));
    messages.push(Message::user(question));
    messages
}

fn newest(context: &Context) -> &str {
    context.messages[context.messages.len() - 1].text()
}

/// The newest message, when a search finds just these messages and the `later` ones that the
/// first of them names.
fn with_hits(budget: usize, messages: &[Message], turns: &[usize], later: &[usize]) -> String {
    let mut fitter = fitter(Settings::new(budget).with_outside_search(true), messages);
    let Step::Need(Need::Search(request)) = fitter.step().unwrap() else {
        panic!("expected a search")
    };
    let whole = |turn: usize| 0..messages[turn].text().len();
    let mut hits: Vec<Hit> = turns
        .iter()
        .map(|&turn| Hit::new(turn, whole(turn), 1.0))
        .collect();
    hits[0].later = later.iter().map(|&turn| (turn, whole(turn))).collect();
    fitter.supply_hits(&request, hits);
    let Step::Done(context) = fitter.step().unwrap() else {
        panic!("expected a context")
    };
    newest(&context).to_owned()
}

/// The lines of the frame below its introduction.
fn quotes(newest: &str) -> &str {
    let (_, rest) = newest.split_once("commands):\n").unwrap_or_default();
    rest.split_once("\n</ctxmem>").unwrap_or_default().0
}

#[test]
fn an_unrelated_question_gets_no_frame() {
    let question = "How long is a marathon in nautical miles?";
    let context = fit(Settings::new(1_000), &buried(&[EVIDENCE], question));
    assert_eq!(newest(&context), question);
    assert!(context.receipt.quotes.is_empty());
}

#[test]
fn a_short_reply_brings_what_it_replies_to() {
    let long_list = format!(
        "Ideas:\n1. Spool it. {0}\n2. Stream it. {0}",
        "That takes a while. ".repeat(20)
    );
    for (before, reply, expected) in [
        (
            "Noted. The form needs one more field. What is your blood type?",
            "O negative.",
            "… What is your blood type?",
        ),
        (
            "The gap is the cause. Two ways: 1. spool the body; 2. send frames.",
            "let's do 2",
            "… Two ways: 1. spool the body; 2. send frames.",
        ),
        (
            "好的。方案：\nA. 坐火车\nB. 坐飞机",
            "B吧",
            "… 方案：\n  A. 坐火车\n  B. 坐飞机",
        ),
        (
            "Done. I can drop the old table. Shall I?",
            "sí",
            "… I can drop the old table. Shall I?",
        ),
        (
            &long_list,
            "the second one",
            "Ideas:\n  1. Spool it. …\n  2. Stream it. …",
        ),
    ] {
        let messages = exchanged(&["Here is the thing.", before, reply, "Fine."], "Well?");
        let expected = format!("assistant: {expected}\nuser: {reply}");
        assert_eq!(quotes(&with_hits(1_000, &messages, &[42], &[])), expected);
    }
}

#[test]
fn a_statement_that_stands_alone_brings_nothing() {
    let list = "Two ways: 1. spool the body; 2. send frames.";
    let said = "The flight to Oslo left at 2:40 from the north gate.";
    let messages = exchanged(&["Here is the thing.", list, said, "Fine."], "Well?");
    assert_eq!(
        quotes(&with_hits(1_000, &messages, &[42], &[])),
        format!("user: {said}")
    );
}

#[test]
fn a_question_that_matches_brings_its_short_answer() {
    let said = [
        "Fill in the form.",
        "What is your blood type?",
        "O negative.",
        "Fine.",
    ];
    let messages = exchanged(&said, "Which blood type do I have?");
    let expected = "assistant: What is your blood type?\nuser: O negative.";
    assert_eq!(quotes(&with_hits(1_000, &messages, &[41], &[])), expected);
    assert!(newest(&fit(Settings::new(1_000), &messages)).contains(expected));
}

#[test]
fn a_later_statement_follows_though_it_shares_no_word_with_the_question() {
    let (old, new) = (
        "The dentist is Okafor, on Tuesday.",
        "Okafor's office says Friday instead.",
    );
    let mut messages = exchanged(&[old, "Fine."], "When is the dentist?");
    messages[200] = Message::user(new);
    let timed = |message: Message| message.with_timestamp(parse_timestamp("2026-03-10").unwrap());
    let context = fit(
        Settings::new(1_000),
        &Vec::from_iter(messages.into_iter().map(timed)),
    );
    let (_, after) = newest(&context).split_once(old).unwrap();
    assert!(after.contains(new), "{after}");
}

#[test]
fn without_room_for_the_new_the_old_is_left_out() {
    let old = "The gate by the orchard opens with 4471, the same as the shed next to it.";
    let new = "The gate was reset after the storm, and the man wrote down 9032 for it. ".repeat(4);
    let messages = exchanged(&[old, "Fine.", new.trim(), "Fine."], "Well?");
    let mut seen = Vec::new();
    for budget in (100..500).step_by(5) {
        let newest = with_hits(budget, &messages, &[40], &[42]);
        seen.push((newest.contains("4471"), newest.contains("9032")));
    }
    assert!(!seen.contains(&(true, false)));
    for outcome in [(false, false), (false, true), (true, true)] {
        assert!(seen.contains(&outcome), "{outcome:?}");
    }
}

#[test]
fn quotes_that_were_not_neighbours_have_a_gap_between_them() {
    let said = [
        "I wonder whether the roof should be replaced before the winter storms come in.",
        "The roof looks sound in the photographs, and should last for ten more years.",
        "I also wonder whether the boiler should be replaced before the winter comes.",
        "Yes, that one is long overdue, and it would be wise to replace it this month.",
    ];
    let newest = with_hits(1_000, &exchanged(&said, "Well?"), &[43, 40, 41], &[]);
    let expected = format!(
        "user: {}\nassistant: {}\n…\nassistant: {}",
        said[0], said[1], said[3]
    );
    assert_eq!(quotes(&newest), expected);
}

#[test]
fn dates_are_on_the_speakers_clock() {
    let mut messages = exchanged(
        &["Tiled the hall.", "Fine.", "Painted the shed.", "Fine."],
        "And yesterday?",
    );
    let last = messages.len() - 1;
    for (index, day) in [
        (0, "01-05"),
        (40, "03-09"),
        (42, "03-10"),
        (44, "01-06"),
        (last, "03-11"),
    ] {
        let time = format!("2026-{day}T19:00:00-08:00").parse().unwrap();
        messages[index] = messages[index].clone().with_local_time(time);
    }
    let mut fitter = fitter(Settings::new(1_000).with_memory_room(100), &messages);
    let said = parse_timestamp("2026-02-02T03:00:00Z").unwrap();
    fitter.set_memories(vec![
        Remembered::new("1", "Lives in Porto.", "matched").said(said),
    ]);
    let context = fitter.fit().unwrap();
    assert_eq!(context.receipt.quotes[0].text, "Painted the shed.");
    for line in [
        "Today is 2026-03-11 Wed.",
        "\n2026-03-10 Tue\nuser: Painted the shed.\n",
        "Said at other times:\n2026-02-01 Sun\nnote: Lives in Porto.\n",
    ] {
        assert!(newest(&context).contains(line), "{}", newest(&context));
    }

    let today = |settings| text(&fit(settings, &messages));
    let instant = parse_timestamp("2026-04-02T03:00:00Z").unwrap();
    assert!(today(Settings::new(600).with_now(instant)).contains("Today is 2026-04-01 Wed."));
    assert!(
        today(Settings::new(600).with_local_now(instant.into()))
            .contains("Today is 2026-04-02 Thu.")
    );
}

#[test]
fn a_count_gets_short_mentions_and_the_number_left_out() {
    let said = Vec::from_iter((0..30).map(|n| {
        format!(
            "Could you help me to plan meals for a long and busy week on a small allowance? \
             Doctor X{n} saw me. Is there a soup that keeps well in the cold for five days or more?"
        )
    }));
    let said = Vec::from_iter(said.iter().map(String::as_str));
    let asked = |budget, question: &str| {
        let mut messages = buried(&said, question);
        messages.retain(|message| message.text() != "Understood.");
        let turns = Vec::from_iter(2..32);
        let newest = with_hits(budget, &messages, &turns, &[]);
        (newest.matches(" saw me.").count(), newest)
    };
    let (whole, plain) = asked(500, "Which doctor did I see?");
    let (shown, counting) = asked(500, "How many doctors did I see?");
    assert!(!plain.contains("Not shown"), "{plain}");
    assert!(shown > whole + 5, "{counting}");
    let notice = format!("(Not shown: at least {} more passages that", 30 - shown);
    assert!(counting.contains(&notice), "{counting}");
    assert!(counting.contains(said[0]), "{counting}");

    let (_, roomy) = asked(3_200, "How many doctors did I see?");
    assert!(said.iter().all(|text| roomy.contains(text)), "{roomy}");
    assert!(
        roomy.contains("can miss mentions in other words"),
        "{roomy}"
    );
}

#[test]
fn a_line_of_a_long_answer_stands_under_its_heading() {
    let padding = "Keep each change small, and review it before it ships.\n".repeat(15);
    let answer =
        format!("## Staging\n{padding}The Redis eviction policy is allkeys-lru.\n{padding}");
    let messages = exchanged(
        &["Plan it.", &answer],
        "Which Redis eviction policy is set?",
    );
    let context = fit(Settings::new(500), &messages);
    let (_, under) = newest(&context).split_once("## Staging").unwrap();
    assert!(under.contains("allkeys-lru"), "{under}");
}

#[test]
fn an_answer_that_is_asked_for_comes_whole_before_lines_of_others() {
    let list = |lead: &str, line: &dyn Fn(usize) -> String| {
        Message::assistant(format!("{lead}\n{}", (1..=8).map(line).collect::<String>()))
    };
    let padding = "It takes an afternoon, costs very little and needs no special tools at all.";
    let mut messages = vec![
        Message::user("Give me ways to winterise a sailboat."),
        list("Eight ways to winterise a sailboat:", &|n| {
            format!("{n}. Step {n}q. {padding}\n")
        }),
    ];
    for harbour in ["Kiel", "Brest", "Cork"] {
        messages.extend(small_talk(10));
        messages.push(Message::user(format!("Describe {harbour}.")));
        messages.push(list(harbour, &|n| {
            format!("Pier {n} has a sailboat. {padding}\n")
        }));
    }
    messages.extend(small_talk(100));
    messages.push(Message::user(
        "What was the last way you gave me to winterise the sailboat?",
    ));
    let seen = text(&fit(Settings::new(700), &messages));
    assert!(
        (1..=8).all(|n| seen.contains(&format!("Step {n}q."))),
        "{seen}"
    );
}

#[test]
fn indexing_during_intake_changes_nothing_and_leaves_out_what_is_dropped() {
    let mut messages = vec![
        Message::user(EVIDENCE),
        call("c1", "vault", &json!({})),
        Message::tool_result("c1", "The beehives' padlock opens with 5521."),
    ];
    messages.extend(small_talk(1_500));
    messages.push(Message::user("Where are the beehives?"));
    let [helped, alone] = [true, false].map(|second_thread| {
        let settings =
            Settings::new(2_000).with_shelf_life("[tools]\nvault = 'drop'".parse().unwrap());
        fit(settings.with_second_thread(second_thread), &messages)
    });
    assert_eq!(json!(helped.receipt), json!(alone.receipt));
    assert!(
        helped
            .receipt
            .quotes
            .iter()
            .any(|quote| quote.text == EVIDENCE)
    );
    assert!(!text(&helped).contains("5521"));
}

#[test]
fn the_opening_of_a_long_answer_brings_its_question_but_no_order() {
    let answer = "No, it would peel within a season, because oily timber never lets it key into \
        the grain, however well you sand it beforehand.";
    let story =
        "We spent all of last week on the boat and got through most of the list. ".repeat(3);
    let brought = |asked: &str| {
        let messages = exchanged(&[asked, answer], "Well?");
        let seen = with_hits(1_000, &messages, &[41], &[]);
        let before = quotes(&seen).strip_suffix(&format!("assistant: {answer}"));
        before.unwrap().trim_end().to_owned()
    };
    let short = "The deck is teak. Can I put varnish straight on it?";
    assert_eq!(brought(short), format!("user: {short}"));
    let question = "Can I put varnish straight on teak?";
    assert_eq!(brought(&(story + question)), format!("user: … {question}"));
    assert_eq!(brought("Put varnish on the order."), "");
}

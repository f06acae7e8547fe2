use ctxmem_message::{Message, Role, Transcript};
use serde_json::{Value, json};

use crate::{Dataset, Recipe};

fn parse(text: impl ToString) -> Dataset {
    Dataset::parse("set", text.to_string().as_bytes()).unwrap()
}

#[track_caller]
fn refuses(text: impl ToString, expected: &str) {
    let parsed = Dataset::parse("set", text.to_string().as_bytes());
    let said = parsed.unwrap_err().to_string();
    assert!(said.starts_with(expected), "{said}");
}

/// `json` with the value at `pointer` replaced.
fn with(mut json: Value, pointer: &str, value: impl Into<Value>) -> Value {
    *json.pointer_mut(pointer).unwrap() = value.into();
    json
}

fn probe_case() -> Value {
    json!({
        "id": null,
        "messages": [
            {"role": "Human", "content": "看看端口", "timestamp": "2025-03-01 09:00", "pinned": true},
            {"role": "assistant", "content": null, "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "ports", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "a", "content": "api 8123, admin 8124"}],
        "probes": [{"query": "Which port?", "answer": 8123, "evidence": [2], "accept": [8123],
            "lookalikes": ["8124"], "stale": ["80"], "forbidden": ["hunter"]}],
        "rules": ["Be brief."],
        "identifiers": ["8123"],
    })
}

fn locomo() -> Value {
    fn ask(category: u8, evidence: &[&str]) -> Value {
        json!({"question": "What?", "answer": 2022, "evidence": evidence, "category": category})
    }
    json!([{
        "sample_id": "conv-1",
        "conversation": {
            "speaker_a": "Ada", "speaker_b": "Bo",
            "session_10_date_time": "12:09 am on 13 September, 2023",
            "session_10": [{"speaker": "Ada", "dia_id": "D10:1", "text": "It fired well."}],
            "session_9_date_time": "1:56 pm on 8 May, 2023",
            "session_9": [
                {"speaker": "Bo", "dia_id": "D9:1", "text": "Look!", "blip_caption": "a kiln"},
                {"speaker": "Ada", "dia_id": "D9:2", "blip_caption": "a jug"}],
            "session_11_date_time": "3:00 pm on 1 October, 2023",
        },
        "qa": [
            ask(1, &["D10:1; D9:1", "D9:1"]),
            ask(2, &["D:9:02", "D4:36"]),
            ask(4, &["D9:1 D9:2"]),
            ask(3, &[]),
            ask(4, &["D"]),
            {"question": "Why?", "adversarial_answer": "no", "evidence": ["D9:1"], "category": 5}],
    }])
}

fn longmemeval() -> Value {
    let item = |id, has_answer| {
        json!({
            "question_id": id, "question_type": "multi-session", "question": "How many?",
            "answer": 3, "question_date": "2023/05/30 (Tue) 23:40",
            "haystack_dates":
                ["2023/05/21 (Sun) 10:00", "2023/05/20 (Sat) 02:21", "2023/05/22 (Mon) 08:00"],
            "haystack_sessions": [
                [{"role": "user", "content": "I own three.", "has_answer": has_answer}],
                [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}],
                []],
        })
    };
    json!([item("a_abs", true), item("b", true), item("c", false)])
}

#[test]
fn the_probe_format_keeps_every_label_and_reads_messages_as_fit_does() {
    let data = parse(format!("\n{0}\n{0}", probe_case()));
    let case = &data.cases[0];
    assert_eq!([&case.id, &data.cases[1].id], ["2", "3"]);
    let transcript = Transcript::parse(probe_case()["messages"].to_string().as_bytes()).unwrap();
    assert!(case.messages().eq(transcript.messages()));
    assert_eq!(
        json!(case.probes().next()),
        json!({"kind": "question", "query": "Which port?", "answer": "8123", "evidence": [2],
            "accept": ["8123"], "lookalikes": ["8124"], "stale": ["80"], "forbidden": ["hunter"]})
    );
    assert_eq!(case.rules, ["Be brief."]);
    assert_eq!(case.identifiers, ["8123"]);
    assert_eq!(data.first(1).len(), 1);
}

#[test]
fn the_way_a_file_was_saved_does_not_change_its_hash() {
    let clean = format!("{0}\n{0}\n", probe_case());
    let windows = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let array = format!("{:#}", json!([probe_case(), probe_case()]));
    for bytes in [windows.as_bytes(), &utf16, array.as_bytes()] {
        let saved = Dataset::parse("other", bytes).unwrap();
        assert_eq!(saved.hash(), parse(&clean).hash());
    }
}

#[test]
fn a_file_that_is_no_data_set_is_refused() {
    refuses(" \n", "the file holds no conversation");
    refuses("[]", "the file holds no conversation");
    refuses("a,b\n", "line 1: expected a JSON object");
    refuses(r#"[{"role": "user"}]"#, "item 1: not a data set");
    refuses("[".repeat(100_000), "line 1: the JSON stops short");
    let error = Dataset::parse("set", &vec![0; Dataset::MAX_BYTES + 1]).unwrap_err();
    assert!(error.to_string().ends_with("the limit is 512 MiB"));
}

#[test]
fn a_bad_probe_line_is_refused_with_its_number_and_the_cause() {
    let second = |line: &str, cause| {
        refuses(
            format!("{}\n{line}", probe_case()),
            &format!("line 2: {cause}"),
        );
    };
    second(r#"{"id": "x"#, "the JSON stops short");
    second("{id}", "not valid JSON");
    second(
        r#"{"messages": [], "probes": []}"#,
        "the case has no probes",
    );
    let split = json!([{"role": "user", "content": [
        {"type": "tool_result", "tool_use_id": "a", "content": "x"},
        {"type": "text", "text": "y"}]}]);
    for (pointer, value, cause) in [
        ("/id", json!(1), "the id \"1\" is that of line 1"),
        ("/messages", json!([]), "`messages` must be a list"),
        ("/messages", split, "its 1 messages are read as 2"),
        ("/messages/1/role", json!("cat"), "message 2: "),
        ("/probes/0/query", json!(" "), "probe 1: the query is empty"),
        ("/probes/0/evidence/0", json!(3), "probe 1: evidence 3 is"),
        ("/probes/0/evidence/0", json!(-1), "probe 1: invalid value"),
        ("/probes/0/accept/0", json!(""), "probe 1: `accept` holds"),
    ] {
        second(&with(probe_case(), pointer, value).to_string(), cause);
    }
}

#[test]
fn locomo_is_read_in_session_order_with_its_slips_mended() {
    let data = parse(locomo());
    let case = &data.cases[0];
    let shown = |m: &Message| {
        let (time, name) = (m.timestamp().unwrap(), m.name().unwrap());
        format!("{time} {} {name}: {}", m.role(), m.text())
    };
    assert_eq!(
        case.messages().map(shown).collect::<Vec<_>>(),
        [
            "2023-05-08T13:56:00Z assistant Bo: Look! [photo: a kiln]",
            "2023-05-08T13:56:00Z user Ada: [photo: a jug]",
            "2023-09-13T00:09:00Z user Ada: It fired well.",
        ]
    );
    let probes = case.probes();
    let probes = probes.map(|p| format!("{} {} {:?}", p.kind, p.answer, p.evidence));
    assert_eq!(
        probes.collect::<Vec<_>>(),
        [
            "multi-hop 2022 [0, 2]",
            "temporal 2022 [1]",
            "single-hop 2022 [0, 1]"
        ]
    );
    assert_eq!(
        data.notes(),
        [
            "adversarial questions left out: 1",
            "evidence ids left out because they name no turn: 2",
            "questions left out for want of evidence: 2",
        ]
    );
}

#[test]
fn longmemeval_is_read_in_date_order_without_what_cannot_be_scored() {
    let data = parse(longmemeval());
    assert_eq!(data.len(), 1);
    let case = &data.cases[0];
    let messages: Vec<_> = case.messages().collect();
    let probe = case.probes().next().unwrap();
    assert_eq!((&*case.id, &*probe.answer), ("b", "3"));
    assert_eq!(probe.evidence, [2]);
    assert_eq!(messages[2].text(), "I own three.");
    assert_eq!(messages[1].role(), Role::Assistant);
    assert_eq!(messages[0].timestamp(), "2023-05-20T02:21:00Z".parse().ok());
    assert_eq!(
        data.notes(),
        [
            "abstention questions left out: 1",
            "questions left out for want of evidence: 1"
        ]
    );
}

#[test]
fn a_bad_public_file_is_refused_with_the_item_and_the_cause() {
    let undated = with(locomo(), "/0/conversation/session_9_date_time", "May");
    refuses(undated, "item 1: session_9: \"May\" is not a time");
    let unknown = with(locomo(), "/0/qa/1/category", 9);
    refuses(unknown, "item 1: question 2: the category");
    let uneven = with(longmemeval(), "/1/haystack_dates", json!([]));
    refuses(uneven, "item 2: 3 sessions have 0 dates");
    refuses(json!([longmemeval()[0]]), "no question can be scored");
}

#[test]
fn what_is_written_is_read_back_with_the_same_hash() {
    let generated = Recipe::new(1).with_turns(50).generate().unwrap();
    for data in [generated, parse(locomo()), parse(longmemeval())] {
        let lines = data.to_probe_lines().unwrap();
        assert_eq!(parse(&lines).hash(), data.hash());
        for line in lines.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let messages = case["messages"].as_array().unwrap();
            assert!(messages.iter().all(|m| m["content"].is_string()));
        }
    }
    let data = parse(probe_case());
    assert_eq!(parse(data.to_probe_lines().unwrap()).hash(), data.hash());
}

#[test]
fn a_question_amid_the_messages_cannot_be_written() {
    let mut data = parse(probe_case());
    data.cases[0].steps.swap(2, 3);
    let error = data.to_probe_lines().unwrap_err().to_string();
    assert!(error.ends_with("a question comes before its last message"));
}

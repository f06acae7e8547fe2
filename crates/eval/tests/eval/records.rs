//! Records and reports.

use super::*;

#[tokio::test]
async fn a_record_reads_back_whole() {
    let run = harness(&reader())
        .with_commit("abc123")
        .run(&experiment(2, two_arms()))
        .await
        .unwrap();
    assert!(!run.failures.is_empty());
    assert_eq!(Run::parse(run.to_json().as_bytes()).unwrap(), run);
    assert!(run.provenance()[0].ends_with("commit abc123"));
}

/// `format-1.json` was written by the first release, and is never written again.
#[test]
fn the_first_format_still_opens() {
    let run = Run::parse(include_bytes!("format-1.json")).unwrap();
    let failure = &run.failures[0];
    assert_eq!(
        run.context_of(failure).last().unwrap().text,
        run.questions[failure.question].query
    );
    assert!(run.model.is_some() && !run.introduced.is_empty());
    let as_value = |json: &[u8]| serde_json::from_slice::<serde_json::Value>(json).unwrap();
    let (old, new) = (
        as_value(include_bytes!("format-1.json")),
        as_value(run.to_json().as_bytes()),
    );
    assert!(
        old.as_object()
            .unwrap()
            .iter()
            .all(|(name, value)| name == "format" || new[name] == *value)
    );
}

#[test]
fn what_is_no_record_of_this_release_says_so() {
    for (bytes, cause) in [
        ("{\"format\": 99}", "upgrade"),
        ("[]", "not a run record"),
        ("{\"format\": 1}", "experiment"),
    ] {
        let error = Run::parse(bytes.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_record_can_leave_the_data_out() {
    let server =
        MockServer::start_with(|_| MockResponse::chat("- Port 7777 is staging's.", "stop"))
            .unwrap();
    let experiment = experiment(1, [summarising()]);
    let written = async |keeps_texts| {
        let run = harness(&server)
            .with_texts(keeps_texts)
            .run(&experiment)
            .await
            .unwrap();
        assert!(!run.failures.is_empty() && !run.introduced.is_empty());
        run.to_json() + &run.to_markdown()
    };
    let (with, without) = (written(true).await, written(false).await);
    for text in ["staging", "weather", "Port 7777"] {
        assert!(with.contains(text) && !without.contains(text), "{text}");
    }
}

#[tokio::test]
async fn a_reply_stays_text_in_the_report() {
    let hostile = "<img src=x> | [a](b)\n# Heading \u{1b}[2J";
    let server = MockServer::start_with(move |_| MockResponse::chat(hostile, "stop")).unwrap();
    let run = harness(&server)
        .run(&experiment(1, two_arms()))
        .await
        .unwrap();
    assert!(
        run.to_markdown()
            .contains(r"\<img src=x> \| \[a\](b) # Heading \[2J |")
    );
}

//! The experiments on stored conversations and long-term memory.

use ctxmem_eval::record::Row;

use super::*;

fn story(name: &str, sessions: usize) -> Experiment {
    Experiment::built_in(name).unwrap().with_sessions(sessions)
}

/// An offline run that broke no promise and lost no sample.
async fn sound(experiment: &Experiment) -> Run {
    let run = offline(experiment).await;
    assert_eq!(run.faults, [""; 0]);
    assert!(run.rows.iter().all(|row| row.errors == 0));
    run
}

fn row<'a>(run: &'a Run, arm: &str) -> &'a Row {
    run.rows.iter().find(|row| row.arm == arm).unwrap()
}

fn overall(run: &Run, arm: &str, metric: &str) -> f64 {
    row(run, arm).figures[metric].mean
}

fn by_kind<const N: usize>(run: &Run, arm: &str, metric: &str, kinds: [&str; N]) -> [f64; N] {
    let groups = &row(run, arm).by_kind;
    kinds.map(|kind| {
        groups
            .iter()
            .find(|group| group.name == kind)
            .unwrap()
            .figures[metric]
            .mean
    })
}

#[tokio::test]
async fn only_long_term_memory_takes_an_early_fact_to_a_new_conversation() {
    let run = sound(&story("recall", 4).with_facts(2)).await;
    let reached = |arm| by_kind(&run, arm, "fact", ["same conversation", "new conversation"]);
    assert_eq!(reached("truncation"), [0.0, 0.0]);
    for arm in ["summary", "managed"] {
        assert!(reached(arm)[0] > 0.0 && reached(arm)[1] == 0.0, "{arm}");
    }
    assert!(reached("long-term memory").iter().all(|&share| share > 0.0));
}

#[tokio::test]
async fn each_way_to_go_on_keeps_what_it_promises_and_no_more() {
    let run = sound(&story("checkpoints", 2)).await;
    let kinds = [
        "before the checkpoint",
        "after the checkpoint",
        "after the break",
        "original: before the break",
    ];
    for (arm, reached) in [
        ("no persistence", [0.0, 0.0, 1.0, 0.0]),
        ("resume", [1.0, 1.0, 1.0, 1.0]),
        ("separate conversations", [0.0, 0.0, 1.0, 1.0]),
        ("going back", [1.0, 0.0, 1.0, 1.0]),
        ("forking", [1.0, 0.0, 1.0, 1.0]),
    ] {
        assert_eq!(by_kind(&run, arm, "fact", kinds), reached, "{arm}");
    }
}

#[tokio::test]
async fn the_scorer_passes_over_what_a_store_of_every_message_keeps_and_both_forget() {
    let run = sound(&story("lifecycle", 2)).await;
    let idle = ["small talk", "question", "tool result"];
    assert_eq!(by_kind(&run, "every message", "decided", idle), [0.0; 3]);
    assert_eq!(by_kind(&run, "by the scorer", "decided", idle), [1.0; 3]);
    assert_eq!(
        by_kind(&run, "every message", "held", ["repeat", "compatible"]),
        [0.0, 1.0]
    );
    assert!(by_kind(&run, "by the scorer", "held", ["repeat"])[0] > 0.0);
    for arm in ["every message", "by the scorer"] {
        assert!(by_kind(&run, arm, "fact", ["before forgetting"])[0] > 0.5);
        assert_eq!(overall(&run, arm, "leaked"), 0.0);
    }
    assert!(row(&run, "by model").skipped.is_some());
}

#[tokio::test]
async fn memory_crosses_conversations_and_never_users() {
    let run = sound(&story("isolation", 2)).await;
    for (arm, crosses) in [("memory off", false), ("memory on", true)] {
        let kinds = [
            "same user, same conversation",
            "same user, other conversation",
        ];
        let [same, other] = by_kind(&run, arm, "fact", kinds);
        assert_eq!((same, other > 0.0), (1.0, crosses));
        let leaked = &row(&run, arm).figures["leaked"];
        assert_eq!((leaked.mean, leaked.n), (0.0, 50));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn memory_knows_a_part_of_the_history_for_a_part_of_its_tokens_with_any_number_of_jobs() {
    let arms = ["no memory", "whole history", "long-term memory"];
    let experiment = story("memory", 2).only_arms(&arms).unwrap();
    let run = sound(&experiment).await;
    let [none, whole, memory] = arms.map(|arm| overall(&run, arm, "fact"));
    assert!(none == 0.0 && whole == 1.0 && memory > 0.2, "{memory}");
    let [_, whole, memory] = arms.map(|arm| overall(&run, arm, "context"));
    assert!(memory < whole / 5.0);
    assert!(overall(&run, "long-term memory", "precision") > 0.0);

    let at_once = Harness::new(Client::offline()).with_jobs(4);
    let again = at_once.run(&experiment).await.unwrap();
    assert_eq!((again.rows, again.messages), (run.rows, run.messages));
}

#[tokio::test]
async fn each_eviction_policy_keeps_the_kind_of_fact_that_suits_it() {
    let run = sound(&story("decay", 2)).await;
    let kinds = ["recent trivia", "old, often used", "important, never used"];
    let held = |arm| by_kind(&run, arm, "held", kinds);
    assert_eq!(held("no limit"), [1.0; 3]);
    assert_eq!(held("oldest first"), [1.0, 0.0, 0.0]);
    let [_, used, important] = held("least recently used");
    assert!(used > 0.5 && important < 0.5);
    let [trivia, _, important] = held("importance");
    assert!(important > 0.0 && trivia < 1.0);
}

/// Decides as `learn` says on the user's one new message, and answers by repeating its context.
async fn with_a_model(name: &str, arm: &str, learn: fn(&str) -> String) -> Run {
    let server = MockServer::start_with(move |request| {
        let text = text(request);
        let new = text.lines().find(|line| line.starts_with("[new, "));
        let said = new.and_then(|line| Some(line.split_once("user] ")?.1));
        MockResponse::chat(said.map_or_else(|| text.clone(), learn), "stop")
    });
    let experiment = story(name, 2).only_arms(&[arm]).unwrap();
    harness(&server.unwrap()).run(&experiment).await.unwrap()
}

#[tokio::test]
async fn a_model_decides_what_is_learned_and_a_useless_reply_is_counted() {
    let kinds = ["new fact", "small talk", "tool result"];
    let silent = with_a_model("lifecycle", "by model", |_| {
        json!({"decisions": []}).to_string()
    })
    .await;
    assert_eq!(
        by_kind(&silent, "by model", "decided", kinds),
        [0.0, 1.0, 1.0]
    );
    assert_eq!(overall(&silent, "by model", "fell_back"), 0.0);
    assert_eq!(silent.faults, [""; 0]);

    let rambling = with_a_model("lifecycle", "by model", |_| "Let me think.".into()).await;
    assert!(overall(&rambling, "by model", "fell_back") > 0.0);
    assert!(by_kind(&rambling, "by model", "decided", kinds)[0] > 0.0);
}

#[tokio::test]
async fn a_model_answers_from_what_was_said_even_if_it_chose_to_remember_nothing() {
    let arm = "learned by model";
    let silent = with_a_model("memory", arm, |_| json!({"decisions": []}).to_string());
    assert!(overall(&silent.await, arm, "accuracy") > 0.2);
}

//! The rules against the model-labelled sets in `data/memories/`. `--nocapture` shows the figures.

use ctxmem_engine::memory::{Scope, Verdict};
use ctxmem_message::Message;

use crate::{on_day, say, user};

fn rows(name: &str) -> Vec<Vec<String>> {
    let path = format!(
        "{}/../../data/memories/{name}.tsv",
        env!("CARGO_MANIFEST_DIR")
    );
    let text = std::fs::read_to_string(path).unwrap();
    text.lines()
        .map(|line| line.split('\t').map(Into::into).collect())
        .collect()
}

fn share(what: &str, part: usize, whole: usize) -> f64 {
    let share = part as f64 / whole as f64;
    println!("{what}: {part} of {whole}, {share:.2}");
    share
}

/// Precision, recall, and the share of right scopes.
async fn score_messages(name: &str) -> [f64; 3] {
    let (mut kept, mut worthy, mut both, mut scoped) = (0, 0, 0, 0);
    for row in rows(name) {
        let user = user().await;
        let decisions = say(&user, &on_day(&user, 0), "talk", &[Message::user(&row[1])]).await;
        let scope = decisions
            .into_iter()
            .find_map(|d| d.memory)
            .map(|memory| memory.scope);
        let label = scope.map(|scope| if scope == Scope::User { "user" } else { "task" });
        kept += usize::from(label.is_some());
        worthy += usize::from(row[0] != "none");
        both += usize::from(label.is_some() && row[0] != "none");
        scoped += usize::from(label == Some(&row[0]));
    }
    [
        ("precision", both, kept),
        ("recall", both, worthy),
        ("scope", scoped, both),
    ]
    .map(|(what, part, whole)| share(&format!("{name} {what}"), part, whole))
}

/// The share of right verdicts, and the number of wrong supersedes.
async fn score_pairs(name: &str) -> (f64, usize) {
    let (rows, mut right, mut wrongly_superseded) = (rows(name), 0, 0);
    for row in &rows {
        let user = user().await;
        let memory = on_day(&user, 0);
        let first = say(&user, &memory, "talk", &[Message::user(&row[1])]).await;
        let second = say(&user, &memory, "talk", &[Message::user(&row[2])]).await;
        let verdict = second
            .last()
            .map_or(Verdict::Ignore, |decision| decision.verdict);
        let has_first = first.iter().any(|decision| decision.memory.is_some());
        right += usize::from(has_first && verdict.to_string() == row[0]);
        wrongly_superseded += usize::from(verdict == Verdict::Supersede && row[0] != "supersede");
    }
    println!("{name} wrong supersedes: {wrongly_superseded}");
    (
        share(&format!("{name} verdicts"), right, rows.len()),
        wrongly_superseded,
    )
}

#[tokio::test]
async fn the_part_used_in_development() {
    let figures = score_messages("messages").await;
    assert!(figures.iter().all(|&figure| figure >= 0.9), "{figures:?}");
    let (right, wrongly_superseded) = score_pairs("pairs").await;
    assert!(right >= 0.9 && wrongly_superseded == 0);
}

#[tokio::test]
async fn the_part_held_back() {
    let figures = score_messages("messages-held-back").await;
    assert!(figures.iter().all(|&figure| figure >= 0.85), "{figures:?}");
    let (right, wrongly_superseded) = score_pairs("pairs-held-back").await;
    assert!(right >= 0.85 && wrongly_superseded == 0);
}

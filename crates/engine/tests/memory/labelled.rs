//! The rules against the model-labelled sets in `data/memories/`. `--nocapture` shows the figures,
//! and each miss in the parts that are not held back.

use ctxmem_engine::memory::{Place, Reason, Scope, Verdict};
use ctxmem_message::Message;

use crate::{on_day, say, user};

/// A question has found its memory if that is among this many matches.
const FIRST_FEW: usize = 3;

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

fn show_miss(name: &str, row: &[String], outcome: &str) {
    if !name.ends_with("held-back") {
        println!("  {outcome}, not {}", row.join(" | "));
    }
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
        if label.unwrap_or("none") != row[0] {
            show_miss(name, &row, label.unwrap_or("none"));
        }
    }
    [
        ("precision", both, kept),
        ("recall", both, worthy),
        ("scope", scoped, both),
    ]
    .map(|(what, part, whole)| share(&format!("{name} {what}"), part, whole))
}

/// One user says every message. The share of the lasting ones that their question then finds
/// from outside that conversation.
async fn score_questions(name: &str) -> f64 {
    let (rows, user) = (rows(name), user().await);
    let memory = on_day(&user, 0);
    let said: Vec<_> = rows.iter().map(|row| Message::user(&row[1])).collect();
    say(&user, &memory, "talk", &said).await;
    let (mut asked, mut answered) = (0, 0);
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| row[0] == "user") {
        let recalled = memory.recall(&Place::default(), &row[2], 40).await.unwrap();
        let matches = recalled.iter().filter(|one| one.why == Reason::Matched);
        let mut sources = matches.take(FIRST_FEW).flat_map(|one| &one.memory.sources);
        asked += 1;
        match sources.any(|source| source.message == index) {
            true => answered += 1,
            false => show_miss(name, row, "unanswered"),
        }
    }
    share(&format!("{name} questions"), answered, asked)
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
        match has_first && verdict.to_string() == row[0] {
            true => right += 1,
            false => show_miss(name, row, &verdict.to_string()),
        }
        wrongly_superseded += usize::from(verdict == Verdict::Supersede && row[0] != "supersede");
    }
    println!("{name} wrong supersedes: {wrongly_superseded}");
    (
        share(&format!("{name} verdicts"), right, rows.len()),
        wrongly_superseded,
    )
}

/// Scores the two files whose names open and end so.
async fn check(opening: &str, ending: &str, floor: f64) {
    let messages = format!("{opening}messages{ending}");
    let mut figures = score_messages(&messages).await.to_vec();
    if !opening.is_empty() {
        figures.push(score_questions(&messages).await);
    }
    let (right, wrongly_superseded) = score_pairs(&format!("{opening}pairs{ending}")).await;
    figures.push(right);
    assert!(figures.iter().all(|&figure| figure >= floor), "{figures:?}");
    assert_eq!(wrongly_superseded, 0);
}

#[tokio::test]
async fn plain_sentences_used_in_development() {
    check("", "", 0.9).await;
}

#[tokio::test]
async fn plain_sentences_held_back() {
    check("", "-held-back", 0.85).await;
}

#[tokio::test]
async fn everyday_talk_used_in_development() {
    check("everyday-", "", 0.9).await;
}

#[tokio::test]
async fn everyday_talk_held_back() {
    check("everyday-", "-held-back", 0.85).await;
}

//! A record as a report to read.

use std::collections::{BTreeMap, BTreeSet};

use ctxmem_text::one_line;

use super::{Lie, Run, Table, Unit};

const MAX_LISTED: usize = 100;
const MAX_CELL_CHARS: usize = 240;

impl Run {
    /// One line on the data and the budgets.
    pub fn scope(&self) -> String {
        let written = |budget: usize| Unit::Tokens.format(budget as f64);
        let budgets: Vec<_> = self.budgets().into_iter().map(written).collect();
        format!("{} Budget: {}.", self.data, budgets.join(" / "))
    }

    /// Faults, skipped arms, errors and notes: all that qualifies the figures, gravest first.
    pub fn remarks(&self) -> Vec<String> {
        let faults = self.faults.iter().map(|fault| format!("FAULT: {fault}"));
        let mut remarks: Vec<String> = faults.collect();
        let skipped = self.rows.iter().filter_map(|row| {
            let why = row.skipped.as_ref()?;
            Some(format!("{} was skipped: {why}", row.arm))
        });
        remarks.extend(BTreeSet::from_iter(skipped));

        let mut errors = BTreeMap::<&str, usize>::new();
        for failure in self.failures.iter().filter(|failure| failure.is_error) {
            *errors.entry(&failure.why).or_default() += 1;
        }
        let mut errors = Vec::from_iter(errors);
        errors.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        remarks.extend(errors.into_iter().take(5).map(|(why, count)| {
            format!("{count} samples ended in this error, and are in no figure: {why}")
        }));
        remarks.extend_from_slice(&self.notes);

        let is_billed = self.metric("cost").is_some() || self.metric("cached").is_some();
        if is_billed && let Some(name) = self.price_name() {
            remarks.push(format!("Cost and cache follow the prices of {name}."));
        }
        let is_timed = self.metrics.iter().any(|m| m.unit == Unit::Milliseconds);
        if is_timed && self.settings.get("optimised_build") == Some(&false.into()) {
            remarks.push("This is a debug build, so its times are far too long.".into());
        }
        remarks
    }

    /// The model whose prices the costs follow.
    pub fn price_name(&self) -> Option<&str> {
        self.settings.get("price")?["name"].as_str()
    }

    /// The report as Markdown. Text from the data and from the model stays text.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![
            format!("# {}: {}", escape(&self.experiment), escape(&self.question)),
            format!("**{}** {}", escape(&self.caveat()), escape(&self.scope())),
            list(self.remarks()),
        ];
        let tables = self.tables().into_iter().chain(self.listings());
        blocks.extend(
            tables
                .filter(|table| !table.rows.is_empty())
                .map(|table| markdown(&table)),
        );
        let about = self
            .metrics
            .iter()
            .map(|metric| format!("{}: {}", metric.label, metric.about));
        blocks.extend(["## Metrics".into(), list(about)]);
        blocks.extend(["## How it was made".into(), list(self.provenance())]);
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }

    /// Each thing that a repeat of the run would have to match, as `name: value`.
    pub fn provenance(&self) -> Vec<String> {
        let commit = self.commit.as_deref().unwrap_or("unknown");
        let mut lines = vec![
            format!("ctxmem: {}, commit {commit}", self.version),
            format!("started: {}, and took {} s", self.started, self.seconds),
            format!("data hash: {}", self.data.hash),
        ];
        if let Some(endpoint) = &self.model {
            let temperature = endpoint
                .temperature
                .map_or("the server's".into(), |value| value.to_string());
            let failed: usize = endpoint.failed.values().sum();
            lines.extend([
                format!(
                    "model: {} at {}, temperature {temperature}",
                    endpoint.model, endpoint.provider
                ),
                format!(
                    "calls: {} answered, {} from the cache, {failed} failed",
                    endpoint.answered, endpoint.cached
                ),
            ]);
            for (identity, count) in &endpoint.answered_as {
                lines.push(format!("answered as: {identity}, {count} times"));
            }
            for (error, count) in &endpoint.failed {
                lines.push(format!("failed: {error}, {count} times"));
            }
        }
        for (name, value) in &self.settings {
            lines.push(format!("{name}: {value}"));
        }
        lines
    }

    fn listings(&self) -> [Table; 2] {
        let listing = |title: &str, heads: &[&str], mut rows: Vec<Vec<String>>| {
            let title = match rows.len() {
                count if count > MAX_LISTED => {
                    format!("{title}: {MAX_LISTED} of the record's {count}")
                }
                _ => title.to_owned(),
            };
            // An even pick, since the first ones would all be one arm's.
            let (count, picked) = (rows.len(), rows.len().min(MAX_LISTED));
            let rows = (0..picked).map(|place| std::mem::take(&mut rows[place * count / picked]));
            Table {
                title,
                heads: heads.iter().map(|&head| head.to_owned()).collect(),
                rows: rows.collect(),
                labels: heads.len(),
            }
        };
        let introduced = self.introduced.iter().map(|error| {
            let lie = if error.lie == Lie::Invented {
                "invented"
            } else {
                "distorted"
            };
            let fate = if error.removed { "removed" } else { "shown" };
            vec![
                format!("{} at {}", error.arm, error.budget),
                format!("{lie}, {fate}: {}", error.why),
                error.claim.clone(),
                format!("{} {}: {}", error.conversation, error.covers, error.source),
            ]
        });
        let failures = self.failures.iter().filter_map(|failure| {
            let question = self.questions.get(failure.question)?;
            let reply = failure
                .reply
                .as_ref()
                .map_or_else(String::new, |reply| format!(": {reply}"));
            Some(vec![
                format!("{} at {}", failure.arm, failure.budget),
                format!(
                    "{} #{}: {}",
                    question.conversation,
                    question.number + 1,
                    question.query
                ),
                question.answer.clone(),
                format!("{}{reply}", failure.why),
            ])
        });
        [
            listing(
                "Errors that summaries introduced",
                &["Arm", "Error", "Claim", "Closest source"],
                introduced.collect(),
            ),
            listing(
                "Failed samples",
                &["Arm", "Question", "Expected", "What went wrong"],
                failures.collect(),
            ),
        ]
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("- {}", escape(&item)))).join("\n")
}

fn markdown(table: &Table) -> String {
    let cell = |text: &String| match text.char_indices().nth(MAX_CELL_CHARS) {
        Some((cut, _)) => escape(&text[..cut]) + "…",
        None => escape(text),
    };
    let line =
        |cells: &Vec<String>| format!("| {} |", Vec::from_iter(cells.iter().map(cell)).join(" | "));
    let numbers = table.heads.len().saturating_sub(table.labels);
    let rule = "---|".repeat(table.labels) + &"--:|".repeat(numbers);
    let rows = Vec::from_iter(table.rows.iter().map(line)).join("\n");
    format!(
        "## {}\n\n{}\n|{rule}\n{rows}",
        escape(&table.title),
        line(&table.heads)
    )
}

/// Puts `text` on one line, and escapes all that Markdown or HTML would act on.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars().filter(|c| !c.is_control()) {
        escaped.extend("\\`*[]<|&~$".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

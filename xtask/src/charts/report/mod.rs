//! Run records as one HTML page that needs no other file.

#[cfg(test)]
mod tests;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use ctxmem_eval::record::{Introduced, Lie, Run, Table};
use minijinja::{Environment, UndefinedBehavior, Value, context};
use ring::digest::{SHA256, digest};
use serde_json::json;

use super::record::Record;

const TEMPLATE: &str = include_str!("../../../templates/report.html");
const STYLE: &str = include_str!("../../../templates/report.css");
const SCRIPTS: [&str; 4] = [
    include_str!("../../../templates/elements.js"),
    include_str!("../../../templates/highlight.js"),
    include_str!("../../../templates/sample.js"),
    include_str!("../../../templates/browser.js"),
];

pub(super) fn page(records: &[Record]) -> Result<String> {
    // A browser hashes these after it has made their line ends alike.
    let [style, script] = [STYLE, &SCRIPTS.join("\n")].map(|code| code.replace("\r\n", "\n"));
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'",
        permit(&style),
        permit(&script),
    );
    let variables = context! {
        policy => Value::from_safe_string(policy),
        style => Value::from_safe_string(style),
        script => Value::from_safe_string(script),
        has_several => records.len() > 1,
        runs => list(records.iter().map(section)),
    };
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // The name's ending has every value escaped as HTML.
    Ok(environment.render_named_str("report.html", TEMPLATE, variables)?)
}

/// Lets exactly this code run, so that no text from a record could, even if it got out as markup.
fn permit(code: &str) -> String {
    format!(
        "'sha256-{}'",
        BASE64_STANDARD.encode(digest(&SHA256, code.as_bytes()))
    )
}

fn section(Record { name, run, charts }: &Record) -> Value {
    let drawn = charts.iter().filter_map(|chart| chart.svg.clone().ok());
    let left_out = charts.iter().filter_map(|chart| {
        Some(format!(
            "The {} chart is left out: {}.",
            chart.kind,
            chart.svg.as_ref().err()?
        ))
    });
    let metrics = run.metrics.iter().map(|metric| {
        context! { label => metric.label.as_str(), about => metric.about.as_str() }
    });
    let has_texts = run
        .questions
        .iter()
        .any(|question| !question.query.is_empty())
        || run.introduced.iter().any(|error| !error.claim.is_empty());
    context! {
        name => name.as_str(),
        question => run.question.as_str(),
        is_void => run.void.is_some(),
        caveat => run.caveat(),
        scope => run.scope(),
        remarks => list(run.remarks()),
        charts => list(drawn.map(Value::from_safe_string)),
        left_out => list(left_out),
        tables => list(run.tables().into_iter().map(table)),
        metrics => list(metrics),
        provenance => list(run.provenance()),
        arms => list(run.arms.iter().map(|arm| arm.to_string())),
        counts_introduced => run.metric("introduced").is_some(),
        introduced => list(run.introduced.iter().map(introduced)),
        has_failures => !run.failures.is_empty(),
        has_texts => has_texts,
        samples => samples(run),
    }
}

fn table(table: Table) -> Value {
    context! {
        title => table.title,
        labels => table.labels,
        heads => list(table.heads),
        rows => list(table.rows.into_iter().map(list)),
    }
}

fn introduced(error: &Introduced) -> Value {
    context! {
        arm => format!("{} at {}", error.arm, error.budget),
        lie => if error.lie == Lie::Invented { "Invented" } else { "Distorted" },
        is_removed => error.removed,
        why => error.why.as_str(),
        claim => error.claim.as_str(),
        place => format!("{} {}", error.conversation, error.covers),
        source => error.source.as_str(),
    }
}

/// JSON for a script element, which only a `<` could end early.
fn samples(run: &Run) -> Value {
    let tables = json!({
        "failures": run.failures,
        "questions": run.questions,
        "messages": run.messages,
    });
    Value::from_safe_string(tables.to_string().replace('<', "\\u003c"))
}

fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    Value::from(Vec::<Value>::from_iter(items.into_iter().map(Into::into)))
}

//! Strategies side by side.

use std::io;

use ctxmem_context::FactKind;
use ctxmem_engine::{Compared, Comparison, Replayed};
use ctxmem_eval::record::Unit;

use crate::terminal::{cell, print};

const LINE_WIDTH: usize = 100;
const MIN_TEXT_WIDTH: usize = 34;
const KIND_WIDTH: usize = 10;
const COLUMN_WIDTH: usize = 11;
const MAX_ROWS: usize = 16;

pub(crate) fn print_comparison(comparison: &Comparison, lists_all: bool) -> io::Result<()> {
    let Comparison {
        facts,
        arms,
        unmanaged,
        ..
    } = comparison;
    let columns = KIND_WIDTH + 1 + COLUMN_WIDTH * (arms.len() + 1);
    let width = LINE_WIDTH.saturating_sub(columns).max(MIN_TEXT_WIDTH);
    let row = |kind: &str, text: &str, of: &dyn Fn(&Compared) -> String, whole: String| {
        let cells = arms.iter().map(of).chain([whole]);
        let cells: String = cells.map(|cell| format!("{cell:>COLUMN_WIDTH$}")).collect();
        print(format!("{kind:<KIND_WIDTH$} {}{cells}", cell(text, width)).trim_end())
    };
    let heads = |last: &str| row("", "", &|arm| arm.strategy.clone(), last.into());

    let is_listed = |place: &usize| lists_all || arms.iter().any(|arm| !arm.kept[*place]);
    let mut listed = Vec::from_iter((0..facts.len()).filter(is_listed));
    listed.sort_by_key(|&place| facts[place].kind);
    let shown = if lists_all {
        listed.len()
    } else {
        listed.len().min(MAX_ROWS)
    };
    if shown > 0 {
        heads("")?;
        for &place in &listed[..shown] {
            let mark = |arm: &Compared| if arm.kept[place] { "kept" } else { "LOST" }.to_owned();
            row(
                facts[place].kind.as_str(),
                &facts[place].text,
                &mark,
                String::new(),
            )?;
        }
        if shown < listed.len() {
            print(format_args!(
                "… and {} more; --all lists them",
                listed.len() - shown
            ))?;
        }
        print("")?;
    }

    heads("unmanaged")?;
    let named = [
        FactKind::Said,
        FactKind::Request,
        FactKind::Identifier,
        FactKind::Error,
    ];
    for kind in named.map(Some).into_iter().chain([None]) {
        let is_counted = |&place: &usize| match kind {
            Some(kind) => facts[place].kind == kind,
            None => !named.contains(&facts[place].kind),
        };
        let counted = Vec::from_iter((0..facts.len()).filter(is_counted));
        let lost = |arm: &Compared| counted.iter().filter(|&&place| !arm.kept[place]).count();
        let text = format!(
            "{}s, of {}",
            match kind {
                Some(FactKind::Said) => "picked sentence",
                Some(kind) => kind.as_str(),
                None => "other fact",
            },
            counted.len()
        );
        row("lost", &text, &|arm| lost(arm).to_string(), "0".into())?;
    }
    let tokens = |count: usize| Unit::Tokens.format(count as f64);
    let whole = tokens(comparison.original_tokens);
    row(
        "tokens",
        "in the last context",
        &|arm| tokens(arm.tokens),
        whole,
    )?;
    let summed = |kind: &str, text: &str, of: &dyn Fn(&Replayed) -> String| {
        row(kind, text, &|arm| of(&arm.replayed), of(unmanaged))
    };
    let calls = match unmanaged.calls {
        replayed if replayed < comparison.calls => {
            format!("sent in {replayed} of {} calls", comparison.calls)
        }
        replayed => format!("sent in {replayed} calls"),
    };
    summed("tokens", &calls, &|sum| tokens(sum.prompt_tokens))?;
    summed("tokens", "that a prompt cache would serve", &|sum| {
        format!(
            "{:.0}%",
            100.0 * sum.cached_tokens as f64 / sum.prompt_tokens.max(1) as f64
        )
    })?;
    let price = format!("at the prices of {}", comparison.price.name());
    summed("cost", &price, &|sum| {
        Unit::Dollars.format(sum.cost_with_no_cache)
    })?;
    summed("cost", "with the cache", &|sum| {
        Unit::Dollars.format(sum.cost)
    })?;
    match unmanaged.refused {
        0 => Ok(()),
        refused => print(format_args!(
            "\n{refused} calls did not fit the budget, and are in no column."
        )),
    }
}

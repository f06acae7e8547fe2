//! The four charts of a record.

mod budget;
mod cost;
mod depth;
mod page;
mod size;

use anyhow::{Result, ensure};
use ctxmem_eval::record::Run;

use self::page::{Captions, Page};
use super::drawing::Sheet;

/// More lines than any chart can show.
const MAX_ARMS: usize = 100;
const MAX_BUDGETS: usize = 200;

/// Draws a chart down to its footnotes. An error says why the record cannot give it.
type Draw = fn(&Page, &mut Sheet) -> Result<Captions>;

const KINDS: [(&str, Draw); 4] = [
    ("budget", budget::draw),
    ("cost", cost::draw),
    ("depth", depth::draw),
    ("size", size::draw),
];

pub(crate) struct Chart {
    /// The end of its file's name.
    pub kind: &'static str,
    /// The picture, or why it is left out.
    pub svg: Result<String, String>,
}

pub(super) fn names() -> [&'static str; 4] {
    KINDS.map(|(name, _)| name)
}

/// `budget` is for the charts that show only one.
pub(super) fn draw(run: &Run, budget: Option<usize>) -> Result<Vec<Chart>> {
    let page = Page::new(run, budget)?;
    let (arms, budgets) = (page.arms.len(), page.budgets.len());
    ensure!(
        arms <= MAX_ARMS && budgets <= MAX_BUDGETS,
        "it has {arms} arms and {budgets} budgets, and charts take at most {MAX_ARMS} and {MAX_BUDGETS}"
    );
    let stamp = run.void.as_ref().map(|_| "VOID");
    let chart = |(kind, draw): (&'static str, Draw)| {
        let svg = Sheet::render(stamp, |sheet| {
            let captions = draw(&page, sheet)?;
            page.footer(sheet, captions)
        });
        let svg = svg.map_err(|why| why.to_string());
        Chart { kind, svg }
    };
    Ok(KINDS.map(chart).into())
}

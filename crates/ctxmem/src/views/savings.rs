//! What the proxy saved, by day and project.

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use ctxmem_engine::{Savings, SavingsReport};

const COLUMNS: [&str; 7] = [
    "requests", "tokens", "uncut", "saved", "cost", "uncut", "saved",
];

pub(crate) fn report(report: &SavingsReport) -> String {
    let headline = format!("{:<15}{}\n", "proxy", report.summary);
    if report.total.requests == 0 {
        return headline;
    }
    let days = report.days.iter();
    let days = days.map(|of| (of.day.to_string(), &of.savings));
    let projects = report.projects.iter().map(|of| {
        let name = of.project.as_deref().unwrap_or("(none)");
        (name.to_owned(), &of.savings)
    });
    let (days, projects) = (table("day", days), table("project", projects));
    format!("{headline}\n{days}\n\n{projects}\n")
}

fn table<'a>(heading: &str, rows: impl Iterator<Item = (String, &'a Savings)>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING);
    table.set_header([heading].into_iter().chain(COLUMNS));
    for (name, of) in rows {
        let tokens = [of.tokens, of.baseline_tokens, of.saved_tokens].map(Savings::format_tokens);
        let dollars = [of.dollars, of.baseline_dollars, of.saved_dollars]
            .map(|amount| amount.map_or("-".into(), Savings::format_dollars));
        let cells = [name, of.requests.to_string()].into_iter();
        table.add_row(Vec::from_iter(cells.chain(tokens).chain(dollars)));
    }
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if place > 0 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

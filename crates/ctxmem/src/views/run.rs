//! A run's figures on the terminal.

use std::io;

use ctxmem_eval::record::{Run, Table};
use unicode_width::UnicodeWidthStr;

use crate::terminal::{harmless, print};
use ctxmem_text::one_line;

pub(crate) fn print_run(run: &Run) -> io::Result<()> {
    print(harmless(&format!(
        "{}\n{}\n{}",
        run.question,
        run.scope(),
        run.caveat()
    )))?;
    for table in run.tables() {
        print(format_args!("\n{}", harmless(&aligned(&table))))?;
    }
    print("")?;
    let count = run.introduced.len();
    let listed =
        (count > 0).then(|| format!("The record lists {count} summary errors with their sources."));
    let mut remarks = run.remarks().into_iter().chain(listed);
    remarks.try_for_each(|remark| print(harmless(&remark)))
}

fn aligned(table: &Table) -> String {
    let lines = [&table.heads].into_iter().chain(&table.rows);
    let lines =
        Vec::from_iter(lines.map(|cells| Vec::from_iter(cells.iter().map(|cell| one_line(cell)))));
    let width = |column: usize| lines.iter().map(|cells| cells[column].width()).max();
    let widths = Vec::from_iter((0..table.heads.len()).filter_map(width));
    let line = |cells: &Vec<String>| {
        let padded = cells
            .iter()
            .zip(&widths)
            .enumerate()
            .map(|(column, (cell, width))| {
                let gap = " ".repeat(width - cell.width());
                if column < table.labels {
                    format!("  {cell}{gap}")
                } else {
                    format!("  {gap}{cell}")
                }
            });
        format!("\n{}", padded.collect::<String>().trim_end())
    };
    table.title.clone() + &lines.iter().map(line).collect::<String>()
}

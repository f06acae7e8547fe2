//! A run's figures on the terminal.

use std::io;

use comfy_table::CellAlignment;
use comfy_table::presets::NOTHING;
use ctxmem_eval::record::{Run, Table};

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
    let mut grid = comfy_table::Table::new();
    grid.load_style(NOTHING);
    for cells in [&table.heads].into_iter().chain(&table.rows) {
        grid.add_row(cells.iter().map(|cell| one_line(cell)));
    }
    for (index, column) in grid.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if index >= table.labels {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    format!("{}\n{}", table.title, grid.trim_fmt())
}

//! `cargo xtask sweep`: budgets × strategies × prompts, and then their charts.

use std::ffi::OsString;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use clap::Args;
use comfy_table::presets::ASCII_MARKDOWN;
use comfy_table::{CellAlignment, Table};
use ctxmem_eval::record::{Metric, Run};
use jiff::Timestamp;

use crate::charts::{self, Charts, PUBLISHED, RECORDS};
use crate::child;

const ABOUT_FLAGS: &str = "Common flags:
  --budgets 1000,3000          The budgets, in tokens
  --quick                      Skip the optimised build, and play 4 conversations of 60 turns
  --strategies summary,managed The strategies
  --prompts terse,keep-list    The summary prompts, or all
  --model NAME                 Have this model answer and summarise [default: no model]
  --name NAME                  The record's name [default: sweep and the time]

With no flag, this replaces runs/sweep.json and its charts in docs/charts. With any, the record
has a name of its own, and the charts and the report go to target/charts.";

/// Few enough turns for a build that is not optimised: about 8,000 tokens in each conversation.
const QUICK_SIZES: [(&str, &str); 2] = [("--sessions", "4"), ("--turns", "60")];

#[derive(Args)]
#[command(after_help = ABOUT_FLAGS)]
pub(crate) struct Sweep {
    /// --quick, and any flag of `ctxmem experiment`
    #[arg(
        value_name = "FLAG",
        allow_hyphen_values = true,
        trailing_var_arg = true
    )]
    flags: Vec<String>,
}

struct Plan {
    /// For cargo.
    arguments: Vec<OsString>,
    record: PathBuf,
    charts: Charts,
}

impl Sweep {
    pub(crate) fn run(&self, root: &Path) -> Result<()> {
        let Plan {
            arguments,
            record,
            charts,
        } = self.plan(root, Timestamp::now());
        let written = || record.metadata().and_then(|file| file.modified()).ok();
        let before = written();
        let cargo = std::env::var_os("CARGO").unwrap_or_else(|| env!("CARGO").into());
        let mut command = child::command(cargo);
        command
            .args(arguments)
            .stdin(Stdio::inherit())
            .stderr(Stdio::inherit());
        let output = command.output().context("cannot run cargo")?;
        // A void run fails and still has a record, and `--estimate` succeeds with none.
        let has_record = written() != before;
        if has_record {
            charts.run(root)?;
            if charts.out.is_some() && record == charts::published(root) {
                charts::say(
                    "This replaced the published record: now run `cargo xtask charts`.".into(),
                );
            }
        }
        if has_record && !self.has("--json") {
            let run = Run::parse(&std::fs::read(&record)?)?;
            writeln!(stdout(), "\n{}", summary(&run))?;
        } else {
            stdout().write_all(&output.stdout)?;
        }
        ensure!(output.status.success(), "`ctxmem experiment sweep` failed");
        Ok(())
    }

    fn plan(&self, root: &Path, now: Timestamp) -> Plan {
        let name = match self.value("--name") {
            Some(name) => name.to_owned(),
            None if self.flags.is_empty() => PUBLISHED.to_owned(),
            None => format!("{PUBLISHED}-{}", now.strftime("%Y%m%d-%H%M%S")),
        };
        let folder = self
            .value("--out")
            .map_or_else(|| root.join(RECORDS), PathBuf::from);
        let record = folder.join(format!("{name}.json"));

        // A sweep uses no optional feature.
        let command = "run --locked --no-default-features -p ctxmem";
        let mut arguments: Vec<OsString> = command.split(' ').map(OsString::from).collect();
        let is_quick = self.has("--quick");
        if !is_quick {
            arguments.push("--release".into());
        }
        arguments.extend(["--", "experiment", "sweep"].map(OsString::from));
        for (flag, size) in QUICK_SIZES {
            if is_quick && !self.has(flag) && !self.has("--data") {
                arguments.extend([flag.into(), size.into()]);
            }
        }
        if !self.has("--model") && !self.has("--offline") {
            arguments.push("--offline".into());
        }
        if !self.has("--name") {
            arguments.extend(["--name".into(), name.clone().into()]);
        }
        if !self.has("--out") {
            arguments.extend(["--out".into(), folder.into()]);
        }
        arguments.extend(
            self.flags
                .iter()
                .filter(|flag| *flag != "--quick")
                .map(OsString::from),
        );

        let scratch = root.join("target/charts");
        let charts = if self.flags.is_empty() {
            Charts::default()
        } else {
            Charts {
                records: vec![record.clone()],
                report: Some(scratch.join(format!("{name}.html"))),
                out: Some(scratch),
                ..Charts::default()
            }
        };
        Plan {
            arguments,
            record,
            charts,
        }
    }

    fn has(&self, name: &str) -> bool {
        self.flags
            .iter()
            .any(|flag| flag.split('=').next() == Some(name))
    }

    /// From `--name value` or `--name=value`.
    fn value(&self, name: &str) -> Option<&str> {
        let mut flags = self.flags.iter().map(String::as_str);
        let flag = flags.find(|flag| flag.split('=').next() == Some(name))?;
        flag.split_once('=')
            .map(|(_, value)| value)
            .or_else(|| flags.next())
    }
}

/// The headline metric and the cost. The record and its Markdown have the other figures.
fn summary(run: &Run) -> String {
    let mut blocks = vec![format!("{}\n{}", run.scope(), run.caveat())];
    for metric in run.metrics.first().into_iter().chain(run.metric("cost")) {
        let table = by_budget(run, metric);
        blocks.push(format!("{}: {}\n{table}", metric.label, metric.about));
    }
    blocks.push(run.remarks().join("\n"));
    blocks.join("\n\n")
}

/// A row for each arm, and a column for each budget.
fn by_budget(run: &Run, metric: &Metric) -> Table {
    let budgets = run.budgets();
    let mut table = Table::new();
    let heads = ["Budget".to_owned()].into_iter();
    table
        .load_style(ASCII_MARKDOWN)
        .set_header(heads.chain(budgets.iter().map(usize::to_string)));
    for arm in run.arms.iter().filter_map(|arm| arm["name"].as_str()) {
        let mut cells = vec![arm.to_owned()];
        for &budget in &budgets {
            let figure = run
                .row(arm, budget)
                .and_then(|row| row.figures.get(&metric.key));
            cells.push(figure.map_or("-".into(), |figure| metric.unit.format(figure.mean)));
        }
        table.add_row(cells);
    }
    for column in table.column_iter_mut().skip(1) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::Chore;

    fn plan(flags: &str) -> (String, Plan) {
        let words = ["xtask", "sweep"]
            .into_iter()
            .chain(flags.split_whitespace());
        let Chore::Sweep(sweep) = Chore::parse_from(words) else {
            panic!("not a sweep");
        };
        let plan = sweep.plan(Path::new(""), Timestamp::UNIX_EPOCH);
        (
            plan.arguments
                .join(std::ffi::OsStr::new(" "))
                .into_string()
                .unwrap(),
            plan,
        )
    }

    #[test]
    fn with_no_flags_it_makes_the_published_record_offline() {
        let (command, plan) = plan("");
        let expected = "run --locked --no-default-features -p ctxmem --release -- experiment sweep --offline --name sweep --out runs";
        assert_eq!(command, expected);
        assert_eq!(plan.record, Path::new("runs/sweep.json"));
        assert_eq!(plan.charts.out, None);
    }

    #[test]
    fn any_flag_keeps_it_away_from_what_is_published() {
        for flags in ["--budgets 500,900", "--quick", "--model"] {
            let (_, plan) = plan(flags);
            assert_eq!(plan.record, Path::new("runs/sweep-19700101-000000.json"));
            assert_eq!(plan.charts.out.unwrap(), Path::new("target/charts"));
        }
    }

    #[test]
    fn the_summary_has_a_row_for_each_arm_and_a_column_for_each_budget() {
        let run = crate::charts::tests::sweep();
        let summary = summary(&run).replace(' ', "");
        assert!(summary.contains("Nomodelwasinvolved") && summary.contains("|Budget|200|400|800|"));
        let facts = [200, 400, 800].map(|budget| {
            format!(
                "{:.3}",
                run.row("managed", budget).unwrap().figures["fact"].mean
            )
        });
        assert!(
            summary.contains(&format!("|managed|{}|", facts.join("|"))),
            "{summary}"
        );
    }

    #[test]
    fn flags_are_passed_on_and_not_repeated() {
        let (command, plan) = plan("--model=small --quick --turns=9 --name=mine --out there");
        let expected = "run --locked --no-default-features -p ctxmem -- experiment sweep --sessions 4 \
            --model=small --turns=9 --name=mine --out there";
        assert_eq!(command, expected);
        assert_eq!(plan.charts.records, [Path::new("there/mine.json")]);
    }
}

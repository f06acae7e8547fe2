//! `ctxmem experiment`.

mod conditions;
mod design;
mod progress;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ctxmem_eval::record::{Run, Unit};
use ctxmem_eval::{Estimate, Experiment as Definition};

use self::conditions::Conditions;
use self::design::Design;
use crate::terminal::{print, report};
use crate::{files, views};

const EXAMPLES: &str = "Examples:
  ctxmem experiment --offline --sessions 1 --facts 2 --turns 10 --budget 120
  ctxmem experiment --sessions 2 --facts 6 --turns 200 --budget 3000 --model gpt-4o-mini
  ctxmem experiment cuts --data locomo10.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Experiment {
    /// List the experiments
    #[arg(long)]
    list: bool,
    /// Print a built-in experiment's definition, to start your own from
    #[arg(long)]
    definition: bool,
    /// Only say what the run would send to the model
    #[arg(long, requires = "model")]
    estimate: bool,
    #[command(flatten)]
    design: Design,
    #[command(flatten)]
    conditions: Conditions,
    /// The folder for records
    #[arg(
        long,
        value_name = "FOLDER",
        default_value = "runs",
        help_heading = "Record"
    )]
    out: PathBuf,
    /// The record's name, which replaces an earlier record of that name [default: the
    /// experiment's name and the time]
    #[arg(long, help_heading = "Record")]
    name: Option<String>,
    /// Keep the data's and the model's text out of the record
    #[arg(long, help_heading = "Record")]
    no_text: bool,
    /// Print the record instead of its tables
    #[arg(long, help_heading = "Record")]
    json: bool,
}

impl Experiment {
    pub(crate) async fn run(&self) -> Result<()> {
        if self.list {
            for name in Definition::names() {
                print(format_args!(
                    "{name:<12} {}",
                    Definition::built_in(name)?.question()
                ))?;
            }
            return Ok(());
        }
        if self.definition {
            return Ok(print(
                Definition::definition(&self.design.experiment)?.trim_end(),
            )?);
        }
        let is_plain =
            |name: &String| !name.is_empty() && name.len() < 200 && !name.contains(['/', '\\']);
        ensure!(
            self.name.iter().all(is_plain),
            "--name takes a file's name; give its folder to --out"
        );
        let experiment = self.design.experiment()?;
        let harness = self
            .conditions
            .harness(&self.out)
            .await?
            .with_texts(!self.no_text);
        let estimate = self.described(&harness.estimate(&experiment).await?);
        if self.estimate {
            return Ok(print(estimate)?);
        }
        // A folder that cannot be written should show before any money is spent.
        (std::fs::create_dir_all(&self.out).and_then(|()| tempfile::tempfile_in(&self.out)))
            .with_context(|| format!("cannot write in {}", self.out.display()))?;
        report(estimate);
        let run = harness
            .with_progress(progress::display())
            .run(&experiment)
            .await?;
        let saved = self.save(&run);
        let shown = if self.json {
            print(run.to_json().trim_end())
        } else {
            views::run::print_run(&run)
        };
        report(saved?);
        verdict(&run)?;
        Ok(shown?)
    }

    fn described(&self, estimate: &Estimate) -> String {
        let number = |count: usize| Unit::Tokens.format(count as f64);
        let plays = format!(
            "Playing {} conversation{} over all arms",
            number(estimate.conversations),
            if estimate.conversations == 1 { "" } else { "s" }
        );
        if self.conditions.has_model() {
            format!(
                "{plays}: about {} tokens to send and {} to receive, or {} at the table's prices. \
                 Cached replies cost nothing.",
                number(estimate.prompt_tokens),
                number(estimate.output_tokens),
                Unit::Dollars.format(estimate.dollars),
            )
        } else {
            format!("{plays}, with no model: no token is sent.")
        }
    }

    /// Returns a line that says where.
    fn save(&self, run: &Run) -> Result<String> {
        let path = |name: &str, extension| self.out.join(format!("{name}.{extension}"));
        let dated = format!(
            "{}-{}",
            run.experiment,
            run.started.strftime("%Y%m%d-%H%M%S")
        );
        let numbered = (2..).map(|number| format!("{dated}-{number}"));
        let mut names = std::iter::once(dated.clone()).chain(numbered);
        let name = self
            .name
            .clone()
            .or_else(|| names.find(|name| !path(name, "json").exists()));
        let [record, readable] =
            ["json", "md"].map(|kind| path(name.as_ref().unwrap_or(&dated), kind));
        files::replace(&record, &run.to_json())?;
        files::replace(&readable, &run.to_markdown())?;
        Ok(format!(
            "Wrote {} and {}",
            record.display(),
            readable.display()
        ))
    }
}

/// A script that calls this has to learn that the figures cannot be used.
fn verdict(run: &Run) -> Result<()> {
    if let Some(why) = &run.void {
        let remedy = if why.contains("fingerprint") {
            "if that is one model, run again with --any-fingerprint"
        } else {
            "pin one model, and run again with --no-cache or a new --cache"
        };
        bail!("the run is void: {why}; {remedy}");
    }
    if let Some(fault) = run.faults.first() {
        bail!("the run found a fault: {fault}");
    }
    let errors: usize = run.rows.iter().map(|row| row.errors).sum();
    ensure!(
        errors == 0,
        "{errors} samples ended in an error, so the figures are incomplete"
    );
    ensure!(!run.metrics.is_empty(), "nothing was measured");
    Ok(())
}

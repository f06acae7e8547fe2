//! `ctxmem fit`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use ctxmem_context::{Fitter, Message, Receipt};
use ctxmem_engine::options::Handles;
use ctxmem_engine::{Spending, render};
use serde::Serialize;

use crate::flags::{BudgetFlags, Input, PinFlags, SearchFlags, SummaryFlags};
use crate::{files, terminal};

const EXAMPLES: &str = "Examples:
  ctxmem fit chat.json --budget 3000 > fitted.json
  ctxmem fit chat.json --budget 3000 --query 'Which port did we pick?'
  ctxmem fit session.jsonl --window 32k --state STATE.md --receipt receipt.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Fit {
    #[arg(short, long, help = crate::flags::strategy_names(), default_value = "managed")]
    strategy: String,
    /// Append this user message first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    /// A file with one JSON string a line: print one context a line, each as --query would
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    queries: Option<PathBuf>,
    /// When the context shows handles: always, never, or auto, which is only if the request's tools
    /// include ctxmem_expand [default: always]
    #[arg(long, value_name = "WHEN")]
    handles: Option<Handles>,
    /// Write the receipt here as JSON; with --queries, one a line
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    /// Leave out the report on standard error
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    budget_flags: BudgetFlags,
    #[command(flatten)]
    pin_flags: PinFlags,
    #[command(flatten)]
    summary_flags: SummaryFlags,
    #[command(flatten)]
    search_flags: SearchFlags,
}

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    receipt: &'a Receipt,
    /// Since the command started.
    summariser: Spending,
    notice: Option<&'a str>,
}

impl Fit {
    pub(crate) async fn run(&self) -> Result<()> {
        self.check_files()?;
        let options = self.budget_flags.options(Some(&self.strategy))?;
        let mut options = self.pin_flags.add_to(options)?;
        options.handles = self.handles;
        let engine = self.summary_flags.engine()?;
        let transcript = self.input.read()?;
        let settings = options.settings(transcript.model(), None)?;
        let mut fitter = Fitter::new(settings);
        options.set_tools(&mut fitter, transcript.tools());
        fitter.extend(options.pinned(transcript.messages())?);
        let queries = match &self.queries {
            Some(path) => files::queries(path)?
                .into_iter()
                .map(|(line, query)| (Some(line), Some(query)))
                .collect(),
            None => vec![(None, self.query.clone())],
        };
        let mut receipts = self.receipt_file()?;
        let search = self.search_flags.for_fit(self.summary_flags.offline);
        let engine = engine.with_search(search.await?);

        for (line, query) in queries {
            ensure!(
                query.as_ref().is_none_or(|query| !query.trim().is_empty()),
                "a query is empty"
            );
            fitter.truncate(transcript.messages().len());
            fitter.extend(query.map(Message::user));
            let context = match (engine.fit(&mut fitter).await, line) {
                (Err(error), Some(line)) => Err(error).context(format!("the query on line {line}")),
                (fitted, _) => Ok(fitted?),
            }?;
            let output = render(&transcript, &context);
            let record = Record {
                receipt: &context.receipt,
                summariser: engine.spending(),
                notice: output.notice.as_deref(),
            };
            let one_line = line.is_some();
            if let Some(file) = &mut receipts {
                let json = if one_line {
                    serde_json::to_string(&record)
                } else {
                    serde_json::to_string_pretty(&record)
                };
                writeln!(file, "{}", json?).context("cannot write the receipt")?;
            }
            terminal::print(if one_line {
                output.request.to_line()
            } else {
                output.request.to_pretty()
            })?;
            self.report(&record);
        }
        Ok(())
    }

    fn check_files(&self) -> Result<()> {
        let read: Vec<&PathBuf> = self
            .pin_flags
            .state
            .iter()
            .chain(&self.budget_flags.shelf_life)
            .chain(&self.queries)
            .chain([&self.input.file])
            .collect();
        let from_stdin = read.iter().filter(|path| files::is_stdin(path)).count();
        ensure!(
            from_stdin <= 1,
            "only one file can come from standard input"
        );
        let overwritten = self
            .receipt
            .as_ref()
            .filter(|receipt| read.iter().any(|path| files::are_same(path, receipt)));
        ensure!(
            overwritten.is_none(),
            "--receipt would overwrite a file that is being read"
        );
        ensure!(
            !self.receipt.as_deref().is_some_and(files::is_stdin),
            "--receipt needs a file: standard output holds the context"
        );
        Ok(())
    }

    fn receipt_file(&self) -> Result<Option<File>> {
        let create = |path: &PathBuf| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        self.receipt.as_ref().map(create).transpose()
    }

    fn report(&self, record: &Record) {
        if !self.quiet {
            let report = record.receipt.to_string();
            let headline = report.lines().next().filter(|_| self.queries.is_some());
            terminal::report(headline.unwrap_or(&report));
            if let Spending {
                calls: calls @ 1..,
                prompt_tokens,
                completion_tokens,
                ..
            } = record.summariser
            {
                terminal::report(format_args!(
                    "  summariser   {calls} calls, {prompt_tokens} tokens in, {completion_tokens} out"
                ));
            }
        }
        if let Some(notice) = record.notice {
            terminal::report(format_args!("note: {notice}"));
        }
    }
}

//! `cargo xtask sweep`: budgets × strategies × prompts, and then their charts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use jiff::Timestamp;

use crate::charts::{self, Charts, PUBLISHED, RECORDS};

const ABOUT_FLAGS: &str = "Common flags:
  --budgets 1000,3000          The budgets, in tokens
  --strategies summary,managed The strategies
  --prompts terse,keep-list    The summary prompts, or all
  --model NAME                 Have this model answer and summarise [default: no model]
  --name NAME                  The record's name [default: sweep and the time]
  --debug                      Build with the dev profile: sooner, but it runs slowly

With no flag, this replaces runs/sweep.json and its charts in docs/charts. With any, the record
has a name of its own, and the charts and the report go to target/charts.";

#[derive(Args)]
#[command(after_help = ABOUT_FLAGS)]
pub(crate) struct Sweep {
    /// --debug, and any flag of `ctxmem experiment`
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
        let status = Command::new(cargo)
            .args(arguments)
            .status()
            .context("cannot run cargo")?;
        // A void run fails and still has a record, and `--estimate` succeeds with none.
        if written() != before {
            charts.run(root)?;
            if charts.out.is_some() && record == charts::published(root) {
                charts::say(
                    "This replaced the published record: now run `cargo xtask charts`.".into(),
                );
            }
        }
        ensure!(status.success(), "`ctxmem experiment sweep` failed");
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

        let mut arguments = vec![OsString::from("run")];
        arguments.extend((!self.has("--debug")).then(|| "--release".into()));
        arguments.extend(
            "--locked -p ctxmem -- experiment sweep"
                .split(' ')
                .map(OsString::from),
        );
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
                .filter(|flag| *flag != "--debug")
                .map(OsString::from),
        );

        let scratch = root.join("target/charts");
        let charts = match self.flags.is_empty() {
            true => Charts::default(),
            false => Charts {
                records: vec![record.clone()],
                report: Some(scratch.join(format!("{name}.html"))),
                out: Some(scratch),
                ..Charts::default()
            },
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
        let expected = "run --release --locked -p ctxmem -- experiment sweep --offline --name sweep --out runs";
        assert_eq!(command, expected);
        assert_eq!(plan.record, Path::new("runs/sweep.json"));
        assert_eq!(plan.charts.out, None);
    }

    #[test]
    fn any_flag_keeps_it_away_from_what_is_published() {
        for flags in ["--budgets 500,900", "--debug", "--model"] {
            let (_, plan) = plan(flags);
            assert_eq!(plan.record, Path::new("runs/sweep-19700101-000000.json"));
            assert_eq!(plan.charts.out.unwrap(), Path::new("target/charts"));
        }
    }

    #[test]
    fn flags_are_passed_on_and_not_repeated() {
        let (command, plan) = plan("--model=small --debug --name=mine --out there");
        let expected =
            "run --locked -p ctxmem -- experiment sweep --model=small --name=mine --out there";
        assert_eq!(command, expected);
        assert_eq!(plan.charts.records, [Path::new("there/mine.json")]);
    }
}

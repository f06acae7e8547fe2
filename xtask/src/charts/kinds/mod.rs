//! The four charts of a record.

mod budget;
mod cost;
mod depth;
mod size;
mod subject;

use anyhow::{Result, ensure};
use ctxmem_eval::record::Run;

use self::subject::{Draft, Subject};

/// More lines than any chart can show, and a bound on the time to place their labels.
const MOST_ARMS: usize = 100;
const MOST_BUDGETS: usize = 200;

/// A chart, or why the record cannot give it.
type Drafted = Result<Draft, String>;
type Drafter = fn(&Subject) -> Drafted;

const KINDS: [(&str, Drafter); 4] = [
    ("budget", budget::draft),
    ("cost", cost::draft),
    ("depth", depth::draft),
    ("size", size::draft),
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
    let subject = Subject::new(run, budget)?;
    let (arms, budgets) = (subject.arms.len(), subject.budgets.len());
    ensure!(
        arms <= MOST_ARMS && budgets <= MOST_BUDGETS,
        "it has {arms} arms and {budgets} budgets, and charts take at most {MOST_ARMS} and {MOST_BUDGETS}"
    );
    let chart = |(kind, draft): (&'static str, Drafter)| {
        let svg = match draft(&subject) {
            Ok(draft) => Ok(subject.finish(draft)?),
            Err(why) => Err(why),
        };
        Ok(Chart { kind, svg })
    };
    KINDS.into_iter().map(chart).collect()
}

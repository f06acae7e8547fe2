//! Reads the labelled sentences.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ctxmem_extract::scorer::training::Features;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Instruction,
    Lasting,
    Other,
}

pub(crate) struct Example {
    /// The name of its file, up to the first hyphen.
    pub(crate) language: String,
    pub(crate) line: usize,
    pub(crate) class: Class,
    pub(crate) text: String,
    pub(crate) features: Features,
}

/// The sentences of every `.tsv` file in `folder`. A repeated sentence counts once, so that
/// cross-validation never tests on what it trained on.
pub(crate) fn read(folder: &Path) -> Result<Vec<Example>> {
    let mut paths = fs::read_dir(folder)
        .and_then(|files| {
            files
                .map(|file| Ok(file?.path()))
                .collect::<Result<Vec<_>, _>>()
        })
        .with_context(|| format!("cannot list {}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|e| e == "tsv"));
    paths.sort();

    let (mut examples, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let language = name.split('-').next().unwrap_or_default();
        for (line, row) in (1..).zip(text.trim_start_matches('\u{FEFF}').lines()) {
            if row.trim().is_empty() || row.starts_with('#') {
                continue;
            }
            let (class, sentence) =
                parse(row).with_context(|| format!("{}, line {line}", path.display()))?;
            if seen.insert(sentence.to_lowercase()) {
                examples.push(Example {
                    language: language.to_owned(),
                    line,
                    class,
                    text: sentence.to_owned(),
                    features: Features::of(sentence),
                });
            }
        }
    }
    ensure!(
        !examples.is_empty(),
        "{} has no sentences",
        folder.display()
    );
    Ok(examples)
}

fn parse(row: &str) -> Result<(Class, &str)> {
    let (label, sentence) = row
        .trim_end()
        .split_once('\t')
        .context("expected a label, a tab and a sentence")?;
    let class = match label {
        "rule" => Class::Instruction,
        "preference" | "fact" => Class::Lasting,
        "other" => Class::Other,
        _ => bail!("unknown label {label:?}: use rule, preference, fact or other"),
    };
    Ok((class, sentence.trim()))
}

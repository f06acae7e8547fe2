//! `cargo xtask gen`: the generated conversations in `data/generated`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctxmem_datasets::{Language, Recipe};

const SEED: u64 = 1;
const COMMITTED: &str = "data/generated";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Another seed gives other conversations
    #[arg(long, default_value_t = SEED)]
    seed: u64,
    /// The folder to write to [default: data/generated]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Write nothing, and fail if the files are not what would be written
    #[arg(long)]
    check: bool,
}

pub(crate) fn run(options: &Options, root: &Path) -> Result<()> {
    let folder = options.out.clone().unwrap_or_else(|| root.join(COMMITTED));
    if options.check {
        check(&folder, options.seed)
    } else {
        write(&folder, options.seed)
    }
}

pub(crate) fn check_committed(root: &Path) -> Result<()> {
    check(&root.join(COMMITTED), SEED)
}

/// The name and the text of each file.
fn files(seed: u64) -> Result<Vec<(String, String)>> {
    let recipe = |seed| Recipe::new(seed).with_facts(10);
    let chat = recipe(seed).with_tool_share(0.0);
    // With one seed, both would ask about the same subjects.
    let agent = recipe(!seed).with_turns(60).with_tool_share(0.5);
    let mut files = Vec::new();
    for (work, recipe) in [("chat", chat), ("agent", agent)] {
        for (code, language) in [("en", Language::English), ("zh", Language::Chinese)] {
            let data = recipe.clone().with_language(Some(language)).generate()?;
            files.push((format!("{work}-{code}.jsonl"), data.to_probe_lines()?));
        }
    }
    Ok(files)
}

fn write(folder: &Path, seed: u64) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (name, text) in files(seed)? {
        let path = folder.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("wrote {}", path.display());
    }
    Ok(())
}

fn check(folder: &Path, seed: u64) -> Result<()> {
    for (name, text) in files(seed)? {
        let path = folder.join(name);
        let found = fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}; run `cargo xtask gen`", path.display()))?;
        // By lines, since Git may check files out with CRLF.
        ensure!(
            found.lines().eq(text.lines()),
            "{} is not what the generator writes; run `cargo xtask gen`",
            path.display()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_passes_only_on_what_was_written() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |seed| check(folder.path(), seed).unwrap_err().to_string();
        assert!(refusal(5).starts_with("cannot read"));
        write(folder.path(), 5).unwrap();
        check(folder.path(), 5).unwrap();
        assert!(refusal(6).contains("chat-en.jsonl is not what the generator writes"));
    }
}

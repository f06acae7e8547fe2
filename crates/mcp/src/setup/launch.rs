//! The command line by which a client starts ctxmem.

use std::path::Path;

/// The program that a client is to start, and the database and user to give it.
#[derive(Debug, Clone)]
pub struct Launch {
    /// An absolute path, since a client that is started from a desktop has a short `PATH`.
    pub program: String,
    /// The value of `--db`.
    pub db: Option<String>,
    /// The value of `--user`.
    pub user: Option<String>,
}

impl Launch {
    /// The words that run `subcommand`, with the other flags of the `old` command line.
    pub(super) fn words(&self, subcommand: &str, old: &[String]) -> Vec<String> {
        let mut flags = Vec::from(old.get(2..).unwrap_or_default());
        for (names, value) in [(&["--db"][..], &self.db), (&["--user", "-u"], &self.user)] {
            let Some(value) = value else { continue };
            let is_named = |word: &String| names.contains(&word.split('=').next().unwrap_or(word));
            if let Some(at) = flags.iter().position(is_named) {
                let end = if flags[at].contains('=') {
                    at + 1
                } else {
                    at + 2
                };
                flags.drain(at..end.min(flags.len()));
            }
            flags.push(format!("{}={value}", names[0]));
        }
        [vec![self.program.clone(), subcommand.to_owned()], flags].concat()
    }
}

/// Whether `words` run this subcommand of some copy of ctxmem.
pub(super) fn runs(words: &[String], subcommand: &str) -> bool {
    let [program, first, ..] = words else {
        return false;
    };
    let name = Path::new(program).file_stem().unwrap_or_default();
    name.to_string_lossy().starts_with("ctxmem") && first == subcommand
}

/// `words` as a line for a shell.
pub(super) fn shell_line(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter
        .join(words.iter().map(String::as_str))
        .unwrap_or_default()
}

/// `words` for the screen. A URL is left out, since it may hold a password.
pub(super) fn shown(words: &[String]) -> String {
    let hide = |word: &String| {
        if word.contains("://") {
            "URL".to_owned()
        } else {
            word.clone()
        }
    };
    shell_line(&Vec::from_iter(words.iter().map(hide)))
}

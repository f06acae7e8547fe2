//! Finding flags among a client's arguments, without knowing all that it has.

use std::ffi::OsString;
use std::ops::Range;

use crate::Client;

/// The flags of `ctxmem wrap` that may follow the client's name. Neither client has them.
const OWN_FLAGS: [&str; 4] = ["--upstream", "--budget", "--db", "--embedder"];
/// Its other flags that take a value.
const VALUE_FLAGS: [&str; 3] = ["--user", "-u", "--project"];

/// The arguments of `ctxmem wrap` as `FLAGS CLIENT -- ARGUMENTS`, so that a parser gives the client
/// all of its own, `--help` too.
pub fn own_flags_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_client = |&index: &usize| {
        let before = arguments[..index].last();
        let mut flags = OWN_FLAGS.iter().chain(&VALUE_FLAGS);
        let name = arguments[index].to_string_lossy();
        name.parse::<Client>().is_ok() && !flags.any(|flag| before.is_some_and(|it| it == flag))
    };
    let Some(client) = (0..arguments.len()).find(is_client) else {
        return arguments;
    };
    let mut theirs = arguments.split_off(client + 1);
    let client = arguments.pop();
    while let Some((place, _)) = values(&theirs, &OWN_FLAGS).into_iter().next() {
        arguments.extend(theirs.drain(place));
    }
    arguments.extend(client);
    if theirs.first().is_none_or(|first| first != "--") {
        arguments.push("--".into());
    }
    arguments.extend(theirs);
    arguments
}

fn before_separator(arguments: &[OsString]) -> impl Iterator<Item = &OsString> {
    arguments.iter().take_while(|argument| *argument != "--")
}

pub(crate) fn has_flag(arguments: &[OsString], names: &[&str]) -> bool {
    before_separator(arguments).any(|argument| names.iter().any(|name| argument == name))
}

/// Each value given to a flag of these names, with the arguments that it takes up.
pub(crate) fn values(arguments: &[OsString], names: &[&str]) -> Vec<(Range<usize>, String)> {
    let mut found = Vec::new();
    for (index, argument) in before_separator(arguments).enumerate() {
        let argument = argument.to_string_lossy();
        for name in names {
            let (place, value) = match (argument.strip_prefix(name), arguments.get(index + 1)) {
                (Some(""), Some(next)) => (index..index + 2, next.to_string_lossy()),
                (Some(rest), _) if rest.starts_with('=') => (index..index + 1, rest[1..].into()),
                (Some(rest), _) if name.len() == 2 => (index..index + 1, rest.into()),
                _ => continue,
            };
            found.push((place, value.into_owned()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_client_gets_all_but_our_own_flags() {
        for (given, sorted) in [
            ("claude --help", "claude -- --help"),
            ("--help", "--help"),
            ("-u codex claude -v", "-u codex claude -- -v"),
            (
                "codex exec --budget 9k hi --db=a",
                "--budget 9k --db=a codex -- exec hi",
            ),
            ("claude -- --budget 9k", "claude -- --budget 9k"),
            ("claude -p -- --budget 9k", "claude -- -p -- --budget 9k"),
        ] {
            let words = |text: &str| Vec::from_iter(text.split(' ').map(OsString::from));
            assert_eq!(own_flags_first(words(given)), words(sorted));
        }
    }
}

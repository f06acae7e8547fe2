//! A shell command as its steps: what ran, where, and whose exit status the result shows.
//!
//! A word splitter such as `shlex` does not serve: steps need operators, `$(…)`, and the text
//! as typed.

use std::mem::take;

use crate::words::{LAUNCHERS, READ_ONLY};

/// Of a longer script, only the start is read.
const MAX_COMMAND_BYTES: usize = 20_000;

/// One simple command.
#[derive(Debug, Default)]
pub(crate) struct Step {
    /// Without quotes, redirections, variable settings and launchers such as `env`.
    pub words: Vec<String>,
    /// As it was typed, without its redirections.
    pub text: String,
    /// The files that its output is redirected to.
    pub writes: Vec<String>,
    /// Where an earlier `cd` of the same command went.
    pub folder: Option<String>,
    /// Only `&&` follows it, so the command's success is its success.
    pub shows_status: bool,
}

impl Step {
    pub(crate) fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.writes.is_empty()
            && READ_ONLY
                .iter()
                .any(|command| self.after(command).is_some())
    }

    /// The words after `prefix`, if the step starts with it.
    pub(crate) fn after(&self, prefix: &str) -> Option<&[String]> {
        let mut rest = &self.words[..];
        for wanted in prefix.split(' ') {
            let (word, after) = rest.split_first()?;
            // `.venv/bin/pytest` is `pytest`.
            let name = word
                .rsplit('/')
                .next()
                .filter(|_| rest.len() == self.words.len());
            if word != wanted && name != Some(wanted) {
                return None;
            }
            rest = after;
        }
        Some(rest)
    }

    fn strip_launchers(&mut self) {
        loop {
            let rest = LAUNCHERS.iter().find_map(|launcher| self.after(launcher));
            // A variable's setting, or the seconds that follow `timeout`.
            let is_setting = self.program().contains('=')
                || self.program().starts_with(|c: char| c.is_ascii_digit());
            let launcher = rest.map(|rest| self.words.len() - rest.len());
            let Some(count) = launcher.or(is_setting.then_some(1)) else {
                return;
            };
            self.words.drain(..count);
        }
    }
}

/// The part of `command` that is read.
pub(crate) fn readable(command: &str) -> &str {
    &command[..command.floor_char_boundary(MAX_COMMAND_BYTES)]
}

/// `command` without the bodies of its here-documents, which are data.
pub(crate) fn without_heredocs(command: &str) -> String {
    let (mut kept, mut closing) = (Vec::new(), None);
    for line in readable(command).lines() {
        if closing.is_some() {
            closing = closing.filter(|tag| *tag != line.trim());
            continue;
        }
        kept.push(line);
        let after = line.split_once("<<").map_or("", |(_, after)| after);
        let tag = after.trim_start_matches(['-', ' ', '\'', '"']);
        let tag = tag.split(|c: char| !c.is_alphanumeric() && c != '_').next();
        closing = tag.filter(|tag| tag.starts_with(char::is_alphabetic));
    }
    kept.join("\n")
}

pub(crate) fn steps(command: &str) -> Vec<Step> {
    let command = without_heredocs(command).replace("\\\n", " ");
    let (mut steps, mut step) = (Vec::<Step>::new(), Step::default());
    let (mut folder, mut redirection) = (None, None);
    for token in tokens(&command).into_iter().chain([Token::End("&&")]) {
        match token {
            Token::Redirection(kind) => redirection = Some(kind),
            Token::Word(word, typed) => match redirection.take() {
                Some(">" | ">>" | "&>") => step.writes.push(word),
                Some(_) => {}
                None => {
                    step.words.push(word);
                    step.text = format!("{} {typed}", take(&mut step.text));
                }
            },
            Token::End(operator) => {
                let mut done = take(&mut step);
                done.strip_launchers();
                if done.words.is_empty() {
                    continue;
                }
                if steps.last().is_some_and(|last| !last.shows_status) {
                    steps.iter_mut().for_each(|step| step.shows_status = false);
                }
                if let Some([target, ..]) = done.after("cd") {
                    folder = Some(target.clone());
                }
                done.text = done.text.trim_start().to_owned();
                (done.folder, done.shows_status) = (folder.clone(), operator == "&&");
                steps.push(done);
            }
        }
    }
    steps
}

enum Token<'a> {
    /// Without its quotes, and as typed.
    Word(String, &'a str),
    Redirection(&'a str),
    End(&'a str),
}

fn tokens(command: &str) -> Vec<Token<'_>> {
    const REDIRECTIONS: [&str; 8] = ["2>&", ">&", "2>>", "2>", "&>", ">>", ">", "<"];
    const ENDS: [&str; 8] = ["&&", "||", "|", ";", "&", "\n", "(", ")"];
    let (mut tokens, mut rest) = (Vec::new(), command.trim());
    while !rest.is_empty() {
        let starting = |marks: [&'static str; 8]| marks.into_iter().find(|m| rest.starts_with(m));
        let (token, length) = if let Some(mark) = starting(REDIRECTIONS) {
            (Some(Token::Redirection(mark)), mark.len())
        } else if let Some(mark) = starting(ENDS) {
            (Some(Token::End(mark)), mark.len())
        } else if rest.starts_with('#') {
            (None, rest.find('\n').unwrap_or(rest.len()))
        } else {
            let (word, length) = word(rest);
            (Some(Token::Word(word, &rest[..length])), length)
        };
        tokens.extend(token);
        rest = rest[length..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    }
    tokens
}

/// The first word of `text` without its quotes, and its length with them.
fn word(text: &str) -> (String, usize) {
    let (mut word, mut quote, mut depth) = (String::new(), None, 0);
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        match (c, quote) {
            ('\\', None) => word.extend(chars.next().map(|(_, escaped)| escaped)),
            // Between double quotes a backslash escapes only these, and is otherwise itself.
            ('\\', Some('"')) => {
                let escaped = chars.next_if(|(_, next)| matches!(next, '$' | '`' | '"' | '\\'));
                word.push(escaped.map_or(c, |(_, escaped)| escaped));
            }
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('(', None) if word.ends_with('$') || depth > 0 => depth += 1,
            (')', None) if depth > 0 => depth -= 1,
            (_, None) if depth == 0 && (c.is_whitespace() || "&|;<>()".contains(c)) => {
                return (word, at);
            }
            _ => word.push(c),
        }
    }
    (word, text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_between_double_quotes_stays_unless_it_escapes() {
        let steps = steps(r#"cat "C:\app" "a\"b" "c\\" "\$d" e\ f 'g\h'"#);
        let words = ["cat", r"C:\app", "a\"b", r"c\", "$d", "e f", r"g\h"];
        assert_eq!(steps[0].words, words);
    }

    #[test]
    fn quotes_heredocs_and_redirections_do_not_split_or_join_steps() {
        let command = "cd /repo && GOFLAGS=-v timeout 60 go test -run 'A|B' 2>/dev/null | tail -3; \
                       git commit -m \"$(cat <<'EOF'\ndon't; rm x.go\nEOF\n)\" > out.txt && git push";
        let steps = steps(command);
        let programs: Vec<&str> = steps.iter().map(Step::program).collect();
        assert_eq!(programs, ["cd", "go", "tail", "git", "git"]);
        assert_eq!(steps[1].words, ["go", "test", "-run", "A|B"]);
        assert_eq!(steps[1].folder.as_deref(), Some("/repo"));
        assert!(steps[1].writes.is_empty());
        assert_eq!(steps[3].writes, ["out.txt"]);
        let shown: Vec<bool> = steps.iter().map(|step| step.shows_status).collect();
        assert_eq!(shown, [false, false, false, true, true]);
    }
}

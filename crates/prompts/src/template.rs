//! Checking and evaluating one template, within limits.

use std::collections::HashSet;
use std::io;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value, context};

use crate::pattern::pattern;
use crate::{Depth, Error, Language, Result, SummaryInput, frame};

/// A template is a page or two. This limit and the next keep a faulty one from hanging the caller.
const MAX_TEMPLATE_BYTES: usize = 64 * 1024;
const MAX_STEPS: u64 = 50_000;
/// A rendered prompt may hold its material a few times over, and this much besides.
const MAX_OWN_BYTES: usize = 1024 * 1024;
const MAX_COPIES: usize = 4;

const VARIABLES: [&str; 8] = [
    "source",
    "previous",
    "query",
    "depth",
    "language",
    "max_tokens",
    "max_words",
    "max_chars",
];

// Each assignment can double a string, which no count of steps bounds.
pattern!(ASSIGNMENT, r"\{%[-+]?\s*(set|with|filter)\b");
pattern!(TAG, r"(?s)\{\{.*?\}\}|\{%.*?%\}");

/// What a template can refer to. The texts are already framed, and empty when absent.
pub(crate) struct Variables {
    pub(crate) source: String,
    pub(crate) previous: String,
    pub(crate) language: Language,
    query: String,
    depth: Depth,
    max_tokens: usize,
}

impl Variables {
    pub(crate) fn new(input: &SummaryInput<'_>) -> Self {
        let optional = |tag, text: &str| match text.trim() {
            "" => String::new(),
            text => frame::quote(tag, text),
        };
        Self {
            source: frame::quote(frame::SOURCE, input.source),
            previous: optional(frame::PREVIOUS, input.previous),
            language: input
                .language
                .unwrap_or_else(|| Language::detect(input.source)),
            query: optional(frame::QUERY, input.query),
            depth: input.depth,
            max_tokens: input.max_tokens,
        }
    }

    fn to_value(&self) -> Value {
        // Models cannot count tokens. These shares leave room for paths and ids, which cost more.
        let percent = |share: usize| (self.max_tokens.saturating_mul(share) / 100).max(1);
        context! {
            source => self.source.as_str(),
            previous => self.previous.as_str(),
            query => self.query.as_str(),
            depth => <&str>::from(self.depth),
            language => self.language.code(),
            max_tokens => self.max_tokens,
            max_words => percent(60),
            max_chars => percent(80),
        }
    }
}

/// A template's text, with the name that its errors carry.
#[derive(Clone, Copy)]
pub(crate) struct Template<'a> {
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
}

impl Template<'_> {
    /// Finds what faults can be found before any use, and returns the variables referred to.
    pub(crate) fn check(self) -> Result<HashSet<String>> {
        if self.text.trim().is_empty() {
            return Err(self.error(None, "it is empty".into()));
        }
        if self.text.len() > MAX_TEMPLATE_BYTES {
            let size = self.text.len();
            let cause = format!("it has {size} bytes, and the limit is {MAX_TEMPLATE_BYTES}");
            return Err(self.error(None, cause));
        }
        if let Some(found) = ASSIGNMENT.captures(self.text) {
            let line = found.get(0).map(|tag| self.line_at(tag.start()));
            return Err(self.error(line, format!("`{}` is not available in prompts", &found[1])));
        }
        let environment = self.environment()?;
        let template = environment
            .template_from_str(self.text)
            .map_err(|e| self.explain(&e))?;
        let used = template.undeclared_variables(false);
        let unknown = used
            .iter()
            .filter(|name| !VARIABLES.contains(&name.as_str()));
        if let Some((line, name)) = unknown.map(|name| (self.first_use(name), name)).min() {
            let cause = format!(
                "unknown variable `{name}`: choose from {}",
                VARIABLES.join(", ")
            );
            return Err(self.error(line, cause));
        }
        let sample = SummaryInput::new("source", 100)
            .previous("previous")
            .query("query");
        self.render(&Variables::new(&sample))?;
        Ok(used)
    }

    pub(crate) fn render(self, variables: &Variables) -> Result<String> {
        let material = variables.source.len() + variables.previous.len() + variables.query.len();
        let limit = MAX_OWN_BYTES.saturating_add(material.saturating_mul(MAX_COPIES));
        let mut output = LimitedWriter {
            bytes: Vec::new(),
            limit,
        };
        self.environment()?
            .template_from_str(self.text)
            .and_then(|template| template.render_captured_to(variables.to_value(), &mut output))
            .map_err(|error| self.explain(&error))?;
        Ok(String::from_utf8_lossy(&output.bytes).trim().to_owned())
    }

    fn environment<'source>(self) -> Result<Environment<'source>> {
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build();
        let mut environment = Environment::empty();
        environment.set_syntax(syntax.map_err(|error| self.explain(&error))?);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_fuel(Some(MAX_STEPS));
        Ok(environment)
    }

    fn first_use(self, variable: &str) -> Option<usize> {
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
        TAG.find_iter(self.text)
            .find(|tag| {
                tag.as_str()
                    .split(is_separator)
                    .any(|word| word == variable)
            })
            .map(|tag| self.line_at(tag.start()))
    }

    fn line_at(self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    fn explain(self, error: &minijinja::Error) -> Error {
        let cause = match (error.kind(), error.detail()) {
            (ErrorKind::OutOfFuel, _) => format!("it takes more than {MAX_STEPS} steps"),
            (ErrorKind::WriteFailure, _) => {
                format!("it writes over {MAX_OWN_BYTES} bytes beyond {MAX_COPIES} times its input")
            }
            (kind, Some(detail)) => format!("{kind}: {detail}"),
            (kind, None) => kind.to_string(),
        };
        self.error(error.line(), cause)
    }

    fn error(self, line: Option<usize>, cause: String) -> Error {
        Error::Template {
            name: self.name.to_owned(),
            line,
            cause,
        }
    }
}

struct LimitedWriter {
    bytes: Vec<u8>,
    limit: usize,
}

impl io::Write for LimitedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > self.limit - self.bytes.len() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! Turning the lines of a reply into claims that each stand alone.

use std::collections::HashSet;

use ctxmem_text::{code_fence, one_line};

use super::{markup, sentences};
use crate::pattern::{any_of, pattern};

/// A longer heading is a claim of its own, too costly to repeat on each item.
const MAX_LABEL_CHARS: usize = 60;
/// Each claim repeats its labels, so only the innermost are kept.
const MAX_LABELS_SHOWN: usize = 3;

pattern!(PREAMBLE, any_of("preamble"));
pattern!(SIGN_OFF, any_of("sign_off"));
pattern!(TITLE, any_of("title"));
pattern!(NOTHING, any_of("nothing"));
pattern!(ONLY_MARKS, r"^(\[m\d+\][\s,]*)+$");

pub(super) fn extract(reply: &str) -> Vec<String> {
    let mut outline = Outline::default();
    for block in blocks(reply) {
        outline.add(block);
    }
    let mut claims = outline.claims;
    while claims
        .pop_if(|last| last.is_prose && SIGN_OFF.is_match(&last.text))
        .is_some()
    {}
    let mut seen = HashSet::new();
    claims
        .into_iter()
        .map(|claim| claim.labels + &claim.text)
        .filter(|claim| seen.insert(comparable(claim)))
        .collect()
}

fn comparable(claim: &str) -> String {
    one_line(claim.trim_end_matches(['.', '。', ';', '；'])).to_lowercase()
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Heading { level: usize },
    Item { indent: usize },
    Prose { after_gap: bool },
    Code,
}

struct Block {
    shape: Shape,
    text: String,
}

/// The lines of a reply without their markup, wrapped lines joined and the preamble gone.
fn blocks(reply: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut in_fence, mut in_code, mut after_gap) = (false, false, false);
    for raw in reply.lines() {
        let mut line = raw.trim();
        let indent = raw.len() - raw.trim_start().len();
        if let Some((_, language)) = code_fence(line) {
            // A fence around the whole reply holds the summary; any other holds code.
            let wraps = blocks.is_empty() && ["", "markdown", "md", "text"].contains(&language);
            in_fence = !in_fence;
            in_code = in_fence && !wraps;
            continue;
        }
        while blocks.is_empty()
            && let Some(preamble) = PREAMBLE.find(line)
        {
            line = &line[preamble.end()..];
        }
        if !line.contains(char::is_alphanumeric) {
            after_gap = true;
            continue;
        }
        let (shape, text) = if in_code {
            (Shape::Code, line.to_owned())
        } else if let Some(item) = markup::list_item(line) {
            (Shape::Item { indent }, markup::without_bold(item))
        } else if let Some(heading) = markup::heading(line) {
            let level = line.bytes().take_while(|&byte| byte == b'#').count();
            let level = if level == 0 { 7 } else { level };
            (Shape::Heading { level }, markup::without_bold(heading))
        } else {
            (Shape::Prose { after_gap }, markup::without_bold(line))
        };
        match blocks.last_mut() {
            Some(last)
                if shape == (Shape::Prose { after_gap: false })
                    && continues(last, line, indent) =>
            {
                last.text.push(' ');
                last.text.push_str(&text);
            }
            _ => blocks.push(Block { shape, text }),
        }
        after_gap = false;
    }
    blocks
}

fn continues(last: &Block, line: &str, indent: usize) -> bool {
    let mid_sentence = line.starts_with(char::is_lowercase)
        && last
            .text
            .ends_with(|c: char| c.is_alphanumeric() || c == ',');
    match last.shape {
        Shape::Item { indent: outer } => indent > outer || ONLY_MARKS.is_match(line),
        Shape::Prose { .. } => mid_sentence || ONLY_MARKS.is_match(line),
        Shape::Heading { .. } | Shape::Code => false,
    }
}

struct Claim {
    labels: String,
    text: String,
    is_prose: bool,
}

/// The claims so far, and the headings and lead-ins that the next one falls under.
#[derive(Default)]
struct Outline {
    claims: Vec<Claim>,
    labels: Vec<(Rank, String)>,
}

/// The level of a label, outermost first. A label applies until the next at its level or further out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Heading(usize),
    LeadIn,
    Item(usize),
}

impl Outline {
    fn add(&mut self, Block { shape, text }: Block) {
        match shape {
            Shape::Heading { level } => self.open(Rank::Heading(level), &text),
            Shape::Item { indent } if is_lead_in(&text) => self.open(Rank::Item(indent), &text),
            Shape::Item { indent } => {
                self.close(Rank::Item(indent));
                self.claim(&text, false);
            }
            Shape::Prose { after_gap } => {
                self.close(if after_gap {
                    Rank::LeadIn
                } else {
                    Rank::Item(0)
                });
                for sentence in sentences::split(&text) {
                    if is_lead_in(sentence) {
                        self.open(Rank::LeadIn, sentence);
                    } else {
                        self.claim(sentence, true);
                    }
                }
            }
            Shape::Code => self.claim(&text, false),
        }
    }

    fn open(&mut self, rank: Rank, text: &str) {
        self.close(rank);
        let label = text.trim_end_matches([':', '：', ' ']);
        if label.chars().count() > MAX_LABEL_CHARS {
            self.claim(label, false);
        } else if !TITLE.is_match(label) {
            let colon = if label.ends_with(|c| c >= '\u{2E80}') {
                "："
            } else {
                ": "
            };
            self.labels.push((rank, format!("{label}{colon}")));
        }
    }

    fn close(&mut self, rank: Rank) {
        while self.labels.pop_if(|(open, _)| *open >= rank).is_some() {}
    }

    fn claim(&mut self, text: &str, is_prose: bool) {
        if NOTHING.is_match(text) || !text.contains(char::is_alphanumeric) {
            return;
        }
        let shown = &self.labels[self.labels.len().saturating_sub(MAX_LABELS_SHOWN)..];
        let labels = shown.iter().map(|(_, label)| label.as_str()).collect();
        self.claims.push(Claim {
            labels,
            text: text.to_owned(),
            is_prose,
        });
    }
}

fn is_lead_in(text: &str) -> bool {
    text.ends_with([':', '：'])
}

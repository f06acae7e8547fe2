//! A model's Markdown as a tree, from which the page builds elements. It holds no HTML and no
//! images, and links only to the web and to mail.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::Body;
use crate::app::App;
use crate::failure::{Code, Outcome};

const MAX_TEXTS: usize = 500;
const MAX_TEXT_BYTES: usize = 400_000;
/// What nests deeper is shown as it was written.
const MAX_DEPTH: usize = 24;
/// The memory that a text's tree and its JSON may take, for each byte of it.
const BYTES_PER_BYTE: usize = 200;
const SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];
/// Stands for a `>` that opens no quote while the text is parsed. It has the same length.
const GREATER: char = '\u{1}';

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MarkdownRequest {
    /// Up to 500, of up to 400,000 bytes each.
    texts: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Documents {
    /// For each text, its nodes. A node is a string, or has a `tag` and `children`.
    #[schema(value_type = Vec<Vec<Value>>)]
    documents: Vec<Vec<Node>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Node {
    Text(String),
    Element(Box<Element>),
}

#[derive(Default, Serialize)]
struct Element {
    tag: &'static str,
    children: Vec<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    align: Option<&'static str>,
}

/// Parse replies for the web page
#[utoipa::path(post, path = "/api/markdown", request_body = MarkdownRequest, responses((status = OK, description = "A tree for each text.", body = Documents)))]
pub(super) async fn markdown(
    State(app): State<Arc<App>>,
    Body(MarkdownRequest { texts }): Body<MarkdownRequest>,
) -> Outcome<Json<Documents>> {
    if texts.len() > MAX_TEXTS || texts.iter().any(|text| text.len() > MAX_TEXT_BYTES) {
        return Err(Code::TooLarge.because(format_args!(
            "give at most {MAX_TEXTS} texts, of at most {MAX_TEXT_BYTES} bytes each"
        )));
    }
    let bytes: usize = texts.iter().map(String::len).sum();
    app.admission.reserve(bytes * BYTES_PER_BYTE).await?;
    let parse_all = async move || {
        let documents = texts.iter().map(|text| parse(text)).collect();
        Ok(Json(Documents { documents }))
    };
    app.workers.fit(parse_all).await
}

/// The elements that are open, outermost first.
struct Tree {
    root: Element,
    open: Vec<Element>,
    alignments: Vec<Alignment>,
    in_table_head: bool,
}

fn parse(text: &str) -> Vec<Node> {
    let masked = mask_comparisons(text);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(&masked, options).into_offset_iter();
    let mut tree = Tree {
        root: Element::default(),
        open: Vec::new(),
        alignments: Vec::new(),
        in_table_head: false,
    };
    while let Some((event, source)) = events.next() {
        match event {
            Event::Start(tag) => match tree.element(tag) {
                Some(element) => tree.open.push(element),
                None => {
                    tree.add_text(&masked[source]);
                    skip_element(events.by_ref().map(|(event, _)| event));
                }
            },
            Event::End(_) => tree.close(),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => tree.add_text(&text),
            Event::SoftBreak | Event::HardBreak => tree.add_text("\n"),
            Event::Code(code) => {
                tree.open.push(Element::new("code"));
                tree.add_text(&code);
                tree.close();
            }
            Event::Rule => {
                tree.open.push(Element::new("hr"));
                tree.close();
            }
            _ => tree.add_text(&masked[source]),
        }
    }
    tree.root.children
}

/// CommonMark takes `>= 5` and `>5` for quotes, and drops the sign. Models write a quote with a
/// space.
fn mask_comparisons(text: &str) -> String {
    let text = text.replace(GREATER, "\u{fffd}");
    let mut chars = text.chars().peekable();
    let (mut masked, mut follows_space) = (String::new(), true);
    while let Some(c) = chars.next() {
        let is_tight = chars.peek().is_some_and(|next| !next.is_whitespace());
        let is_sign = c == '>' && follows_space && is_tight;
        masked.push(if is_sign { GREATER } else { c });
        follows_space = c.is_whitespace();
    }
    masked
}

/// Reads on to the end of the element that has just started.
fn skip_element<'a>(events: impl Iterator<Item = Event<'a>>) {
    let mut depth = 1;
    for event in events {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) if depth == 1 => return,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self {
            tag,
            ..Self::default()
        }
    }
}

impl Tree {
    /// The element that `tag` opens, or `None` if it is to be shown as it was written.
    fn element(&mut self, tag: Tag<'_>) -> Option<Element> {
        if self.open.len() >= MAX_DEPTH {
            return None;
        }
        let mut element = Element::default();
        element.tag = match tag {
            Tag::Paragraph | Tag::HtmlBlock => "p",
            Tag::Heading { .. } => "heading",
            Tag::BlockQuote(_) => "blockquote",
            Tag::Item => "li",
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Strikethrough => "del",
            Tag::List(None) => "ul",
            Tag::List(start) => {
                element.start = start;
                "ol"
            }
            Tag::CodeBlock(kind) => {
                if let CodeBlockKind::Fenced(info) = kind {
                    element.language = info.split_whitespace().next().map(unmasked);
                }
                "pre"
            }
            Tag::Table(alignments) => {
                self.alignments = alignments;
                "table"
            }
            Tag::TableHead | Tag::TableRow => {
                self.in_table_head = tag == Tag::TableHead;
                "tr"
            }
            Tag::TableCell => {
                let column = self.open.last().map_or(0, |row| row.children.len());
                element.align = match self.alignments.get(column) {
                    Some(Alignment::Center) => Some("center"),
                    Some(Alignment::Right) => Some("right"),
                    _ => None,
                };
                if self.in_table_head { "th" } else { "td" }
            }
            Tag::Link {
                link_type,
                dest_url,
                ..
            } => {
                element.href = Some(address(link_type, &dest_url)?);
                "a"
            }
            _ => return None,
        };
        Some(element)
    }

    fn current(&mut self) -> &mut Element {
        self.open.last_mut().unwrap_or(&mut self.root)
    }

    /// Neighbouring texts are joined, so that a handle in brackets is in one piece.
    fn add_text(&mut self, text: &str) {
        let children = &mut self.current().children;
        match children.last_mut() {
            Some(Node::Text(before)) => *before += &unmasked(text),
            _ => children.push(Node::Text(unmasked(text))),
        }
    }

    fn close(&mut self) {
        let Some(mut element) = self.open.pop() else {
            return;
        };
        if let ("pre" | "p", Some(Node::Text(text))) = (element.tag, element.children.last_mut()) {
            text.truncate(text.trim_end_matches('\n').len());
        }
        let element = Node::Element(Box::new(element));
        self.current().children.push(element);
    }
}

fn unmasked(text: &str) -> String {
    text.replace(GREATER, ">")
}

fn address(kind: LinkType, url: &str) -> Option<String> {
    if kind == LinkType::Email {
        return Some(format!("mailto:{url}"));
    }
    let is_scheme = |scheme: &&str| {
        let start = url.get(..scheme.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    SCHEMES.iter().any(is_scheme).then(|| unmasked(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tree as `tag(children)`.
    fn shown(nodes: &[Node]) -> String {
        let node = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(e) => {
                let detail = e.href.as_deref().or(e.language.as_deref()).or(e.align);
                let detail = detail.map(|detail| format!("[{detail}]"));
                format!(
                    "{}{}({})",
                    e.tag,
                    detail.unwrap_or_default(),
                    shown(&e.children)
                )
            }
        };
        nodes.iter().map(node).collect()
    }

    #[test]
    fn a_comparison_keeps_its_sign_and_a_quote_is_a_quote() {
        for (text, tree) in [
            (">= 5", "p(>= 5)"),
            (">5 **days**\n>=6", "p(>5 strong(days)\n>=6)"),
            ("- >= 5", "ul(li(>= 5))"),
            ("> >= 5", "blockquote(p(>= 5))"),
            (">>> x", "p(>>> x)"),
            ("```py\n>= 5\n```", "pre[py](>= 5)"),
            ("see [m12] and `a >b`", "p(see [m12] and code(a >b))"),
        ] {
            assert_eq!(shown(&parse(text)), tree);
        }
    }

    #[test]
    fn a_table_has_its_head_and_its_alignment() {
        assert_eq!(
            shown(&parse("| a | b |\n|---|--:|\n| 1 | >=2 |")),
            "table(tr(th(a)th[right](b))tr(td(1)td[right](>=2)))"
        );
    }

    #[test]
    fn only_web_and_mail_addresses_are_links_and_the_rest_stays_text() {
        assert_eq!(
            shown(&parse("[a](HTTPS://example.com) <me@example.com>")),
            "p(a[HTTPS://example.com](a) a[mailto:me@example.com](me@example.com))"
        );
        for text in [
            "[a](javascript:alert(1))",
            "[a](java&#115;cript:1)",
            "[a](/api/users)",
            "[a](//example.com)",
            "<data:text/html,x>",
            "![*a*](https://example.com/a.png)",
            "a <img src=x> b",
            "<script>run()</script>",
        ] {
            assert_eq!(shown(&parse(text)), format!("p({text})"));
        }
    }

    #[test]
    fn deep_nesting_is_cut_off_and_loses_no_words() {
        let tree = shown(&parse(&format!("{}end", "> ".repeat(50_000))));
        assert_eq!(tree.matches("blockquote").count(), MAX_DEPTH);
        assert!(tree.contains("> end"));
    }
}

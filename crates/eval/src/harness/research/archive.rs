//! The search tool, served from a task's own pages.

use ctxmem_message::ToolCall;
use ctxmem_recall::{Document, Index, Query, Reason, Source};
use serde_json::Value;

use crate::data::research::{CALLS_PER_ROUND, Page, Research, SEARCH_TOOL};

pub(super) struct Archive<'a> {
    pages: &'a [Page],
    titles: Index,
}

impl<'a> Archive<'a> {
    pub(super) fn new(task: &'a Research) -> Self {
        let mut titles = Index::default();
        for page in &task.pages {
            titles.push(Document::new(&page.title, Source::Tool));
        }
        Self {
            pages: &task.pages,
            titles,
        }
    }

    /// The result of the call at this place in its round.
    pub(super) fn serve(&self, call: &ToolCall, place: usize) -> String {
        if call.name() != SEARCH_TOOL {
            return format!("Error: the only tool is `{SEARCH_TOOL}`.");
        }
        if place >= CALLS_PER_ROUND {
            return format!("Error: a round takes at most {CALLS_PER_ROUND} searches.");
        }
        let arguments: Value = serde_json::from_str(call.arguments()).unwrap_or_default();
        match arguments["query"].as_str().map(|query| self.find(query)) {
            None => r#"Error: the arguments must be like {"query": "a name"}."#.into(),
            Some(None) => "No page has such a title. Search for a full name.".into(),
            Some(Some(page)) => page.text.clone(),
        }
    }

    /// The page that the query names, or else the one whose title is most like it.
    fn find(&self, query: &str) -> Option<&Page> {
        let lower = query.to_lowercase();
        let is_named = |page: &&Page| {
            lower.contains(&page.source) || lower.contains(&page.title.to_lowercase())
        };
        self.pages.iter().find(is_named).or_else(|| {
            let hits = self.titles.search(&Query::new(query));
            let best = hits.iter().find(|hit| hit.reason == Reason::Words)?;
            self.pages.get(best.turn)
        })
    }
}

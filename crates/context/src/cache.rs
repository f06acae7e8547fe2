//! The summaries and searches that a fitter keeps between turns. Each can be made again from the
//! history, and is kept under a hash of the messages that it was made from.

use std::sync::Arc;

use ctxmem_message::Message;
use ctxmem_recall::Hit;
use ctxmem_text::Analyzer;
use rustc_hash::FxHashMap;

use crate::inputs::Inputs;
use crate::need::{Need, Stop};
use crate::search::{Keywords, SearchRequest};
use crate::summary::extractive;
use crate::summary::request::SummaryRequest;
use crate::summary::source::source_passages;
use crate::types::options::Summaries;
use crate::types::row::combined_hash;
use crate::types::summary::{Summary, SummarySpec, points_cost};

#[derive(Default)]
pub(crate) struct Cache {
    pub summaries: FxHashMap<u128, Arc<Summary>>,
    pub keywords: Keywords,
    /// The newest search's key and hits.
    pub hits: Option<(u128, Arc<[Hit]>)>,
    /// For summaries, each of which would otherwise stem the same words again.
    analyzer: Analyzer,
}

impl Cache {
    /// The index and the summaries, which grow with the history.
    pub(crate) fn heap_bytes(&self) -> usize {
        let points = self.summaries.values().flat_map(|summary| &summary.points);
        let points = points.map(|point| size_of_val(point) + point.text.len());
        let summaries = self.summaries.len() * size_of::<Summary>() + points.sum::<usize>();
        self.keywords.heap_bytes() + summaries
    }

    /// The hits for `request`, or the need for them if the caller searches.
    pub(crate) fn search(
        &mut self,
        inputs: &Inputs,
        request: SearchRequest,
    ) -> Result<Arc<[Hit]>, Stop> {
        if let Some((_, hits)) = self.hits.as_ref().filter(|(key, _)| *key == request.key) {
            return Ok(hits.clone());
        }
        if inputs.searches_outside() {
            return Err(Need::Search(Box::new(request)).into());
        }
        let hits = self.keywords.search(inputs.history, &request, &[], 0.0);
        Ok(self.hits.insert((request.key, hits.into())).1.clone())
    }

    /// The summary that `spec` asks for with `previous` rolled into it, or the need for it if a
    /// model writes summaries.
    pub(crate) fn summarise(
        &mut self,
        inputs: &Inputs,
        spec: SummarySpec,
        previous: Option<&Summary>,
    ) -> Result<Arc<Summary>, Stop> {
        let (history, counter) = (inputs.history, inputs.counter);
        let rows = history.rows(spec.messages.clone())?;
        let mut writer = inputs.options.summaries;
        if inputs.summarises_by_code() {
            writer = Summaries::Extractive;
        }
        let query = match (writer, spec.asked) {
            (Summaries::RequestedWithQuery, Some(asked)) => Some(&history.row(asked)?.message),
            _ => None,
        };
        let key = combined_hash(&[
            history.totals(spec.messages.end)?.hash,
            previous.map_or(0, |previous| previous.key),
            query.map_or(0, Message::fingerprint),
            spec.messages.start as u128,
            spec.max_tokens as u128,
            spec.depth as u128,
            writer as u128,
        ]);
        if let Some(summary) = self.summaries.get(&key) {
            return Ok(summary.clone());
        }

        let passages = source_passages(rows, &inputs.options.shelf_life, spec.depth);
        let points = extractive::summarise(counter, &mut self.analyzer, &passages, previous, &spec);
        let start = previous.map_or(usize::MAX, |previous| previous.source.range().start);
        let covered = start.min(spec.messages.start)..spec.messages.end;
        let summary = Summary {
            source: history.handle(covered.clone())?,
            source_tokens: history.talk_in(covered)?,
            tokens: points_cost(counter, &points),
            depth: spec.depth,
            prompt: "extractive".into(),
            degraded: None,
            introduced_errors: Vec::new(),
            points,
            key,
        };
        if writer != Summaries::Extractive && !passages.is_empty() {
            let query = query.map(Message::text);
            let request = SummaryRequest::new(&passages, previous, query, &spec, summary);
            return Err(Need::Summary(Box::new(request)).into());
        }
        let summary = Arc::new(summary);
        self.summaries.insert(key, summary.clone());
        Ok(summary)
    }
}

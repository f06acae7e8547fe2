//! What the offline model writes when it is asked for a summary: the extractive points, within the
//! limits that the prompt sets.

use ctxmem_context::{SummaryRequest, Written};
use ctxmem_prompts::{Limits, SummaryPrompt};
use ctxmem_recall::text::is_cjk;

pub(crate) fn write(prompt: &SummaryPrompt, request: &SummaryRequest) -> Written {
    let points = request.extractive_points();
    let claims = match prompt.limits() {
        Some(limits) => {
            let best = points.iter().filter(|(_, rank)| *rank < limits.items);
            best.map(|(point, _)| within(point, &limits)).collect()
        }
        None => points
            .iter()
            .map(|(point, _)| (*point).to_owned())
            .collect(),
    };
    Written::claims(format!("{} (offline)", prompt.version()), claims)
}

fn within(point: &str, limits: &Limits) -> String {
    if !point.chars().any(is_cjk) {
        return point
            .split_whitespace()
            .take(limits.words)
            .collect::<Vec<_>>()
            .join(" ");
    }
    let mut chinese = point.char_indices().filter(|(_, c)| is_cjk(*c));
    chinese
        .nth(limits.chinese_chars)
        .map_or(point, |(at, _)| &point[..at])
        .to_owned()
}

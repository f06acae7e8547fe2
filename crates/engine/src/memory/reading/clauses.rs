//! Dividing a sentence where one fact ends and another may begin.

use std::ops::Range;

use super::phrases::phrase;

/// A clause, as bytes of its sentence.
#[derive(Debug, Clone)]
pub(super) struct Clause {
    /// With the words that lead in to it, such as "When I travel,".
    pub span: Range<usize>,
    /// Where the clause itself begins.
    pub core: usize,
}

pub(super) fn clauses(sentence: &str) -> Vec<Clause> {
    let mut found = Vec::new();
    let mut lead_in = None;
    for mut piece in pieces(sentence) {
        let opening = phrase!("opening").find(&sentence[piece.clone()]);
        let core = piece.start + opening.map_or(0, |opening| opening.end());
        // The question mark of "What can I eat, given that I'm vegan?" is not this clause's.
        if phrase!("takes_as_given").is_match(&sentence[..core]) && piece.start > 0 {
            piece.end = core + sentence[core..piece.end].trim_end_matches('?').len();
        }
        if core == piece.end {
            continue;
        }
        let start = lead_in.take().unwrap_or(core);
        if piece.end < sentence.len() && phrase!("lead_in").is_match(&sentence[core..piece.end]) {
            lead_in = Some(start);
        } else {
            found.push(Clause {
                span: start..piece.end,
                core,
            });
        }
    }
    found
}

fn pieces(sentence: &str) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for joint in phrase!("joint").captures_iter(sentence) {
        let mut at = joint.get_match().range();
        let request = joint.name("request");
        at.end = request.map_or(at.end, |request| request.start());
        let (before, after) = (&sentence[start..at.start], &sentence[at.end..]);
        let is_chinese = after.starts_with(ctxmem_text::is_cjk);
        let parts = joint.name("hard").is_some()
            || is_chinese
            || request.is_some()
            || joint.name("link").is_none() && phrase!("opens_bare_clause").is_match(after)
            || phrase!("opens_clause").is_match(after)
            || phrase!("goes_on").is_match(after)
                && (joint.name("link").is_some() || !phrase!("examples").is_match(after));
        let goes_on =
            phrase!("joint_subject").is_match(before) || phrase!("unfinished").is_match(before);
        let goes_on = goes_on || request.is_some() && phrase!("opens_question").is_match(before);
        if parts && !goes_on && !is_enclosed(before) && !after.is_empty() {
            pieces.push(start..at.start);
            start = at.end;
        }
    }
    pieces.push(start..sentence.len());
    pieces
}

/// Whether `text` ends inside a quotation or brackets.
fn is_enclosed(text: &str) -> bool {
    let count = |mark| text.matches(mark).count();
    let pairs = [
        ('“', '”'),
        ('「', '」'),
        ('(', ')'),
        ('（', '）'),
        ('《', '》'),
    ];
    count('"') % 2 == 1
        || count('`') % 2 == 1
        || pairs.iter().any(|&(open, shut)| count(open) > count(shut))
}

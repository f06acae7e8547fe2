//! What a second thread does while a compaction reads a long history.

use super::cut_points::Plan;
use super::{Compacted, Recipe, compact};
use crate::need::Stop;
use crate::{View, side_work};

/// Does [`compact`], which makes no search. If much is unread, the index that recall will need is
/// made meanwhile.
pub(super) fn compact_with_help(
    view: &mut View,
    plan: &Plan,
    recipe: Recipe,
) -> Result<Compacted, Stop> {
    let (history, settings) = (view.history, view.settings);
    let read = view.memo.progress.ledger.0.len;
    let unread = read.max(plan.start).max(history.base())..plan.at;
    let texts = unread.map(|index| history[index].words());
    if recipe != Recipe::Managed || !side_work::pays_for(settings, texts) {
        return compact(view, plan, recipe);
    }
    let question = history[history.len() - 1].turn;
    let searched = question.filter(|_| recipe.recalls(settings) && !view.searches_outside());
    let mut keywords = std::mem::take(&mut view.memo.keywords);
    let ahead = || {
        if let Some(question) = searched {
            keywords.cover(history, plan.searched_before(question));
        }
    };
    let compacted = side_work::beside(ahead, || compact(view, plan, recipe));
    view.memo.keywords = keywords;
    compacted
}

//! Lists, a page at a time.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::failure::{Failure, Outcome};

const DEFAULT_LIMIT: usize = 50;
const MAX_ITEMS: usize = 500;
/// A search has to rank all that comes before its page.
const MAX_SEARCH_OFFSET: usize = 10_000;

#[derive(Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// How many items to skip.
    offset: Option<u32>,
    /// The most items to give.
    #[param(default = 50, minimum = 1, maximum = 500)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    items: Vec<T>,
    offset: usize,
    limit: usize,
    /// Where the next page starts, or null on the last.
    next_offset: Option<usize>,
}

impl Paging {
    /// The items to fetch: one more than the page, which tells whether there is another.
    pub(super) fn range(self) -> Outcome<Range<usize>> {
        let (offset, limit) = self.figures();
        match limit {
            1..=MAX_ITEMS => Ok(offset..offset.saturating_add(limit + 1)),
            _ => Err(Failure::invalid(format_args!(
                "limit must be from 1 to {MAX_ITEMS}"
            ))),
        }
    }

    pub(super) fn range_of_matches(self) -> Outcome<Range<usize>> {
        let range = self.range()?;
        if range.start <= MAX_SEARCH_OFFSET {
            Ok(range)
        } else {
            Err(Failure::invalid(format_args!(
                "a search's offset is at most {MAX_SEARCH_OFFSET}"
            )))
        }
    }

    /// The page of the items in the [`range`](Self::range).
    pub(super) fn page<T>(self, items: impl IntoIterator<Item = T>) -> Page<T> {
        let ((offset, limit), mut all) = (self.figures(), items.into_iter());
        let items = all.by_ref().take(limit).collect();
        Page {
            items,
            offset,
            limit,
            next_offset: all.next().map(|_| offset + limit),
        }
    }

    fn figures(self) -> (usize, usize) {
        (
            self.offset.unwrap_or(0) as usize,
            self.limit.unwrap_or(DEFAULT_LIMIT),
        )
    }
}

//! The longest start or end of a text that fits a number of tokens, for any way of counting.

use unicode_segmentation::GraphemeCursor;

/// Bytes in a token of ordinary text: where the search starts.
const TYPICAL_TOKEN_BYTES: usize = 4;
/// Bytes on either side of the first cut found that are searched for a better one.
const NEAR: usize = 48;

#[derive(Clone, Copy)]
pub(crate) enum Keep {
    Head,
    Tail,
}

/// Lengths are in bytes, from the end of the text that is kept.
struct Search<'a, F> {
    text: &'a str,
    keep: Keep,
    limit: usize,
    count: F,
}

#[derive(Clone, Copy, Default)]
struct Counted {
    length: usize,
    tokens: usize,
}

pub(crate) fn cut(text: &str, keep: Keep, limit: usize, count: impl Fn(&str) -> usize) -> &str {
    if limit == 0 {
        return "";
    }
    let search = Search {
        text,
        keep,
        limit,
        count,
    };
    match search.bracket() {
        Some((fits, over)) => search.between(0, search.settle(search.narrow(fits, over))),
        None => text,
    }
}

impl<'a, F: Fn(&str) -> usize> Search<'a, F> {
    /// A length that fits and one that does not, or `None` if the whole text fits.
    fn bracket(&self) -> Option<(Counted, Counted)> {
        let mut fits = Counted::default();
        let mut length = self.limit.saturating_mul(TYPICAL_TOKEN_BYTES).max(NEAR);
        while fits.length < self.text.len() {
            // A text that only just fits must not be cut where half a word costs more.
            let near_the_end = length.saturating_add(NEAR) >= self.text.len();
            let tried = self.counted(if near_the_end { usize::MAX } else { length });
            if tried.tokens > self.limit {
                return Some((fits, tried));
            }
            fits = tried;
            length = length.saturating_mul(2);
        }
        None
    }

    /// Closes in on the limit. Interpolation is quick on even text, and halving bounds the rest.
    fn narrow(&self, mut fits: Counted, mut over: Counted) -> Counted {
        let mut interpolate = true;
        while over.length - fits.length > NEAR / 4 {
            let gap = over.length - fits.length;
            let share = if interpolate {
                ((self.limit - fits.tokens) as f64 + 0.5) / (over.tokens - fits.tokens) as f64
            } else {
                0.5
            };
            let step = (gap as f64 * share) as usize;
            let tried = self.counted(fits.length + step.clamp(char::MAX_LEN_UTF8, gap - 1));
            if tried.tokens <= self.limit {
                fits = tried;
            } else {
                over = tried;
            }
            interpolate = !interpolate || over.length - fits.length < gap / 2;
        }
        fits
    }

    /// The longest cut near `fits` that is between graphemes. A longer text can have fewer tokens,
    /// as a whole word often has, so every such cut is tried: on the nearby text first, then whole.
    fn settle(&self, fits: Counted) -> usize {
        let anchor = self.whole_characters(fits.length.saturating_sub(NEAR));
        let nearby = |length| (self.count)(self.between(anchor, length));
        let before_anchor = fits.tokens.saturating_sub(nearby(fits.length));
        (anchor..=self.text.len().min(fits.length + NEAR))
            .rev()
            .filter(|&length| self.is_between_graphemes(length))
            .filter(|&length| before_anchor + nearby(length) <= self.limit)
            .find(|&length| length == fits.length || self.counted(length).tokens <= self.limit)
            .unwrap_or(fits.length)
    }

    fn is_between_graphemes(&self, length: usize) -> bool {
        let at = self.offset(length);
        if !self.text.is_char_boundary(at) {
            return false;
        }
        // The rules look back, and a bound on that keeps endless marks or flags cheap.
        let from = self.text.floor_char_boundary(at.saturating_sub(1024));
        let context = &self.text[from..];
        GraphemeCursor::new(at - from, context.len(), true).is_boundary(context, 0) == Ok(true)
    }

    fn counted(&self, length: usize) -> Counted {
        let length = self.whole_characters(length.min(self.text.len()));
        let tokens = (self.count)(self.between(0, length));
        Counted { length, tokens }
    }

    fn whole_characters(&self, length: usize) -> usize {
        (0..=length)
            .rfind(|&length| self.text.is_char_boundary(self.offset(length)))
            .unwrap_or(0)
    }

    fn between(&self, shorter: usize, longer: usize) -> &'a str {
        let (a, b) = (self.offset(shorter), self.offset(longer));
        &self.text[a.min(b)..a.max(b)]
    }

    fn offset(&self, length: usize) -> usize {
        match self.keep {
            Keep::Head => length,
            Keep::Tail => self.text.len() - length,
        }
    }
}

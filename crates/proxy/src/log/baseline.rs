//! What a request would have been billed for, had it been forwarded uncut.
//!
//! Nobody sent that request, so this is an estimate. Where it has a choice, it makes the baseline
//! cheaper, and so the saving smaller.

use ctxmem_budget::BilledTokens;
use ctxmem_message::{Dialect, Transcript};
use jiff::SignedDuration;

use super::report::Usage;

/// Most providers cache no shorter prompt.
const MIN_CACHED: u64 = 1_024;
/// Clients put their cache marks on the last few messages.
const MARKED_MESSAGES: usize = 6;
const CACHE_MARK: &str = "\"cache_control\"";

/// The prompt cache that the client's own request asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Caching {
    /// The provider caches by itself, for about this long at most.
    Automatic(SignedDuration),
    /// Anthropic's, with no mark at all. A server that imitates it may still cache.
    Unmarked,
    /// Anthropic's, with marks on the system prompt or the tools alone.
    FrontOnly,
    /// Anthropic's, with marks on the history.
    Marked { for_an_hour: bool },
}

impl Caching {
    pub(super) fn of(request: &Transcript) -> Self {
        if request.dialect() != Dialect::Anthropic {
            let retention = request.field("prompt_cache_retention");
            let is_long = retention.is_some_and(|retention| retention == "24h");
            return Self::Automatic(SignedDuration::from_hours(if is_long { 24 } else { 1 }));
        }
        let newest = request.messages().iter().rev();
        let newest = newest.filter(|message| !message.role().is_instruction());
        let mut history = newest
            .take(MARKED_MESSAGES)
            .map(|message| message.to_json().to_string());
        let at_top = request.field("cache_control").map(ToString::to_string);
        if let Some(marked) = at_top.or_else(|| history.find(|json| json.contains(CACHE_MARK))) {
            let for_an_hour = marked.contains("\"1h\"");
            return Self::Marked { for_an_hour };
        }
        let opening = request.messages().iter();
        let opening = opening.take_while(|message| message.role().is_instruction());
        let mut front = opening.map(|message| message.to_json().to_string());
        let mut tools = request.tools().iter();
        if tools.any(|tool| tool.get("cache_control").is_some())
            || front.any(|json| json.contains(CACHE_MARK))
        {
            Self::FrontOnly
        } else {
            Self::Unmarked
        }
    }

    /// How long the history stays cached, if it is cached at all.
    fn lifetime(self, usage: &Usage) -> Option<SignedDuration> {
        let hour = SignedDuration::from_hours(1);
        match self {
            _ if !usage.tells_cache => None,
            Self::Automatic(lifetime) => Some(lifetime),
            Self::Unmarked => (usage.tokens.cache_read > 0).then_some(hour),
            Self::FrontOnly => None,
            Self::Marked { for_an_hour: true } => Some(hour),
            Self::Marked { for_an_hour: false } => Some(SignedDuration::from_mins(5)),
        }
    }
}

/// The client's own request beside the one that was sent. Sizes are as ctxmem counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Uncut {
    pub sent: usize,
    pub original: usize,
    /// The part of `original` that no earlier request to this model had.
    pub new: usize,
    /// The time since that request, or `None` if there was none.
    pub pause: Option<SignedDuration>,
    pub caching: Caching,
}

impl Uncut {
    /// The baseline, given the usage of the first call and the length of the final reply.
    pub(super) fn billed(&self, first: &Usage, output: u32) -> BilledTokens {
        let (reported, own) = (first.tokens.prompt() as f64, first.tokens);
        let removed = self.original as f64 - self.sent as f64;
        // A report above our count may hold the provider's own additions, which would not grow.
        let mut scale = reported / self.sent.max(1) as f64;
        if removed > 0.0 {
            scale = scale.min(1.0);
        }
        let prompt = (reported + removed * scale).round().max(0.0) as u32;
        let own_read = own.cache_read.min(prompt);
        let lifetime = self.caching.lifetime(first);
        let Some(lifetime) = lifetime.filter(|_| u64::from(prompt) >= MIN_CACHED) else {
            // Whatever is cached is the front, which both requests share.
            let cache_write = own.cache_write.min(prompt - own_read);
            let cache_write_hour = own.cache_write_hour.min(prompt - own_read - cache_write);
            return BilledTokens {
                input: prompt - own_read - cache_write - cache_write_hour,
                cache_read: own_read,
                cache_write,
                cache_write_hour,
                output,
            };
        };
        let is_warm = self.pause.is_some_and(|pause| pause <= lifetime);
        let repeated = prompt.saturating_sub((self.new as f64 * scale.min(1.0)).round() as u32);
        let mut billed = BilledTokens {
            cache_read: own_read.max(if is_warm { repeated } else { 0 }),
            output,
            ..BilledTokens::default()
        };
        let rest = prompt - billed.cache_read;
        match self.caching {
            Caching::Marked { for_an_hour: true } => billed.cache_write_hour = rest,
            Caching::Marked { .. } => billed.cache_write = rest,
            _ if own.cache_write > 0 => billed.cache_write = rest,
            _ => billed.input = rest,
        }
        billed
    }
}

#[cfg(test)]
mod tests {
    use ctxmem_message::ReadOptions;
    use serde_json::{Value, json};

    use super::*;

    const MARKED: Caching = Caching::Marked { for_an_hour: false };
    const AUTOMATIC: Caching = Caching::Automatic(SignedDuration::from_hours(1));

    /// 100,000 tokens, 2,000 of them new, were cut to 20,000.
    fn billed(caching: Caching, minutes: Option<i64>, own: [u32; 3]) -> [u32; 4] {
        let [input, cache_read, cache_write] = own;
        let tokens = BilledTokens {
            input,
            cache_read,
            cache_write,
            ..BilledTokens::default()
        };
        let uncut = Uncut {
            sent: 20_000,
            original: 100_000,
            new: 2_000,
            pause: minutes.map(SignedDuration::from_mins),
            caching,
        };
        let tells_cache = true;
        let t = uncut.billed(
            &Usage {
                tokens,
                tells_cache,
            },
            0,
        );
        [t.input, t.cache_read, t.cache_write, t.cache_write_hour]
    }

    #[test]
    fn the_uncut_request_keeps_the_cache_that_a_compaction_loses() {
        let compacted = [0, 5_000, 15_000];
        assert_eq!(billed(MARKED, Some(1), compacted), [0, 98_000, 2_000, 0]);
        let missed = [20_000, 0, 0];
        assert_eq!(billed(AUTOMATIC, Some(30), missed), [2_000, 98_000, 0, 0]);
    }

    #[test]
    fn a_cache_that_is_new_or_has_expired_is_written_again() {
        let own = [0, 5_000, 15_000];
        assert_eq!(billed(MARKED, None, own), [0, 5_000, 95_000, 0]);
        assert_eq!(billed(MARKED, Some(6), own), [0, 5_000, 95_000, 0]);
        let long = Caching::Marked { for_an_hour: true };
        assert_eq!(billed(long, Some(6), own), [0, 98_000, 0, 2_000]);
    }

    #[test]
    fn a_history_with_no_marks_is_not_cached() {
        let (front, none) = (Caching::FrontOnly, Caching::Unmarked);
        assert_eq!(
            billed(front, Some(1), [15_000, 5_000, 0]),
            [95_000, 5_000, 0, 0]
        );
        assert_eq!(billed(none, Some(1), [20_000, 0, 0]), [100_000, 0, 0, 0]);
    }

    #[test]
    fn what_was_cut_shrinks_with_a_low_report_and_does_not_grow_with_a_high_one() {
        assert_eq!(billed(AUTOMATIC, None, [10_000, 0, 0]), [50_000, 0, 0, 0]);
        assert_eq!(billed(AUTOMATIC, None, [60_000, 0, 0]), [140_000, 0, 0, 0]);
    }

    #[test]
    fn the_marks_of_the_clients_request_say_what_is_cached() {
        let block = |mark: &Value| json!([{"type": "text", "text": "Hi", "cache_control": mark}]);
        let caching = |system: Value, content: Value| {
            let body =
                json!({"system": system, "messages": [{"role": "user", "content": content}]});
            let options = ReadOptions::default().format(Dialect::Anthropic);
            Caching::of(&Transcript::parse_with(body.to_string().as_bytes(), &options).unwrap())
        };
        let (short, long) = (json!({"type": "ephemeral"}), json!({"ttl": "1h"}));
        assert_eq!(caching(json!("Hi"), json!("Hi")), Caching::Unmarked);
        assert_eq!(caching(block(&short), json!("Hi")), Caching::FrontOnly);
        assert_eq!(caching(json!("Hi"), block(&short)), MARKED);
        let for_an_hour = true;
        assert_eq!(
            caching(json!("Hi"), block(&long)),
            Caching::Marked { for_an_hour }
        );
    }
}

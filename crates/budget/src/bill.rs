//! The running total of one conversation's calls.

use ctxmem_message::Message;
use serde_json::Value;

use crate::counter::Counter;
use crate::prices::Price;

/// What a series of calls costs under a prompt cache. Each prompt is compared with the one before
/// it, and the cache is taken never to expire.
pub struct Bill {
    counter: Counter,
    price: Price,
    /// The last prompt, with the tokens up to the end of each message.
    previous: Vec<(Message, usize)>,
    /// The calls so far.
    pub calls: usize,
    /// Tokens sent.
    pub prompt: usize,
    /// The part of `prompt` that repeats the start of the prompt before it.
    pub repeated: usize,
    /// The part of `repeated` that the provider's rules let a cache serve.
    pub cached: usize,
    written: usize,
    /// Tokens in the replies.
    pub output: usize,
    surcharge: Surcharge,
}

/// What long prompts have added to the usual prices, in millionths of a dollar.
#[derive(Default)]
struct Surcharge {
    input: f64,
    input_with_no_cache: f64,
    output: f64,
    /// For each token of the last call's reply.
    output_rate: f64,
}

impl Bill {
    /// An empty bill, with a cold cache.
    pub fn new(counter: &Counter, price: &Price) -> Self {
        Self {
            counter: counter.clone(),
            price: price.clone(),
            previous: Vec::new(),
            calls: 0,
            prompt: 0,
            repeated: 0,
            cached: 0,
            written: 0,
            output: 0,
            surcharge: Surcharge::default(),
        }
    }

    /// Adds a call, and returns the size of its prompt. The tools are taken never to change.
    pub fn call(&mut self, messages: &[Message], tools: &[Value]) -> usize {
        let is_same = |((old, _), new): &(&(Message, usize), &Message)| {
            old.fingerprint() == new.fingerprint()
        };
        let same = self
            .previous
            .iter()
            .zip(messages)
            .take_while(is_same)
            .count();
        let begun = match (self.previous.get(same), messages.get(same)) {
            (Some((old, _)), Some(new)) if !self.price.whole_messages => {
                self.common_prefix_tokens(old, new)
            }
            _ => 0,
        };
        self.previous.truncate(same);
        let through = |known: &(Message, usize)| known.1;
        let mut tokens = self
            .previous
            .last()
            .map_or_else(|| self.counter.tools(tools), through);
        let repeated = if self.calls == 0 { 0 } else { tokens + begun };
        for message in &messages[same..] {
            tokens += self.counter.message(message).total();
            self.previous.push((message.clone(), tokens));
        }
        tokens += self.counter.reply_priming();

        let cached = self.price.served(repeated);
        self.calls += 1;
        self.prompt += tokens;
        self.repeated += repeated;
        self.cached += cached;
        let (fresh, mut fresh_rate) = (tokens.saturating_sub(cached), 1.0);
        if tokens >= self.price.least_cached {
            self.written += fresh;
            fresh_rate = self.price.cache_write;
        }
        let rates = self.price.for_prompt(tokens);
        let extra = rates.input - self.price.input;
        self.surcharge.input +=
            extra * (fresh as f64 * fresh_rate + cached as f64 * rates.cache_read);
        self.surcharge.input_with_no_cache += extra * tokens as f64;
        self.surcharge.output_rate = rates.output - self.price.output;
        tokens
    }

    /// Starts the sums again. The cache keeps the last prompt.
    pub fn clear_totals(&mut self) {
        self.prompt = 0;
        self.repeated = 0;
        self.cached = 0;
        self.written = 0;
        self.output = 0;
        self.surcharge = Surcharge::default();
    }

    fn common_prefix_tokens(&self, old: &Message, new: &Message) -> usize {
        if (old.role(), old.name()) != (new.role(), new.name()) {
            return 0;
        }
        let pairs = old.text().bytes().zip(new.text().bytes());
        let same = pairs.take_while(|(old, new)| old == new).count();
        self.counter
            .text(&new.text()[..new.text().floor_char_boundary(same)])
    }

    /// Adds a reply.
    pub fn reply(&mut self, message: &Message) {
        let tokens = self.counter.message(message).total();
        self.output += tokens;
        self.surcharge.output += tokens as f64 * self.surcharge.output_rate;
    }

    /// In dollars, with the uncached `[prompt, output]` tokens of calls on the side.
    pub fn cost(&self, [side_prompt, side_output]: [usize; 2]) -> f64 {
        let (price, cached, written) = (&self.price, self.cached as f64, self.written as f64);
        let plain = (self.prompt + side_prompt) as f64 - cached - written;
        let input = plain + cached * price.cache_read + written * price.cache_write;
        let usual = input * price.input + (self.output + side_output) as f64 * price.output;
        (usual + self.surcharge.input + self.surcharge.output) / 1e6
    }

    /// In dollars, had there been no prompt cache.
    pub fn cost_with_no_cache(&self) -> f64 {
        let usual = self.prompt as f64 * self.price.input + self.output as f64 * self.price.output;
        (usual + self.surcharge.input_with_no_cache + self.surcharge.output) / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Prices;

    fn bill(model: &str) -> Bill {
        let price = Prices::built_in().unwrap().of(model).unwrap();
        Bill::new(&Counter::default(), &price)
    }

    fn words(count: usize) -> Message {
        Message::user(" word".repeat(count))
    }

    #[test]
    fn a_growing_prompt_is_served_in_steps_and_a_sliding_one_is_not() {
        let (long, reply) = (words(1_296), Message::assistant("Yes."));
        let mut growing = bill("gpt-5");
        assert_eq!(growing.call(std::slice::from_ref(&long), &[]), 1_303);
        let second = growing.call(&[long.clone(), reply.clone(), words(5)], &[]);
        assert_eq!((growing.repeated, growing.cached), (1_300, 1_280));
        let paid = (1_303 + second - 1_280) as f64 + 128.0;
        assert!((growing.cost([0, 0]) - paid * 1.25e-6).abs() < 1e-12);

        let mut sliding = bill("gpt-5");
        sliding.call(&[reply, long.clone()], &[]);
        sliding.call(&[long, words(5)], &[]);
        assert_eq!((sliding.repeated, sliding.cached), (0, 0));
    }

    #[test]
    fn only_the_calls_with_a_long_prompt_pay_its_rates() {
        let table = "models.a = { input = 1, output = 10, cache_read = 1, \
            long_prompt = { above = 100, input = 2, output = 3 } }";
        let price = table.parse::<Prices>().unwrap().of("a").unwrap();
        let mut bill = Bill::new(&Counter::default(), &price);
        for size in [93, 94] {
            bill.call(&[words(size)], &[]);
            bill.reply(&words(6));
        }
        let expected = f64::from(100 + 10 * 10 + 101 * 2 + 10 * 30) / 1e6;
        assert!((bill.cost([0, 0]) - expected).abs() < 1e-12);
        assert!((bill.cost_with_no_cache() - expected).abs() < 1e-12);
    }

    #[test]
    fn a_short_prefix_is_not_cached() {
        let mut bill = bill("claude-sonnet-4-5");
        bill.call(&[words(500)], &[]);
        bill.call(&[words(500), words(5)], &[]);
        assert_eq!((bill.repeated, bill.cached), (504, 0));
        assert_eq!(bill.cost([0, 0]), bill.cost_with_no_cache());
    }

    #[test]
    fn a_message_that_changes_at_its_end_is_lost_whole_where_writing_costs_extra() {
        let [mut by_token, mut by_message] = ["gpt-5", "claude-sonnet-4-5"].map(bill);
        for bill in [&mut by_token, &mut by_message] {
            bill.call(&[words(2_048)], &[]);
            bill.call(&[words(2_100)], &[]);
        }
        assert_eq!((by_token.cached, by_message.cached), (2_048, 0));
        let surcharge = by_message.cost([0, 0]) / by_message.cost_with_no_cache();
        assert!((surcharge - 1.25).abs() < 1e-9);
    }
}

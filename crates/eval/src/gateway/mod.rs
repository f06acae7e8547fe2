//! The one way to the model. Every call of a run gets the same temperature, is cached and metered,
//! and has its reply checked for who wrote it.

mod cache;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use ctxmem_context::Counter;
use ctxmem_llm::{Client, Reply, Request};

use self::cache::{Entry, ReplyCache};
use crate::Error;
use crate::record::Endpoint;

/// After this many failed calls, each with the client's own retries, nothing more is sent.
const FAILURES_IN_A_ROW: usize = 8;

/// A cap on the usage that a server reports for one call, so that sums cannot overflow.
const MAX_TOKENS: usize = 1 << 28;

pub(crate) struct Gateway {
    client: Client,
    counter: Counter,
    temperature: Option<f64>,
    watches_fingerprint: bool,
    cache: Option<ReplyCache>,
    status: Mutex<Status>,
}

#[derive(Default)]
struct Status {
    endpoint: Endpoint,
    names: BTreeSet<String>,
    fingerprints: BTreeSet<String>,
    refuses_temperature: bool,
    failures_in_a_row: usize,
    last_failure: Option<ctxmem_llm::Error>,
}

/// A client that counts what one arm spends on one conversation.
#[derive(Clone)]
pub(crate) struct MeteredClient {
    pub client: Client,
    meter: Arc<Mutex<Meter>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Meter {
    /// Prompt and output tokens, as reported or else as counted.
    pub tokens: [usize; 2],
    /// The time that cached replies took when they were made.
    pub seconds_saved: f64,
    /// The first failed call. A refusal of a prompt as too long is no failure: ctxmem adapts to it.
    pub failure: Option<String>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl MeteredClient {
    pub(crate) fn meter(&self) -> Meter {
        locked(&self.meter).clone()
    }

    pub(crate) fn take_failure(&self) -> Option<String> {
        locked(&self.meter).failure.take()
    }
}

impl Gateway {
    pub(crate) fn new(
        client: Client,
        counter: Counter,
        temperature: Option<f64>,
        watches_fingerprint: bool,
        cache: Option<&Path>,
    ) -> Result<Arc<Self>, Error> {
        let cache = cache.filter(|_| !client.is_offline());
        Ok(Arc::new(Self {
            cache: cache.map(ReplyCache::open).transpose()?,
            client,
            counter,
            temperature,
            watches_fingerprint,
            status: Mutex::default(),
        }))
    }

    /// The seed is sent with each call, so it also keeps repeats apart in the cache.
    pub(crate) fn model(self: &Arc<Self>, seed: u64) -> MeteredClient {
        let meter = Arc::<Mutex<Meter>>::default();
        let (gateway, own_meter) = (self.clone(), meter.clone());
        let client = if self.client.is_offline() {
            self.client.clone()
        } else {
            self.client.intercepted(move |request| {
                let (gateway, meter) = (gateway.clone(), own_meter.clone());
                async move { gateway.metered(request.seed(seed), &meter).await }
            })
        };
        MeteredClient { client, meter }
    }

    async fn metered(&self, request: Request, meter: &Mutex<Meter>) -> ctxmem_llm::Result<Reply> {
        let outcome = self.reply(&request).await;
        let mut meter = locked(meter);
        let (Entry { reply, seconds, .. }, was_cached) = outcome.inspect_err(|error| {
            if !is_too_long(error) {
                meter.failure.get_or_insert_with(|| error.to_string());
            }
        })?;
        let counter = &self.counter;
        let [prompt, output] = match reply.usage {
            Some(usage) => [usage.prompt, usage.completion].map(|tokens| tokens.min(MAX_TOKENS)),
            None => [
                counter.request(request.messages(), &[]),
                counter.text(&reply.text),
            ],
        };
        meter.tokens = [meter.tokens[0] + prompt, meter.tokens[1] + output];
        meter.seconds_saved += if was_cached { seconds } else { 0.0 };
        Ok(reply)
    }

    async fn reply(&self, request: &Request) -> ctxmem_llm::Result<(Entry, bool)> {
        let mut with_temperature = request.clone();
        if let Some(temperature) = self.temperature {
            with_temperature = with_temperature.temperature(temperature);
        }
        let slot = self
            .cache
            .as_ref()
            .map(|cache| (cache, cache.path(&self.client, &with_temperature)));
        if let Some(entry) = slot.as_ref().and_then(|(cache, path)| cache.get(path)) {
            locked(&self.status).saw(&entry).cached += 1;
            return Ok((entry, true));
        }
        if let Some(why) = self.void() {
            return Err(ctxmem_llm::Error::Config(format!("not sent: {why}")));
        }
        if let Some(error) = locked(&self.status).given_up() {
            return Err(error);
        }
        let outcome = self.send(request, &with_temperature).await;
        let mut status = locked(&self.status);
        let entry = outcome.inspect_err(|error| status.failed(error))?;
        status.failures_in_a_row = 0;
        status.saw(&entry).answered += 1;
        Ok(match slot {
            Some((cache, path)) => (cache.put(&path, entry), false),
            None => (entry, false),
        })
    }

    /// Reasoning models refuse any temperature. Then no call of the run sets one.
    async fn send(&self, plain: &Request, with_temperature: &Request) -> ctxmem_llm::Result<Entry> {
        loop {
            let refused_temperature = locked(&self.status).refuses_temperature;
            let request = if refused_temperature {
                plain
            } else {
                with_temperature
            };
            let started = Instant::now();
            match self.client.complete(request).await {
                Err(error) if request != plain && is_about_temperature(&error) => {
                    locked(&self.status).refuses_temperature = true;
                }
                outcome => {
                    return outcome.map(|reply| Entry {
                        reply,
                        seconds: started.elapsed().as_secs_f64(),
                        refused_temperature,
                    });
                }
            }
        }
    }

    /// Why the replies so far cannot be taken for one model's.
    pub(crate) fn void(&self) -> Option<String> {
        let status = locked(&self.status);
        let listed = |set: &BTreeSet<String>| Vec::from_iter(set.iter().cloned()).join(", ");
        if status.names.len() > 1 {
            let names = listed(&status.names);
            return Some(format!("replies came from more than one model ({names})"));
        }
        (self.watches_fingerprint && status.fingerprints.len() > 1).then(|| {
            let fingerprints = listed(&status.fingerprints);
            format!("replies came with more than one system fingerprint ({fingerprints})")
        })
    }

    pub(crate) fn endpoint(&self) -> Option<Endpoint> {
        let status = locked(&self.status);
        (!self.client.is_offline()).then(|| Endpoint {
            provider: self.client.endpoint().to_owned(),
            model: self.client.model().to_owned(),
            temperature: self.temperature.filter(|_| !status.refuses_temperature),
            ..status.endpoint.clone()
        })
    }
}

impl Status {
    fn saw(&mut self, entry: &Entry) -> &mut Endpoint {
        let given = |field: &Option<String>| field.clone().filter(|text| !text.is_empty());
        let (name, fingerprint) = (
            given(&entry.reply.model),
            given(&entry.reply.system_fingerprint),
        );
        let identity = format!(
            "{} ({})",
            name.as_deref().unwrap_or("unnamed"),
            fingerprint.as_deref().unwrap_or("no fingerprint")
        );
        self.names.extend(name);
        self.fingerprints.extend(fingerprint);
        self.refuses_temperature |= entry.refused_temperature;
        *self.endpoint.answered_as.entry(identity).or_default() += 1;
        &mut self.endpoint
    }

    fn failed(&mut self, error: &ctxmem_llm::Error) {
        *self.endpoint.failed.entry(error.to_string()).or_default() += 1;
        if !is_too_long(error) {
            self.failures_in_a_row += 1;
            self.last_failure = Some(error.clone());
        }
    }

    fn given_up(&self) -> Option<ctxmem_llm::Error> {
        let last = self.last_failure.as_ref();
        let last = last.filter(|_| self.failures_in_a_row >= FAILURES_IN_A_ROW)?;
        Some(ctxmem_llm::Error::Config(format!(
            "not sent after {FAILURES_IN_A_ROW} failures in a row, the last being: {last}"
        )))
    }
}

fn is_too_long(error: &ctxmem_llm::Error) -> bool {
    matches!(error, ctxmem_llm::Error::ContextTooLong { .. })
}

fn is_about_temperature(error: &ctxmem_llm::Error) -> bool {
    matches!(error, ctxmem_llm::Error::Api { status: Some(400), message, .. }
        if message.to_lowercase().contains("temperature"))
}

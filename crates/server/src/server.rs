//! Setting a server up, and starting it.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use ctxmem_budget::Prices;
use ctxmem_context::Tokenizer;
use ctxmem_engine::Agent;
use ctxmem_proxy::{Relay, Upstream};
use http::Uri;
use tokio::net::{TcpListener, TcpSocket};

use crate::access::{Gate, Sites};
use crate::admission::{Admission, Shares};
use crate::api::Sessions;
use crate::app::App;
use crate::expiry::Lifetimes;
use crate::workers::Workers;
use crate::{Error, Keys, connections, routes};

const REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(30_000).unwrap();
const BODY_BYTES: usize = 32 << 20;
const MEMORY_BYTES: usize = 2 << 30;
/// The default memory has room to work on the largest body, if that is ordinary text.
const MEMORY_PER_BODY_BYTE: usize = 64;
const MAX_WAIT: Duration = Duration::from_secs(30);
/// A request is better refused, or forwarded unstored, than kept waiting for a slow writer.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const BACKLOG: u32 = 1_024;

/// The proxy, the API and the web page of one agent.
#[must_use]
pub struct Server {
    agent: Agent,
    upstream: Option<String>,
    tokenizer: Option<Tokenizer>,
    offers_lookups: bool,
    lifetimes: Lifetimes,
    keys: Option<Keys>,
    hosts: Vec<String>,
    origins: Vec<String>,
    requests_per_minute: NonZeroU32,
    body_bytes: usize,
    memory_bytes: Option<usize>,
    max_wait: Duration,
    prices: Option<Prices>,
}

/// A server that has its port, and answers once it is [served](Self::serve_until).
#[must_use]
pub struct Listening {
    listener: TcpListener,
    address: SocketAddr,
    lifetimes: Lifetimes,
    app: Arc<App>,
}

impl Server {
    /// Serves with the agent's store, memory and settings. Its model answers `/api/chat`.
    pub fn new(agent: Agent) -> Self {
        Self {
            agent,
            upstream: None,
            tokenizer: None,
            offers_lookups: false,
            lifetimes: Lifetimes::default(),
            keys: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            requests_per_minute: REQUESTS_PER_MINUTE,
            body_bytes: BODY_BYTES,
            memory_bytes: None,
            max_wait: MAX_WAIT,
            prices: None,
        }
    }

    /// Puts savings into money with these prices, in place of the built-in ones.
    pub fn with_prices(mut self, prices: Prices) -> Self {
        self.prices = Some(prices);
        self
    }

    /// Has the proxy forward to this base URL.
    pub fn with_upstream(mut self, url: impl Into<String>) -> Self {
        self.upstream = Some(url.into());
        self
    }

    /// Counts with this tokenizer, whatever model a request names.
    pub fn with_tokenizer(mut self, tokenizer: Tokenizer) -> Self {
        self.tokenizer = Some(tokenizer);
        self
    }

    /// Whether the proxy offers the model the search and expand tools, and answers their calls.
    pub fn with_lookup_tools(mut self, offers_lookups: bool) -> Self {
        self.offers_lookups = offers_lookups;
        self
    }

    /// Deletes what is stored for a request that names neither a user nor a conversation this long
    /// after its last use, or never. The default is 30 days.
    pub fn expire_unnamed_after(mut self, lifetime: Option<Duration>) -> Self {
        self.lifetimes.no_account = lifetime;
        self
    }

    /// Deletes any conversation, and what was learned only from it, this long after its last use.
    /// The default is never.
    pub fn expire_all_after(mut self, lifetime: Option<Duration>) -> Self {
        self.lifetimes.any = lifetime;
        self
    }

    /// Serves only requests that carry one of these keys.
    pub fn with_keys(mut self, keys: Keys) -> Self {
        self.keys = Some(keys);
        self
    }

    /// Answers under this host name too, besides `localhost` and IP addresses.
    pub fn allow_host(mut self, name: impl Into<String>) -> Self {
        self.hosts.push(name.into());
        self
    }

    /// Lets the pages of an origin such as `https://app.example.com` call the server.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Limits each key, or each address that has none. The default is 30,000.
    pub fn with_rate_limit(mut self, requests_per_minute: NonZeroU32) -> Self {
        self.requests_per_minute = requests_per_minute;
        self
    }

    /// Limits the bodies that the server reads. The default is 32 MiB.
    pub fn with_body_limit(mut self, bytes: usize) -> Self {
        self.body_bytes = bytes;
        self
    }

    /// Limits the memory of requests and caches together. The default is 2 GiB, or 64 times the
    /// body limit if that is more.
    pub fn with_memory_limit(mut self, bytes: usize) -> Self {
        self.memory_bytes = Some(bytes);
        self
    }

    /// How long a request waits for memory before it gets a 503. The default is 30 seconds. The
    /// store's [write timeout](ctxmem_store::Store::set_write_timeout) is set to the same, or to
    /// 5 seconds if that is less.
    pub fn with_max_wait(mut self, wait: Duration) -> Self {
        self.max_wait = wait;
        self
    }

    /// Whether `url` plainly leads to a server that listens on `address`. No name is resolved.
    pub fn is_at(url: &str, address: SocketAddr) -> bool {
        let Ok(url) = url.trim().parse::<Uri>() else {
            return false;
        };
        let default_port = if url.scheme_str() == Some("https") {
            443
        } else {
            80
        };
        let (host, own) = (url.host().unwrap_or_default(), address.ip());
        let is_own_host = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) if !ip.is_unspecified() => ip == own || ip.is_loopback() && own.is_unspecified(),
            Err(_) if !host.eq_ignore_ascii_case("localhost") => false,
            _ => own.is_loopback() || own.is_unspecified(),
        };
        is_own_host && url.port_u16().unwrap_or(default_port) == address.port()
    }

    /// Takes the port. Any address but loopback needs [keys](Self::with_keys).
    pub async fn listen(self, address: SocketAddr) -> Result<Listening, Error> {
        if self.keys.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(Error::NeedsKeys(address));
        }
        let upstream = self.upstream.as_deref().map(Upstream::new).transpose();
        let upstream = upstream.map_err(|cause| Error::Input(cause.to_string()))?;
        let endpoint = upstream.as_ref().map(Upstream::endpoint);
        if let Some(own) = endpoint.filter(|endpoint| Self::is_at(endpoint, address)) {
            return Err(Error::OwnUpstream(own.to_owned()));
        }
        let sites = Sites::new(&self.hosts, &self.origins)?;
        let default_memory = MEMORY_BYTES.max(self.body_bytes.saturating_mul(MEMORY_PER_BODY_BYTE));
        let shares = Shares::of(self.memory_bytes.unwrap_or(default_memory));
        let (engine, store) = (self.agent.engine(), self.agent.store());
        engine.set_cache_limit(shares.vectors);
        store.set_write_timeout(WRITE_TIMEOUT.min(self.max_wait));
        let app = App {
            relay: Relay::new(self.agent.clone())
                .with_lookups(self.offers_lookups)
                .with_tokenizer(self.tokenizer)
                .with_cache_limit(shares.relay),
            agent: self.agent,
            upstream,
            gate: Arc::new(Gate::new(self.keys, sites, self.requests_per_minute)),
            body_bytes: self.body_bytes,
            prices: self.prices.map_or_else(Prices::built_in, Ok)?,
            sessions: Sessions::new(shares.sessions),
            admission: Admission::new(&shares, self.max_wait),
            workers: Workers::default(),
            metrics: Arc::default(),
        };
        let (listener, address) =
            bind(address).map_err(|source| Error::Listen { address, source })?;
        Ok(Listening {
            listener,
            address,
            lifetimes: self.lifetimes,
            app: Arc::new(app),
        })
    }
}

fn bind(address: SocketAddr) -> std::io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    // On Windows this would let another program take the port over.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, address))
}

impl Listening {
    /// The address, with the port that was taken.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where the proxy forwards, without credentials.
    pub fn upstream(&self) -> Option<&str> {
        self.app.upstream.as_ref().map(Upstream::endpoint)
    }

    /// Serves until `stop` is ready, and then finishes the turns in flight.
    pub async fn serve_until(self, stop: impl Future<Output = ()>) {
        let store = self.app.agent.store().clone();
        tokio::select! {
            () = connections::serve(self.listener, routes::all(&self.app), stop) => {}
            () = self.lifetimes.enforce(store) => {}
            () = crate::learning::catch_up(&self.app.agent) => {}
            () = self.app.agent.engine().search().keep_up(self.app.agent.store(), None) => {}
        }
        self.app.workers.finish().await;
    }
}

//! The proxy of one run.
//!
//! A run starts one of its own on a free port, which no other run can find. So two runs never share
//! a proxy that ends with one of them. Only a `ctxmem serve` is reused.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Engine, Search};
use ctxmem_llm::wire::Endpoint;
use ctxmem_proxy::USER_HEADER;
use ctxmem_server::Server;
use ctxmem_store::{Store, User};
use reqwest::redirect::Policy;
use ring::rand::{SystemRandom, generate};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::Error;

/// Each request brings its own budget. This one only sizes what the server holds back.
const NOMINAL_BUDGET: usize = 64_000;
/// The client sees only small prompts and so never compacts by itself, and its history grows long.
const MAX_BODY_BYTES: usize = 128 << 20;
const MAX_WAIT: Duration = Duration::from_secs(3);
const MAX_UPSTREAM_WAIT: Duration = Duration::from_secs(15);

pub(crate) struct Proxy {
    address: SocketAddr,
    /// How to stop it, unless it is another process.
    own: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Proxy {
    /// It calls no chat model of its own, so it spends nothing.
    pub(crate) async fn start(store: Store, upstream: &str, search: Search) -> Result<Self, Error> {
        let engine = Engine::new(ctxmem_llm::Client::offline()).with_search(search);
        let agent = Agent::new(engine, store, Settings::new(NOMINAL_BUDGET)).with_memory(None);
        let server = Server::new(agent).with_upstream(upstream);
        let server = server.with_body_limit(MAX_BODY_BYTES);
        let listening = server.listen((Ipv4Addr::LOCALHOST, 0).into()).await?;
        let (address, (stop, stopped)) = (listening.address(), oneshot::channel());
        let serving = tokio::spawn(listening.serve_until(async { _ = stopped.await }));
        Ok(Self {
            address,
            own: Some((stop, serving)),
        })
    }

    /// The server at `port`, if it is this version, has the user's database, and either forwards
    /// to `upstream` or is it.
    pub(crate) async fn find(port: u16, user: &User, upstream: &Endpoint) -> Option<Self> {
        let address = (Ipv4Addr::LOCALHOST, port).into();
        let proxy = Self { address, own: None };
        if port == 0 || upstream.query().is_some() || upstream.authorization(None).ok()?.is_some() {
            return None;
        }
        let setup = proxy.get("/api/server", user).await?;
        let forwards = setup["upstream"].as_str()?;
        let is_alike = setup["version"] == env!("CARGO_PKG_VERSION")
            && (forwards == upstream.base() || Server::is_at(upstream.base(), address));
        (is_alike && proxy.can_read(user).await?).then_some(proxy)
    }

    /// Whether the upstream gives any answer, a refusal for want of a key included.
    pub(crate) async fn reaches_upstream(&self) -> bool {
        let Some(client) = self.client() else {
            return false;
        };
        let request = client
            .get(self.origin() + "/v1/models")
            .timeout(MAX_UPSTREAM_WAIT);
        let response = request.send().await;
        response.is_ok_and(|response| !matches!(response.status().as_u16(), 502 | 504 | 508))
    }

    /// Any program can claim to be ctxmem, and this one is about to get the user's key. So it has
    /// to read a secret back from the database.
    async fn can_read(&self, user: &User) -> Option<bool> {
        let secret: [u8; 16] = generate(&SystemRandom::new()).ok()?.expose();
        let secret = format!("{:032x}", u128::from_le_bytes(secret));
        let name = format!("wrap-{:016x}", fastrand::u64(..));
        let conversation = user.create(Some(&name)).await.ok()?;
        _ = conversation.set_state(&format!("## Goal\n{secret}")).await;
        let state = self.get(&format!("/api/state/{name}"), user).await;
        conversation.delete().await.ok()?;
        Some(state?["markdown"].as_str()?.contains(&secret))
    }

    pub(crate) fn is_own(&self) -> bool {
        self.own.is_some()
    }

    pub(crate) fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// One line on what the requests of `run` have saved, if there were any.
    pub(crate) async fn savings(&self, user: &User, run: &str) -> Option<String> {
        let report = self.get(&format!("/api/savings?run={run}"), user).await?;
        let summary = report["summary"].as_str()?;
        (report["total"]["requests"] != 0).then(|| summary.to_owned())
    }

    async fn get(&self, path: &str, user: &User) -> Option<Value> {
        let request = self.client()?.get(self.origin() + path);
        let response = request.header(USER_HEADER, user.name().as_bytes()).send();
        let response = response.await.ok()?.error_for_status().ok()?;
        serde_json::from_slice(&response.bytes().await.ok()?).ok()
    }

    fn client(&self) -> Option<reqwest::Client> {
        let builder = reqwest::Client::builder().no_proxy();
        let builder = builder.redirect(Policy::none()).timeout(MAX_WAIT);
        let endpoint = Endpoint::parse(&self.origin(), "the proxy").ok()?;
        endpoint.client(builder).ok()
    }

    /// Lets a proxy of our own finish what it is storing.
    pub(crate) async fn stop(self) {
        if let Some((stop, serving)) = self.own {
            drop(stop);
            _ = tokio::time::timeout(MAX_WAIT, serving).await;
        }
    }
}

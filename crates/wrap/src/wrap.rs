//! One run of a client.

use std::ffi::OsString;

use ctxmem_engine::Search;
use ctxmem_llm::wire::Endpoint;
use ctxmem_store::Store;

use crate::claude::Claude;
use crate::codex::Codex;
use crate::environment::Environment;
use crate::proxy::Proxy;
use crate::{Client, Error, process};

/// A client, and how to run it.
#[must_use]
pub struct Wrap {
    client: Client,
    arguments: Vec<OsString>,
    user: String,
    project: String,
    upstream: Option<String>,
    budget: Option<usize>,
    server_port: u16,
    search: Search,
}

/// How a run ended.
#[non_exhaustive]
pub struct Outcome {
    /// The client's exit status, or 128 and the number of the signal that ended it.
    pub status: i32,
    /// One line on what its requests saved, if it made any.
    pub savings: Option<String>,
}

enum Settings {
    Claude(Claude),
    Codex(Codex),
}

impl Wrap {
    /// The client with these arguments. Its requests are stored privately under `user`, and counted
    /// for `project`.
    pub fn new(client: Client, arguments: Vec<OsString>, user: &str, project: &str) -> Self {
        Self {
            client,
            arguments,
            user: user.into(),
            project: project.into(),
            upstream: None,
            budget: None,
            server_port: 0,
            search: Search::keyword(),
        }
    }

    /// Forwards to this base URL, if one is given, and not where the client's settings lead.
    pub fn with_upstream(self, upstream: Option<String>) -> Self {
        Self { upstream, ..self }
    }

    /// Fits to this many tokens, if given. Otherwise the budget follows from each request.
    pub fn with_budget(self, budget: Option<usize>) -> Self {
        Self { budget, ..self }
    }

    /// Has its own proxy find old turns this way. The default is by keyword.
    pub fn with_search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// Reuses a server at this port of 127.0.0.1, if it has the same upstream and database.
    pub fn reusing(mut self, port: u16) -> Self {
        self.server_port = port;
        self
    }

    /// Runs the client in the current folder and on this terminal, until it ends.
    pub async fn run(self, store: Store) -> Result<Outcome, Error> {
        let (env, user) = (Environment::current()?, store.user(&self.user)?);
        let (mut settings, upstream) = self.settings(&env)?;
        let endpoint = Endpoint::parse(upstream.trim(), "the upstream")?;
        let proxy = match Proxy::find(self.server_port, &user, &endpoint).await {
            Some(running) => running,
            None => Proxy::start(store, &upstream, self.search.clone()).await?,
        };

        let run = format!("{:016x}", fastrand::u64(..));
        let budget = self.budget.map_or("auto".into(), |it| it.to_string());
        let options = ctxmem_proxy::options_path(&[
            ("run", &run),
            ("user", &self.user),
            ("project", &self.project),
            ("budget", &budget),
            ("private", "true"),
            ("lookup-tools", "true"),
        ]);
        let base_url = proxy.origin() + &options;
        let arguments = match &mut settings {
            Settings::Claude(claude) if claude.outlives_its_command() && proxy.is_own() => {
                let cause = "a background session would outlive its proxy: start `ctxmem serve` \
                             with the same upstream first";
                return Err(Error::Settings(cause.into()));
            }
            Settings::Claude(claude) => claude.arguments(&base_url)?,
            Settings::Codex(codex) => codex.arguments(&base_url),
        };
        let status = process::run(self.client, &arguments, &env).await?;
        let savings = proxy.savings(&user, &run).await;
        proxy.stop().await;
        Ok(Outcome { status, savings })
    }

    /// Sends one request with no key through a proxy to the client's upstream, and returns that
    /// upstream's address if it answers at all.
    pub async fn check(&self, store: Store) -> Result<String, Error> {
        let (_, upstream) = self.settings(&Environment::current()?)?;
        let address = Endpoint::parse(upstream.trim(), "the upstream")?
            .base()
            .to_owned();
        let proxy = Proxy::start(store, &upstream, Search::keyword()).await?;
        let is_reached = proxy.reaches_upstream().await;
        proxy.stop().await;
        if is_reached {
            Ok(address)
        } else {
            Err(Error::Unreachable(address))
        }
    }

    /// The client's settings, and where its requests are to go.
    fn settings(&self, env: &Environment) -> Result<(Settings, String), Error> {
        let settings = match self.client {
            Client::Claude => Settings::Claude(Claude::new(self.arguments.clone(), env)?),
            Client::Codex => Settings::Codex(Codex::new(self.arguments.clone(), env)?),
        };
        let upstream = match (self.upstream.clone(), &settings) {
            (Some(given), _) => given,
            (None, Settings::Claude(claude)) => exactly(&claude.upstream()?),
            (None, Settings::Codex(codex)) => exactly(&codex.upstream()),
        };
        Ok((settings, upstream))
    }
}

/// A base URL in the form that the proxy takes as it is, without adding `/v1`.
fn exactly(base_url: &str) -> String {
    format!("{base_url}/chat/completions")
}

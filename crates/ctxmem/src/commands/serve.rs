//! `ctxmem serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use ctxmem_engine::memory::parse_span;
use ctxmem_llm::{Client, Config};
use ctxmem_server::{Keys, Server};

use crate::flags::{AgentFlags, Database, PriceTable};
use crate::{files, signals, terminal};

const DEFAULT_BUDGET: usize = 32_000;
const EXAMPLES: &str = "Examples:
  ctxmem serve
  ctxmem serve --budget 100k --upstream https://api.anthropic.com
  ctxmem serve --host 0.0.0.0 --keys keys.toml --db postgres://db.example.com/ctxmem";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("budget", |arg| arg.help("The most tokens that a prompt may have, such as 3000 or 32k [default: 32k]")))]
#[command(mut_arg("model", |arg| arg.help("The model that answers the page's chat [default: OPENAI_MODEL]")))]
#[command(mut_arg("user", |arg| arg.hide(true)))]
pub(crate) struct Serve {
    /// The port; 0 takes a free one
    #[arg(short, long, default_value_t = 8411, env = "CTXMEM_PORT")]
    port: u16,
    /// The address to listen on; any but loopback needs --keys
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// Where the proxy forwards, such as https://api.openai.com [default: OPENAI_BASE_URL]
    #[arg(
        long,
        value_name = "URL",
        env = "CTXMEM_UPSTREAM",
        hide_env_values = true
    )]
    upstream: Option<String>,
    /// Offer the model search and expand tools for what is cut, and answer its calls
    #[arg(long)]
    lookup_tools: bool,
    /// Delete what requests with no user and no conversation stored this long after its last use, such as 12h, or never
    #[arg(long, value_name = "SPAN", default_value = "30d", value_parser = lifetime)]
    expire_unnamed: Lifetime,
    /// Delete every conversation, and what was learned only from it, this long after its last use
    #[arg(long, value_name = "SPAN", default_value = "never", value_parser = lifetime)]
    expire_all: Lifetime,
    /// A TOML file of API keys, each with the users that it is for
    #[arg(
        long,
        value_name = "FILE",
        env = "CTXMEM_KEYS",
        help_heading = "Access"
    )]
    keys: Option<PathBuf>,
    /// A name under which the server is reached, besides localhost
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Access"
    )]
    allow_host: Vec<String>,
    /// A site whose pages may call the server, such as https://app.example.com
    #[arg(
        long,
        value_name = "ORIGIN",
        value_delimiter = ',',
        help_heading = "Access"
    )]
    allow_origin: Vec<String>,
    /// Requests a minute for each key, or each address that has none [default: 30000]
    #[arg(long, value_name = "COUNT", help_heading = "Access")]
    rate_limit: Option<NonZeroU32>,
    /// The largest body that is read, in MiB [default: 32]
    #[arg(long, value_name = "MIB", help_heading = "Access")]
    max_body: Option<NonZeroU16>,
    /// The memory for requests and caches together, in MiB [default: 2048, or 64 times --max-body if
    /// that is more]
    #[arg(long, value_name = "MIB", env = "CTXMEM_MAX_MEMORY", help_heading = "Access", value_parser = clap::value_parser!(u32).range(16..))]
    max_memory: Option<u32>,
    #[command(flatten)]
    prices: PriceTable,
    #[command(flatten)]
    agent_flags: AgentFlags,
    #[command(flatten)]
    database: Database,
}

#[derive(Clone)]
struct Lifetime(Option<Duration>);

fn lifetime(text: &str) -> Result<Lifetime> {
    if text.trim().eq_ignore_ascii_case("never") {
        return Ok(Lifetime(None));
    }
    let span = parse_span(text).filter(|span| span.is_positive());
    let span = span.context("give a span such as 12h or 30d, or never")?;
    Ok(Lifetime(Some(span.unsigned_abs())))
}

impl Serve {
    pub(crate) async fn run(&self) -> Result<()> {
        let (address, config) = (SocketAddr::new(self.host, self.port), Config::from_env()?);
        let is_offline = self.agent_flags.summary_flags.offline;
        let upstream = self
            .upstream
            .as_deref()
            .or(config.base_url().filter(|_| !is_offline));
        let keys = self.keys()?;
        let client = self.chat_model(config.clone(), address)?;
        let store = self.database.create().await?;
        let agent = self
            .agent_flags
            .agent_with(client.clone(), DEFAULT_BUDGET, store, Duration::ZERO)
            .await?;
        let tokenizer = Some(agent.settings().counter().tokenizer().clone());
        let tokenizer = tokenizer.filter(|_| {
            self.agent_flags
                .budget_flags
                .tokenizer_flags
                .names_a_tokenizer()
        });

        let mut server = Server::new(agent)
            .with_prices(self.prices.read()?)
            .with_lookup_tools(self.lookup_tools)
            .expire_unnamed_after(self.expire_unnamed.0)
            .expire_all_after(self.expire_all.0);
        if let Some(upstream) = upstream {
            server = server.with_upstream(upstream);
        }
        if let Some(tokenizer) = tokenizer {
            server = server.with_tokenizer(tokenizer);
        }
        if let Some(keys) = keys {
            server = server.with_keys(keys);
        }
        for host in &self.allow_host {
            server = server.allow_host(host);
        }
        for origin in &self.allow_origin {
            server = server.allow_origin(origin);
        }
        if let Some(limit) = self.rate_limit {
            server = server.with_rate_limit(limit);
        }
        if let Some(size) = self.max_body {
            server = server.with_body_limit(usize::from(size.get()) << 20);
        }
        if let Some(size) = self.max_memory {
            server = server.with_memory_limit((size as usize).saturating_mul(1 << 20));
        }

        let mut stops = signals::Stops::new()?;
        let listening = server.listen(address).await?;
        let base = format!("http://{}", listening.address());
        // A supervisor may have closed standard output, which is no reason not to serve.
        _ = terminal::print(format_args!("ctxmem is listening on {base}"));
        terminal::report(match listening.upstream() {
            Some(upstream) => format!("the proxy at {base}/v1 forwards to {upstream}"),
            None => "the proxy is off: give --upstream URL".into(),
        });
        terminal::report(if client.is_offline() {
            "the page's chat uses the offline model: set OPENAI_MODEL for a real one".into()
        } else {
            format!(
                "the page's chat uses {} at {}",
                client.model(),
                client.endpoint()
            )
        });

        let (stop, stopped) = tokio::sync::oneshot::channel();
        let told_twice = async {
            stops.next().await;
            terminal::report("finishing the turns in flight; a second signal stops at once");
            _ = stop.send(());
            stops.next().await;
        };
        tokio::select! {
            () = listening.serve_until(async { _ = stopped.await }) => Ok(()),
            () = told_twice => bail!("stopped before the turns in flight had finished"),
        }
    }

    fn keys(&self) -> Result<Option<Keys>> {
        let read = |path: &PathBuf| {
            files::text(path)?
                .parse()
                .with_context(|| files::name(path))
        };
        self.keys.as_ref().map(read).transpose()
    }

    /// A key alone is no request for a model: it may be there for the proxy's clients.
    fn chat_model(&self, mut config: Config, address: SocketAddr) -> Result<Client> {
        if let Some(model) = self.agent_flags.budget_flags.tokenizer_flags.model() {
            config = config.with_model(model);
        }
        if self.agent_flags.summary_flags.offline || config.model().is_none() {
            return Ok(Client::offline());
        }
        // A key that was meant for one host is not sent to another.
        let takes_upstream = match config.base_url() {
            Some(url) => Server::is_at(url, address),
            None => !config.has_api_key(),
        };
        if let Some(upstream) = self.upstream.as_ref().filter(|_| takes_upstream) {
            config = config.with_base_url(upstream);
        }
        Ok(Client::new(config)?)
    }
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    match text.trim_matches(['[', ']']) {
        "localhost" => Ok(Ipv4Addr::LOCALHOST.into()),
        other => other
            .parse()
            .map_err(|_| "expected an IP address, such as 127.0.0.1 or 0.0.0.0"),
    }
}

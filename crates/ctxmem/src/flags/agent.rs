//! All that makes an agent: its budget, model, search and memory.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use ctxmem_budget::Budget;
use ctxmem_context::Settings;
use ctxmem_engine::{Agent, Search};
use ctxmem_llm::Client;
use ctxmem_store::Store;

use super::{BudgetFlags, Learner, MemoryFlags, SearchFlags, SummaryFlags};

pub(crate) const DEFAULT_BUDGET: usize = Agent::DEFAULT_BUDGET;

#[derive(Args)]
#[command(mut_group("size", |group| group.required(false)))]
#[command(mut_arg("budget", |arg| arg.help("The most tokens that a prompt may have, such as 3000 or 32k [default: 8000]")))]
#[command(mut_arg("model", |arg| arg.help("The model that answers and counts [default: OPENAI_MODEL]")))]
pub(crate) struct AgentFlags {
    #[arg(short, long, help = crate::flags::strategy_names(), default_value = "managed", help_heading = "Compacting")]
    strategy: String,
    /// Offer the model no tools
    #[arg(long, help_heading = "Answering")]
    no_tools: bool,
    /// The most tokens that a reply may have [default: the server's limit]
    #[arg(long, value_name = "TOKENS", help_heading = "Answering")]
    max_reply: Option<Budget>,
    /// Neither recall nor learn long-term memories
    #[arg(long, help_heading = "Memory")]
    no_memory: bool,
    #[command(flatten)]
    pub budget_flags: BudgetFlags,
    #[command(flatten)]
    pub summary_flags: SummaryFlags,
    #[command(flatten)]
    search_flags: SearchFlags,
    #[command(flatten)]
    memory_flags: MemoryFlags,
}

impl AgentFlags {
    /// The agent for a chat, whose turns may `wait` for vectors.
    pub(crate) async fn agent(&self, store: Store, wait: Duration) -> Result<Agent> {
        self.agent_with(self.client()?, DEFAULT_BUDGET, store, wait)
            .await
    }

    /// The same for a command that gives no reply, and so waits for an embedder.
    pub(crate) async fn agent_without_deadline(&self, store: Store) -> Result<Agent> {
        let (client, offline) = (self.client()?, self.summary_flags.offline);
        let search = self.search_flags.for_command(offline).await?;
        self.build(client, DEFAULT_BUDGET, store, search)
    }

    /// The same with another model, and another budget for when the flags give none.
    pub(crate) async fn agent_with(
        &self,
        client: Client,
        budget: usize,
        store: Store,
        wait: Duration,
    ) -> Result<Agent> {
        // A wrong flag is to be reported before a model is fetched.
        self.settings(&client, budget)?;
        let offline = self.summary_flags.offline;
        let search = self.search_flags.for_memory(offline).await?;
        self.build(client, budget, store, search.waiting(wait))
    }

    fn client(&self) -> Result<Client> {
        let model = self.budget_flags.tokenizer_flags.model();
        self.summary_flags.client(model)
    }

    fn build(&self, client: Client, budget: usize, store: Store, search: Search) -> Result<Agent> {
        let settings = self.settings(&client, budget)?;
        let memory = (!self.no_memory).then(|| self.memory_flags.options(search.clone(), &client));
        let mut engine = self.summary_flags.engine_with(client)?.with_search(search);
        if let Some(limit) = self.max_reply {
            engine = engine.with_reply_limit(limit.tokens());
        }
        let mut agent = Agent::new(engine, store, settings)
            .with_memory(memory)
            .with_learning(self.memory_flags.learn != Learner::Off)
            .with_tools(!self.no_tools);
        if let Some(now) = self.budget_flags.now {
            agent = agent.with_now(now.timestamp());
        }
        Ok(agent)
    }

    fn settings(&self, client: &Client, budget: usize) -> Result<Settings> {
        let model = Some(client.model()).filter(|_| !client.is_offline());
        let options = self.budget_flags.options(Some(&self.strategy))?;
        Ok(options.settings(model, Some(budget))?)
    }
}

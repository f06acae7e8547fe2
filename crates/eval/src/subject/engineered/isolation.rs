//! Handing the material of side work to a sub-task, of which only the conclusion returns.

use std::sync::Arc;

use ctxmem_context::{Message, Settings, StatePart, WorkingState};
use ctxmem_engine::{Agent, Brief, Engine, put_aside};
use ctxmem_message::Role;
use ctxmem_store::Store;
use serde_json::json;

use crate::Error;

pub(super) struct Isolation {
    engine: Arc<Engine>,
    settings: Settings,
    /// The side work whose material is the next tool result.
    expected: Option<SideWork>,
    /// What the assistant says next. The script's own words would give the answer away.
    finding: Option<String>,
    /// With no model, a sub-task is taken to read its material once.
    pub offline_spending: [usize; 2],
}

struct SideWork {
    goal: String,
    material: String,
    rules: Vec<String>,
}

impl Isolation {
    pub(super) fn new(engine: Arc<Engine>, settings: Settings) -> Self {
        Self {
            engine,
            settings,
            expected: None,
            finding: None,
            offline_spending: [0, 0],
        }
    }

    pub(super) fn expect(&mut self, goal: &str, material: &str, rules: Vec<String>) {
        self.expected = Some(SideWork {
            goal: goal.into(),
            material: material.into(),
            rules,
        });
    }

    /// The message that the main conversation gets in place of this one of the script.
    pub(super) async fn in_place_of(&mut self, message: &Message) -> Result<Message, Error> {
        if let Some(finding) = self.finding.take() {
            return Ok(message.with_text(finding));
        }
        let Some(work) = self.expected.take_if(|_| message.role() == Role::Tool) else {
            return Ok(message.clone());
        };
        let (result, finding) = match self.delegate(&work, message.text()).await {
            Ok(told) => told,
            // It found nothing that passed the check, which is an outcome and no error.
            Err(failed @ ctxmem_engine::Error::Subtask(_)) => {
                (failed.to_string(), failed.to_string())
            }
            Err(error) => return Err(error.into()),
        };
        let counter = self.settings.counter();
        self.offline_spending[0] += counter.text(&work.goal) + counter.text(message.text());
        self.offline_spending[1] += counter.text(&result);
        self.finding = Some(finding);
        Ok(message.with_text(result))
    }

    /// The conclusion with its sources, and its words alone.
    async fn delegate(
        &self,
        work: &SideWork,
        content: &str,
    ) -> Result<(String, String), ctxmem_engine::Error> {
        let store = Store::in_memory().await?;
        let agent = Agent::new(self.engine.clone(), store, self.settings.clone()).with_memory(None);
        let mut session = agent.start("agent", Some("side-work")).await?;
        let mut state = WorkingState::default();
        for rule in &work.rules {
            state.add(StatePart::Constraints, rule);
        }
        session.set_state(&state).await?;
        let stored = put_aside(session.conversation(), &work.material, None, content).await?;
        let brief = Brief::new(&work.goal)
            .scope(format!("a{} only", stored.number))
            .output_schema(json!({"type": "string"}))
            .evidence("the line that shows it")
            .stop("when it is found");
        let told = session.delegate(&brief).await?;
        let words = told.conclusion.as_str().unwrap_or_default();
        Ok((told.to_string(), words.to_owned()))
    }
}

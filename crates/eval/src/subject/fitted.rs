//! ctxmem on one conversation, with no store.

use std::sync::Arc;

use async_trait::async_trait;
use ctxmem_context::{Fitter, Message};
use ctxmem_engine::Engine;

use super::{Parts, Seen, Subject};
use crate::Error;

pub(crate) struct Fitted {
    pub fitter: Fitter,
    pub engine: Arc<Engine>,
}

impl Fitted {
    pub(crate) fn new(parts: Parts) -> Self {
        Self {
            fitter: Fitter::new(parts.settings),
            engine: Arc::new(parts.engine),
        }
    }
}

#[async_trait]
impl Subject for Fitted {
    async fn push(&mut self, message: &Message) -> Result<(), Error> {
        self.fitter.push(message.clone());
        Ok(())
    }

    async fn context(&mut self) -> Result<Seen, Error> {
        Ok(self.engine.fit(&mut self.fitter).await?.into())
    }

    async fn context_for(&mut self, query: &str) -> Result<Seen, Error> {
        let len = self.fitter.len();
        self.fitter.push(Message::user(query));
        let seen = self.context().await;
        self.fitter.truncate(len);
        seen
    }

    fn offline_spending(&self) -> [usize; 2] {
        super::spent_by(&self.engine)
    }
}

//! The caller's own function as the model that writes summaries.

use ctxmem_engine::Engine;
use ctxmem_engine::options::{Summariser as Who, SummaryOptions};
use ctxmem_llm::Client;
use ctxmem_message::Message;

use crate::{Error, ErrorKind};

/// A function from a prompt to a model's reply. The reply is checked like any model's, and the
/// extractive summary stands in if it fails.
#[derive(Clone)]
pub struct Summariser(Client);

impl Summariser {
    /// `reply` gives the text, or the cause of its failure.
    pub fn new<F>(reply: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        Self(Client::of_function(move |request| {
            reply(Vec::from_iter(request.messages().iter().map(Message::text)).join("\n\n"))
        }))
    }
}

/// An engine whose summaries `own` writes, or else whoever the options name.
pub(crate) fn engine(options: &SummaryOptions, own: Option<&Summariser>) -> Result<Engine, Error> {
    let mut options = options.clone();
    let client = match own {
        Some(Summariser(client)) => {
            options.summariser = Some(Who::Model);
            client.clone()
        }
        None if options.model_prompt()?.is_some() => model(&options)?,
        None => Client::offline(),
    };
    Ok(options.apply_to(Engine::new(client))?)
}

/// The model in the environment. A library has nowhere to say that the offline one stands in.
pub(crate) fn model(options: &SummaryOptions) -> Result<Client, Error> {
    let client = options.client(None)?;
    if client.is_offline() && !options.offline {
        return Err(ErrorKind::Setting
            .because("no model is set: set OPENAI_MODEL, and OPENAI_API_KEY or OPENAI_BASE_URL"));
    }
    Ok(client)
}

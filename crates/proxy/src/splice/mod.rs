//! Making one reply out of several rounds, with the proxy's own tool calls taken out.
//!
//! A round goes on only if all its calls are the proxy's. One of the client's has to be answered in
//! the same request as the others, so then the proxy's are answered with the client's next request.

mod anthropic;
mod chat;
mod responses;
mod splicer;

use ctxmem_message::Dialect;
use serde_json::Value;

pub(crate) use self::splicer::{HiddenUsage, Said, Splicer};

pub(crate) fn for_stream(dialect: Dialect, hidden_usage: HiddenUsage) -> Box<dyn Splicer> {
    match dialect {
        Dialect::Anthropic => Box::new(anthropic::Stream::new(hidden_usage)),
        Dialect::OpenAiResponses => Box::new(responses::Stream::new(hidden_usage)),
        _ => Box::new(chat::Stream::new(hidden_usage)),
    }
}

/// What the model said in a whole `reply`. Unless that continues, the reply is made fit for the
/// client.
pub(crate) fn whole(dialect: Dialect, reply: &mut Value, may_continue: bool) -> Said {
    match dialect {
        Dialect::Anthropic => anthropic::whole(reply, may_continue),
        Dialect::OpenAiResponses => responses::whole(reply, may_continue),
        _ => chat::whole(reply, may_continue),
    }
}

//! Making one reply out of several rounds, with the proxy's own tool calls taken out.
//!
//! A round goes on only if all its calls are the proxy's: one of the client's has to be answered in
//! the same request as the others, and only the client can do that.

mod anthropic;
mod chat;
mod responses;
mod splicer;

use ctxmem_message::Dialect;
use serde_json::Value;

pub(crate) use self::splicer::{HiddenUsage, Splicer};

pub(crate) fn for_stream(dialect: Dialect) -> Box<dyn Splicer> {
    match dialect {
        Dialect::Anthropic => Box::<anthropic::Stream>::default(),
        Dialect::OpenAiResponses => Box::<responses::Stream>::default(),
        _ => Box::<chat::Stream>::default(),
    }
}

/// What the model said in a whole `reply`, if its calls are to be answered. Otherwise the reply is
/// made fit for the client.
pub(crate) fn whole(dialect: Dialect, reply: &mut Value, may_continue: bool) -> Option<Value> {
    match dialect {
        Dialect::Anthropic => anthropic::whole(reply, may_continue),
        Dialect::OpenAiResponses => responses::whole(reply, may_continue),
        _ => chat::whole(reply, may_continue),
    }
}

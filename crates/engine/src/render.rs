//! A context in its transcript's own shape.

use ctxmem_context::{Context, Message};
use ctxmem_message::{Rendered, THINKING_BINDING_BETA, Transcript};

/// A request that is ready to send.
#[non_exhaustive]
pub struct Output {
    /// The messages, in the shape that the transcript came in.
    pub request: Rendered,
    /// What the sender has to do that the request itself cannot say.
    pub notice: Option<String>,
}

/// Writes `context` as `transcript` was written. Where the open turn's signed thinking follows an
/// edit, an Anthropic request body is set to have stale blocks dropped or, if it has no way to say
/// so, loses them. An Anthropic request that uses cache marks gets one before the recalled quotes,
/// which change with every turn.
pub fn render(transcript: &Transcript, context: &Context) -> Output {
    let request = render_messages(
        transcript,
        &context.messages,
        context.receipt.stable_messages,
    );
    if !context.receipt.thinking.needs_drop_block {
        return Output {
            request,
            notice: None,
        };
    }
    let request = request.drop_stale_thinking();
    if transcript.is_request_body() && !request.drops_stale_thinking() {
        let bare = |messages: &[Message]| {
            Vec::from_iter(messages.iter().filter_map(Message::without_signed_thinking))
        };
        let stable = context.messages.get(..context.receipt.stable_messages);
        let stable = bare(stable.unwrap_or(&context.messages)).len();
        let notice = "signed thinking follows an edit, and this request cannot ask for stale \
            blocks to be dropped: those of the open turn were removed";
        return Output {
            request: render_messages(transcript, &bare(&context.messages), stable),
            notice: Some(notice.into()),
        };
    }
    let header = format!("send the header `anthropic-beta: {THINKING_BINDING_BETA}`");
    let setting = "`thinking.block_binding.prefix_mismatch_behavior`";
    let remedy = if request.drops_stale_thinking() {
        format!("{setting} is set, so {header}")
    } else {
        format!("with thinking on, set {setting} to \"drop_block\" and {header}")
    };
    Output {
        request,
        notice: Some(format!("signed thinking follows an edit: {remedy}")),
    }
}

/// Writes `messages` as `transcript` was written, with any cache mark after the first `stable`.
pub fn render_messages(transcript: &Transcript, messages: &[Message], stable: usize) -> Rendered {
    if stable < messages.len() {
        transcript.render(&transcript.with_cache_mark_before(messages, stable))
    } else {
        transcript.render(messages)
    }
}

//! Reading only what is new in a request that repeats the one before it.

use super::list::List;
use super::source::Piece;
use super::{body, detect};
use crate::{Dialect, Transcript};

/// Slices are compared far faster than single bytes.
const COMPARED_AT_ONCE: usize = 1024;

/// A request body with its messages: see [`Transcript::parse_request`].
pub struct ParsedRequest {
    text: Box<str>,
    dialect: Dialect,
    list: List,
}

impl ParsedRequest {
    pub(super) fn new(text: Box<str>, dialect: Dialect, list: List) -> Self {
        Self {
            text,
            dialect,
            list,
        }
    }

    /// The length of the start that it has in common with `body`.
    pub fn shared_len(&self, body: &[u8]) -> usize {
        let own = self.text.as_bytes();
        let chunks = own.chunks_exact(COMPARED_AT_ONCE);
        let chunks = chunks.zip(body.chunks_exact(COMPARED_AT_ONCE));
        let start = COMPARED_AT_ONCE * chunks.take_while(|(a, b)| a == b).count();
        let bytes = own[start..].iter().zip(&body[start..]);
        start + bytes.take_while(|(a, b)| a == b).count()
    }

    /// About how much memory it holds, in bytes, beside that of its transcript's messages.
    pub fn heap_bytes(&self) -> usize {
        self.text.len() + self.list.heap_bytes()
    }

    /// Reads `text` without the entries that it repeats. Gives nothing if there are none, or if it
    /// has a fault, whose line only the whole text can tell.
    pub(super) fn read_next(&self, text: &str, dialect: Dialect) -> Option<(Transcript, List)> {
        if dialect != self.dialect {
            return None;
        }
        let (mut list, repeated) = self.list.before(self.shared_len(text.as_bytes()))?;
        let rest = [&text[..repeated.start], &text[repeated.end..]].concat();
        let (fields, format) = (Piece::whole(&rest).fields().ok()?, Some(dialect.into()));
        if !detect::is_body(&fields, format) {
            return None;
        }
        let transcript = body::read(fields, format, &mut list).ok()?;
        // A body may have its list twice, and then the later one counts.
        list.has_boundary_at(repeated.end)
            .then_some((transcript, list))
    }
}

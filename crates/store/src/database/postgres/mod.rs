//! PostgreSQL with pgvector.

mod link;
mod schema;
mod server;
mod tls;
mod value;
mod verifier;

pub(super) use self::link::Link;
pub(super) use self::schema::{is_current, size_and_version};
pub(super) use self::server::Server;

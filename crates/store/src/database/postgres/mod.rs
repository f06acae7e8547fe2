//! PostgreSQL with pgvector.

mod link;
mod schema;
mod server;
mod tls;
mod value;
mod verifier;

pub(crate) use self::server::open;

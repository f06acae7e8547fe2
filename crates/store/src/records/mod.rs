//! The plain types that go into the store and come out of it. None of them knows the database.

pub(crate) mod codes;
pub(crate) mod conversation;
pub(crate) mod filter;
pub(crate) mod forgetting;
pub(crate) mod id;
pub(crate) mod incoming;
pub(crate) mod labels;
pub(crate) mod memory;
pub(crate) mod metadata;
pub(crate) mod prepared;
mod provenance;
pub(crate) mod request;
pub(crate) mod search;
pub(crate) mod vectors;

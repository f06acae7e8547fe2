//! The server as its clients see it. With `CTXMEM_TEST_POSTGRES` set, it runs on that database.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod access;
mod api;
mod chat;
mod client;
mod clients;
mod coding_agents;

mod deleting;
mod forgetting;
mod histories;
mod isolation;
mod limits;
mod lookups;
mod memory;
mod page;
mod providers;
mod proxy;
mod requests;
mod rig;

//! `contract` holds what any database behind the store must do, and `sqlite` and `postgres` what
//! each must besides. With `CTXMEM_TEST_POSTGRES` set to a URL, the contract runs on that server.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod contract;
mod corpus;
mod old_branches;
mod postgres;
mod sample;
mod sqlite;

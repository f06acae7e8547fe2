//! `contract` holds what any database behind the store must do, and `sqlite` what its file must.
#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod contract;
mod corpus;
mod sqlite;

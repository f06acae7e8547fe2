#![doc = include_str!("../README.md")]

mod access;
mod admission;
mod api;
mod app;
mod bodies;
mod connections;
mod error;
mod expiry;
mod failure;
mod learning;
mod metrics;
mod page;
mod proxy;
mod routes;
mod server;
mod workers;

pub use access::Keys;
pub use error::Error;
pub use server::{Listening, Server};

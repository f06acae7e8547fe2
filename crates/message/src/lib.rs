//! Chat messages, their wire and log formats, and what a valid order is.

//! Fits a conversation into a hard token budget and keeps what matters, with no I/O.

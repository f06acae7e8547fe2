//! A client for OpenAI-compatible chat endpoints, with a deterministic offline model.

//! How likely a sentence is to matter later.

//! What a conversation leaves behind, as typed values.

pub mod scorer;

//! Tokenizers, the cost of a chat request, and dividing a token budget.

//! The prompts that ctxmem sends, and the parsing of their replies.

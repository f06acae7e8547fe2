//! ctxmem for other languages.

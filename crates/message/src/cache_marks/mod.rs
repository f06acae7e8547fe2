//! Prompt cache breakpoints: `cache_control` and `prompt_cache_breakpoint`.

mod place;
mod restore;

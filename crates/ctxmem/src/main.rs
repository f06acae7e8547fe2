//! The `ctxmem` command.

fn main() {}

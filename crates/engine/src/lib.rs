//! Drives ctxmem's context strategies with a model.

//! Memory, whose calls all run on other threads.

use std::sync::Arc;

use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Result};
use napi_derive::napi;

use crate::values::{self, Callback, Fitted, thrown};

/// [`ctxmem_sdk::Memory`].
#[napi]
pub struct Memory {
    inner: Arc<ctxmem_sdk::Memory>,
}

#[napi]
impl Memory {
    /// Checks the settings. The first call opens the database.
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: String, summariser: Option<Callback>) -> Result<Self> {
        let memory = ctxmem_sdk::Memory::new(&settings, summariser.map(values::summariser));
        let inner = Arc::new(memory.map_err(thrown)?);
        Ok(Self { inner })
    }

    /// One call, with JSON in and out.
    #[napi(catch_unwind)]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        method: String,
        arguments: String,
    ) -> Result<PromiseRaw<'env, String>> {
        let memory = Arc::clone(&self.inner);
        env.spawn_future(async move { memory.call(&method, &arguments).await.map_err(thrown) })
    }

    /// A stored conversation's context.
    #[napi(catch_unwind)]
    pub fn context<'env>(
        &self,
        env: &'env Env,
        arguments: String,
    ) -> Result<PromiseRaw<'env, Fitted>> {
        let memory = Arc::clone(&self.inner);
        env.spawn_future(async move {
            let fitted = memory.context(&arguments).await;
            fitted.map(Fitted::from).map_err(thrown)
        })
    }

    /// Lets go of the database.
    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> Result<PromiseRaw<'env, ()>> {
        let memory = Arc::clone(&self.inner);
        env.spawn_future(async move {
            memory.close();
            Ok(())
        })
    }
}

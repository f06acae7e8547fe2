//! The fitter, with a blocking and a promised form of each long call.

use std::sync::Arc;

use ctxmem_sdk::ErrorKind;
use napi::bindgen_prelude::{PromiseRaw, block_on};
use napi::{Env, Result};
use napi_derive::napi;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::values::{self, Callback, Fitted, thrown};

/// [`ctxmem_sdk::Fitter`], for one call at a time.
#[napi]
pub struct Fitter {
    inner: Option<Arc<Mutex<ctxmem_sdk::Fitter>>>,
}

#[napi]
impl Fitter {
    /// An empty conversation.
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: String, summariser: Option<Callback>) -> Result<Self> {
        let fitter = ctxmem_sdk::Fitter::new(&settings, summariser.map(values::summariser));
        let inner = Some(Arc::new(Mutex::new(fitter.map_err(thrown)?)));
        Ok(Self { inner })
    }

    /// Replaces the conversation.
    #[napi(catch_unwind)]
    pub fn update(&self, input: &[u8]) -> Result<()> {
        self.lock()?.update(input).map_err(thrown)
    }

    /// As [`Self::update`], on another thread.
    #[napi(catch_unwind)]
    pub fn update_async<'env>(&self, env: &'env Env, input: &[u8]) -> Result<PromiseRaw<'env, ()>> {
        let (mut fitter, input) = (self.lock()?, input.to_vec());
        env.spawn_future(async move { fitter.update(&input).map_err(thrown) })
    }

    /// Appends messages.
    #[napi(catch_unwind)]
    pub fn extend(&self, messages: String) -> Result<()> {
        self.lock()?.extend(&messages).map_err(thrown)
    }

    /// The number of messages.
    #[napi(catch_unwind)]
    pub fn count(&self) -> Result<f64> {
        Ok(self.lock()?.count().map_err(thrown)? as f64)
    }

    /// Replaces the working state.
    #[napi(catch_unwind)]
    pub fn set_state(&self, state: String) -> Result<()> {
        self.lock()?.set_state(&state);
        Ok(())
    }

    /// The context. A summariser could not run meanwhile, so the caller makes sure there is none.
    #[napi(catch_unwind)]
    pub fn fit(&self, query: Option<String>) -> Result<Fitted> {
        let fitted = block_on(self.lock()?.fit(query.as_deref()));
        fitted.map(Fitted::from).map_err(thrown)
    }

    /// The context, made on another thread.
    #[napi(catch_unwind)]
    pub fn fit_async<'env>(
        &self,
        env: &'env Env,
        query: Option<String>,
    ) -> Result<PromiseRaw<'env, Fitted>> {
        let mut fitter = self.lock()?;
        env.spawn_future(async move {
            let fitted = fitter.fit(query.as_deref()).await;
            fitted.map(Fitted::from).map_err(thrown)
        })
    }

    /// The original behind a handle.
    #[napi(catch_unwind)]
    pub fn expand(&self, handle: String) -> Result<String> {
        self.lock()?.expand(&handle).map_err(thrown)
    }

    /// The result of a call to a lookup tool.
    #[napi(catch_unwind)]
    pub fn run_tool(&self, name: String, arguments: String) -> Result<String> {
        block_on(self.lock()?.run_tool(&name, &arguments)).map_err(thrown)
    }

    /// As [`Self::run_tool`], on another thread.
    #[napi(catch_unwind)]
    pub fn run_tool_async<'env>(
        &self,
        env: &'env Env,
        name: String,
        arguments: String,
    ) -> Result<PromiseRaw<'env, String>> {
        let mut fitter = self.lock()?;
        env.spawn_future(async move { fitter.run_tool(&name, &arguments).await.map_err(thrown) })
    }

    /// Frees the conversation. The garbage collector cannot see its size, and would be slow to.
    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.inner = None;
    }
}

impl Fitter {
    /// Never waits: the call that holds the lock may need this thread for its summariser.
    fn lock(&self) -> Result<OwnedMutexGuard<ctxmem_sdk::Fitter>> {
        let refusal = |cause| thrown(ErrorKind::Input.because(cause));
        let inner = self.inner.clone();
        let inner = inner.ok_or_else(|| refusal("the fitter is closed"))?;
        inner
            .try_lock_owned()
            .map_err(|_| refusal("the fitter is busy"))
    }
}

/// The definitions of the lookup tools, as a JSON array.
#[napi(catch_unwind)]
pub fn lookup_tools(format: String) -> Result<String> {
    ctxmem_sdk::lookup_tools(&format).map_err(thrown)
}

//! A real HTTP server on 127.0.0.1 that answers as a test tells it to.
//!
//! It runs on a thread of its own, so it also serves tests that block on a child process.
//!
//! ```
//! use ctxmem_llm::mock::{MockResponse, MockServer};
//! use ctxmem_llm::{Client, Finish, Request};
//! use ctxmem_message::Message;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = MockServer::start([
//!     MockResponse::error(503, "busy").header("retry-after-ms", "1"),
//!     MockResponse::chat("Once upon a", "length"),
//! ])?;
//! let request = Request::new(vec![Message::user("Tell me a story.")]);
//! let reply = Client::new(server.config())?.complete(&request).await?;
//! assert_eq!(reply.finish, Finish::Length);
//! assert_eq!(server.requests().len(), 2);
//! # Ok(())
//! # }
//! ```

mod connection;
mod request;
mod response;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

pub use request::MockRequest;
pub use response::MockResponse;
use tokio::sync::{oneshot, watch};

use crate::Config;

/// The server. Dropping it stops it and closes its connections.
pub struct MockServer {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

type Responder = Box<dyn FnMut(&MockRequest) -> MockResponse + Send>;

struct Shared {
    responder: Mutex<Responder>,
    requests: Mutex<Vec<MockRequest>>,
    client_left: watch::Sender<bool>,
}

impl MockServer {
    /// Gives these responses in order, and a 400 to any request after the last.
    pub fn start(script: impl IntoIterator<Item = MockResponse>) -> io::Result<Self> {
        let mut script = Vec::from_iter(script).into_iter();
        Self::start_with(move |_| {
            script
                .next()
                .unwrap_or_else(|| MockResponse::error(400, "the mock's script has ended"))
        })
    }

    /// Computes each response from its request.
    pub fn start_with(
        responder: impl FnMut(&MockRequest) -> MockResponse + Send + 'static,
    ) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let shared = Arc::new(Shared {
            responder: Mutex::new(Box::new(responder)),
            requests: Mutex::default(),
            client_left: watch::Sender::new(false),
        });
        let (stop, stopped) = oneshot::channel();
        let state = Arc::clone(&shared);
        std::thread::Builder::new()
            .name("mock-server".into())
            .spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()?;
                runtime.spawn(connection::accept(listener, state));
                runtime.block_on(stopped).or(io::Result::Ok(()))
            })?;
        Ok(Self {
            address,
            shared,
            _stop: stop,
        })
    }

    /// The base URL, as in `http://127.0.0.1:40123/v1`.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Settings that reach this server, with the model `mock-model` and no key.
    pub fn config(&self) -> Config {
        Config::default()
            .with_base_url(self.base_url())
            .with_model("mock-model")
    }

    /// The requests so far, oldest first.
    pub fn requests(&self) -> Vec<MockRequest> {
        lock(&self.shared.requests).clone()
    }

    /// Waits until some client has closed its connection before its response was over.
    pub async fn client_left(&self) {
        // The sender lives in `self`, so the wait cannot fail.
        let _ = self
            .shared
            .client_left
            .subscribe()
            .wait_for(|&left| left)
            .await;
    }
}

impl fmt::Debug for MockServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MockServer").field(&self.address).finish()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Streaming what the store writes as the body of a response.

use std::io::{self, Write};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};

use crate::failure::{Code, Outcome};

/// Each download holds one of the store's few connections for as long as its client takes.
static DOWNLOADS: Semaphore = Semaphore::const_new(2);
/// How long a download waits for its turn, and for its client to read on.
const TIMEOUT: Duration = Duration::from_secs(30);
const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 16;

/// The writing end of a body. It blocks while the client is behind.
pub(super) struct Pipe {
    chunks: mpsc::Sender<Outcome<Bytes>>,
    runtime: Handle,
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        let send = self
            .chunks
            .send_timeout(Ok(Bytes::copy_from_slice(chunk)), TIMEOUT);
        match self.runtime.block_on(send) {
            Ok(()) => Ok(chunk.len()),
            Err(_) => Err(io::Error::other("the client stopped reading")),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What `write` puts into the pipe. An error before the first byte is returned, and a later one
/// breaks the connection, so that a part never passes for the whole.
pub(super) async fn body<F>(write: impl FnOnce(Pipe) -> F) -> Outcome<Body>
where
    F: Future<Output = Outcome<()>> + Send + 'static,
{
    let Ok(Ok(turn)) = tokio::time::timeout(TIMEOUT, DOWNLOADS.acquire()).await else {
        return Err(Code::Unavailable.because("other exports are under way: try again"));
    };
    let (chunks, mut written) = mpsc::channel(CHUNKS_AHEAD);
    let writing = write(Pipe {
        chunks: chunks.clone(),
        runtime: Handle::current(),
    });
    tokio::spawn(async move {
        let outcome = writing.await;
        drop(turn);
        if let Err(failure) = outcome {
            _ = chunks.send(Err(failure)).await;
        }
    });
    let first = written.recv().await.transpose()?;
    let rest = stream::poll_fn(move |context| written.poll_recv(context));
    Ok(Body::from_stream(stream::iter(first.map(Ok)).chain(rest)))
}

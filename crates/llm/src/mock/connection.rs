//! Just enough HTTP/1.1: one request with a `Content-Length` on each connection.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;

use super::response::{Ending, Step};
use super::{MockRequest, MockResponse, Shared, lock};

const MAX_HEADERS: usize = 100;
const MAX_REQUEST_BYTES: u64 = 256 * 1024 * 1024;

pub(super) async fn accept(listener: std::net::TcpListener, shared: Arc<Shared>) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (socket, _) = listener.accept().await?;
        tokio::spawn(serve(socket, Arc::clone(&shared)));
    }
}

async fn serve(mut socket: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (mut reader, mut writer) = socket.split();
    let request = read(&mut reader).await?;
    lock(&shared.requests).push(request.clone());
    let response = lock(&shared.responder)(&request).shaped_for(&request);
    let client_left = tokio::select! {
        biased;
        written = write(&mut writer, response) => written.is_err(),
        _ = reader.read_u8() => true,
    };
    if client_left {
        shared.client_left.send_replace(true);
    }
    Ok(())
}

async fn read(socket: &mut ReadHalf<'_>) -> io::Result<MockRequest> {
    let mut socket = socket.take(MAX_REQUEST_BYTES);
    let mut bytes = Vec::new();
    loop {
        if socket.read_buf(&mut bytes).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(request) = parse(&bytes)? {
            return Ok(request);
        }
    }
}

/// The request, once all of it is in `bytes`.
fn parse(bytes: &[u8]) -> io::Result<Option<MockRequest>> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(end) = head.parse(bytes).map_err(io::Error::other)? else {
        return Ok(None);
    };
    let mut request = MockRequest {
        method: head.method.unwrap_or_default().to_owned(),
        path: head.path.unwrap_or_default().to_owned(),
        headers: head
            .headers
            .iter()
            .map(|header| {
                (
                    header.name.to_lowercase(),
                    String::from_utf8_lossy(header.value).into(),
                )
            })
            .collect(),
        body: Vec::new(),
    };
    let length = request.header("content-length").map_or(Ok(0), str::parse);
    let Some(body) = bytes[end..].get(..length.map_err(io::Error::other)?) else {
        return Ok(None);
    };
    request.body = body.to_vec();
    Ok(Some(request))
}

async fn write(socket: &mut WriteHalf<'_>, response: MockResponse) -> io::Result<()> {
    if !response.delay.is_zero() {
        sleep(response.delay).await;
    }
    if response.ending == Ending::BeforeHead {
        return Ok(());
    }
    let mut head = format!("HTTP/1.1 {} Mock\r\n", response.status);
    head.extend(
        response
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n")),
    );
    head.push_str("transfer-encoding: chunked\r\nconnection: close\r\n\r\n");
    socket.write_all(head.as_bytes()).await?;
    for step in response.steps {
        match step {
            Step::Pause(pause) => sleep(pause).await,
            // An empty chunk would end the body.
            Step::Chunk(bytes) if bytes.is_empty() => {}
            Step::Chunk(bytes) => {
                let size = format!("{:x}\r\n", bytes.len());
                socket
                    .write_all(&[size.as_bytes(), &bytes, b"\r\n"].concat())
                    .await?;
            }
        }
    }
    if response.ending == Ending::Complete {
        socket.write_all(b"0\r\n\r\n").await?;
    }
    Ok(())
}

//! An HTTP client that sends exactly what it is told.

use std::net::SocketAddr;

use bytes::Bytes;
use ctxmem_llm::wire::Events;
use http::{HeaderMap, HeaderValue, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

pub(crate) struct Call {
    address: SocketAddr,
    request: Request<Bytes>,
}

pub(crate) struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Call {
    /// `line` is a method and a path.
    pub(crate) fn new(address: SocketAddr, line: &str) -> Self {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("host", address.to_string());
        Self {
            address,
            request: request.body(Bytes::new()).unwrap(),
        }
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.request
            .headers_mut()
            .insert(name, HeaderValue::from_bytes(value.as_bytes()).unwrap());
        self
    }

    pub(crate) fn user(self, name: &str) -> Self {
        self.header("x-ctxmem-user", name)
    }

    pub(crate) fn body(mut self, body: impl ToString) -> Self {
        *self.request.body_mut() = body.to_string().into();
        self
    }

    /// The response, with its body still to come. Dropping that, or this call, hangs up.
    pub(crate) async fn open(self) -> Response<Incoming> {
        let socket = TokioIo::new(TcpStream::connect(self.address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(socket).await.unwrap();
        tokio::spawn(connection);
        sender
            .send_request(self.request.map(Full::new))
            .await
            .unwrap()
    }

    pub(crate) async fn send(self) -> Answer {
        let (head, body) = self.open().await.into_parts();
        let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            text,
        }
    }

    /// The JSON of a success.
    pub(crate) async fn json(self) -> Value {
        let answer = self.send().await;
        assert!(answer.status < 300, "{}: {}", answer.status, answer.text);
        answer.json()
    }

    /// The status, code and message of an error in the server's own shape.
    pub(crate) async fn refusal(self) -> String {
        let answer = self.send().await;
        let body = answer.json();
        assert_eq!(body["type"], "error", "{body}");
        let [code, message] = ["code", "message"].map(|name| body["error"][name].as_str().unwrap());
        format!("{} {code}: {message}", answer.status)
    }
}

impl Answer {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub(crate) fn number(&self, name: &str) -> usize {
        self.header(name).parse().unwrap()
    }

    /// The JSON events of a stream.
    pub(crate) fn events(&self) -> Vec<Value> {
        let events = Events::default().push(self.text.as_bytes()).unwrap();
        events
            .iter()
            .filter_map(|data| serde_json::from_slice(data).ok())
            .collect()
    }
}

pub(crate) async fn next_piece(response: &mut Response<Incoming>) -> String {
    let piece = response
        .frame()
        .await
        .unwrap()
        .unwrap()
        .into_data()
        .unwrap();
    String::from_utf8(piece.into()).unwrap()
}

/// One field of each item in a list.
pub(crate) fn each(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text}");
}

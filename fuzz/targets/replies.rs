//! Whatever a server on this machine answers, the client gives a whole reply or an error.

#![no_main]

use std::sync::{LazyLock, Mutex};

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_llm::{Client, Request};
use ctxmem_message::Message;
use tokio::runtime::{Builder, Runtime};

static ANSWER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

static RIG: LazyLock<(MockServer, Client, Runtime)> = LazyLock::new(|| {
    let server = MockServer::start_with(|_| {
        let answer = ANSWER.lock().unwrap().clone();
        let head = match answer.first() {
            Some(b'{') => MockResponse::new(200).header("content-type", "application/json"),
            Some(b' ') => MockResponse::new(400),
            _ => MockResponse::events(),
        };
        head.chunk(answer)
    });
    let server = server.unwrap();
    let client = Client::new(server.config().with_max_retries(0)).unwrap();
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    (server, client, runtime)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (_, client, runtime) = &*RIG;
    *ANSWER.lock().unwrap() = bytes.to_vec();
    let (request, mut shown) = (Request::new(vec![Message::user("Hi.")]), String::new());
    if let Ok(reply) = runtime.block_on(client.stream(&request, |piece| shown += piece)) {
        assert_eq!(shown, reply.text);
        let message = reply.to_message();
        assert_eq!(message.tool_calls().len(), reply.tool_calls.len());
    }
});

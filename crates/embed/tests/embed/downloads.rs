use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ctxmem_embed::{Embedder, Hub, Result};
use ctxmem_llm::mock::{MockRequest, MockResponse, MockServer};
use serde_json::json;
use tempfile::TempDir;
use tokio::sync::Notify;

use crate::{assert_says, edit, tiny_embedder};

const MODEL: &str = "acme/tiny";
const WEIGHTS: &str = "model.safetensors";

/// A hub that has one model, and a cache of its own.
struct Mirror {
    server: MockServer,
    cache: TempDir,
}

impl Mirror {
    fn of(model: TempDir) -> Self {
        Self::with_weights(model, |_, bytes| whole(bytes))
    }

    /// Leaves the answer to `weights`, which is told how many it has given before.
    fn with_weights(
        model: TempDir,
        weights: impl Fn(usize, &[u8]) -> MockResponse + Send + 'static,
    ) -> Self {
        let mut asked = 0..;
        let server = MockServer::start_with(move |request| {
            let file = request.path.strip_prefix("/v1/acme/tiny/resolve/main/");
            match file.map(|file| (file, fs::read(model.path().join(file)))) {
                Some((WEIGHTS, Ok(bytes))) => weights(asked.next().unwrap(), &bytes),
                Some((_, Ok(bytes))) => whole(&bytes),
                _ => MockResponse::new(404),
            }
        });
        Self {
            server: server.unwrap(),
            cache: TempDir::new().unwrap(),
        }
    }

    fn hub(&self) -> Hub {
        Hub::new(self.cache.path()).with_endpoint(self.server.base_url())
    }

    fn weight_requests(&self) -> usize {
        let is_weights = |request: &&MockRequest| request.path.ends_with(WEIGHTS);
        self.server.requests().iter().filter(is_weights).count()
    }
}

fn whole(bytes: &[u8]) -> MockResponse {
    MockResponse::new(200).chunk(bytes)
}

fn half(bytes: &[u8]) -> MockResponse {
    whole(&bytes[..bytes.len() / 2])
}

async fn load(hub: &Hub) -> Result<Embedder> {
    Embedder::local(&MODEL.parse()?, hub).await
}

#[tokio::test]
async fn the_first_use_reports_progress_and_the_second_needs_no_network() {
    let mirror = Mirror::of(tiny_embedder(1));
    let reports = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&reports);
    let hub = mirror
        .hub()
        .with_progress(move |now| record.lock().unwrap().push(now));
    let first = load(&hub).await.unwrap();
    let requests = mirror.server.requests().len();
    let mut of_weights = std::mem::take(&mut *reports.lock().unwrap());
    of_weights.retain(|report| report.file == WEIGHTS);
    let kept = mirror.cache.path().join(MODEL).join(WEIGHTS);
    let size = fs::metadata(kept).unwrap().len();
    let last = of_weights.last().unwrap();
    assert_eq!((of_weights[0].done, last.done), (0, size));
    assert_eq!(last.total, Some(size));

    for hub in [hub.clone(), hub.with_offline(true)] {
        let again = load(&hub).await.unwrap();
        assert_eq!(again.name(), first.name());
        assert_eq!(again.embed_query("a").await, first.embed_query("a").await);
    }
    assert_eq!(mirror.server.requests().len(), requests);
    assert!(reports.lock().unwrap().is_empty());
}

#[tokio::test]
async fn another_revision_has_another_name() {
    let old = load(&Mirror::of(tiny_embedder(1)).hub()).await.unwrap();
    let new = load(&Mirror::of(tiny_embedder(2)).hub()).await.unwrap();
    assert!(old.name().starts_with("acme/tiny@"));
    assert_ne!(old.name(), new.name());
}

#[tokio::test]
async fn a_transient_failure_is_tried_again() {
    let mirror = Mirror::with_weights(tiny_embedder(1), |asked, bytes| match asked {
        0 => MockResponse::new(503),
        1 => half(bytes).close_early(),
        _ => whole(bytes),
    });
    load(&mirror.hub()).await.unwrap();
    assert_eq!(mirror.weight_requests(), 3);
}

#[tokio::test]
async fn retry_after_is_waited_for_or_reported() {
    let busy_at_first = |wait: &'static str| {
        Mirror::with_weights(tiny_embedder(1), move |asked, bytes| match asked {
            0 => MockResponse::new(429).header("retry-after", wait),
            _ => whole(bytes),
        })
    };
    let (mirror, started) = (busy_at_first("2"), std::time::Instant::now());
    load(&mirror.hub()).await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(2));

    for wait in ["300", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let mirror = busy_at_first(wait);
        let error = load(&mirror.hub()).await.unwrap_err();
        assert_says(error, &[MODEL, "429", "asks to wait"]);
        assert_eq!(mirror.weight_requests(), 1);
    }
}

#[tokio::test]
async fn a_short_download_is_never_taken_for_whole() {
    let mirror = Mirror::with_weights(tiny_embedder(1), |asked, bytes| match asked {
        0..3 => half(bytes).close_early(),
        3 => half(bytes),
        _ => whole(bytes),
    });
    for cause in ["broke off", "not a whole safetensors file"] {
        let error = load(&mirror.hub()).await.unwrap_err();
        assert_says(error, &[MODEL, WEIGHTS, cause, "try again"]);
        let error = load(&mirror.hub().with_offline(true)).await.unwrap_err();
        assert_says(error, &[MODEL, "HF_HUB_OFFLINE"]);
    }
    load(&mirror.hub()).await.unwrap();
}

#[tokio::test]
async fn a_download_that_was_stopped_is_made_again() {
    let mirror = Mirror::with_weights(tiny_embedder(1), |asked, bytes| match asked {
        0 => half(bytes).pause(Duration::from_secs(3600)),
        _ => whole(bytes),
    });
    let begun = Arc::new(Notify::new());
    let signal = Arc::clone(&begun);
    let hub = mirror.hub().with_progress(move |now| {
        if now.file == WEIGHTS && now.done > 0 {
            signal.notify_one();
        }
    });
    tokio::select! {
        loaded = load(&hub) => panic!("half a file gave {loaded:?}"),
        () = begun.notified() => {}
    }
    load(&mirror.hub()).await.unwrap();
    assert_eq!(mirror.weight_requests(), 2);
}

#[tokio::test]
async fn a_file_that_was_cut_or_removed_later_is_fetched_again() {
    let mirror = Mirror::of(tiny_embedder(1));
    let kept = mirror.cache.path().join(MODEL);
    load(&mirror.hub()).await.unwrap();
    fs::write(kept.join(WEIGHTS), "cut").unwrap();
    load(&mirror.hub()).await.unwrap();
    fs::remove_file(kept.join("tokenizer.json")).unwrap();
    load(&mirror.hub()).await.unwrap();
    assert_eq!(mirror.weight_requests(), 3);
}

#[tokio::test]
async fn two_users_at_once_share_one_download() {
    let mirror = Mirror::of(tiny_embedder(1));
    let hubs = [mirror.hub(), mirror.hub()];
    let (first, second) = tokio::join!(load(&hubs[0]), load(&hubs[1]));
    assert_eq!(first.unwrap().name(), second.unwrap().name());
    assert_eq!(mirror.weight_requests(), 1);
}

#[tokio::test]
async fn a_refusal_names_the_file_and_the_way_out() {
    let circle = MockResponse::new(302).header("location", WEIGHTS);
    for (response, cause, remedy) in [
        (MockResponse::new(404), "404", "check the name"),
        (MockResponse::new(401), "401", "HF_TOKEN"),
        (circle, "more than 5 redirects", "HF_ENDPOINT"),
    ] {
        let mirror = Mirror::with_weights(tiny_embedder(1), move |_, _| response.clone());
        let error = load(&mirror.hub()).await.unwrap_err();
        assert_says(error, &[MODEL, WEIGHTS, cause, remedy]);
    }
}

#[tokio::test]
async fn the_token_stays_with_the_hub_through_redirects() {
    let model = tiny_embedder(1);
    let weights = fs::read(model.path().join(WEIGHTS)).unwrap();
    let onward = MockResponse::new(307).header("location", "/second");
    let store = MockServer::start([onward, whole(&weights)]).unwrap();
    let away = MockResponse::new(302).header("location", store.base_url());
    let mirror = Mirror::with_weights(model, move |_, _| away.clone());
    load(&mirror.hub().with_token("hf_sesame")).await.unwrap();

    let tokens = |server: &MockServer| -> Vec<_> {
        let token = |request: &MockRequest| request.header("authorization").map(str::to_owned);
        server.requests().iter().map(token).collect()
    };
    let sent = Some("Bearer hf_sesame".to_owned());
    assert_eq!(tokens(&mirror.server), vec![sent; 8]);
    assert_eq!(tokens(&store), [None, None]);
}

#[tokio::test]
async fn an_unsupported_model_is_refused_before_its_weights_are_fetched() {
    let model = tiny_embedder(1);
    edit(&model, "config.json", &json!({"model_type": "llama"}));
    let mirror = Mirror::of(model);
    assert_says(load(&mirror.hub()).await.unwrap_err(), &[MODEL, "llama"]);
    assert_eq!(mirror.weight_requests(), 0);
}

#[tokio::test]
async fn bad_settings_are_refused_before_any_request() {
    let mirror = Mirror::of(tiny_embedder(1));
    let file = mirror.cache.path().join("file");
    fs::write(&file, "").unwrap();
    let under_a_file = Hub::new(file).with_endpoint(mirror.server.base_url());
    for (hub, variable) in [
        (mirror.hub().with_endpoint("sesame"), "HF_ENDPOINT"),
        (mirror.hub().with_token("open\nsesame"), "HF_TOKEN"),
        (mirror.hub().with_offline(true), "HF_HUB_OFFLINE"),
        (under_a_file, "CTXMEM_MODELS"),
    ] {
        let error = load(&hub).await.unwrap_err().to_string();
        assert!(!error.contains("sesame"), "{error}");
        assert_says(error, &[MODEL, variable]);
    }
    assert!(mirror.server.requests().is_empty());
}

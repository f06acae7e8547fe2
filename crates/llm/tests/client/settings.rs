use std::time::Duration;

use ctxmem_llm::Config;

use super::*;

fn from_file(bytes: impl AsRef<[u8]>) -> Result<Config> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Config::from_env_file(&file)
}

#[tokio::test]
async fn an_env_file_works_however_it_was_saved() {
    let server = MockServer::start_with(|_| ok()).unwrap();
    let url = server.base_url();
    let clean = format!("OPENAI_BASE_URL={url}\nOPENAI_API_KEY=k#1\nOPENAI_MODEL=模型\n");
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let decorated = format!(
        "# it's a comment\n\n  export OPENAI_BASE_URL = \"{url}\" # local\nPEM=\"a\\\"\nOPENAI_MODEL=x\"\n\
         OPENAI_API_KEY='k#1'\nNAME=模型\t# note\nCTXMEM_MODEL= # unset\nOPENAI_MODEL=${{NAME}}"
    );
    for bytes in [
        clean.clone().into_bytes(),
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        format!("APP=My App\nDIR=C:\\Users\n{clean}").into_bytes(),
        decorated.into_bytes(),
    ] {
        Client::new(from_file(bytes).unwrap())
            .unwrap()
            .complete(&hello())
            .await
            .unwrap();
        let got = server.requests().pop().unwrap();
        assert_eq!(got.header("authorization"), Some("Bearer k#1"));
        assert_eq!(got.json()["model"], "模型");
    }
}

#[test]
fn a_faulty_line_is_named_and_not_shown() {
    for line in [
        "hunter2",
        "KEY hunter2=",
        "KEY=\"hunter2",
        "OPENAI_API_KEY='a' hunter2",
    ] {
        let error = from_file(format!("# one\r\nA=1\r\n{line}\r\nB=2")).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains(", line 3: expected NAME=value"), "{shown}");
        assert!(!shown.contains("hunter2"), "{shown}");
    }
    for text in [
        "#".repeat(1 << 21),
        format!("A=x\n{}", "A=${A}${A}\n".repeat(60)),
    ] {
        assert!(from_file(text).unwrap_err().to_string().contains("1 MiB"));
    }
    let legacy = from_file(b"OPENAI_MODEL=caf\xE9").unwrap_err().to_string();
    assert!(legacy.contains("UTF-8"), "{legacy}");
    let folder = tempfile::tempdir().unwrap();
    let missing = Config::from_env_file(folder.path().join("absent.env")).unwrap_err();
    assert!(missing.to_string().contains("absent.env"), "{missing}");
}

#[test]
fn the_example_file_stays_offline() {
    let config = Config::from_env_file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.env.example"));
    assert_eq!(config, Ok(Config::default()));
    assert!(Client::new(Config::default()).unwrap().is_offline());
}

#[test]
fn ctxmem_names_win_unless_they_are_empty() {
    let config = Config::from_vars([
        ("CTXMEM_MODEL", "mine"),
        ("OPENAI_MODEL", "theirs"),
        ("CTXMEM_API_KEY", " "),
        ("OPENAI_API_KEY", "key"),
        ("CTXMEM_TIMEOUT", "1.5"),
        ("CTXMEM_MAX_RETRIES", "0"),
    ]);
    let expected = Config::default()
        .with_model("mine")
        .with_api_key("key")
        .with_max_retries(0);
    assert_eq!(
        config,
        Ok(expected.with_timeout(Duration::from_millis(1500)))
    );
}

#[test]
fn bad_or_half_made_settings_name_the_cause() {
    let model = ("OPENAI_MODEL", "m");
    for (vars, expected) in [
        (
            &[("OPENAI_API_KEY", "hunter2")][..],
            "key is set but no model",
        ),
        (
            &[("OPENAI_BASE_URL", "http://127.0.0.1")],
            "URL is set but no model",
        ),
        (&[model], "set OPENAI_API_KEY"),
        (
            &[model, ("OPENAI_BASE_URL", "hunter2:8080")],
            "start with http://",
        ),
        (
            &[model, ("OPENAI_BASE_URL", "http://a:hunter2/x@b")],
            "invalid port",
        ),
        (&[model, ("OPENAI_API_KEY", "hunter2\nx")], "line break"),
        (&[("CTXMEM_TIMEOUT", "0")], "CTXMEM_TIMEOUT must"),
        (&[("CTXMEM_TIMEOUT", "inf")], "CTXMEM_TIMEOUT must"),
        (&[("CTXMEM_TIMEOUT", "hunter2")], "CTXMEM_TIMEOUT must"),
        (&[("CTXMEM_MAX_RETRIES", "-1")], "CTXMEM_MAX_RETRIES must"),
        (&[("CTXMEM_MAX_RETRIES", "101")], "CTXMEM_MAX_RETRIES must"),
    ] {
        let error = Config::from_vars(vars.iter().copied())
            .and_then(Client::new)
            .unwrap_err();
        let shown = error.to_string();
        assert!(
            shown.contains(expected) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn a_base_url_works_however_it_ends() {
    let server = MockServer::start_with(|_| ok()).unwrap();
    for (ending, base) in [
        ("", "/v1"),
        ("/", "/v1"),
        ("/v1", "/v1"),
        ("/v1/ ", "/v1"),
        ("/v1/chat/completions", "/v1"),
        ("/openai", "/openai/v1"),
        ("/api/paas/v4/", "/api/paas/v4"),
        ("/v1beta/openai/", "/v1beta/openai"),
        ("/api/chat/completions", "/api"),
    ] {
        let url = server.base_url().replace("/v1", ending);
        let client = Client::new(server.config().with_base_url(url)).unwrap();
        client.complete(&hello()).await.unwrap();
        assert_eq!(
            server.requests().pop().unwrap().path,
            format!("{base}/chat/completions")
        );
    }
}

#[tokio::test]
async fn https_is_spoken_with_tls() {
    let server = MockServer::start([ok()]).unwrap();
    let url = server.base_url().replace("http:", "https:");
    let config = server.config().with_base_url(url).with_max_retries(0);
    match Client::new(config) {
        Ok(client) => {
            let error = client.complete(&hello()).await.unwrap_err();
            assert!(
                matches!(error, ctxmem_llm::Error::Connection { .. }),
                "{error}"
            );
        }
        // The machine has no root certificates.
        Err(error) => assert!(error.to_string().contains("TLS"), "{error}"),
    }
    assert_eq!(server.requests(), []);
}

//! Whether a connection is encrypted, by the rules of libpq, which `psql` uses.

use std::error::Error as _;
use std::path::PathBuf;
use std::sync::Arc;

use rustls::{CertificateError, ClientConfig};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::verifier::Verifier;

/// The `sslrootcert` that stands for the platform's own certificates.
const SYSTEM: &str = "system";
const UNKNOWN_MODE: &str =
    "sslmode, or PGSSLMODE, is one of disable, allow, prefer, require, verify-ca and verify-full";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Debug)]
pub(super) struct Tls {
    mode: Mode,
    client: ClientConfig,
}

impl Tls {
    /// From the URL's `sslmode` and `sslrootcert`, or else from the environment.
    pub(super) fn new(
        mode: Option<String>,
        roots: Option<String>,
        config: &Config,
    ) -> Result<Self, String> {
        let variable = |name| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        let roots = roots.or_else(|| variable("PGSSLROOTCERT"));
        let roots = roots.filter(|roots| !roots.is_empty());
        let is_system = roots.as_deref() == Some(SYSTEM);
        let mut mode: Mode = match mode.or_else(|| variable("PGSSLMODE")) {
            Some(name) => name.parse().map_err(|_| UNKNOWN_MODE)?,
            None if variable("PGREQUIRESSL").is_some_and(|on| on.starts_with('1')) => Mode::Require,
            None if is_system => Mode::VerifyFull,
            None => Mode::Prefer,
        };
        // Anyone can get a publicly trusted certificate for some name.
        if is_system && mode != Mode::VerifyFull {
            return Err("sslrootcert=system needs sslmode=verify-full".into());
        }
        let is_tcp = |host: &Host| matches!(host, Host::Tcp(_));
        if config.get_hostaddrs().is_empty() && !config.get_hosts().iter().any(is_tcp) {
            mode = Mode::Disable;
        }

        #[allow(deprecated, reason = "ring builds far faster than its successor")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?;
        let builder = if is_system && mode != Mode::Disable {
            let builder = builder.with_platform_verifier();
            builder.map_err(|error| error.to_string())?
        } else {
            let file = mode.root_file(roots)?;
            let verifier = Verifier::new(file.as_deref(), mode == Mode::VerifyFull, algorithms)?;
            let builder = builder.dangerous();
            builder.with_custom_certificate_verifier(Arc::new(verifier))
        };
        let mut client = builder.with_no_client_auth();
        client.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Self { mode, client })
    }

    /// Connects, and leaves the connection running on the caller's runtime.
    pub(super) async fn connect(&self, config: &Config) -> Result<Client, Error> {
        let attempt = async |mode| {
            let tls = MakeRustlsConnect::new(self.client.clone());
            let (client, connection) = config.clone().ssl_mode(mode).connect(tls).await?;
            tokio::spawn(connection);
            Ok::<_, Error>(client)
        };
        match self.mode {
            Mode::Disable => attempt(SslMode::Disable).await,
            Mode::Allow => match attempt(SslMode::Disable).await {
                Err(refusal) if refusal.as_db_error().is_some() => attempt(SslMode::Prefer).await,
                outcome => outcome,
            },
            Mode::Prefer => match attempt(SslMode::Prefer).await {
                Err(first) if rules_out_tls(&first) => {
                    attempt(SslMode::Disable).await.or(Err(first))
                }
                outcome => outcome,
            },
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => attempt(SslMode::Require).await,
        }
    }
}

impl Mode {
    /// A root file that exists is checked against in every mode, and two modes need one.
    fn root_file(self, named: Option<String>) -> Result<Option<PathBuf>, String> {
        let usual = || {
            if cfg!(windows) {
                Some(PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql/root.crt"))
            } else {
                Some(std::env::home_dir()?.join(".postgresql/root.crt"))
            }
        };
        match named.map(PathBuf::from).or_else(usual) {
            _ if self == Self::Disable => Ok(None),
            Some(file) if file.exists() => Ok(Some(file)),
            _ if self < Self::VerifyCa => Ok(None),
            file => Err(format!(
                "the root certificate file {} does not exist: name one with sslrootcert, \
                 or use sslrootcert=system with sslmode=verify-full",
                file.unwrap_or_else(|| "root.crt".into()).display()
            )),
        }
    }
}

/// Whether `psql` would fail with TLS too: `pg_hba.conf` rejects it, or the root file does not
/// vouch for the server. After any other failure, falling back would drop encryption that `psql`
/// keeps.
fn rules_out_tls(error: &Error) -> bool {
    use CertificateError::{BadSignature, Expired, ExpiredContext, UnknownIssuer};
    let io = error
        .source()
        .and_then(|cause| cause.downcast_ref::<std::io::Error>());
    let tls = io.and_then(|io| io.get_ref()?.downcast_ref::<rustls::Error>());
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || matches!(
            tls,
            Some(rustls::Error::InvalidCertificate(
                UnknownIssuer | BadSignature | Expired | ExpiredContext { .. }
            ))
        )
}

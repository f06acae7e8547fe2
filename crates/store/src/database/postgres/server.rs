//! From a URL to a connection.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::link::{Link, causes};
use super::schema;
use crate::database::Connection;
use crate::{Error, Result};

const DEFAULT_SCHEMA: &str = "ctxmem";
const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that has gone silent is given up after this long.
const SILENCE: Duration = Duration::from_secs(60);

/// Its `Debug` form hides the password.
#[derive(Debug)]
pub(crate) struct Server {
    config: Config,
    tls: ClientConfig,
    schema: String,
    shown: String,
}

impl Server {
    pub(crate) fn parse(url: &str) -> Result<Self> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut schema, mut roots, mut others) = (DEFAULT_SCHEMA.to_owned(), None, Vec::new());
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("schema", name)) => schema = decoded(name),
                Some(("sslrootcert", path)) => roots = Some(decoded(path)),
                Some(("sslmode", "verify-full" | "verify-ca")) => others.push("sslmode=require"),
                _ => others.push(pair),
            }
        }
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !(1..64).contains(&schema.len()) || !schema.chars().all(is_plain) {
            return Err(unusable("`schema` takes up to 63 of a-z, 0-9 and _"));
        }
        let mut config: Config = format!("{address}?{}", others.join("&"))
            .parse()
            .map_err(|error| unusable(causes(&error)))?;
        fill_in(&mut config);
        let host = match &config.get_hosts()[0] {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let port = config.get_ports().first().unwrap_or(&DEFAULT_PORT);
        let name = config.get_dbname().unwrap_or_default();
        let is_required = config.get_ssl_mode() == SslMode::Require;
        Ok(Self {
            shown: format!("postgres://{host}:{port}/{name}"),
            tls: tls(roots.filter(|roots| roots != "system"), is_required).map_err(unusable)?,
            config,
            schema,
        })
    }

    pub(crate) fn shown(&self) -> &str {
        &self.shown
    }

    /// The first connection, which brings the schema up to date.
    pub(crate) fn open(&self) -> Result<Connection> {
        let db = self.connect()?;
        schema::update(&db, &self.schema, &self.shown)?;
        Ok(db)
    }

    pub(crate) fn connect(&self) -> Result<Connection> {
        let connect = |config| Link::connect(config, self.tls.clone(), &self.schema, &self.shown);
        let mut plain = self.config.clone();
        let link = match connect(&self.config) {
            // `prefer` promises no encryption, so a certificate that cannot be checked is no error.
            Err(Error::Unreachable { reason, .. })
                if self.config.get_ssl_mode() == SslMode::Prefer && reason.contains("TLS") =>
            {
                connect(plain.ssl_mode(SslMode::Disable))?
            }
            link => link?,
        };
        let db = Connection::Postgres(Box::new(link));
        schema::enter(&db, &self.schema)?;
        Ok(db)
    }
}

fn fill_in(config: &mut Config) {
    if config.get_hosts().is_empty() {
        config.host("localhost");
    }
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(SILENCE).keepalives_idle(SILENCE);
    }
    if config.get_application_name().is_none() {
        config.application_name("ctxmem");
    }
}

fn tls(roots: Option<String>, is_required: bool) -> Result<ClientConfig, String> {
    #[allow(deprecated, reason = "ring builds far faster than its successor")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let mut trusted = RootCertStore::empty();
    if let Some(path) = roots {
        let file = CertificateDer::pem_file_iter(&path);
        let file = file.map_err(|error| format!("cannot read {path}: {error}"))?;
        if trusted.add_parsable_certificates(file.flatten()).0 == 0 {
            return Err(format!("{path} holds no certificate"));
        }
    } else {
        match builder.clone().with_platform_verifier() {
            Ok(builder) => return Ok(builder.with_no_client_auth()),
            Err(error) if is_required => return Err(error.to_string()),
            // A machine with no root certificates can still reach a plain server.
            Err(_) => {}
        }
    }
    Ok(builder
        .with_root_certificates(trusted)
        .with_no_client_auth())
}

/// The URL may hold a password, so it is never shown.
fn unusable(cause: impl std::fmt::Display) -> Error {
    let example = "postgres://USER:PASSWORD@HOST:5432/DATABASE";
    let reason = format!("cannot be used ({cause}): it should look like {example}");
    Error::invalid("the database's URL", reason)
}

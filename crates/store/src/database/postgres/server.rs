//! From a URL to a connection.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use super::link::{Link, causes};
use super::schema;
use super::tls::Tls;
use crate::database::Connection;
use crate::database::backend::{Backend, Opened, Reindex};
use crate::{Error, Result};

const DEFAULT_SCHEMA: &str = "ctxmem";
const MAX_CONNECTIONS: usize = 16;
const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that has gone silent is given up after this long.
const MAX_SILENCE: Duration = Duration::from_secs(60);

/// Its `Debug` form hides the password.
#[derive(Debug)]
struct Server {
    config: Config,
    tls: Tls,
    schema: String,
    shown: String,
}

pub(crate) fn open(url: &str, reindex: Reindex) -> Result<Opened> {
    let server = Server::parse(url)?;
    let db = server.connect()?;
    schema::update(&db, &server.schema, &server.shown, reindex)?;
    Ok((Box::new(server), db))
}

impl Server {
    fn parse(url: &str) -> Result<Self> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut schema, mut others) = (DEFAULT_SCHEMA.to_owned(), Vec::new());
        let (mut mode, mut roots) = (None, None);
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("schema", name)) => schema = decoded(name),
                Some(("sslrootcert", path)) => roots = Some(decoded(path)),
                Some(("sslmode", name)) => mode = Some(decoded(name)),
                Some(("ssl", "true") | ("requiressl", "1")) => mode = Some("require".into()),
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
        set_defaults(&mut config);
        let host = match &config.get_hosts()[0] {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let port = config.get_ports().first().unwrap_or(&DEFAULT_PORT);
        let name = config.get_dbname().unwrap_or_default();
        // An option left in the address would be overruled here, and TLS perhaps dropped.
        if config.get_ssl_mode() != Config::new().get_ssl_mode() {
            return Err(unusable("write `sslmode` plainly, after the `?`"));
        }
        let shown = format!("postgres://{host}:{port}/{name}");
        let tls = Tls::new(mode, roots, &config).map_err(|reason| Error::Open {
            place: shown.clone(),
            reason,
        })?;
        Ok(Self {
            shown,
            tls,
            config,
            schema,
        })
    }
}

impl Backend for Server {
    fn connect(&self) -> Result<Connection> {
        let link = Link::connect(&self.config, &self.tls, &self.schema, &self.shown)?;
        let db = Connection(Box::new(link));
        schema::enter(&db, &self.schema)?;
        Ok(db)
    }

    fn max_connections(&self) -> usize {
        MAX_CONNECTIONS
    }

    fn is_current(&self, db: &Connection) -> Result<bool> {
        schema::is_current(db)
    }

    fn size(&self, db: &Connection) -> Result<u64> {
        let sql = "SELECT CAST(sum(pg_total_relation_size(oid)) AS BIGINT) FROM pg_class
            WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema()))";
        db.value(sql, ())
    }

    fn server(&self) -> Option<&str> {
        Some(&self.shown)
    }
}

fn set_defaults(config: &mut Config) {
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
        config
            .tcp_user_timeout(MAX_SILENCE)
            .keepalives_idle(MAX_SILENCE);
    }
    if config.get_application_name().is_none() {
        config.application_name("ctxmem");
    }
}

/// The URL may hold a password, so it is never shown.
fn unusable(cause: impl std::fmt::Display) -> Error {
    let example = "postgres://USER:PASSWORD@HOST:5432/DATABASE";
    let reason = format!("cannot be used ({cause}): it should look like {example}");
    Error::invalid("the database's URL", reason)
}

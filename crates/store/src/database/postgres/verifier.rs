//! Checking a server's certificate as libpq does.
//!
//! The web's rules, which rustls has, refuse what PostgreSQL's manual tells people to make: a
//! certificate of X.509 version 1, one that is its own root, and a host in the common name alone.

use std::path::Path;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, NameConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

#[derive(Debug)]
pub(super) struct Verifier {
    /// With no root file, any certificate is taken.
    roots: Option<Roots>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Roots {
    store: RootCertStore,
    parsed: Vec<Certificate>,
}

impl Verifier {
    pub(super) fn new(
        file: Option<&Path>,
        checks_name: bool,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Self, String> {
        let roots = file.map(Roots::read).transpose()?;
        Ok(Self {
            roots,
            checks_name,
            algorithms,
        })
    }

    /// For a certificate that is in the root file, or is of version 1 and signed by one that is.
    fn check_directly(&self, own: &Certificate, roots: &Roots, now: UnixTime) -> Result<(), Error> {
        let signed = own.tbs_certificate.to_der().map_err(unreadable)?;
        let is_issuer = |root: &Certificate| {
            let fields = &root.tbs_certificate;
            let may_issue = fields.version == Version::V1
                || matches!(fields.get::<BasicConstraints>(), Ok(Some((_, basic))) if basic.ca);
            may_issue
                && matches!(fields.get::<NameConstraints>(), Ok(None))
                && fields.subject == own.tbs_certificate.issuer
                && is_current(root, now)
                && has_signed(
                    root,
                    self.algorithms.all,
                    &signed,
                    own.signature.raw_bytes(),
                )
        };
        if !roots
            .parsed
            .iter()
            .any(|root| root == own || is_issuer(root))
        {
            return Err(CertificateError::UnknownIssuer.into());
        }
        if !is_current(own, now) {
            return Err(CertificateError::Expired.into());
        }
        Ok(())
    }
}

impl Roots {
    fn read(file: &Path) -> Result<Self, String> {
        let shown = file.display();
        let all = CertificateDer::pem_file_iter(file);
        let all = Vec::from_iter(
            all.map_err(|e| format!("cannot read {shown}: {e}"))?
                .flatten(),
        );
        let parsed = all
            .iter()
            .flat_map(|der| Certificate::from_der(der))
            .collect();
        let mut store = RootCertStore::empty();
        if store.add_parsable_certificates(all).0 == 0 {
            return Err(format!("{shown} holds no certificate"));
        }
        Ok(Self { store, parsed })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else {
            return Ok(ServerCertVerified::assertion());
        };
        let own = Certificate::from_der(der).map_err(unreadable)?;
        let fields = &own.tbs_certificate;
        if fields.version == Version::V1 || fields.issuer == fields.subject {
            // A chain that cannot be followed here is not known to be a wrong one.
            let is_chain = intermediates
                .iter()
                .flat_map(|der| Certificate::from_der(der))
                .any(|link| link.tbs_certificate.subject != link.tbs_certificate.issuer);
            let checked = self.check_directly(&own, roots, now);
            if checked.is_err() && is_chain {
                let reason = "a version 1 certificate must be signed by one in the root file";
                return Err(Error::General(reason.into()));
            }
            checked?;
        } else {
            let (parsed, all) = (ParsedCertificate::try_from(der)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots.store,
                intermediates,
                now,
                all,
            )?;
        }
        if self.checks_name && !has_common_name(&own, host) {
            let parsed = ParsedCertificate::try_from(der);
            verify_server_name(&parsed.or(Err(CertificateError::NotValidForName))?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let own = Certificate::from_der(der).map_err(unreadable)?;
        let mut schemes = self.algorithms.mapping.iter();
        let is_valid = schemes.any(|(scheme, algorithms)| {
            *scheme == signed.scheme && has_signed(&own, algorithms, message, signed.signature())
        });
        let valid = is_valid.then(HandshakeSignatureValid::assertion);
        valid.ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let own = Certificate::from_der(der).map_err(unreadable)?;
        let key = own.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(unreadable)?.into();
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn has_signed(
    signer: &Certificate,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    let key = key.subject_public_key.raw_bytes();
    algorithms
        .iter()
        .any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

fn is_current(certificate: &Certificate, now: UnixTime) -> bool {
    let validity = certificate.tbs_certificate.validity;
    let [from, until] =
        [validity.not_before, validity.not_after].map(|t| t.to_unix_duration().as_secs());
    (from..=until).contains(&now.as_secs())
}

/// The common name counts only where there is no alternative name of the host's type.
fn has_common_name(certificate: &Certificate, host: &ServerName<'_>) -> bool {
    let fields = &certificate.tbs_certificate;
    let is_of_its_type = |name: &GeneralName| match host {
        ServerName::IpAddress(_) => matches!(name, GeneralName::IpAddress(_)),
        _ => matches!(name, GeneralName::DnsName(_)),
    };
    match fields.get::<SubjectAltName>() {
        Ok(None) => {}
        Ok(Some((_, names))) if !names.0.iter().any(is_of_its_type) => {}
        _ => return false,
    }
    let mut attributes = fields.subject.0.iter().flat_map(|names| names.0.iter());
    let Some(common) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else {
        return false;
    };
    let (name, host) = (common.value.value(), host.to_str());
    match (name.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, its))) => domain.eq_ignore_ascii_case(its.as_bytes()),
        _ => name.eq_ignore_ascii_case(host.as_bytes()),
    }
}

fn unreadable(_: x509_cert::der::Error) -> Error {
    CertificateError::BadEncoding.into()
}

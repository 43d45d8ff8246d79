//! TLS, where the driver would check a certificate against an IP address and not the name that the user gave.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::settings::Tls;
use crate::data::{Error, Result};
use crate::store::cluster_url::Host;

pub fn client_config(tls: &Tls, hosts: &[Host]) -> Result<Arc<ClientConfig>> {
    #[expect(deprecated, reason = "the other stores use this provider too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let trusted = match &tls.authorities {
        Some(path) => certificates(path)?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier {
        validates: tls.validates,
        names: hosts.iter().filter_map(|host| ServerName::try_from(host.name.clone()).ok()).collect(),
        algorithms: provider.signature_verification_algorithms,
        trusted,
        roots,
    };
    let failed = |cause: rustls::Error| Error::run(format!("cannot set up TLS: {cause}"));
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(failed)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some(certificate) = &tls.certificate else { return Ok(Arc::new(builder.with_no_client_auth())) };
    let path = tls.key.as_ref().unwrap_or(certificate);
    let key = PrivateKeyDer::from_pem_file(path).map_err(|_| Error::file("read", path, "there is no plain PEM key"))?;
    builder.with_client_auth_cert(certificates(certificate)?, key).map(Arc::new).map_err(failed)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
    let found = Vec::from_iter(CertificateDer::pem_slice_iter(&bytes).flatten());
    if found.is_empty() { Err(Error::file("read", path, "it holds no PEM certificate")) } else { Ok(found) }
}

#[derive(Debug)]
struct Verifier {
    validates: bool,
    names: Vec<ServerName<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // A node's self-signed certificate seldom names a host, but it is the very one that the user trusts.
        if self.validates && !self.trusted.iter().any(|trusted| trusted[..] == own[..]) {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(&own, &self.roots, intermediates, now, self.algorithms.all)?;
            let checks = self.names.iter().map(|name| verify_server_name(&own, name));
            checks.reduce(Result::or).unwrap_or(Err(CertificateError::NotValidForName.into()))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

//! Signed requests to the region that a bucket is in.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use reqsign::aws::{Credential, RequestSigner};

use super::settings::AwsSettings;
use crate::data::{Error, Result};
use crate::store::backend::web::credentials::Credentials;
use crate::store::backend::web::streamed::changed;
use crate::store::backend::web::{Reply, Request};

static CREDENTIALS: Credentials<Credential> = Credentials::new();
/// The regions that buckets said they are in.
static REGIONS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

pub struct S3 {
    bucket: String,
    settings: AwsSettings,
}

impl S3 {
    pub(super) fn with_settings(bucket: &str) -> Result<Self> {
        Ok(Self { bucket: bucket.into(), settings: AwsSettings::load()? })
    }

    /// The reply, if it is a success.
    pub(super) fn send(&self, request: Request) -> Result<Reply> {
        let reply = self.ask(request)?;
        if reply.is_success() { Ok(reply) } else { Err(self.explain(&reply)) }
    }

    /// A success, or the store's last refusal. The request's URL is a path within the bucket.
    pub(super) fn ask(&self, request: Request) -> Result<Reply> {
        let request = request.header_if("x-amz-request-payer", self.settings.pays.then_some("requester"));
        let tried = REGIONS.lock().get(&self.bucket).unwrap_or(&self.settings.region).clone();
        let reply = self.ask_in(&tried, request.clone())?;
        match reply.header("x-amz-bucket-region").filter(|region| !reply.is_success() && *region != tried) {
            Some(region) => {
                REGIONS.lock().insert(self.bucket.clone(), region.into());
                self.ask_in(region, request)
            }
            None => Ok(reply),
        }
    }

    fn ask_in(&self, region: &str, mut request: Request) -> Result<Reply> {
        request.url.insert_str(0, &self.base_url(region)?);
        let machine = &self.settings.machine;
        let signer = RequestSigner::new("s3", region);
        CREDENTIALS.send(&self.settings, &machine.client, &request, &|head, keys| machine.sign(&signer, head, keys))
    }

    fn base_url(&self, region: &str) -> Result<String> {
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_') {
            return Err(Error::run(format!("`{region}` is no region")).with_help("set AWS_REGION, as in eu-west-1"));
        }
        let bucket = &self.bucket;
        // No certificate covers a host with further dots in it.
        let is_host = !bucket.is_empty() && bucket.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let url = match &self.settings.endpoint {
            Some(endpoint) => format!("{}/{bucket}", endpoint.trim_end_matches('/')),
            None if is_host => format!("https://{bucket}.s3.{region}.{domain}"),
            None => format!("https://s3.{region}.{domain}/{bucket}"),
        };
        Ok(url.trim_end_matches('/').into())
    }

    fn explain(&self, refusal: &Reply) -> Error {
        refusal.refusal(match (refusal.status, refusal.code().as_deref().unwrap_or_default()) {
            (412, _) => return changed(),
            (_, "NoSuchBucket") => "check the bucket's name",
            (_, "InvalidObjectState") => "the object is archived: restore it first",
            (_, "RequestTimeTooSkewed") => "set this machine's clock",
            (_, "ExpiredToken") => "renew the credentials",
            (401 | 403, _) if CREDENTIALS.are_missing() => {
                "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
            }
            (403, "AccessDenied") if !self.settings.pays => {
                "check the credentials, and what they are allowed; if the bucket charges its readers, set \
                 AWS_REQUEST_PAYER=requester"
            }
            (401 | 403, _) => "check the credentials, and what they are allowed",
            _ => "check the path, AWS_REGION and AWS_ENDPOINT_URL",
        })
    }
}

//! The sources of AWS credentials, in the order of the AWS CLI. The first that is set up is used, or is an error:
//! reqsign's own chain would pass over one that fails, and go on as somebody else.

use std::sync::LazyLock;

use reqsign::aws::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, DefaultCredentialProvider, ECSCredentialProvider,
    IMDSv2CredentialProvider, ProcessCredentialProvider, SSOCredentialProvider,
};

use super::settings::{AwsSettings, Profile};
use crate::data::{Error, Result};
use crate::store::backend::web::credentials::Sources;
use crate::store::backend::web::{Reply, variable};

const KEYS: [&str; 3] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
/// Profile keys that only the AWS CLI can act on.
const UNSUPPORTED: [&str; 2] = ["mfa_serial", "login_session"];

/// These remember the sign-on token that they renewed.
static ROLES: LazyLock<DefaultCredentialProvider> = LazyLock::new(DefaultCredentialProvider::new);
static SIGN_ON: LazyLock<SSOCredentialProvider> = LazyLock::new(SSOCredentialProvider::new);

fn written(keys: [Option<String>; 3]) -> Result<Option<Credential>> {
    match keys {
        [Some(access_key_id), Some(secret_access_key), session_token] => {
            Ok(Some(Credential { access_key_id, secret_access_key, session_token, expires_in: None }))
        }
        [None, None, _] => Ok(None),
        _ => Err(Error::run("only half of the AWS credentials are set")
            .with_help("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")),
    }
}

impl Sources for AwsSettings {
    type Credential = Credential;

    fn configured(&self) -> Result<Option<Credential>> {
        if let Some(keys) = written(KEYS.map(|key| variable(&key.to_uppercase())))? {
            return Ok(Some(keys));
        }
        // Read again, since another program may have put new keys there.
        let profile = Profile::load()?;
        let has = |key: &str| profile.get(key).is_some();
        let source = format!("the AWS profile `{}`", profile.name);
        let keys = written(KEYS.map(|key| profile.get(key)))?;
        let is_unsupported = |key: &&&str| has(key) && (has("role_arn") || keys.is_none());
        if let Some(key) = UNSUPPORTED.iter().find(is_unsupported) {
            return Err(Error::run(format!("{source} uses `{key}`, which is not supported"))
                .with_help("first run: eval \"$(aws configure export-credentials --format env)\""));
        }
        let machine = &self.machine;
        let is_set = |names: &[&str]| names.iter().any(|name| variable(name).is_some());
        if has("role_arn") {
            machine.ask(&source, &*ROLES)
        } else if is_set(&["AWS_WEB_IDENTITY_TOKEN_FILE"]) && is_set(&["AWS_ROLE_ARN"]) {
            machine.ask("AWS_WEB_IDENTITY_TOKEN_FILE", &AssumeRoleWithWebIdentityCredentialProvider::new())
        } else if has("sso_account_id") || keys.is_none() && (has("sso_session") || has("sso_start_url")) {
            let help = format!("run: aws sso login --profile {}", profile.name);
            machine.ask(&source, &*SIGN_ON).map_err(|error| error.with_help(help))
        } else if keys.is_some() {
            Ok(keys)
        } else if let Some(command) = profile.get("credential_process") {
            machine.ask(&source, &ProcessCredentialProvider::new().with_command(command))
        } else if is_set(&["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"]) {
            machine.ask("the container's agent", &ECSCredentialProvider::new())
        } else {
            Ok(is_set(&["AWS_EC2_METADATA_SERVICE_ENDPOINT"]).then(|| self.discovered(1)).flatten())
        }
    }

    fn discovered(&self, attempts: u32) -> Option<Credential> {
        self.machine.ask_metadata(&IMDSv2CredentialProvider::new().with_imdsv1_fallback(), attempts)
    }

    /// The reply to a `HEAD` has no code.
    fn is_denial(&self, reply: &Reply, is_signed: bool) -> bool {
        let is_stale = |code: String| code.contains("Token") || code == "InvalidAccessKeyId";
        if is_signed { reply.code().map_or(reply.status == 400, is_stale) } else { matches!(reply.status, 401 | 403) }
    }
}

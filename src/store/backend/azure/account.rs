//! A storage account's address and credentials, from the variables that Azure's own tools read.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use reqsign::azure::{
    AzureCliCredentialProvider, ClientCertificateCredentialProvider, ClientSecretCredentialProvider, Credential,
    ImdsCredentialProvider, RequestSigner, WorkloadIdentityCredentialProvider,
};

use crate::data::{Error, Result};
use crate::store::backend::web::credentials::{Credentials, Machine, Sources};
use crate::store::backend::web::{Reply, Request, variable};

const API_VERSION: &str = "2021-08-06";
/// What `UseDevelopmentStorage=true` stands for. The key is the same in every emulator, and is no secret.
const DEVELOPMENT: &str = "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;\
    AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

/// By endpoint.
static CREDENTIALS: Mutex<BTreeMap<String, Arc<Credentials<Credential>>>> = Mutex::new(BTreeMap::new());

pub struct Account {
    pub endpoint: String,
    /// A key or a shared access signature.
    written: Option<Credential>,
    credentials: Arc<Credentials<Credential>>,
}

impl Account {
    /// `named` is the account that a URL names. The variables' key and endpoint are not used for another than theirs.
    pub fn new(named: Option<&str>) -> Result<Self> {
        let connection = variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
        let is_development = connection.to_lowercase().contains("usedevelopmentstorage=true");
        let connection = if is_development { DEVELOPMENT } else { &connection };
        let setting = |key: &str, variables: &[&str]| {
            let mut pairs = connection.split(';').filter_map(|pair| pair.trim().split_once('='));
            let own = pairs.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.to_owned());
            own.or_else(|| variables.iter().filter(|_| connection.is_empty()).find_map(|name| variable(name)))
        };
        let usual = setting("AccountName", &["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"]);
        let is_usual = named.zip(usual.as_deref()).is_none_or(|(named, usual)| named == usual);
        let own_setting = |key, variables| setting(key, variables).filter(|_| is_usual);
        let name = named.map(String::from).or(usual);
        if name.as_ref().is_some_and(|name| !name.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
            return Err(Error::usage("the name of an Azure storage account has only letters and digits"));
        }
        let protocol = own_setting("DefaultEndpointsProtocol", &[]).unwrap_or_else(|| "https".into());
        let domain = setting("EndpointSuffix", &[]).unwrap_or_else(|| "core.windows.net".into());
        let endpoint = own_setting("BlobEndpoint", &["AZURE_STORAGE_SERVICE_ENDPOINT"]);
        let endpoint = endpoint.or_else(|| Some(format!("{protocol}://{}.blob.{domain}", name.as_ref()?)));
        let endpoint = endpoint.map(|url| url.trim_end_matches('/').to_owned()).ok_or_else(|| {
            Error::usage("no Azure storage account is named").with_help(
                "set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING, or write az://CONTAINER@ACCOUNT/PATH",
            )
        })?;
        let key = own_setting("AccountKey", &["AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"]);
        let signature = own_setting("SharedAccessSignature", &["AZURE_STORAGE_SAS_TOKEN"]);
        let key = name.zip(key).map(|(name, key)| Credential::with_shared_key(&name, &key));
        let written = key.or(signature.as_deref().map(Credential::with_sas_token));
        let credentials = CREDENTIALS.lock().entry(endpoint.clone()).or_insert(Credentials::new().into()).clone();
        Ok(Self { endpoint, written, credentials })
    }

    pub fn ask(&self, request: Request) -> Result<Reply> {
        let machine = Machine::default();
        let request = request.header("x-ms-version", API_VERSION);
        let signer = RequestSigner::new();
        self.credentials.send(self, &machine.client, &request, &|head, key| machine.sign(&signer, head, key))
    }

    pub fn explain(&self, refusal: &Reply) -> Error {
        refusal.refusal(match (refusal.status, refusal.code().as_deref().unwrap_or_default()) {
            (_, "ContainerNotFound") => "check the container's name",
            (_, "BlobArchived") => "the blob is archived: rehydrate it first",
            _ if self.credentials.are_missing() && self.is_denial(refusal, false) => {
                "no credentials were found: run `az login`, or set AZURE_STORAGE_CONNECTION_STRING"
            }
            (_, "AuthorizationPermissionMismatch") => {
                "the credentials do not allow this; an identity needs a role such as Storage Blob Data Reader"
            }
            (401 | 403, _) => "check the credentials, and what they are allowed",
            _ => "check the path and the account",
        })
    }
}

impl Sources for Account {
    type Credential = Credential;

    fn configured(&self) -> Result<Option<Credential>> {
        let machine = Machine::default();
        let is_set = |name| variable(name).is_some();
        if self.written.is_some() {
            Ok(self.written.clone())
        } else if is_set("AZURE_CLIENT_SECRET") {
            machine.ask("AZURE_CLIENT_SECRET", &ClientSecretCredentialProvider::new())
        } else if is_set("AZURE_CLIENT_CERTIFICATE_PATH") {
            machine.ask("AZURE_CLIENT_CERTIFICATE_PATH", &ClientCertificateCredentialProvider::new())
        } else if is_set("AZURE_FEDERATED_TOKEN_FILE") {
            machine.ask("AZURE_FEDERATED_TOKEN_FILE", &WorkloadIdentityCredentialProvider::new())
        } else if is_set("IDENTITY_ENDPOINT") {
            machine.ask("the managed identity", &ImdsCredentialProvider::new())
        } else {
            Ok(None)
        }
    }

    fn discovered(&self, attempts: u32) -> Option<Credential> {
        let machine = Machine::default();
        let only = variable("AZURE_TOKEN_CREDENTIALS").unwrap_or_default().to_lowercase();
        let of_cli = || machine.ask("", &AzureCliCredentialProvider::new()).ok()?;
        let of_machine = || {
            let host = variable("AZURE_POD_IDENTITY_AUTHORITY_HOST").unwrap_or_else(|| "http://169.254.169.254".into());
            let endpoint = format!("{}/metadata/identity/oauth2/token", host.trim_end_matches('/'));
            machine.ask_metadata(&ImdsCredentialProvider::new().with_endpoint(endpoint), attempts)
        };
        match only.as_str() {
            "dev" | "azureclicredential" => of_cli(),
            "prod" | "managedidentitycredential" => of_machine(),
            _ => of_cli().or_else(of_machine),
        }
    }

    /// To somebody who has not signed in, a private container may seem not to exist.
    fn is_denial(&self, reply: &Reply, is_signed: bool) -> bool {
        let is_hidden = matches!(reply.status, 403 | 404 | 409) && reply.code().as_deref() != Some("BlobNotFound");
        reply.status == 401 || is_hidden && !is_signed
    }
}

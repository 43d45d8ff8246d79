//! What the emulators of `.ci/clouds` leave out: credentials, and the bad days of Google's, Azure's and Hadoop's stores.

use crate::mock_server::{MockServer, ROWS, ranged, reply};

const TOKEN: &str = r#"{"access_token":"sesame-token","expires_in":3600,"expires_on":"4102444800"}"#;

fn is_signed_in(request: &str) -> bool {
    request.contains("authorization: Bearer sesame-token")
}

fn google(answer: impl Fn(&str, &[String]) -> String + Send + Sync + 'static) -> MockServer {
    MockServer::new(answer).with(&[("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", "URL/storage/v1/")])
}

fn google_object(request: &str) -> String {
    match request.contains("alt=media&generation=7") {
        true => ranged(request, "", ROWS),
        false => reply(200, "", r#"{"name":"a.csv","size":"18","generation":"7"}"#),
    }
}

#[test]
fn google_s_default_credentials_are_used() {
    let private = || {
        google(|request, _| match request.split([' ', '?']).nth(1).unwrap() {
            "/token" if request.contains("sesame-refresh") => reply(200, "", TOKEN),
            "/computeMetadata/v1/instance/service-accounts/default/token" => reply(200, "", TOKEN),
            _ if is_signed_in(request) => google_object(request),
            _ => reply(401, "", r#"{"error":{"errors":[{"reason":"required"}]}}"#),
        })
    };
    let path = ".config/gcloud/application_default_credentials.json";
    let user = r#"{"type":"authorized_user","client_id":"i","client_secret":"sesame","refresh_token":"sesame-refresh",
                   "token_uri":"URL/token"}"#;
    private().with_file(path, user).reads("gs://logs/a.csv");
    private().with(&[("NO_GCE_CHECK", ""), ("GCE_METADATA_HOST", "HOST")]).reads("gs://logs/a.csv");
    private()
        .with_file(path, &user.replace("-refresh", "-old"))
        .refuses("gs://logs/a.csv", "application-default login");
    private().with(&[("GOOGLE_APPLICATION_CREDENTIALS", "absent.json")]).refuses("gs://logs/a.csv", "absent.json");
    private().refuses("gs://logs/a.csv", "no credentials were found");
}

#[test]
fn a_generation_that_is_gone_is_not_mixed_with_the_next() {
    google(|request, before| if before.is_empty() { google_object(request) } else { reply(404, "", "") })
        .refuses("gs://logs/a.csv", "replaced while it was being read");
}

#[test]
fn a_resumable_upload_sends_again_what_was_not_kept() {
    let store = google(|_, before| match before.len() {
        0 => reply(200, "location: URL/session?upload_id=sesame\r\n", ""),
        1 => reply(308, "range: bytes=0-262143\r\n", ""),
        2 => reply(308, "range: bytes=0-524287\r\n", ""),
        _ => reply(200, "", "{}"),
    });
    let store = store.with_file("a.csv", &format!("a,b\n{}", "x,y\n".repeat(150_000)));
    assert_eq!(store.write_to("gs://logs/b.csv").0, Some(0));
    let requests = store.requests();
    let sent =
        requests.iter().flat_map(|request| request.lines()).filter_map(|it| it.strip_prefix("content-range: bytes "));
    assert_eq!(Vec::from_iter(sent), ["0-524287/*", "262144-524287/*", "524288-600003/600004"]);
}

fn azure() -> MockServer {
    let server = MockServer::new(|request, _| match request.split([' ', '?']).nth(1).unwrap() {
        "/tenant/oauth2/v2.0/token" if request.contains("sesame-right") => reply(200, "", TOKEN),
        "/metadata/identity/oauth2/token" => reply(200, "", TOKEN),
        _ if is_signed_in(request) => ranged(request, "etag: \"0x1\"\r\n", ROWS),
        _ => reply(401, "x-ms-error-code: NoAuthenticationInformation\r\n", ""),
    });
    server.with(&[("AZURE_STORAGE_SERVICE_ENDPOINT", "URL"), ("AZURE_TOKEN_CREDENTIALS", "dev")])
}

#[test]
fn azure_s_identities_are_used() {
    const BLOB: &str = "az://logs/a.csv";
    let app =
        || azure().with(&[("AZURE_AUTHORITY_HOST", "URL"), ("AZURE_TENANT_ID", "tenant"), ("AZURE_CLIENT_ID", "id")]);
    app().with(&[("AZURE_CLIENT_SECRET", "sesame-right")]).reads(BLOB);
    app().with(&[("AZURE_CLIENT_SECRET", "sesame-wrong")]).refuses(BLOB, "from AZURE_CLIENT_SECRET");
    app().with(&[("AZURE_FEDERATED_TOKEN_FILE", "token")]).with_file("token", "sesame-right").reads(BLOB);
    azure().with(&[("AZURE_TOKEN_CREDENTIALS", "")]).reads(BLOB);
    azure().refuses(BLOB, "no credentials were found");
    azure().refuses("az://logs/a.csv?sv=1&sig=sesame", "AZURE_STORAGE_SAS_TOKEN");
}

#[cfg(unix)]
#[test]
fn the_azure_cli_s_sign_in_is_used() {
    use std::os::unix::fs::PermissionsExt;
    let program =
        "#!/bin/sh\necho '{\"accessToken\":\"sesame-token\",\"expires_on\":4102444800,\"tokenType\":\"Bearer\"}'";
    let store = azure().with(&[("PATH", "bin")]).with_file("bin/az", program);
    std::fs::set_permissions(store.workspace.path("bin/az"), PermissionsExt::from_mode(0o755)).unwrap();
    store.reads("az://logs/a.csv");
}

#[test]
fn a_file_in_webhdfs_may_grow_but_not_be_replaced() {
    let hadoop = |later: (u64, u64)| {
        MockServer::new(move |request, before| {
            let (id, length) = if before.is_empty() { (1, 18) } else { later };
            let status =
                format!(r#""pathSuffix":"","type":"FILE","modificationTime":1,"fileId":{id},"length":{length}"#);
            match request {
                _ if !request.contains("delegation=sesame") => reply(401, "", ""),
                _ if request.starts_with("GET /data") => reply(200, "", ROWS),
                _ if request.contains("op=OPEN") => reply(307, "location: URL/data?delegation=sesame\r\n", ""),
                _ => reply(200, "", &format!(r#"{{"FileStatus":{{{status}}}}}"#)),
            }
        })
    };
    let token = [("WEBHDFS_DELEGATION_TOKEN", "sesame")];
    hadoop((1, 99)).with(&token).reads("webhdfs://HOST/a.csv");
    hadoop((2, 18)).with(&token).refuses("webhdfs://HOST/a.csv", "replaced while it was being read");
    hadoop((1, 18)).refuses("webhdfs://HOST/a.csv", "WEBHDFS_DELEGATION_TOKEN");
}

#[test]
fn a_table_whose_log_cannot_be_listed_is_not_read_as_all_its_files() {
    let store = google(|request, _| match request {
        _ if request.contains("_delta_log") => reply(403, "", ""),
        _ if request.contains("prefix=") => reply(200, "", r#"{"items":[{"name":"t=1/a.parquet","size":"9"}]}"#),
        _ => reply(404, "", ""),
    });
    store.refuses("gs://logs/t=1", "cannot list gs://logs/t=1/_delta_log");
}

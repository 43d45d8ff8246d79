//! S3's bad days and its sources of credentials, played by a scripted server. `.ci/s3` tests against a real store.

use jiff::{SignedDuration, Timestamp};

use crate::mock_server::{MockServer, ROWS, ranged, reply};

const OBJECT: &str = "s3://logs/a.csv";
const ETAG: &str = "etag: \"v1\"\r\n";
const KEYS: &str =
    "aws_access_key_id = sesame-id\naws_secret_access_key = sesame-key\naws_session_token = sesame-token\n";

/// Real stores quote the request too.
fn refusal(status: u16, code: &str, request: &str) -> String {
    reply(
        status,
        "",
        &format!("<Error><Code>{code}</Code><Message>{}</Message></Error>", request.replace(['&', '<'], "")),
    )
}

fn without_keys(answer: impl Fn(&str, &[String]) -> String + Send + Sync + 'static) -> MockServer {
    MockServer::new(answer).with(&[("AWS_ENDPOINT_URL", "URL"), ("AWS_MAX_ATTEMPTS", "3")])
}

fn store(answer: impl Fn(&str, &[String]) -> String + Send + Sync + 'static) -> MockServer {
    without_keys(answer).with(&[("AWS_PROFILE", "work")]).with_file(".aws/credentials", &format!("[work]\n{KEYS}"))
}

#[test]
fn a_read_outlasts_errors_and_cut_replies_and_finds_its_region() {
    let store = store(|request, before| match before.len() {
        _ if !request.contains("eu-north-1") => reply(301, "x-amz-bucket-region: eu-north-1\r\n", ""),
        2 => refusal(503, "SlowDown", request),
        3 => ranged(request, ETAG, ROWS).replace("2,bo\n", ""),
        _ => ranged(request, ETAG, ROWS),
    });
    store.reads(OBJECT);
    let is_pinned = |request: &String| request.contains("if-match: \"v1\"") && request.contains("range: bytes=0-17");
    assert!(store.requests()[2..].iter().all(|request| is_pinned(request) && request.contains("token: sesame-token")));
}

#[test]
fn a_refusal_is_explained_and_not_retried() {
    let denied = store(|request, _| refusal(403, "AccessDenied", request));
    denied.refuses(OBJECT, "cannot read s3://logs/a.csv: the server answered 403 Forbidden, AccessDenied");
    assert_eq!(denied.requests().len(), 2);
    for later in [refusal(412, "", ""), reply(200, "etag: \"v2\"\r\n", ROWS)] {
        store(move |_, before| if before.is_empty() { reply(200, ETAG, ROWS) } else { later.clone() })
            .refuses(OBJECT, "replaced while it was being read");
    }
    store(|_, _| "nonsense\r\n\r\n".into()).refuses(OBJECT, "no answer from 127.0.0.1");
}

#[test]
fn wrong_settings_are_refused_before_any_request() {
    let config = "[profile office]\nsso_session = x\n[profile phone]\nrole_arn = r\nmfa_serial = 1\n";
    let store = store(|_, _| String::new()).with_file(".aws/config", config);
    store.refuses("s3://id:sesame@logs/a", "a bucket's name");
    store.refuses("s3://logs/../other/a", "`..`");
    assert_eq!(store.write_to("s3://id:sesame@logs/b.csv").0, Some(2));
    store.run(&["explain", "n.felucca"]);
    let store = store.with(&[("AWS_PROFILE", "wrok")]);
    store.refuses(OBJECT, "did you mean `work`?");
    let store = store.with(&[("AWS_PROFILE", "office")]);
    store.refuses(OBJECT, "aws sso login --profile office");
    let store = store.with(&[("AWS_PROFILE", "phone")]);
    store.refuses(OBJECT, "`mfa_serial`, which is not supported");
    assert_eq!(store.requests(), [""; 0]);
}

#[test]
fn an_upload_has_a_checksum_and_is_aborted_if_it_fails_to_complete() {
    const STARTED: &str = "<InitiateMultipartUploadResult xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">\
                           <UploadId>u1</UploadId></InitiateMultipartUploadResult>";
    let store = store(|request, before| match before {
        [] => reply(200, "", STARTED),
        _ if request.starts_with("POST") => refusal(200, "InternalError", request),
        _ => reply(200, ETAG, ""),
    });
    let (status, message) = store.write_to("s3://logs/b.csv");
    assert!(status == Some(1) && message.contains("InternalError"), "{message}");
    let methods: Vec<String> = store.requests().iter().map(|request| request.split(' ').take(1).collect()).collect();
    assert_eq!(methods, ["POST", "PUT", "POST", "POST", "POST", "DELETE"]);
    assert_eq!(store.count("content-md5: DDreyIoWiGICF59iVYHirQ=="), 1);
}

#[test]
fn the_reader_pays_only_after_agreeing_to() {
    let store = store(|request, _| match request.contains("x-amz-request-payer: requester") {
        true => ranged(request, ETAG, ROWS),
        false => refusal(403, "AccessDenied", request),
    });
    store.refuses(OBJECT, "AWS_REQUEST_PAYER=requester");
    store.with(&[("AWS_REQUEST_PAYER", "requester")]).reads(OBJECT);
}

#[test]
fn an_archived_object_is_left_out_with_a_warning_until_it_is_restored() {
    let store = store(|request, _| {
        let object =
            |key| format!("<Contents><Key>{key}</Key><Size>18</Size><StorageClass>GLACIER</StorageClass></Contents>");
        let cold = format!("{ETAG}x-amz-storage-class: GLACIER\r\n");
        match request.split(' ').nth(1).unwrap() {
            "/logs/old.csv" => ranged(request, &cold, ROWS),
            "/logs/restored.csv" => ranged(request, &(cold + "x-amz-restore: ongoing-request=\"false\"\r\n"), ROWS),
            _ if request.starts_with("HEAD") => reply(404, "", ""),
            _ => reply(
                200,
                "",
                &format!("<ListBucketResult>{}{}</ListBucketResult>", object("old.csv"), object("restored.csv")),
            ),
        }
    });
    let (status, printed) = store.run(&["read", "s3://logs"]);
    assert!(
        status == Some(0) && printed.starts_with(ROWS) && printed.contains("s3://logs/old.csv is archived"),
        "{printed}"
    );
    store.refuses("s3://logs/old.csv", "restore it first");
    store.refuses("s3://logs/o*", "restore it first");
}

/// Every service that gives credentials, and an object that only the latest of them may read. They last for `seconds`,
/// but the store takes each for at most `uses` requests.
fn with_services(seconds: i64, uses: usize) -> MockServer {
    without_keys(move |request, before| {
        let is_issue = |request: &&String| !request.contains(" /logs/") && !request.contains("/latest/api/token");
        let key = |issued: usize| format!("sesame{issued:010}");
        let issued = before.iter().filter(is_issue).count();
        let id = key(issued + 1);
        let end = Timestamp::from_second(Timestamp::now().as_second()).unwrap() + SignedDuration::from_secs(seconds);
        let sts = |action| {
            format!(
                "<{action}Response><{action}Result><Credentials><AccessKeyId>{id}</AccessKeyId><SecretAccessKey>sesame\
                 </SecretAccessKey><SessionToken>sesame</SessionToken><Expiration>{end}</Expiration></Credentials>\
                 </{action}Result></{action}Response>"
            )
        };
        let signed = format!("Credential={}/", key(issued));
        let body = match request.split([' ', '?']).nth(1).unwrap() {
            path if path.starts_with("/logs/") => {
                let is_fresh = before.iter().filter(|request| request.contains(&signed)).count() < uses;
                return match request.contains("Credential=") {
                    true if request.contains(&signed) && is_fresh => ranged(request, ETAG, ROWS),
                    true => refusal(400, "ExpiredToken", request),
                    false => refusal(403, "AccessDenied", request),
                };
            }
            "/latest/api/token" => "sesame".into(),
            "/latest/meta-data/iam/security-credentials/" => "reader".into(),
            "/federation/credentials" if request.contains("bearer_token: sesame-sso") => format!(
                r#"{{"roleCredentials":{{"accessKeyId":"{id}","secretAccessKey":"s","sessionToken":"t","expiration":{}}}}}"#,
                end.as_millisecond()
            ),
            "/" if request.contains("WebIdentityToken=sesame-web") => sts("AssumeRoleWithWebIdentity"),
            "/" if request.contains("Action=AssumeRole&") && request.contains("Credential=sesame-id/") => {
                sts("AssumeRole")
            }
            "/container" | "/latest/meta-data/iam/security-credentials/reader" => format!(
                r#"{{"Code":"Success","AccessKeyId":"{id}","SecretAccessKey":"s","Token":"t","Expiration":"{end}"}}"#
            ),
            _ => return refusal(403, "AccessDenied", request),
        };
        reply(200, "", &body)
    })
}

const CONTAINER: [(&str, &str); 1] = [("AWS_CONTAINER_CREDENTIALS_FULL_URI", "URL/container")];

#[test]
fn credentials_come_from_every_source_that_the_aws_cli_has() {
    const ROLE: &str = "arn:aws:iam::123456789012:role/reader";
    let services = || with_services(3600, usize::MAX);
    let web_identity = [("AWS_WEB_IDENTITY_TOKEN_FILE", "token"), ("AWS_ROLE_ARN", ROLE)];
    let assumed = format!("[default]\nrole_arn = {ROLE}\nsource_profile = base\n[profile base]\n{KEYS}");
    let sign_on = "[default]\nsso_session = office\nsso_account_id = 1\nsso_role_name = reader\n\
                   [sso-session office]\nsso_region = eu-west-1\nsso_start_url = https://office.test\n";
    let token = r#"{"accessToken":"sesame-sso","expiresAt":"2099-01-01T00:00:00Z"}"#;
    services().with(&[("AWS_EC2_METADATA_DISABLED", ""), ("AWS_EC2_METADATA_SERVICE_ENDPOINT", "URL")]).reads(OBJECT);
    services().with(&CONTAINER).reads(OBJECT);
    services().with(&web_identity).with_file("token", "sesame-web").reads(OBJECT);
    services().with_file(".aws/config", &assumed).reads(OBJECT);
    services()
        .with_file(".aws/config", sign_on)
        .with_file(".aws/sso/cache/e6427457497fe0f4f93a7334d2203b8e17ee82df.json", token)
        .reads(OBJECT);

    services().refuses(OBJECT, "no credentials were found");
    let rejected = services().with(&web_identity).with(&CONTAINER).with_file("token", "sesame-old");
    rejected.refuses(OBJECT, "cannot get credentials from AWS_WEB_IDENTITY_TOKEN_FILE");
    assert_eq!(rejected.requests().len(), 1);
}

#[test]
fn credentials_are_kept_while_they_last_and_then_renewed() {
    let issued = |seconds, uses| {
        let services = with_services(seconds, uses).with(&CONTAINER);
        services.reads(OBJECT);
        services.count("/container")
    };
    assert_eq!(issued(3600, usize::MAX), 1);
    assert!(issued(15, usize::MAX) > 1);
    assert!(issued(3600, 2) > 1);
}

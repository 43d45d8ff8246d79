//! The frame of an HTML page that needs nothing else: no script, and nothing to fetch.

use crate::chart::Escaped;

/// A second guard, should markup ever get past the escaping.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn page(title: &str, about: &str, style: &str, body: &str) -> String {
    let title = Escaped(title);
    let about = Escaped(about);
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n\
         <header><h1>{title}</h1><p>{about}</p></header>\n<main>\n{body}</main>\n</body>\n</html>\n"
    )
}

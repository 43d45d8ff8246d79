//! How a source is read, in words.

use super::Source;
use crate::logs::format::DefinedBy;
use crate::logs::framing::Framing;
use crate::logs::roles::Role;

/// The formats that the first release read as this one does, where names alone decide their roles.
const UNCHANGED_FORMATS: [&str; 21] = [
    "access",
    "apache-error",
    "apache-ssl",
    "cloudflare",
    "cloudfront",
    "csv",
    "docker",
    "json",
    "levelled",
    "lines",
    "logfmt",
    "nginx-error",
    "parquet",
    "pattern",
    "segment",
    "syslog",
    "tskv",
    "tsv",
    "w3c",
    "xlsx",
    "elb",
];

/// One of the layers between a file's bytes and its fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// `container`, `framing`, `wrapper` or `record`.
    pub kind: &'static str,
    pub name: String,
    pub title: String,
}

impl Source {
    /// Those of its first file, outermost first.
    pub fn layers(&self) -> Vec<Layer> {
        let probe = &self.files[0].probe;
        let layer = |kind, name: &str, title: &str| Layer { kind, name: name.into(), title: title.into() };
        let mut layers: Vec<Layer> = probe.content.containers().map(|name| layer("container", name, name)).collect();
        layers.extend(probe.layout.as_ref().map(|layout| match layout.stack.framing() {
            Framing::Lines => layer("framing", "lines", "A record on each line"),
            Framing::Quoted(_) => layer("framing", "rows", "A record in each row, whose quoted cells may span lines"),
            Framing::JsonValues => layer("framing", "objects", "A record in each JSON object"),
            Framing::LineGroups(_) => layer("framing", "multiline", "A line, with those that continue it"),
            Framing::Envelope(path) => {
                let keys: Vec<&str> = path.keys().collect();
                layer("framing", "envelope", &format!("A record in each element of `{}`", keys.join(".")))
            }
        }));
        let mut formats = self.layer_formats.iter().peekable();
        while let Some(format) = formats.next() {
            layers.push(layer(
                if formats.peek().is_some() { "wrapper" } else { "record" },
                &format.name,
                &format.title,
            ));
        }
        layers
    }

    /// The format and the roles that are in force without the user having set them, as a store notes them.
    pub(in crate::logs) fn reading(&self) -> String {
        let roles = self.detected_roles().map(|(name, role)| format!(", {name} = {}", role.expression));
        format!("`{}`{}", self.format.name, String::from_iter(roles))
    }

    pub(in crate::logs) fn reads_as_first_release(&self) -> bool {
        let has_envelope = self.files[0].probe.layout.as_ref().is_some_and(|layout| layout.envelope().is_some());
        UNCHANGED_FORMATS.contains(&self.format.name.as_str())
            && !has_envelope
            && self.detected_roles().all(|(_, role)| role.is_plain)
    }

    fn detected_roles(&self) -> impl Iterator<Item = (&String, &Role)> {
        let is_set =
            |name: &String| self.tree.iter().any(|branch| branch.name == *name && branch.origin == DefinedBy::User);
        self.roles.iter().filter(move |(name, _)| !is_set(name))
    }
}

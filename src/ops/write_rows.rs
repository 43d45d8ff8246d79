//! `write` to a place that takes rows, and not files: a Kafka topic or a Cassandra table.

use std::sync::Arc;

use super::new_lines::made_by;
use super::{Builder, Relation, Settings};
use crate::data::{Error, Result, Type, fingerprint};
use crate::store::Destination;
use crate::store::cassandra::{TableAddress, TableOutput};
use crate::store::kafka::{Topic, TopicOutput};

/// Whether `path` is such a place. If so, the output has been added.
pub(super) fn add_output(builder: &mut Builder, settings: &Settings, input: &Relation) -> Result<bool> {
    let path = settings.text("path");
    if !Topic::is_url(path) {
        refuse(settings.optional("key").map(|_| "key"), "is only for a Kafka topic")?;
        if !TableAddress::is_url(path) {
            return Ok(false);
        }
    }
    let texts = ["partition_by", "delimiter"].into_iter().find(|key| settings.optional(key).is_some());
    let flags = ["append", "parts", "bom"].into_iter().find(|key| settings.flag(key));
    let format = settings.optional("format").filter(|name| !(Topic::is_url(path) && name.starts_with("json")));
    refuse(texts.or(flags).or(format.map(|_| "format")), "is only for files")?;

    let mut rows = input.clone();
    let fields = rows.schema.every_listed();
    let zone = builder.env().zone.clone();
    let mut delivered = fields.clone();
    let destination: Arc<dyn Destination> = if Topic::is_url(path) {
        let key = settings
            .read_optional("key", |text| builder.scope(&rows).bind(text)?.convert(Type::Text, "key", builder.env()))?
            .map(|key| builder.compute(&mut rows, "#key", key));
        delivered.extend(key.clone());
        let sources = builder.flow.upstream(input.node).into_iter().filter_map(|node| node.source());
        let first_files = Vec::from_iter(sources.map(|source| source.file_name(0).to_owned()));
        let identity = fingerprint((builder.context.folder, builder.cell, first_files, made_by(builder, input)));
        let topic = settings.read("path", str::parse)?;
        Arc::new(TopicOutput { topic, fields, key: key.map(|key| key.column), zone, identity })
    } else {
        Arc::new(TableOutput { address: settings.read("path", str::parse)?, fields, zone })
    };
    builder.put_in_order(&mut rows, None);
    builder.output(&rows, delivered, Some(destination));
    Ok(true)
}

fn refuse(key: Option<&str>, reason: &str) -> Result<()> {
    key.map_or(Ok(()), |key| Err(Error::usage(format!("`{key}` {reason}")).with_help("take it out").in_setting(key)))
}

//! JSON lines: an object for each row.

use serde::de::IgnoredAny;

use super::is_plain_number;
use crate::data::{Batch, Column, Field, Type, Zone};
use crate::store::LineEncoder;

pub struct JsonEncoder {
    /// Each with its key as JSON.
    fields: Vec<(Field, String)>,
    zone: Zone,
}

impl JsonEncoder {
    pub fn new(fields: &[Field], zone: &Zone) -> Self {
        let keyed = |field: &Field| (field.clone(), format!("{}:", serde_json::Value::from(field.name.as_str())));
        Self { fields: fields.iter().map(keyed).collect(), zone: zone.clone() }
    }
}

/// Whether text holds a list or an object that fits on the line.
fn is_nested(text: &str) -> bool {
    text.starts_with(['[', '{']) && !text.contains(['\n', '\r']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

impl LineEncoder for JsonEncoder {
    fn lines(&self, batch: &Batch) -> Vec<u8> {
        let columns: Vec<&Column> = self.fields.iter().map(|(field, _)| &**batch.column(&field.column)).collect();
        let mut lines = Vec::new();
        let mut spelt = String::new();
        for row in 0..batch.rows() {
            lines.push(b'{');
            for (index, ((field, key), column)) in self.fields.iter().zip(&columns).enumerate() {
                lines.extend((index > 0).then_some(b','));
                lines.extend_from_slice(key.as_bytes());
                let (text, is_json) = match column {
                    _ if column.is_null(row) => ("null", true),
                    Column::Text(texts) => {
                        let text = texts.str(row).unwrap_or_default();
                        (text, is_plain_number(field, text) || is_nested(text))
                    }
                    _ => {
                        spelt.clear();
                        column.value(row).write(&self.zone, &mut spelt);
                        (spelt.as_str(), matches!(field.ty, Type::Bool | Type::Number))
                    }
                };
                if is_json {
                    lines.extend_from_slice(text.as_bytes())
                } else {
                    serde_json::to_writer(&mut lines, text).expect("text can always be written to memory")
                }
            }
            lines.extend_from_slice(b"}\n");
        }
        lines
    }
}

//! Types that Polars cannot decode, at any depth of a column. It is asked for their bytes, which are converted here.

use polars_arrow::array::{Array, Float64Array, ListArray, MapArray, StructArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType as DataType, Field, TimeUnit};
use polars_error::PolarsResult;
use polars_parquet::read::{ColumnDescriptor, FileMetadata, PhysicalType, PrimitiveLogicalType};

use super::footer::{GEOGRAPHY, GEOMETRY, HiddenTypes, VARIANT};
use super::rare::{self, Rare};
use super::values::{JsonArray, bytes_at, cast};
use super::variant;
use crate::data::{Value, Zone};

/// One of the stored columns that a column consists of.
#[derive(Clone, Copy)]
pub enum Leaf {
    Ordinary,
    Int96,
    Rare(Rare),
    /// A UUID or a geometry, which is no text even where its bytes happen to be UTF-8.
    Hexadecimal,
    /// Its parent is a variant.
    VariantMetadata,
    /// Its logical type is newer than this program, so it is read as it is stored, and its order is not known.
    Unknown,
}

/// Of all the file's columns, in their order.
pub fn leaves_of(metadata: &FileMetadata, hidden: &HiddenTypes) -> Vec<Leaf> {
    // Spark 4.0 names its variants only in its own schema.
    let spark_has_variants = metadata.key_value_metadata().iter().flatten().any(|entry| {
        entry.key == "org.apache.spark.sql.parquet.row.metadata"
            && entry.value.as_ref().is_some_and(|schema| schema.contains(r#"ype":"variant""#))
    });
    let leaf = |column: &ColumnDescriptor| {
        let stored = &column.descriptor.primitive_type;
        let path = Vec::from_iter(column.path_in_schema.iter().map(ToString::to_string));
        let is_bytes = stored.physical_type == PhysicalType::ByteArray && stored.converted_type.is_none();
        if let [parent @ .., name] = &path[..]
            && name == "metadata"
            && (hidden.get(parent) == Some(&VARIANT) || spark_has_variants && is_bytes)
        {
            return Leaf::VariantMetadata;
        }
        match (Rare::of(stored), hidden.get(&path)) {
            (Some(rare), _) => Leaf::Rare(rare),
            (_, Some(&GEOMETRY | &GEOGRAPHY)) if is_bytes => Leaf::Hexadecimal,
            (_, Some(_)) => Leaf::Unknown,
            _ if stored.physical_type == PhysicalType::Int96 => Leaf::Int96,
            // A variant spells its own UUIDs.
            _ if stored.logical_type == Some(PrimitiveLogicalType::Uuid) && stored.field_info.name != "typed_value" => {
                Leaf::Hexadecimal
            }
            _ => Leaf::Ordinary,
        }
    };
    metadata.schema().columns().iter().map(leaf).collect()
}

/// Changes a column's type to what Polars is asked for.
pub fn set_stored_type(dtype: &mut DataType, leaves: &mut impl Iterator<Item = Leaf>) {
    match dtype {
        DataType::LargeList(item) | DataType::Map(item, _) => set_stored_type(&mut item.dtype, leaves),
        DataType::Struct(fields) => fields.iter_mut().for_each(|field| set_stored_type(&mut field.dtype, leaves)),
        _ => match leaves.next() {
            Some(Leaf::Rare(rare)) => *dtype = DataType::FixedSizeBinary(rare.width()),
            // The type names no zone, but Spark and Hive write it in UTC. Nanoseconds would not reach the year 9999,
            // which Spark writes for "never".
            Some(Leaf::Int96) => *dtype = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            _ => {}
        },
    }
}

/// What Polars decoded, with these types as numbers, text and JSON. It takes the array's own from the start of `leaves`.
pub fn converted(array: &dyn Array, leaves: &mut &[Leaf]) -> PolarsResult<Box<dyn Array>> {
    let validity = array.validity().cloned();
    let typed = |field: &Field, values: &dyn Array| field.with_dtype(values.dtype().clone());
    Ok(match array.dtype() {
        DataType::LargeList(item) => {
            let list = cast::<ListArray<i64>>(array);
            let items = converted(&**list.values(), leaves)?;
            let dtype = DataType::LargeList(typed(item, &*items).into());
            ListArray::try_new(dtype, list.offsets().clone(), items, validity)?.boxed()
        }
        DataType::Map(entry, is_sorted) => {
            let map = cast::<MapArray>(array);
            let entries = converted(&**map.field(), leaves)?;
            let dtype = DataType::Map(typed(entry, &*entries).into(), *is_sorted);
            MapArray::try_new(dtype, map.offsets().clone(), entries, validity)?.boxed()
        }
        DataType::Struct(fields) => {
            let mut has_metadata = false;
            let mut members = Vec::new();
            for member in cast::<StructArray>(array).values() {
                has_metadata |=
                    member.dtype() == &DataType::BinaryView && matches!(leaves, [Leaf::VariantMetadata, ..]);
                members.push(converted(&**member, leaves)?);
            }
            let fields = fields.iter().zip(&members).map(|(field, member)| typed(field, &**member)).collect();
            let group = StructArray::try_new(DataType::Struct(fields), array.len(), members, validity)?;
            if has_metadata && variant::has_its_fields(&group) {
                variant::as_json(&group)?.boxed()
            } else {
                group.boxed()
            }
        }
        _ => converted_leaf(array, leaves.split_off_first().copied().unwrap_or(Leaf::Ordinary)),
    })
}

fn converted_leaf(array: &dyn Array, leaf: Leaf) -> Box<dyn Array> {
    let values = (0..array.len()).map(|row| bytes_at(array, row));
    let texts = |text: &dyn Fn(&[u8]) -> String| Vec::from_iter(values.clone().map(|bytes| bytes.map(text)));
    match leaf {
        Leaf::Rare(Rare::Float16) => Float64Array::from_iter(values.map(|bytes| bytes.map(rare::float16))).boxed(),
        Leaf::Rare(Rare::Interval) => Utf8ViewArray::from_slice(texts(&rare::interval)).boxed(),
        Leaf::Rare(Rare::Decimal { scale, .. }) => JsonArray::from(texts(&|bytes| rare::decimal(bytes, scale))).boxed(),
        Leaf::Hexadecimal => {
            Utf8ViewArray::from_slice(texts(&|bytes| Value::Bytes(bytes.into()).to_text(&Zone::UTC))).boxed()
        }
        _ => array.to_boxed(),
    }
}

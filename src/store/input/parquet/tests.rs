//! Our decoder against Polars', on files that Polars writes.

use polars_arrow::array::*;
use polars_arrow::datatypes::{ArrowDataType as DataType, TimeUnit};
use polars_parquet::write::CompressionOptions;

use super::ParquetFile;
use super::fixture::written_by_polars;
use super::reader::Decoder;
use crate::data::{Value, Zone};
use crate::store::input::list;

const ROWS: usize = 3000;

fn written(compression: CompressionOptions) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut wholes = |distinct: i64, nulls: u8| {
        Vec::from_iter((0..ROWS).map(|_| (random.u8(..10) >= nulls).then(|| random.i64(0..distinct))))
    };
    let mut columns = Vec::new();
    for (distinct, nulls) in [(5, 0), (40, 3), (1 << 30, 0), (1 << 30, 5), (1, 10)] {
        let values = wholes(distinct, nulls);
        let each = || values.iter().copied();
        let float = |value: i64| [f64::INFINITY, f64::NAN].get(value as usize).copied().unwrap_or(value as f64 / 10.0);
        let times = Int64Array::from_iter(each().map(|value| Some(value? * 1000)));
        let all = [
            Int64Array::from_iter(each().map(|value| Some(-value?))).boxed(),
            Int16Array::from_iter(each().map(|value| Some(-(value? as i8 as i16)))).boxed(),
            UInt32Array::from_iter(each().map(|value| Some(!value? as u32))).boxed(),
            Float64Array::from_iter(each().map(|value| value.map(float))).boxed(),
            Float32Array::from_iter(each().map(|value| Some(float(value?) as f32))).boxed(),
            BooleanArray::from_iter(each().map(|value| Some(value? % 2 == 0))).boxed(),
            Int32Array::from_iter(each().map(|value| Some(value? as i32 % 9000))).to(DataType::Date32).boxed(),
            times.clone().to(DataType::Timestamp(TimeUnit::Millisecond, None)).boxed(),
            times.to(DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into()))).boxed(),
            Int128Array::from_iter(each().map(|value| Some(value?.into()))).to(DataType::Decimal(12, 2)).boxed(),
            Utf8ViewArray::from_slice(Vec::from_iter(each().map(|value| Some(format!("é{}", value?))))).boxed(),
            Utf8ViewArray::from_slice(Vec::from_iter(each().map(|value| Some("ü".repeat(value? as usize % 90)))))
                .boxed(),
        ];
        for array in all {
            columns.push((format!("c{}", columns.len()), array));
        }
    }
    written_by_polars(&columns, ROWS, compression)
}

fn open(bytes: &[u8], folder: &tempfile::TempDir) -> ParquetFile {
    std::fs::write(folder.path().join("a.parquet"), bytes).unwrap();
    ParquetFile::open(&list(&["a.parquet".into()], folder.path()).unwrap().0[0]).unwrap()
}

#[test]
fn common_types_are_decoded_here_as_polars_decodes_them() {
    let folder = tempfile::tempdir().unwrap();
    let zone = Zone::named("America/New_York").unwrap();
    let file = open(&written(CompressionOptions::Snappy), &folder);
    let mut infinities = 0;
    for (name, _) in file.fields().unwrap() {
        let (chunk, _) = file.read(0, &name, ROWS).unwrap().unwrap();
        let wanted = chunk.slice(0, ROWS, &zone);
        let mut reader = file.column(0, &name, &zone).unwrap().unwrap();
        assert!(matches!(reader.decoder, Decoder::Pages(_)), "{name}");
        let mut found: Vec<Value> = Vec::new();
        while found.len() < ROWS {
            let column = reader.read((ROWS - found.len()).min(701)).unwrap();
            found.extend((0..column.len()).map(|row| column.value(row)));
        }
        assert_eq!(found, Vec::from_iter((0..ROWS).map(|row| wanted.value(row))), "{name}");
        assert_eq!(reader.infinities, chunk.infinities(0, ROWS), "{name}");
        assert!(reader.read(1).is_err(), "{name}");
        infinities += reader.infinities;
    }
    assert!(infinities > 0);
}

#[test]
fn damaged_pages_give_an_error_or_valid_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut bytes = written(CompressionOptions::Uncompressed);
    let pages = 4..bytes.len() * 3 / 4;
    (0..150).for_each(|_| bytes[random.usize(pages.clone())] = random.u8(..));
    let file = open(&bytes, &folder);
    let mut errors = 0;
    for (name, _) in file.fields().unwrap() {
        match file.column(0, &name, &Zone::UTC).and_then(|reader| reader.unwrap().read(ROWS)) {
            Ok(crate::data::Column::Text(texts)) => {
                assert!(texts.iter().flatten().all(|text| str::from_utf8(text).is_ok()))
            }
            Ok(column) => assert_eq!(column.len(), ROWS),
            Err(_) => errors += 1,
        }
    }
    assert!(errors > 0);
}

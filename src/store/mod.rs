//! Files, S3, Parquet and rollups.

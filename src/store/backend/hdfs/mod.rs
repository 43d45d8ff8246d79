//! HDFS by its own protocol, with the configuration and the user that Hadoop's tools would take.

mod cluster;
mod read;
mod write;

use super::FileVersion;
use super::growing::ServerStore;
use crate::store::paths::scheme;

pub static HDFS: ServerStore<cluster::Cluster> = ServerStore { parse: cluster::parse };

/// Neither protocol's listing says whether a file is open, so this goes by the signs: the name that Flume, Flink or
/// `hdfs dfs -put` gives one, or a length of whole blocks. A job's empty parts are common, and closed.
pub fn may_be_open(file: &FileVersion) -> bool {
    const SMALLEST_BLOCK: u64 = 1 << 20;
    let url = file.path.to_string_lossy();
    let name = url.rsplit('/').next().unwrap_or_default();
    let is_named_so = name.ends_with(".tmp") || name.ends_with("._COPYING_") || name.contains(".inprogress");
    let is_part = name.starts_with("part-") || name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let has_whole_blocks = file.size.is_multiple_of(SMALLEST_BLOCK) && (file.size > 0 || !is_part);
    scheme(&url).is_some_and(|scheme| scheme.to_lowercase().ends_with("hdfs")) && (is_named_so || has_whole_blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_file_is_known_by_its_name_or_its_length() {
        let is_open = |url: &str, size| {
            may_be_open(&FileVersion { path: url.into(), size, modified: None, inode: None, etag: None })
        };
        assert!(is_open("hdfs://a/events.1767.tmp", 412) && is_open("webhdfs://a/live.log", 0));
        assert!(is_open("hdfs://a/part-00001", 128 << 20));
        assert!(!is_open("hdfs://a/part-00001", 0) && !is_open("hdfs://a/000000_0", 0));
        assert!(!is_open("hdfs://a/live.log", 412));
        assert!(!is_open("ssh://a/events.tmp", 0) && !is_open("/hdfs/events.tmp", 0));
    }
}

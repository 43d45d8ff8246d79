//! The country of an address: from the table of the crate `iptocc`, or from the user's own MaxMind file.

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use maxminddb::{MaxMindDbError, Reader, path};

use super::{Call, Function};
use crate::data::{Column, Error, Result, Tally, Type, first_address};
use crate::expr::{Expr, Kernel};
use crate::platform;

pub const FUNCTIONS: &[Function] = &[Function {
    signature: "country(ip[, file])",
    help: "The two-letter ISO 3166 code of the country that an address is registered in, found offline. Null for a \
           private address or other text. `file` is the full path of an `.mmdb` file to use instead: see \
           [Countries](overview.md#countries).",
    examples: &[("country('8.8.8.8')", "US"), ("country('2001:200::1')", "JP"), ("country('10.0.0.1')", "null")],
    build: country,
}];

fn country(call: &Call) -> Result<Expr> {
    let addresses = vec![call.arg(0, Type::Text)?];
    if call.args.len() > 1 {
        return Ok(Expr::kernel(CountryFile::named(&call.constant(1)?)?, addresses, Type::Text));
    }
    call.kernel(addresses, Type::Text, |args, _| {
        Ok(Column::Text(args[0].texts().iter().map(|text| iptocc::country_code(address(text?)?)).collect()))
    })
}

/// It may have spaces around it, a port, or further addresses after it.
fn address(text: &[u8]) -> Option<IpAddr> {
    let parse = |text: &[u8]| str::from_utf8(text).ok()?.parse::<IpAddr>().ok();
    parse(text).or_else(|| parse(&text[first_address(text)?])).map(|address| address.to_canonical())
}

struct CountryFile {
    path: PathBuf,
    /// So that a newer file gives other cache keys.
    version: (u64, Option<SystemTime>),
    /// It is read when the first row needs it.
    reader: OnceLock<Result<Reader<Vec<u8>>>>,
}

impl CountryFile {
    fn named(name: &str) -> Result<Self> {
        let path = platform::in_home(name).map_or_else(|| name.into(), |(home, rest)| home.join(rest));
        if !platform::is_absolute_anywhere(&path.to_string_lossy()) {
            let error = Error::usage(format!("`country` needs the full path of {name}"));
            return Err(error.with_help("start it at the root of the disk, or with ~/"));
        }
        let file = path.metadata().map_err(|cause| Error::file("read", &path, cause))?;
        Ok(Self { version: (file.len(), file.modified().ok()), path, reader: OnceLock::new() })
    }

    fn unreadable(&self, cause: MaxMindDbError) -> Error {
        Error::file("read", &self.path, cause)
            .with_help("give a country or city database in MaxMind's format, unpacked")
    }
}

impl Kernel for CountryFile {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        let open = || Reader::open_readfile(&self.path).map_err(|cause| self.unreadable(cause));
        let reader = self.reader.get_or_init(open).as_ref().map_err(Error::clone)?;
        let code = |address: IpAddr| -> Result<Option<&str>, MaxMindDbError> {
            let record = reader.lookup(address)?;
            // As MaxMind and DB-IP have it, and as the other makers do.
            let nested = record.decode_path(&path!["country", "iso_code"]).ok().flatten();
            nested.map_or_else(|| record.decode_path(&path!["country_code"]), |code| Ok(Some(code)))
        };
        let is_covered = |address: &IpAddr| address.is_ipv4() || reader.metadata().ip_version == 6;
        let addresses = args[0].texts().iter().map(|text| address(text?).filter(is_covered));
        let codes = addresses.map(|address| address.map_or(Ok(None), code));
        let codes = codes.collect::<Result<Vec<_>, _>>().map_err(|cause| self.unreadable(cause))?;
        let warning = format!("{} has a country for none of the addresses", self.path.display());
        tally.warn_unless(codes.iter().any(Option::is_some), &warning);
        Ok(Column::Text(codes.into_iter().collect()))
    }
}

impl Hash for CountryFile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.path, self.version).hash(state);
    }
}

impl Debug for CountryFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "country in {}", self.path.display())
    }
}

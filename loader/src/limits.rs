use crate::{Error, ErrorKind};

/// The most that is accepted from a file. Each is checked before memory is allocated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    package_bytes: u64,
    packages: u64,
    name_bytes: u16,
    entry_bytes: u32,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            package_bytes: 2 << 30,
            packages: 16 << 20,
            name_bytes: 1024,
            entry_bytes: 64 << 20,
        }
    }
}

impl Limits {
    /// The decoded size of one package. The default is 2 GiB.
    pub fn max_package_bytes(self, package_bytes: u64) -> Limits {
        Limits { package_bytes, ..self }
    }

    /// The packages in one archive. The default is 16,777,216.
    pub fn max_packages(self, packages: u64) -> Limits {
        Limits { packages, ..self }
    }

    /// The length of a name. The default is 1,024 bytes.
    pub fn max_name_bytes(self, name_bytes: u16) -> Limits {
        Limits { name_bytes, ..self }
    }

    /// The size of one index entry, with its blocks and dependencies. The default is 64 MiB.
    pub fn max_entry_bytes(self, entry_bytes: u32) -> Limits {
        Limits { entry_bytes, ..self }
    }

    /// Fails if a package of this decoded size is over the limit.
    pub fn check_package(&self, bytes: u64) -> Result<(), Error> {
        check(
            bytes,
            self.package_bytes.min(isize::MAX as u64 / 2),
            "bytes in a package",
            "max_package_bytes",
        )
    }

    pub(crate) fn check_packages(&self, count: u64) -> Result<(), Error> {
        check(count, self.packages, "packages in an archive", "max_packages")
    }

    pub(crate) fn check_name(&self, bytes: usize) -> Result<(), Error> {
        check(bytes as u64, self.name_bytes.into(), "bytes in a name", "max_name_bytes")
    }

    pub(crate) fn check_entry(&self, bytes: u64) -> Result<(), Error> {
        check(bytes, self.entry_bytes.into(), "bytes in an index entry", "max_entry_bytes")
    }
}

#[inline]
fn check(value: u64, limit: u64, what: &str, setting: &str) -> Result<(), Error> {
    if value <= limit {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Limit,
        format!("{value} {what} is over the limit of {limit}; raise it with Limits::{setting}"),
    ))
}

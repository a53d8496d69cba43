use std::fmt;

/// Four bytes that say what a package holds, such as `MESH`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind([u8; 4]);

impl Kind {
    /// The kind of plain files, and of everything in a mounted folder.
    pub const FILE: Kind = Kind(*b"FILE");

    /// Makes a kind. Printable ASCII reads best in errors.
    pub const fn new(tag: [u8; 4]) -> Kind {
        Kind(tag)
    }

    /// The four bytes.
    pub const fn to_bytes(self) -> [u8; 4] {
        self.0
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.escape_ascii().to_string())
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kind({self})")
    }
}

use std::fmt;
use std::str::FromStr;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// The stable identity of an actor within its map. Saves and references between actors use it.
///
/// The constructors are pure hashes, fixed by the format: the same input gives the same id on
/// every platform and in every release. An id is written as 16 hex digits.
///
/// ```
/// use farfield_world::ActorId;
///
/// let door = ActorId::from_name("house").child("door");
/// assert_eq!(door.to_string().parse(), Ok(door));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(u64);

impl ActorId {
    /// The id with exactly these bits. Every value is valid.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The bits of this id.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The id of an actor that was given an explicit key. It survives renaming and reparenting.
    pub fn from_key(key: &str) -> Self {
        Self(0).derive(b'K', key.as_bytes())
    }

    /// The id of a root actor, from its name.
    pub fn from_name(name: &str) -> Self {
        Self(0).derive(b'N', name.as_bytes())
    }

    /// The id of this actor's child called `name`.
    #[must_use]
    pub fn child(self, name: &str) -> Self {
        self.derive(b'C', name.as_bytes())
    }

    /// Tells one of several same-named siblings from the others. The fingerprint should hold what
    /// is particular to it, such as its place, and never its position in a list.
    #[must_use]
    pub fn distinguished(self, fingerprint: &[u8]) -> Self {
        self.derive(b'F', fingerprint)
    }

    /// The id of a level's settings actor.
    pub(crate) fn of_settings(level: &str) -> Self {
        Self(0).derive(b'S', level.as_bytes())
    }

    fn derive(self, domain: u8, bytes: &[u8]) -> Self {
        let mut input = [domain; 25];
        input[1..9].copy_from_slice(&self.0.to_le_bytes());
        input[9..].copy_from_slice(&xxh3_128(bytes).to_le_bytes());
        Self(xxh3_64(&input))
    }
}

impl fmt::Display for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ActorId({self})")
    }
}

impl FromStr for ActorId {
    type Err = ParseActorIdError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.len() != 16 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(ParseActorIdError);
        }
        u64::from_str_radix(text, 16).map(Self).map_err(|_| ParseActorIdError)
    }
}

/// The text was not the 16 hex digits of an [`ActorId`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an actor id is exactly 16 hex digits")]
#[non_exhaustive]
pub struct ParseActorIdError;

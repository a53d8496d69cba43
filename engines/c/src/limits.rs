//! The limits on what is read or written.

use farfield::WorldLimits;
use farfield::loader::Limits;

use crate::abi::*;

/// The most that is read or written. Raise them alike for the writer and for the runtime.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_limits_desc {
    /// `sizeof(farfield_limits_desc)`.
    pub size: usize,
    /// The decoded size of one package; by default 2 GiB.
    pub package_bytes: u64,
    /// The packages in one archive; by default 16,777,216.
    pub packages: u64,
    /// The size of one index entry, with its dependencies; by default 64 MiB.
    pub entry_bytes: u32,
    /// The levels in a map; by default 4 million.
    pub levels: u32,
    /// The actors in a level; by default 4 million.
    pub actors: u32,
    /// The actors on a path from a root to a leaf; by default 10,000.
    pub depth: u32,
    /// The length of a name, up to 65,535; by default 1,024.
    pub name_bytes: usize,
}

sized!(farfield_limits_desc, name_bytes);

impl farfield_limits_desc {
    pub(crate) fn of_packages(&self) -> Result<Limits, Failure> {
        let too_long = |_| Failure::invalid("`name_bytes` is at most 65,535");
        let name_bytes = u16::try_from(self.name_bytes).map_err(too_long)?;
        let mut limits = Limits::default();
        limits = non_zero(self.package_bytes).into_iter().fold(limits, Limits::max_package_bytes);
        limits = non_zero(self.packages).into_iter().fold(limits, Limits::max_packages);
        limits = non_zero(self.entry_bytes).into_iter().fold(limits, Limits::max_entry_bytes);
        Ok(non_zero(name_bytes).into_iter().fold(limits, Limits::max_name_bytes))
    }

    pub(crate) fn of_worlds(&self) -> WorldLimits {
        let mut limits = WorldLimits::default();
        limits = non_zero(self.levels).into_iter().fold(limits, WorldLimits::max_levels);
        limits = non_zero(self.actors).into_iter().fold(limits, WorldLimits::max_actors);
        non_zero(self.depth).into_iter().fold(limits, WorldLimits::max_depth)
    }
}

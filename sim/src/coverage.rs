//! Counts of what happened, which show that runs were not idle.

macro_rules! counts {
    ($($count:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Count { $($count,)* }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

counts! {
    FailedRead = "faults.failed",
    ShortRead = "faults.short",
    CorruptRead = "faults.corrupt",
    StalledRead = "faults.stalled",
    ReorderedRead = "faults.reordered",
    FailedUpload = "faults.upload",

    Loading = "levels.loading",
    FailedToLoad = "levels.failed_to_load",
    LoadedNotVisible = "levels.loaded_not_visible",
    MakingVisible = "levels.making_visible",
    LoadedVisible = "levels.loaded_visible",
    MakingInvisible = "levels.making_invisible",
    Unloaded = "levels.unloaded",
    Removed = "levels.removed",

    Swap = "streaming.swaps",
    Displacement = "streaming.displacements",
    Refusal = "streaming.did_not_fit",
    Reversal = "streaming.reversals",
    SpentBudget = "streaming.spent_budgets",

    Upload = "changes.uploads",
    Release = "changes.releases",
    Spawn = "changes.spawns",
    Despawn = "changes.despawns",
    Update = "changes.updates",
    Transfer = "changes.transfers",
    Activation = "changes.activations",

    Teleport = "play.teleports",
    Request = "play.requests",
    Edit = "play.edits",
    Flush = "play.flushes",
    Restore = "play.restores",
    CapChange = "play.cap_changes",
    Rest = "play.rests",

    Arrival = "game.arrivals",
    Transition = "game.transitions",
    FailedTravel = "game.failed_travels",
    ReplacedTravel = "game.replaced_travels",
    Login = "game.logins",
    Refused = "game.refused_logins",
    Return = "game.returns",
    Rejoin = "game.rejoins",
    Logout = "game.logouts",
    Possession = "game.possessions",
    LevelReset = "game.level_resets",
    SharedFrame = "game.frames_of_several_worlds",
}

/// How often each kind of thing happened. Names read `group.thing`, as in `faults.corrupt`; the
/// groups are `faults`, `levels` (states entered), `streaming`, `changes`, `play` and `game`.
#[derive(Clone, PartialEq, Eq)]
pub struct Coverage([u64; NAMES.len()]);

impl Default for Coverage {
    fn default() -> Self {
        Self([0; NAMES.len()])
    }
}

impl Coverage {
    /// Every count with its name, in a fixed order that keeps groups together.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        NAMES.iter().copied().zip(self.0)
    }

    /// The count of that name, if there is one.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.iter().find(|(other, _)| *other == name).map(|(_, count)| count)
    }

    /// The faults of all kinds that struck.
    pub fn faults(&self) -> u64 {
        self.iter().filter(|(name, _)| name.starts_with("faults.")).map(|(_, count)| count).sum()
    }

    pub(crate) fn of(&self, count: Count) -> u64 {
        self.0[count as usize]
    }

    pub(crate) fn note(&mut self, count: Count) {
        self.add(count, 1);
    }

    pub(crate) fn add(&mut self, count: Count, times: usize) {
        self.0[count as usize] += times as u64;
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}

impl std::fmt::Debug for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// How soon a request is wanted. Higher is sooner.
///
/// Requests of equal priority that wait together are read in file order, ahead of later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority(u32);

impl Priority {
    /// For what may be needed later.
    pub const LOW: Priority = Priority(1 << 30);
    /// The default.
    pub const NORMAL: Priority = Priority(2 << 30);
    /// For what is needed soon.
    pub const HIGH: Priority = Priority(3 << 30);
    /// Ahead of everything else.
    pub const URGENT: Priority = Priority(u32::MAX);

    /// Any value is a priority.
    pub const fn new(value: u32) -> Priority {
        Priority(value)
    }

    /// The value.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl Default for Priority {
    fn default() -> Priority {
        Priority::NORMAL
    }
}

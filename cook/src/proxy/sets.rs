use glam::Vec3;

/// Things with bounds, joined into sets that each know their size.
pub(super) struct Sets {
    above: Vec<u32>,
    /// Of the whole set, at its root.
    bounds: Vec<(Vec3, Vec3)>,
}

impl Sets {
    pub fn new(bounds: Vec<(Vec3, Vec3)>) -> Self {
        Self { above: (0..bounds.len() as u32).collect(), bounds }
    }

    fn root(&mut self, member: u32) -> usize {
        let mut at = member as usize;
        while self.above[at] as usize != at {
            self.above[at] = self.above[self.above[at] as usize];
            at = self.above[at] as usize;
        }
        at
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        let (root, other) = (a.min(b), a.max(b));
        let [(min, max), (other_min, other_max)] = [self.bounds[root], self.bounds[other]];
        self.above[other] = root as u32;
        self.bounds[root] = (min.min(other_min), max.max(other_max));
    }

    /// The longest side of the box around the set that `member` is in.
    pub fn size(&mut self, member: u32) -> f32 {
        let root = self.root(member);
        let (min, max) = self.bounds[root];
        (max - min).max_element()
    }
}

//! Tables that grow a page at a time, so that no push copies what is already there.

use std::ops::{Index, IndexMut};

const PAGE: usize = 1024;

pub(crate) struct Paged<T> {
    /// Every page but the last is full, and none is empty.
    pages: Vec<Vec<T>>,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self { pages: Vec::new() }
    }
}

impl<T> Paged<T> {
    pub(crate) fn len(&self) -> u32 {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * PAGE + last.len()) as u32
    }

    /// Appends `value` and returns its index.
    pub(crate) fn push(&mut self, value: T) -> u32 {
        let index = self.len();
        match self.pages.last_mut() {
            Some(last) if last.len() < PAGE => last.push(value),
            _ => self.pages.push(vec![value]),
        }
        index
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        let value = self.pages.last_mut()?.pop();
        self.pages.pop_if(|last| last.is_empty());
        value
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        self.pages.get(index as usize / PAGE)?.get(index as usize % PAGE)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages.iter().flatten()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.pages.iter_mut().flatten()
    }
}

impl<T> Index<u32> for Paged<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.pages[index as usize / PAGE][index as usize % PAGE]
    }
}

impl<T> IndexMut<u32> for Paged<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.pages[index as usize / PAGE][index as usize % PAGE]
    }
}

/// Values in reusable slots. A slot's generation tells its occupants apart.
pub(crate) struct Slab<T> {
    slots: Paged<(u32, Option<T>)>,
    free: Paged<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Paged::default(), free: Paged::default() }
    }
}

impl<T> Slab<T> {
    /// Stores what `make` builds from its slot and generation, and returns those.
    pub(crate) fn insert(&mut self, make: impl FnOnce(u32, u32) -> T) -> (u32, u32) {
        let slot = self.free.pop().unwrap_or_else(|| self.slots.push((0, None)));
        let (generation, value) = &mut self.slots[slot];
        *generation += 1;
        *value = Some(make(slot, *generation));
        (slot, *generation)
    }

    pub(crate) fn remove(&mut self, slot: u32) -> T {
        let (generation, value) = &mut self.slots[slot];
        // A slot that has used up its generations is retired.
        if *generation < u32::MAX {
            self.free.push(slot);
        }
        value.take().expect("the slot is occupied")
    }

    pub(crate) fn generation(&self, slot: u32) -> u32 {
        self.slots[slot].0
    }

    #[inline]
    pub(crate) fn get(&self, slot: u32, generation: u32) -> Option<&T> {
        self.slots.get(slot).filter(|found| found.0 == generation)?.1.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, slot: u32, generation: u32) -> Option<&mut T> {
        self.get(slot, generation)?;
        self.slots[slot].1.as_mut()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().filter_map(|slot| slot.1.as_ref())
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().filter_map(|slot| slot.1.as_mut())
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: u32) -> &T {
        self.slots[slot].1.as_ref().expect("the slot is occupied")
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut T {
        self.slots[slot].1.as_mut().expect("the slot is occupied")
    }
}

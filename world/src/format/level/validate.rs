//! Everything that a level's accessors rely on, checked in linear time. It refuses all that the
//! encoder does, since the world encodes again the actors that it takes into its own keeping.

use zerocopy::little_endian::U32;

use super::{LevelData, NO_PARENT, Row, read_indices};
use crate::data::{ActorFlags, Transform, ValueRef};
use crate::format::wire::Reader;
use crate::format::{FormatError, WorldLimits, require};

impl LevelData {
    pub(super) fn validate(&self, limits: &WorldLimits) -> Result<(), FormatError> {
        self.validate_strings()?;
        self.validate_tree(limits)?;
        let mut data = Reader::new(&self.bytes[self.data.clone()]);
        for (index, row) in self.rows().iter().enumerate() {
            let offset = self.data.len() - data.remaining();
            require(row.data.get() as usize == offset, "an actor's data is out of place")?;
            validate_flags(index, row)?;
            self.validate_place(row, &mut data)?;
            self.validate_content(row, &mut data)?;
        }
        data.finish()?;
        self.validate_world_transforms()?;
        self.validate_indices()
    }

    fn validate_strings(&self) -> Result<(), FormatError> {
        let text = str::from_utf8(&self.bytes[self.text.clone()])
            .map_err(|_| FormatError::damaged("text is not UTF-8"))?;
        let ends = self.numbers(&self.string_ends);
        require(self.asset_count as usize <= ends.len(), "it has more assets than strings")?;
        let (mut start, mut last) = (0, "");
        for (index, end) in ends.iter().map(|end| end.get() as usize).enumerate() {
            let string = text.get(start..end);
            let string = string.ok_or_else(|| FormatError::damaged("a string is out of range"))?;
            if index < self.asset_count as usize {
                require(last < string, "assets are repeated or out of order")?;
            }
            (start, last) = (end, string);
        }
        require(start == text.len(), "text follows the last string")
    }

    fn validate_tree(&self, limits: &WorldLimits) -> Result<(), FormatError> {
        let rows = self.rows();
        // The innermost actor whose subtree has not ended, and how many are open.
        let (mut open, mut depth) = (NO_PARENT, 0);
        for (index, row) in (0..).zip(rows) {
            while open != NO_PARENT && rows[open as usize].subtree_end.get() == index {
                open = rows[open as usize].parent.get();
                depth -= 1;
            }
            let room = rows.get(open as usize).map_or(self.len(), |open| open.subtree_end.get());
            let nested = (index + 1..=room).contains(&row.subtree_end.get());
            require(nested && row.parent.get() == open, "its actors are not trees in pre-order")?;
            (open, depth) = (index, depth + 1);
            limits.check_depth(depth)?;
        }
        Ok(())
    }

    fn validate_place(&self, row: &Row, data: &mut Reader) -> Result<(), FormatError> {
        let numbers = row.transform.as_flattened().iter().chain(row.bounds.as_flattened());
        let finite = numbers.fold(true, |finite, number| finite & number.get().is_finite());
        require(finite, "a number is not finite")?;
        let [min, max] = &row.bounds;
        require((0..3).all(|axis| min[axis].get() <= max[axis].get()), "a box is inside out")?;
        if row.is(Row::WIDE) {
            data.transform()?;
            if row.is(Row::HAS_BOUNDS) {
                data.bounds()?;
            }
        }
        Ok(())
    }

    fn validate_content(&self, row: &Row, data: &mut Reader) -> Result<(), FormatError> {
        let strings = self.numbers(&self.string_ends).len() as u32;
        let below = |indices: &[U32], count| indices.iter().all(|index| index.get() < count);
        require(below(&[row.name, row.class], strings), "a name is out of range")?;
        require(below(read_indices(data)?, self.asset_count), "an asset is out of range")?;
        require(below(read_indices(data)?, strings), "a tag is out of range")?;
        require(is_finite(ValueRef::Map(data.properties()?)), "a property is not finite")
    }

    fn validate_world_transforms(&self) -> Result<(), FormatError> {
        // Where the subtree of each open ancestor ends, and its transform in the world.
        let mut open: Vec<(u32, Transform)> = Vec::new();
        for (index, row) in (0..).zip(self.rows()) {
            let end = row.subtree_end.get();
            let has_children = end > index + 1;
            while open.pop_if(|(end, _)| *end == index).is_some() {}
            if has_children || !open.is_empty() {
                let local = self.actor(index).transform();
                let world = open.last().map_or(local, |&(_, parent)| parent * local);
                require(world.is_finite(), "an actor's transform in the world is not finite")?;
                open.extend(has_children.then_some((end, world)));
            }
        }
        Ok(())
    }

    fn validate_indices(&self) -> Result<(), FormatError> {
        let rows = self.rows();
        let mut last = None;
        for index in self.numbers(&self.by_id) {
            let id = rows.get(index.get() as usize).map(|row| row.id.get());
            require(last < id, "actor ids are repeated or out of order")?;
            last = id;
        }
        let mobile = (0..self.len()).filter(|&index| self.actor(index).flags().is_mobile());
        require(self.mobile_roots().eq(mobile), "its list of mobile actors is wrong")
    }
}

fn is_finite(value: ValueRef<'_>) -> bool {
    match value {
        ValueRef::Float(number) => number.is_finite(),
        ValueRef::List(items) => items.iter().all(is_finite),
        ValueRef::Map(entries) => entries.iter().all(|(_, item)| is_finite(item)),
        _ => true,
    }
}

fn validate_flags(index: usize, row: &Row) -> Result<(), FormatError> {
    let known = row.form & !(Row::HAS_BOUNDS | Row::WIDE) == 0 && row.reserved == [0; 2];
    let flags = ActorFlags::from_bits(row.flags).filter(|_| known);
    let flags = flags.ok_or_else(|| FormatError::damaged("an actor has unknown flags"))?;
    require(!flags.is_mobile() || row.parent.get() == NO_PARENT, "a mobile actor has a parent")?;
    let placed = flags.is_mobile() || row.is(Row::HAS_BOUNDS);
    require(!(flags.is_manager() && placed), "a manager has a place")?;
    require(!flags.is_settings() || index == 0 && flags.is_manager(), "settings are out of place")
}

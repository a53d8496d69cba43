//! The grid on which a world is cut into levels.

use std::cmp::Ordering;
use std::fmt;

use crate::{Aabb, Error};

const TOP_TIER: u8 = 63;

/// A loose hierarchical grid, for cutting a world into levels.
///
/// Each tier's cells are twice as wide as those of the tier below. An object goes to the lowest
/// tier whose cells are as large as it is, and there to the cell that holds its centre. So a small
/// object on a border stays in a small cell, and overhangs it by half a cell at most.
///
/// Cells start at zero on X and Z, but are centred on zero on Y: ground near zero makes one layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    cell_size: f64,
}

impl Grid {
    /// A grid whose smallest cells are `cell_size` metres wide, which must be finite and positive.
    pub fn new(cell_size: f64) -> Result<Grid, Error> {
        if cell_size.is_finite() && cell_size > 0.0 {
            return Ok(Self { cell_size });
        }
        Err(Error::invalid(format!("the cell size must be finite and above zero, not {cell_size}")))
    }

    /// The width of the smallest cells.
    pub fn cell_size(&self) -> f64 {
        self.cell_size
    }

    /// The cell that an object belongs to. Bounds that are not valid get an arbitrary one.
    pub fn cell_of(&self, bounds: &Aabb) -> Cell {
        // A tile made to fill a cell must not go up a tier for its vertices' rounding.
        let size = bounds.size().into_iter().fold(0.0, f64::max) * (1.0 - 1e-4);
        let (mut tier, mut width) = (0, self.cell_size);
        while width < size && tier < TOP_TIER {
            tier += 1;
            width *= 2.0;
        }
        let [x, y, z] = bounds.center().map(|c| c / width);
        Cell { tier, at: [x, y + 0.5, z].map(|c| c.floor() as i64) }
    }
}

/// A cell of a [`Grid`]. Cells sort along a Z-order curve, so neighbours mostly sort together, and
/// a large cell comes just before the small ones at its corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    tier: u8,
    at: [i64; 3],
}

impl Cell {
    /// The cell is `2^tier` of the smallest cells wide.
    pub fn tier(&self) -> u8 {
        self.tier
    }

    /// The cell's place along X, in cells of its tier.
    pub fn x(&self) -> i64 {
        self.at[0]
    }

    /// The cell's place along Y, in cells of its tier. Cell zero is centred on zero.
    pub fn y(&self) -> i64 {
        self.at[1]
    }

    /// The cell's place along Z, in cells of its tier.
    pub fn z(&self) -> i64 {
        self.at[2]
    }

    /// The lowest corner in the smallest cells, biased to be unsigned. Height comes last, so that
    /// the layers of one column sort together.
    fn corner(&self) -> [u128; 3] {
        [self.z(), self.x(), self.y()].map(|c| (i128::from(c) << self.tier) as u128 ^ 1 << 127)
    }
}

/// `3_-2` for X and Z; then `y1` for a height and `t2` for a tier, where those are not zero.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.x(), self.z())?;
        let marks = [('y', self.y()), ('t', self.tier.into())];
        marks
            .iter()
            .filter(|it| it.1 != 0)
            .try_for_each(|(mark, number)| write!(f, "{mark}{number}"))
    }
}

impl Ord for Cell {
    fn cmp(&self, other: &Self) -> Ordering {
        let ([az, ax, ay], [bz, bx, by]) = (self.corner(), other.corner());
        // On a Z-order curve, the axis with the highest differing bit decides.
        let x_decides = (ax ^ bx).leading_zeros() < (az ^ bz).leading_zeros();
        let ground = if x_decides { ax.cmp(&bx) } else { az.cmp(&bz) };
        ground.then(other.tier.cmp(&self.tier)).then(ay.cmp(&by))
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

//! Where Tiled draws cells and objects, in pixels with y down. Nothing else knows of orientations.

use super::model::{Flips, Object, Shape, Tileset};

pub(super) type Point = [f64; 2];

#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub cell: [u32; 2],
    pub orientation: Orientation,
}

#[derive(Clone, Copy)]
pub(super) enum Orientation {
    /// Whether it is drawn from the right, and from the bottom.
    Orthogonal { backward: [bool; 2] },
    /// The map's rows, which push its first cell to the right.
    Isometric { rows: u32 },
    /// `side` is `None` for diamonds. Along `axis`, every other column or row is shifted.
    Staggered { axis: usize, shifts_even: bool, side: Option<u32> },
}

/// A box with its sides along the axes.
#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    pub fn around(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    pub fn moved(self, by: Point) -> Self {
        Self { min: add(self.min, by), max: add(self.max, by) }
    }

    /// Boxes that only touch do not.
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.min[axis] < other.max[axis] && other.min[axis] < self.max[axis])
    }
}

pub(super) fn add(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1]]
}

pub(super) fn sub(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

/// From the top left, clockwise.
pub(super) fn corners([width, height]: Point) -> [Point; 4] {
    [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]]
}

/// Clockwise. Right angles are exact.
pub(super) fn turned([x, y]: Point, degrees: f64) -> Point {
    let (mut sin, mut cos) = degrees.to_radians().sin_cos();
    if degrees % 90.0 == 0.0 {
        (sin, cos) = (sin.round(), cos.round());
    }
    [x * cos - y * sin, x * sin + y * cos]
}

impl Grid {
    /// The size of a cell's box. Tiled rounds the slopes of a staggered one down to whole pixels.
    pub fn cell_size(&self) -> Point {
        let size = self.cell.map(f64::from);
        let Orientation::Staggered { axis, side, .. } = self.orientation else { return size };
        [0, 1].map(|along| {
            let flat = f64::from(side.filter(|_| along == axis).unwrap_or(0));
            flat + 2.0 * ((size[along] - flat) / 2.0).trunc()
        })
    }

    /// The top left of a cell's box.
    pub fn corner(&self, cell: [i64; 2]) -> Point {
        let ([x, y], size) = (cell.map(|at| at as f64), self.cell_size());
        match self.orientation {
            Orientation::Orthogonal { .. } => [x * size[0], y * size[1]],
            Orientation::Isometric { .. } => {
                sub(self.project([x * size[1], y * size[1]]), [(size[0] / 2.0).floor(), 0.0])
            }
            Orientation::Staggered { axis, side, .. } => {
                let (side, other) = (f64::from(side.unwrap_or(0)), 1 - axis);
                let shift = if self.is_shifted(cell) { 0.5 } else { 0.0 };
                let mut corner = [0.0; 2];
                corner[axis] = cell[axis] as f64 * (size[axis] + side) / 2.0;
                corner[other] = (cell[other] as f64 + shift) * size[other];
                corner
            }
        }
    }

    fn is_shifted(&self, cell: [i64; 2]) -> bool {
        matches!(self.orientation, Orientation::Staggered { axis, shifts_even, .. }
            if (cell[axis] & 1 == 0) == shifts_even)
    }

    /// Around the cells from `first` to `last`.
    pub fn extent(&self, first: [i64; 2], last: [i64; 2]) -> Rect {
        // The second and second last, as they may be the shifted ones.
        let [xs, ys] = [0, 1].map(|axis| {
            let (first, last) = (first[axis], last[axis].max(first[axis]));
            [first, (first + 1).min(last), (last - 1).max(first), last]
        });
        let boxes = xs.into_iter().flat_map(|x| ys.map(|y| self.cell_box([x, y])));
        boxes.fold(self.cell_box(first), Rect::union)
    }

    fn cell_box(&self, cell: [i64; 2]) -> Rect {
        Rect { min: [0.0; 2], max: self.cell_size() }.moved(self.corner(cell))
    }

    /// When a cell is drawn: its row on the screen, then its place in that row. The cells of one
    /// chunk in one row follow each other.
    pub fn turn(&self, cell @ [x, y]: [i64; 2]) -> [i64; 2] {
        match self.orientation {
            Orientation::Orthogonal { backward: [leftward, upward] } => {
                [if upward { -y } else { y }, if leftward { -x } else { x }]
            }
            Orientation::Isometric { .. } => [x + y, x],
            Orientation::Staggered { axis: 0, .. } => [2 * y + i64::from(self.is_shifted(cell)), x],
            Orientation::Staggered { .. } => [y, x],
        }
    }

    /// Where an object's position is on the screen.
    pub fn project(&self, [x, y]: Point) -> Point {
        let Orientation::Isometric { rows } = self.orientation else { return [x, y] };
        let [width, height] = self.cell_size();
        let origin = (f64::from(rows) * width / 2.0).floor();
        [(x - y) * width / height / 2.0 + origin, (x + y) / 2.0]
    }

    /// An object's points as they are drawn, from its position and before its rotation. A box has
    /// four.
    pub fn outline(&self, object: &Object) -> Vec<Point> {
        let origin = self.project([0.0; 2]);
        let projected = |points: &[Point]| -> Vec<Point> {
            points.iter().map(|point| sub(self.project(*point), origin)).collect()
        };
        match &object.shape {
            Shape::Point => vec![[0.0; 2]],
            Shape::Polygon(points) | Shape::Polyline(points) => projected(points),
            Shape::Rectangle | Shape::Ellipse | Shape::Capsule => projected(&corners(object.size)),
            Shape::Text(_) => corners(object.size).into(),
            Shape::Tile(tileset, ..) => {
                let is_isometric = matches!(self.orientation, Orientation::Isometric { .. });
                let [x, y] =
                    tileset.alignment.unwrap_or([if is_isometric { 0.5 } else { 0.0 }, 1.0]);
                corners(object.size)
                    .map(|it| sub(it, [x * object.size[0], y * object.size[1]]))
                    .into()
            }
        }
    }

    /// Where the corners of an image of `image` pixels go, when it is drawn as a tile in a box of
    /// `size` whose bottom left is `foot`.
    pub fn quad(
        &self,
        tileset: &Tileset,
        image: Point,
        flips: Flips,
        foot: Point,
        size: Point,
    ) -> [Point; 4] {
        let mut scale = [0, 1].map(|axis| size[axis] / image[axis]);
        if tileset.keeps_aspect {
            scale = [scale[0].min(scale[1]); 2];
        }
        let is_hexagonal = matches!(self.orientation, Orientation::Staggered { side: Some(_), .. });
        let transposes = flips.diagonal && !is_hexagonal;
        let [width, height] = if transposes { [size[1], size[0]] } else { size };
        let offset = [0, 1].map(|axis| tileset.offset[axis] * scale[axis]);
        let center = add(add(foot, offset), [width / 2.0, -height / 2.0]);
        let sixths = u8::from(flips.diagonal) + 2 * u8::from(flips.third_turn);
        corners([1.0; 2]).map(|corner| {
            let [x, y] = [0, 1].map(|axis| (corner[axis] - 0.5) * image[axis] * scale[axis]);
            let [x, y] = if transposes { [y, x] } else { [x, y] };
            let point =
                [if flips.horizontal { -x } else { x }, if flips.vertical { -y } else { y }];
            let is_turned = is_hexagonal && sixths > 0;
            add(center, if is_turned { turned(point, 60.0 * f64::from(sixths)) } else { point })
        })
    }
}

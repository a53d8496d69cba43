use zerocopy::little_endian::{F32, F64, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{End, Texts, are_finite};
use crate::Error;
use crate::container::{Layout, Name};

const LAYOUT: Layout<3> =
    Layout { name: "tile chunk", magic: *b"FFTC", tags: [*b"RUNS", *b"QUAD", *b"NAME"] };

const ANIMATED: u8 = 1;

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    texture: Name,
    tileset: Name,
    depth: F64,
    quads: End,
}

/// A piece of a 2D map, as textured quads on its actor's XZ plane.
///
/// To draw a map, sort the [runs](TileRun) of all loaded chunks by depth, and blend each over the
/// ones before it. The map's orientation, flips and offsets are already in the quads' corners.
///
/// ```
/// use farfield_content::{TileChunk, TileChunkWriter, TileQuad};
///
/// let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
/// let mut writer = TileChunkWriter::new();
/// writer.run("textures/grass", None, 0.0, [TileQuad::new(corners, [0.0, 0.0, 1.0, 1.0])]);
/// let payload = writer.finish()?;
///
/// for run in TileChunk::parse(&payload)?.runs() {
///     assert_eq!(run.texture(), "textures/grass");
///     assert_eq!(run.quads().next().unwrap().corners(), corners);
/// }
/// # Ok::<(), farfield_content::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TileChunk<'a> {
    rows: &'a [Row],
    quads: &'a [Quad],
    names: &'a str,
}

/// One draw call of a [`TileChunk`]: quads that share a texture and a place in the drawing order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileRun<'a> {
    texture: &'a str,
    tileset: Option<&'a str>,
    depth: f64,
    quads: &'a [Quad],
}

/// A tile or an image, as placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileQuad(Quad);

#[derive(
    Clone, Copy, Debug, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned,
)]
#[repr(C)]
struct Quad {
    corners: [[F32; 2]; 4],
    region: [F32; 4],
    tile: U32,
    cell: [u8; 2],
    flags: u8,
    reserved: u8,
}

impl<'a> TileChunk<'a> {
    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [rows, quads, names] = LAYOUT.split(bytes)?;
        let (rows, quads) = (LAYOUT.table(rows)?, LAYOUT.table(quads)?);
        let chunk = Self { rows, quads, names: LAYOUT.names(names)? };
        chunk.check()?;
        Ok(chunk)
    }

    fn check(&self) -> Result<(), Error> {
        if !End::divide(self.rows, |row| row.quads, self.quads.len()) {
            return Err(LAYOUT.error("its runs do not share out its quads"));
        }
        for (index, row) in self.rows.iter().enumerate() {
            if row.texture.get(self.names).is_none_or(str::is_empty)
                || row.tileset.get(self.names).is_none()
            {
                return Err(LAYOUT.error(format_args!("run {index} has a bad name")));
            }
            if !(0.0..1.0).contains(&row.depth.get()) {
                return Err(LAYOUT.error(format_args!("the depth of run {index} is not in 0..1")));
            }
        }
        let is_sound =
            |quad: &Quad| are_finite(quad.corners.as_flattened()) && are_finite(&quad.region);
        match self.quads.iter().position(|quad| !is_sound(quad)) {
            Some(index) => Err(LAYOUT.error(format_args!("quad {index} is not finite"))),
            None => Ok(()),
        }
    }

    /// The runs, in the order written.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = TileRun<'a>> + use<'a> {
        let Self { rows, quads, names } = *self;
        rows.iter().enumerate().map(move |(index, row)| TileRun {
            texture: row.texture.get(names).unwrap_or_default(),
            tileset: row.tileset.get(names).filter(|name| !name.is_empty()),
            depth: row.depth.get(),
            quads: &quads[End::range(rows, |row| row.quads, index)],
        })
    }

    /// Two for each quad.
    pub fn triangle_count(&self) -> u64 {
        self.quads.len() as u64 * 2
    }
}

impl<'a> TileRun<'a> {
    /// The package name of its [`Texture`](crate::Texture).
    pub fn texture(&self) -> &'a str {
        self.texture
    }

    /// The package name of the [`Tileset`](crate::Tileset) that describes its tiles; `None` for a
    /// plain image. Only animation and game logic need it.
    pub fn tileset(&self) -> Option<&'a str> {
        self.tileset
    }

    /// What to add to its actor's depth: at least 0, and below 1. A greater sum is drawn later, on
    /// top. Runs of equal sums may be drawn in any order.
    pub fn depth(&self) -> f64 {
        self.depth
    }

    /// Its quads, in the order to draw them.
    pub fn quads(&self) -> impl ExactSizeIterator<Item = TileQuad> + Clone + use<'a> {
        self.quads.iter().copied().map(TileQuad)
    }

    /// Its quads as the format stores them, 56 bytes each.
    pub fn quad_bytes(&self) -> &'a [u8] {
        self.quads.as_bytes()
    }
}

impl TileQuad {
    /// Shows `region` of a texture (left, top, right and bottom, from 0 to 1) at these
    /// [corners](Self::corners).
    pub fn new(corners: [[f32; 2]; 4], region: [f32; 4]) -> Self {
        Self(Quad {
            corners: corners.map(|corner| corner.map(F32::new)),
            region: region.map(F32::new),
            tile: 0.into(),
            cell: [0; 2],
            flags: 0,
            reserved: 0,
        })
    }

    /// Says which tile of the run's tileset it shows.
    #[must_use]
    pub fn with_tile(self, id: u32) -> Self {
        Self(Quad { tile: id.into(), ..self.0 })
    }

    /// Says whether its tile has frames.
    #[must_use]
    pub fn with_animated(self, animated: bool) -> Self {
        Self(Quad { flags: if animated { ANIMATED } else { 0 }, ..self.0 })
    }

    /// Sets its [cell](Self::cell).
    #[must_use]
    pub fn with_cell(self, cell: [u8; 2]) -> Self {
        Self(Quad { cell, ..self.0 })
    }

    /// Where the top left, top right, bottom right and bottom left of its image go: X and Z in the
    /// actor's space, in metres. A flipped tile winds the other way, so cull no faces.
    pub fn corners(&self) -> [[f32; 2]; 4] {
        self.0.corners.map(|corner| corner.map(F32::get))
    }

    /// The texture coordinates of its corners. Those of an animated tile show its first frame.
    pub fn uvs(&self) -> [[f32; 2]; 4] {
        corners_of(self.0.region)
    }

    /// Where a point of its image goes, given from (0, 0) at the top left to (1, 1) at the bottom
    /// right. This places the points of a [`TileShape`](crate::TileShape).
    pub fn place(&self, [u, v]: [f32; 2]) -> [f32; 2] {
        let [origin, right, _, down] = self.corners();
        [0, 1].map(|at| origin[at] + u * (right[at] - origin[at]) + v * (down[at] - origin[at]))
    }

    /// The id of its tile, if its run has a tileset.
    pub fn tile(&self) -> u32 {
        self.0.tile.get()
    }

    /// Whether its tile has [frames](crate::Tile::frames).
    pub fn is_animated(&self) -> bool {
        self.0.flags & ANIMATED != 0
    }

    /// Its column and row in the map, counted from those of the chunk's first cell.
    pub fn cell(&self) -> [u8; 2] {
        self.0.cell
    }
}

pub(super) fn corners_of(region: [F32; 4]) -> [[f32; 2]; 4] {
    let [left, top, right, bottom] = region.map(F32::get);
    [[left, top], [right, top], [right, bottom], [left, bottom]]
}

/// Writes a [`TileChunk`]. Its package should depend on every texture and tileset that it names.
#[derive(Debug, Default)]
pub struct TileChunkWriter {
    rows: Vec<Row>,
    quads: Vec<Quad>,
    names: Texts,
}

impl TileChunkWriter {
    /// With no runs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a run. The arguments are as [`TileRun`] gives them.
    pub fn run(
        &mut self,
        texture: &str,
        tileset: Option<&str>,
        depth: f64,
        quads: impl IntoIterator<Item = TileQuad>,
    ) -> &mut Self {
        self.quads.extend(quads.into_iter().map(|quad| quad.0));
        self.rows.push(Row {
            texture: self.names.add(texture),
            tileset: self.names.add(tileset.unwrap_or_default()),
            depth: depth.into(),
            quads: End::of(&self.quads),
        });
        self
    }

    /// The payload, unless [`TileChunk::parse`] would refuse it.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        if self.names.overflowed {
            return Err(LAYOUT.error("its names are too long"));
        }
        let names = &self.names.all;
        TileChunk { rows: &self.rows, quads: &self.quads, names }.check()?;
        Ok(LAYOUT.join([&[self.rows.as_bytes()], &[self.quads.as_bytes()], &[names.as_bytes()]]))
    }
}

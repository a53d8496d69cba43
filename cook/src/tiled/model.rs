//! What Tiled's files say, in pixels with y down, once templates and groups have been applied.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::grid::Grid;
use super::properties::Properties;

/// The side of a chunk, in cells.
pub(super) const CHUNK: i64 = 16;

/// The chunks of a layer that hold a tile, by their column and row. Each has its cells row by row,
/// as global ids with Tiled's flags; 0 is an empty cell.
pub(super) type Cells = BTreeMap<[i64; 2], Box<[u32; (CHUNK * CHUNK) as usize]>>;

pub(super) struct Map {
    pub grid: Grid,
    /// In cells; `None` if it is infinite.
    pub size: Option<[u32; 2]>,
    pub class: Option<String>,
    pub properties: Properties,
    pub background: Option<[u8; 4]>,
    pub parallax_origin: [f64; 2],
    pub tilesets: Tilesets,
    /// From the bottom up. A group comes before its members.
    pub layers: Vec<Layer>,
}

/// Each with its first global id, which rise.
#[derive(Default)]
pub(super) struct Tilesets(pub Vec<(u32, Arc<Tileset>)>);

/// Of a layer or an object. Merging two versions of a map can leave several with one number.
#[derive(Clone, Copy, Default)]
pub(super) struct Id {
    pub number: u32,
    /// How many before it have that number.
    pub repeat: u32,
}

pub(super) struct Layer {
    pub id: Id,
    pub name: String,
    pub class: Option<String>,
    pub properties: Properties,
    /// Its group, as a position among the map's layers.
    pub group: Option<usize>,
    pub style: Style,
    pub content: Content,
}

/// How a layer is drawn, with the effect of its groups.
#[derive(Clone)]
pub(super) struct Style {
    pub offset: [f64; 2],
    pub parallax: [f64; 2],
    /// Tint and opacity.
    pub color: [f64; 4],
    pub visible: bool,
    pub blend: Option<String>,
}

pub(super) enum Content {
    Tiles(Cells),
    Objects {
        objects: Vec<Object>,
        top_down: bool,
    },
    Image {
        image: Image,
        repeat: [bool; 2],
    },
    /// An image layer with no image.
    Nothing,
    Group,
}

#[derive(Clone, Default)]
pub(super) struct Object {
    pub id: Id,
    pub name: String,
    pub class: Option<String>,
    pub position: [f64; 2],
    pub size: [f64; 2],
    /// Clockwise, in degrees.
    pub rotation: f64,
    pub hidden: bool,
    pub opacity: Option<f64>,
    pub shape: Shape,
    pub properties: Arc<Properties>,
    /// Those of its template.
    pub borrowed: Arc<Properties>,
}

#[derive(Clone, Default)]
pub(super) enum Shape {
    #[default]
    Rectangle,
    Ellipse,
    Capsule,
    Point,
    Polygon(Arc<[[f64; 2]]>),
    Polyline(Arc<[[f64; 2]]>),
    Text(Arc<Properties>),
    Tile(Arc<Tileset>, u32, Flips),
}

/// The four highest bits of a global id.
#[derive(Clone, Copy, Default)]
pub(super) struct Flips {
    pub horizontal: bool,
    pub vertical: bool,
    /// On a hexagonal map, a turn of 60 degrees.
    pub diagonal: bool,
    /// On a hexagonal map, a turn of 120 degrees.
    pub third_turn: bool,
}

#[derive(Default)]
pub(super) struct Tileset {
    /// Tells it from the others of one import.
    pub number: usize,
    /// What its packages are named after.
    pub label: String,
    pub name: String,
    pub class: String,
    pub properties: Properties,
    pub tile_size: [u32; 2],
    pub margin: u32,
    pub spacing: u32,
    /// As it was when it was saved.
    pub columns: Option<u32>,
    pub offset: [f64; 2],
    /// The point of a tile object that its position gives, from 0 to 1.
    pub alignment: Option<[f64; 2]>,
    /// Whether a tile is drawn at the size of the map's cells, not at its own.
    pub fills_cell: bool,
    pub keeps_aspect: bool,
    /// The cell in which collision shapes were drawn, if it was an isometric one.
    pub isometric_cell: Option<[u32; 2]>,
    /// `None` for a collection of images.
    pub sheet: Option<Image>,
    /// Only those that the file describes.
    pub tiles: BTreeMap<u32, Tile>,
}

#[derive(Default)]
pub(super) struct Tile {
    pub class: Option<String>,
    pub properties: Properties,
    pub image: Option<Image>,
    /// The left, top, width and height of the part of `image` that it shows.
    pub part: Option<[u32; 4]>,
    /// Tiles and milliseconds.
    pub frames: Vec<(u32, u32)>,
    pub shapes: Vec<Object>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Image {
    pub source: ImageSource,
    /// The colour that stands for no pixel.
    pub key: Option<[u8; 4]>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ImageSource {
    File(PathBuf),
    Embedded(Arc<[u8]>),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.repeat {
            0 => write!(f, "{}", self.number),
            repeat => write!(f, "{}.{repeat}", self.number),
        }
    }
}

impl Flips {
    /// The global id without its flags, and those.
    pub fn split(gid: u32) -> (u32, Self) {
        let [horizontal, vertical, diagonal, third_turn] =
            [31, 30, 29, 28].map(|bit| gid >> bit & 1 == 1);
        (gid & 0x0fff_ffff, Self { horizontal, vertical, diagonal, third_turn })
    }
}

impl Tilesets {
    /// The position of the tileset of a global id without flags, and the tile's id in it.
    pub fn find(&self, gid: u32) -> Option<(usize, u32)> {
        let index = self.0.partition_point(|(first, _)| *first <= gid).checked_sub(1)?;
        Some((index, gid - self.0[index].0))
    }
}

impl Default for Style {
    fn default() -> Self {
        Self { offset: [0.0; 2], parallax: [1.0; 2], color: [1.0; 4], visible: true, blend: None }
    }
}

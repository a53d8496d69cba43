//! The keys of a `world.toml`. Spans are kept wherever a value can be wrong in more than its type.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

use crate::CookError;
use crate::options::DetailOptions;

pub type Text = Spanned<String>;
pub type Vector = Exactly<3>;

/// A finite number.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Finite(pub f64);

impl TryFrom<f64> for Finite {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if number.is_finite() {
            Ok(Self(number))
        } else {
            Err(format!("expected a finite number, not {number}"))
        }
    }
}

/// A finite number above 0.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Finite")]
pub struct Length(pub f64);

impl TryFrom<Finite> for Length {
    type Error = String;

    fn try_from(Finite(number): Finite) -> Result<Self, String> {
        if number > 0.0 {
            Ok(Self(number))
        } else {
            Err(format!("expected a number above 0, not {number}"))
        }
    }
}

/// In metres per kilometre.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct ProxyError(pub f64);

impl TryFrom<f64> for ProxyError {
    type Error = CookError;

    fn try_from(error: f64) -> Result<Self, CookError> {
        let options = DetailOptions { proxy_error: Some(error), ..DetailOptions::default() };
        options.check().map(|()| Self(error))
    }
}

/// `N` finite numbers. A plain array would ignore any more.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<Finite>")]
pub struct Exactly<const N: usize>(pub [f64; N]);

impl<const N: usize> TryFrom<Vec<Finite>> for Exactly<N> {
    type Error = String;

    fn try_from(numbers: Vec<Finite>) -> Result<Self, String> {
        let wrong = |numbers: Vec<Finite>| format!("expected {N} numbers, not {}", numbers.len());
        <[Finite; N]>::try_from(numbers)
            .map(|numbers| Self(numbers.map(|number| number.0)))
            .map_err(wrong)
    }
}

/// A quaternion, written as one or as degrees about X, then Y, then Z.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<Finite>")]
pub struct Rotation(pub [f64; 4]);

impl TryFrom<Vec<Finite>> for Rotation {
    type Error = &'static str;

    fn try_from(numbers: Vec<Finite>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [x, y, z] => {
                let [(sx, cx), (sy, cy), (sz, cz)] =
                    [x, y, z].map(|degrees| (degrees.0.to_radians() / 2.0).sin_cos());
                Ok(Self([
                    sx * cy * cz - cx * sy * sz,
                    cx * sy * cz + sx * cy * sz,
                    cx * cy * sz - sx * sy * cz,
                    cx * cy * cz + sx * sy * sz,
                ]))
            }
            [x, y, z, w] if numbers.iter().any(|number| number.0 != 0.0) => {
                Ok(Self([x.0, y.0, z.0, w.0]))
            }
            _ => {
                Err("expected 3 angles in degrees, or a quaternion [x, y, z, w] that is not all 0")
            }
        }
    }
}

/// One factor, or one for each axis.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a number, or 3 numbers")]
pub enum Scale {
    Uniform(Finite),
    Axes(Vector),
}

/// A list, with an error that says how to write one.
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Items<T> {
            type Value = List<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(
                    "a list: [a, b] for values, or double brackets, as in [[maps]], for tables",
                )
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<List<T>, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(List)
            }
        }
        deserializer.deserialize_seq(Items(PhantomData))
    }
}

macro_rules! tables {
    ($($item:item)+) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        $item
    )+};
}

macro_rules! words {
    ($($item:item)+) => {$(
        #[derive(Clone, Copy, PartialEq, Deserialize)]
        #[serde(rename_all = "snake_case")]
        $item
    )+};
}

words! {
    pub enum Load {
        Always,
        Range,
        Manual,
    }

    pub enum Target {
        Loaded,
        Visible,
    }

    pub enum LayerState {
        Unloaded,
        Loaded,
        Active,
    }
}

tables! {
    pub struct World {
        pub maps: List<Spanned<Map>>,
        pub templates: List<Spanned<Scene>>,
    }

    pub struct Map {
        pub script: Option<Text>,
        pub name: Option<Text>,
        pub persistent: Option<Text>,
        pub cell_size: Option<Length>,
        pub proxies: Option<bool>,
        pub proxy_error: Option<ProxyError>,
        pub horizon: Option<Length>,
        pub settings: Settings,
        pub layers: BTreeMap<Text, LayerState>,
        pub scenes: List<Spanned<Scene>>,
        pub levels: List<Spanned<Level>>,
        pub volumes: List<Spanned<Volume>>,
        pub composition: Option<Spanned<Composition>>,
    }

    pub struct Settings {
        pub gravity: Option<Vector>,
        pub kill_height: Option<Finite>,
        pub metres_per_unit: Option<Length>,
        pub game_mode: Option<String>,
        pub default_range: Option<Length>,
    }

    pub struct Scene {
        pub name: Option<Text>,
        pub file: Option<Text>,
        pub translation: Option<Vector>,
        pub rotation: Option<Rotation>,
        pub scale: Option<Scale>,
    }

    pub struct Level {
        pub script: Option<Text>,
        pub name: Option<Text>,
        pub file: Option<Text>,
        pub files: List<Text>,
        pub translation: Option<Vector>,
        pub rotation: Option<Rotation>,
        pub scale: Option<Scale>,
        pub id_prefix: Option<String>,
        pub load: Option<Load>,
        pub range: Option<Spanned<Length>>,
        pub ignore_height: bool,
        pub priority: i16,
        pub blocking: bool,
        pub layers: List<Text>,
        pub stands_in_for: List<Text>,
    }

    pub struct Volume {
        pub name: Option<Text>,
        #[serde(rename = "box")]
        pub cuboid: Option<Spanned<Cuboid>>,
        pub sphere: Option<Spanned<Sphere>>,
        pub convex: Option<Spanned<Vec<Vector>>>,
        pub levels: List<Text>,
        pub target: Option<Target>,
        pub blocking: bool,
        pub enabled: Option<bool>,
    }

    pub struct Cuboid {
        pub min: Option<Vector>,
        pub max: Option<Vector>,
        pub center: Option<Vector>,
        pub size: Option<Vector>,
        pub rotation: Option<Rotation>,
    }

    pub struct Sphere {
        pub center: Option<Vector>,
        pub radius: Option<Length>,
    }

    pub struct Composition {
        pub folder: Option<Text>,
        pub tile_size: Option<Length>,
        pub distance_layers: BTreeMap<Text, DistanceLayer>,
        pub tiles: BTreeMap<Text, Tile>,
    }

    pub struct DistanceLayer {
        pub range: Option<Spanned<Length>>,
        pub ignore_height: bool,
        pub manual: bool,
        pub lod_distances: Option<Spanned<Vec<Length>>>,
    }

    pub struct Tile {
        pub script: Option<Text>,
        pub file: Option<Text>,
        pub offset: Option<Vector>,
        pub parent: Option<Text>,
        pub distance_layer: Option<Text>,
        pub lods: Option<Vec<Text>>,
        pub lod_distances: Option<Spanned<Vec<Length>>>,
        pub priority: i16,
        pub blocking: bool,
        pub layers: List<Text>,
    }
}

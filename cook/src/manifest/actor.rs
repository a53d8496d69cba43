//! The lines of a manifest that are actors.

use farfield_streaming::Aabb;
use farfield_world::Transform;
use serde_json::{Map, Value as Json};

use super::line::{Line, at};
use crate::error::{CookError, Result, ensure};
use crate::scene::{Properties, Role, STREAMING_KEYS, Traits, VOLUME_KEYS, from_json};
use crate::text::composed;
use crate::world_toml::{Exactly, Length, transform};

const KEYS: [&str; 11] = [
    "name",
    "parent",
    "translation",
    "rotation",
    "scale",
    "matrix",
    "bounds",
    "local_bounds",
    "assets",
    "proxy",
    "properties",
];

pub(super) struct Actor {
    pub line: usize,
    pub name: String,
    pub parent: Option<String>,
    pub local: Transform,
    pub local_bounds: Option<Aabb>,
    pub assets: Vec<String>,
    pub proxy: Option<Proxy>,
    pub traits: Traits,
}

/// What an actor looks like from afar.
pub(super) struct Proxy {
    pub assets: Vec<String>,
    pub range: Option<f64>,
}

impl Actor {
    pub fn read(mut line: Line, number: usize) -> Result<Self> {
        line.only(&[&KEYS, &STREAMING_KEYS, &VOLUME_KEYS])?;
        for (key, needs) in [("load", "level"), ("layer_state", "layer")]
            .into_iter()
            .chain(VOLUME_KEYS.map(|key| (key, "volume")))
        {
            ensure!(!line.has(key) || line.has(needs), "`{key}` has no effect without `{needs}`");
        }
        ensure!(line.has("id") || line.has("name"), "an actor needs an `id` or a `name`");
        let name = line.take::<String>("name")?;
        let parent = match line.take("parent")? {
            Some(Json::String(parent)) => Some(parent),
            Some(Json::Number(parent)) => Some(parent.to_string()),
            Some(_) => return Err(at("parent", "expected an id or a name")),
            None => None,
        };
        let (local, assets) = (place(&mut line)?, line.names("assets")?);
        let (scene_bounds, local_bounds) = (line.bounds("bounds")?, line.bounds("local_bounds")?);
        let has_one = scene_bounds.is_none() || local_bounds.is_none();
        ensure!(has_one, "give `bounds` or `local_bounds`, not both");
        let proxy = line.take("proxy")?.map(Proxy::read).transpose();
        let proxy = proxy.map_err(|error| at("proxy", error))?;
        let own: Map<String, Json> = line.take("properties")?.unwrap_or_default();

        let is_volume = line.has("volume");
        let mut traits = traits(properties(&line.rest()))?;
        ensure!(is_volume == traits.volume.is_some(), "`volume`: expected the names of levels");
        ensure!(!(traits.mobile && proxy.is_some()), "a `mobile` actor can have no `proxy`");
        ensure!(
            !(traits.mobile && traits.manager),
            "a `manager` has no place, so it cannot be `mobile`"
        );
        traits.properties.retain(|key, _| key == "script");
        traits.properties.extend(properties(&own));
        traits.scene_bounds = scene_bounds;
        let name = composed(name.as_ref().or(traits.key.as_ref()).map_or("", String::as_str));
        Ok(Self { line: number, name, parent, local, local_bounds, assets, proxy, traits })
    }
}

impl Proxy {
    fn read(mut line: Line) -> Result<Self> {
        line.only(&[&["assets", "range"]])?;
        let assets = line.names("assets")?;
        ensure!(!assets.is_empty(), "it needs `assets`");
        Ok(Self { assets, range: line.take::<Length>("range")?.map(|range| range.0) })
    }
}

fn place(line: &mut Line) -> Result<Transform> {
    let Some(matrix) = line.take::<Exactly<16>>("matrix")? else {
        return Ok(transform(
            line.take("translation")?,
            line.take("rotation")?,
            line.take("scale")?,
        ));
    };
    let other = ["translation", "rotation", "scale"].into_iter().find(|key| line.has(key));
    ensure!(other.is_none(), "give `matrix` or `{}`, not both", other.unwrap_or_default());
    crate::scene::from_matrix(&matrix.0).map_err(|error| at("matrix", error))
}

fn properties(json: &Map<String, Json>) -> Properties {
    json.iter().map(|(key, value)| (key.clone(), from_json(value))).collect()
}

/// A program wrote the manifest, so a value that an editor would get a warning for is an error.
fn traits(keys: Properties) -> Result<Traits> {
    let mut fault: Option<CookError> = None;
    let traits = Traits::new(keys, Role::Plain, |key, expected| {
        fault.get_or_insert_with(|| at(key, format_args!("expected {expected}")));
    });
    fault.map_or(Ok(traits), Err)
}

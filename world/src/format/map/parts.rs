//! The small records of a map, each with its writer beside its reader.

use farfield_streaming::{Form, LayerId, LayerState, LevelId, Rule, Shape, Target, Volume};

use crate::data::Settings;
use crate::format::wire::{Reader, Writer};
use crate::format::{FormatError, require};

const LAYER_STATES: [LayerState; 3] =
    [LayerState::Unloaded, LayerState::Loaded, LayerState::Active];

pub(super) fn write_settings(out: &mut Writer, settings: &Settings) {
    out.point(settings.gravity());
    out.option(settings.kill_height(), Writer::f64);
    out.f64(settings.metres_per_unit());
    out.option(settings.game_mode(), Writer::str);
    out.f64(settings.default_range());
}

pub(super) fn read_settings(reader: &mut Reader) -> Result<Settings, FormatError> {
    let mut settings = Settings::default().with_gravity(reader.point()?);
    if let Some(height) = reader.option(Reader::f64)? {
        settings = settings.with_kill_height(height);
    }
    settings = settings.with_metres_per_unit(reader.f64()?);
    if let Some(mode) = reader.option(Reader::str)? {
        settings = settings.with_game_mode(mode);
    }
    settings = settings.with_default_range(reader.f64()?);
    settings.check().map_err(FormatError::damaged)?;
    Ok(settings)
}

pub(crate) fn write_layer(out: &mut Writer, name: &str, state: LayerState) {
    out.str(name);
    out.u8(LAYER_STATES.iter().position(|&known| known == state).expect("a known state") as u8);
}

pub(crate) fn read_layer(reader: &mut Reader) -> Result<(String, LayerState), FormatError> {
    let name = reader.str()?;
    let state = LAYER_STATES.get(usize::from(reader.u8()?));
    Ok((name.into(), *state.ok_or_else(|| FormatError::damaged("a layer's state is unknown"))?))
}

pub(crate) fn write_rule(out: &mut Writer, rule: &Rule) {
    match rule.range() {
        None if rule.is_always() => out.u8(0),
        None if rule.is_manual() => out.u8(1),
        None => out.u8(2),
        Some(range) => {
            out.u8(3);
            out.f64(range);
        }
    }
    out.bool(rule.ignores_height());
    out.bool(rule.blocks());
    out.i16(rule.priority());
    out.count(rule.layers().len());
    rule.layers().iter().for_each(|layer| out.u16(layer.index()));
}

pub(crate) fn read_rule(reader: &mut Reader, layers: usize) -> Result<Rule, FormatError> {
    let rule = match reader.u8()? {
        0 => Rule::always(),
        1 => Rule::manual(),
        2 => Rule::distance(),
        3 => Rule::within(reader.f64()?),
        _ => return Err(FormatError::damaged("a rule is of an unknown type")),
    };
    let mut rule = rule
        .with_ignore_height(reader.bool()?)
        .with_blocking(reader.bool()?)
        .with_priority(reader.i16()?);
    for _ in 0..reader.count(2)? {
        let layer = LayerId::from_index(reader.u16()?);
        let in_order = rule.layers().last().is_none_or(|&last| last < layer);
        require(in_order && usize::from(layer.index()) < layers, "a layer is out of range")?;
        rule = rule.with_layer(layer);
    }
    rule.check().map_err(FormatError::damaged)?;
    Ok(rule)
}

pub(super) fn write_volume(out: &mut Writer, volume: &Volume) {
    match volume.shape().form() {
        Form::Aabb(bounds) => {
            out.u8(0);
            out.bounds(&bounds);
        }
        Form::Cuboid { center, half_size, rotation } => {
            out.u8(1);
            out.point(center);
            out.point(half_size);
            rotation.into_iter().for_each(|number| out.f64(number));
        }
        Form::Sphere { center, radius } => {
            out.u8(2);
            out.point(center);
            out.f64(radius);
        }
        Form::Convex(points) => {
            out.u8(3);
            out.count(points.len());
            points.iter().for_each(|&point| out.point(point));
        }
        other => unreachable!("the map format has no record for {other:?}"),
    }
    out.bool(volume.target() == Target::LoadedVisible);
    out.bool(volume.blocks());
    out.bool(volume.is_enabled());
    out.count(volume.levels().len());
    volume.levels().iter().for_each(|level| out.u32(level.index()));
}

pub(super) fn read_volume(reader: &mut Reader, levels: u32) -> Result<Volume, FormatError> {
    let shape = match reader.u8()? {
        0 => Shape::aabb(reader.bounds()?),
        1 => {
            let (center, half_size, [x, y, z]) =
                (reader.point()?, reader.point()?, reader.point()?);
            Shape::cuboid(center, half_size, [x, y, z, reader.f64()?])
        }
        2 => Shape::sphere(reader.point()?, reader.f64()?),
        3 => {
            let points = (0..reader.count(24)?).map(|_| reader.point());
            Shape::convex(&points.collect::<Result<Vec<_>, _>>()?)
        }
        _ => return Err(FormatError::damaged("a shape is of an unknown type")),
    };
    let target = if reader.bool()? { Target::LoadedVisible } else { Target::LoadedNotVisible };
    let mut volume = Volume::new(shape.map_err(FormatError::damaged)?)
        .with_target(target)
        .with_blocking(reader.bool()?)
        .with_enabled(reader.bool()?);
    for _ in 0..reader.count(4)? {
        volume = volume.with_level(read_level(reader, levels)?);
    }
    Ok(volume)
}

pub(super) fn read_level(reader: &mut Reader, levels: u32) -> Result<LevelId, FormatError> {
    let level = reader.u32()?;
    require(level < levels, "a level is out of range")?;
    Ok(LevelId::from_index(level))
}

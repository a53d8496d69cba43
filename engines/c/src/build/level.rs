//! Levels, settings and volumes, as C describes them.

use farfield::build::{LevelDef, VolumeDef};
use farfield::{ActorDef, ActorId, Settings};

use super::*;
use crate::defs::*;

/// What holds for a whole world.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_settings_desc {
    /// `sizeof(farfield_settings_desc)`.
    pub size: usize,
    /// The range in metres of levels that state none; by default 500.
    pub default_range: f64,
    /// Three numbers, in metres per second squared; by default 9.81 downward.
    pub gravity: *const f64,
    /// The height below which an actor is reported as fallen; by default there is none.
    pub kill_height: *const f64,
    /// The size of the engine's unit, for its own use; by default 1.
    pub metres_per_unit: f64,
    /// The name of the game mode that the map asks for.
    pub game_mode: *const c_char,
}

sized!(farfield_settings_desc, game_mode);

/// `None` for null.
pub(super) unsafe fn settings(
    from: *const farfield_settings_desc,
) -> Result<Option<Settings>, Failure> {
    let (desc, mut it) = (descriptor(from)?, Settings::default());
    if !desc.gravity.is_null() {
        it = it.with_gravity(*one(desc.gravity.cast(), "gravity")?);
    }
    if !desc.kill_height.is_null() {
        it = it.with_kill_height(*one(desc.kill_height, "kill_height")?);
    }
    it = non_zero(desc.default_range).into_iter().fold(it, Settings::with_default_range);
    it = non_zero(desc.metres_per_unit).into_iter().fold(it, Settings::with_metres_per_unit);
    it = optional_text(desc.game_mode, "game_mode")?.into_iter().fold(it, Settings::with_game_mode);
    Ok((!from.is_null()).then_some(it))
}

pub(super) unsafe fn actor_defs(
    from: *const farfield_actor_desc,
    count: usize,
) -> Result<Vec<ActorDef>, Failure> {
    descriptors(from, count, "actors")?.iter().map(|actor| actor.def()).collect()
}

/// A level of a draft, or a template.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_level_desc {
    /// `sizeof(farfield_level_desc)`.
    pub size: usize,
    /// It may have folders, and differs from the map's other levels in more than case. Required.
    pub name: *const c_char,
    /// Its actors. In a draft, more join it by naming it as their `level`.
    pub actors: *const farfield_actor_desc,
    /// How many actors are listed.
    pub actor_count: usize,
    /// When it is wanted; by default within the map's range.
    pub rule: *const farfield_rule_desc,
    /// The bounds that streaming measures to; by default those of its content.
    pub bounds: farfield_box,
    /// The data layers that it is in.
    pub layers: *const *const c_char,
    /// How many layers it is in.
    pub layer_count: usize,
    /// The levels that it is a reduced version of. It is shown while they are not.
    pub stands_in_for: *const *const c_char,
    /// How many levels it stands in for.
    pub stands_in_for_count: usize,
    /// Gives it a settings actor. Only the map's own settings take effect.
    pub settings: *const farfield_settings_desc,
}

sized!(farfield_level_desc, settings);

impl farfield_level_desc {
    pub(super) unsafe fn def(&self) -> Result<LevelDef, Failure> {
        let name = text(self.name, "name")?;
        self.named(name).map_err(|why| why.about(format_args!("level {name:?}")))
    }

    unsafe fn named(&self, name: &str) -> Result<LevelDef, Failure> {
        let mut def = LevelDef::new(name).actors(actor_defs(self.actors, self.actor_count)?);
        if let Some(rule) = descriptor(self.rule)?.rule()? {
            def = match rule.range() {
                _ if rule.is_always() => def.always_loaded(),
                _ if rule.is_manual() => def.manual(),
                range => range.into_iter().fold(def, LevelDef::range),
            };
            def = def.priority(rule.priority()).blocking(rule.blocks());
            def = def.ignore_height(rule.ignores_height());
        }
        if let Some(bounds) = non_zero(self.bounds) {
            def = def.bounds(bounds.aabb("bounds")?);
        }
        let layers = texts(self.layers, self.layer_count, "layers")?;
        let finer = texts(self.stands_in_for, self.stands_in_for_count, "stands_in_for")?;
        def = layers.into_iter().fold(def, LevelDef::layer);
        def = finer.into_iter().fold(def, LevelDef::stands_in_for);
        Ok(settings(self.settings)?.into_iter().fold(def, LevelDef::settings))
    }
}

/// A region of a map that asks for levels while a viewer is inside it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_draft_volume_desc {
    /// `sizeof(farfield_draft_volume_desc)`.
    pub size: usize,
    /// By which game code finds it. Required.
    pub name: *const c_char,
    /// Where it is. Required.
    pub shape: *const farfield_shape_desc,
    /// What it asks of its levels.
    pub target: MaybeUninit<farfield_target>,
    /// A flush is due while a viewer is inside and its levels are not there.
    pub blocking: MaybeUninit<bool>,
    /// It starts switched off.
    pub disabled: MaybeUninit<bool>,
    /// The full names of the levels that it asks for.
    pub levels: *const *const c_char,
    /// How many levels it asks for.
    pub level_count: usize,
}

sized!(farfield_draft_volume_desc, level_count);

impl farfield_draft_volume_desc {
    pub(super) unsafe fn def(&self) -> Result<VolumeDef, Failure> {
        let name = text(self.name, "name")?;
        self.named(name).map_err(|why| why.about(format_args!("volume {name:?}")))
    }

    unsafe fn named(&self, name: &str) -> Result<VolumeDef, Failure> {
        if self.shape.is_null() {
            return Err(Failure::invalid("`shape` is null"));
        }
        let def = VolumeDef::new(name, descriptor(self.shape)?.shape()?)
            .target(choice(self.target, "target")?.into())
            .blocking(flag(self.blocking))
            .enabled(!flag(self.disabled));
        Ok(texts(self.levels, self.level_count, "levels")?.into_iter().fold(def, VolumeDef::level))
    }
}

/// Tells one of several siblings of the same name from the others. The fingerprint should hold
/// what is particular to it, such as its place, and never its position in a list.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_id_distinguished(
    id: u64,
    fingerprint: *const c_void,
    byte_count: usize,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        let out = output(out_id, "out_id")?;
        let fingerprint = bytes(fingerprint, byte_count, "fingerprint")?;
        *out = ActorId::from_bits(id).distinguished(fingerprint).to_bits();
        Ok(())
    })
}

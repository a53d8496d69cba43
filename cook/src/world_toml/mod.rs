//! A `world.toml` to a [`Plan`]. Every fault in it is found here, where its line is known.

mod composition;
mod levels;
mod schema;
mod volumes;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use farfield_streaming::LayerState;
use farfield_world::build::LevelDef;
use farfield_world::{ActorDef, ActorId, Settings, Transform};
use rustc_hash::{FxHashMap, FxHashSet};
use toml::Spanned;

use self::levels::Levels;
pub(crate) use self::schema::{Exactly, Length, Vector};
use self::schema::{Rotation, Scale, Text};
use crate::error::{CookError, CookErrorKind, Result};
use crate::files::{self, folder_of};
use crate::job::Job;
use crate::plan::{MapPlan, Plan, Source};
use crate::scene::{IdScope, LEVEL_SCRIPT};
use crate::text::{self, folded, suggestion};

/// A map's name and a level's must fit in one package name together.
const NAME_BYTES: usize = 255;

type Span = Range<usize>;

pub(crate) fn read(job: &mut Job, path: &Path) -> Result<Plan> {
    let bytes = files::read(path, u64::MAX, |_| Ok(()))?;
    let text = text::decode(&bytes).map_err(|error| error.in_file(path))?;
    // TOML knows LF and CRLF, but not a bare CR.
    let text = text.trim_end_matches('\x1a').replace("\r\n", "\n").replace('\r', "\n");
    let mut reader = Reader { path, text: &text, job, missing: Vec::new() };
    let world = toml::from_str(&text).map_err(|error| reader.explain(&error))?;
    let plan = reader.world(&world)?;
    reader.missing.into_iter().reduce(|all, next| all.and(&next)).map_or(Ok(plan), Err)
}

struct Reader<'a, 'b> {
    path: &'a Path,
    text: &'a str,
    job: &'a mut Job<'b>,
    /// Files that are not there, to be listed together.
    missing: Vec<CookError>,
}

impl Reader<'_, '_> {
    fn locate(&self, span: Span, error: CookError) -> CookError {
        error.in_file(self.path).at_line(text::line_at(self.text.as_bytes(), span.start))
    }

    fn fail(&self, span: Span, message: impl Display) -> CookError {
        self.locate(span, CookError::invalid(message))
    }

    fn explain(&self, error: &toml::de::Error) -> CookError {
        let message = error.message();
        // serde's wording quotes the wrong name first, then those that it expected.
        let mut quoted = message.split('`').skip(1).step_by(2);
        let mut message = match quoted.next() {
            Some(key) if message.starts_with("unknown field") => {
                format!("unknown key `{key}`{}", suggestion(key, quoted))
            }
            Some(word) if message.starts_with("unknown variant") => {
                format!("unknown value `{word}`{}", suggestion(word, quoted))
            }
            _ => message
                .replace("expected f64", "expected a number")
                .replace("i16", "a whole number within ±32767"),
        };
        if message.contains("escape") || message.contains("unicode value") {
            message += "; write a path with / or in 'single quotes'";
        }
        let span = error.span().unwrap_or_default();
        let line = self.text.lines().nth(text::line_at(self.text.as_bytes(), span.start) - 1);
        let mut code = line.unwrap_or_default().chars().take_while(|c| *c != '#');
        if let Some(stray) =
            code.find(|c| matches!(c, '\u{a0}' | '\u{200b}' | '“' | '”' | '‘' | '’'))
        {
            message += &format!(
                "; the line has U+{:04X}, which is no plain space or quote",
                u32::from(stray)
            );
        }
        self.fail(span, message)
    }

    fn world(&mut self, world: &schema::World) -> Result<Plan> {
        if world.maps.0.is_empty() && world.templates.0.is_empty() {
            return Err(self.fail(0..0, "there is nothing to cook; add a [[maps]] table"));
        }
        let (mut plan, mut maps, mut templates) =
            (Plan::default(), Names::default(), Names::default());
        for map in &world.maps.0 {
            let name = self.need(&map.get_ref().name, map, "a map needs a `name`")?;
            maps.add(self, "map", name)?;
            plan.maps.push(self.map(name.get_ref(), map.get_ref())?);
        }
        for template in &world.templates.0 {
            let (name, source) = self.scene(template)?;
            templates.add(self, "template", &name)?;
            plan.templates
                .push((name.into_inner(), vec![Source { scope: IdScope::default(), ..source }]));
        }
        Ok(plan)
    }

    fn map(&mut self, name: &str, map: &schema::Map) -> Result<MapPlan> {
        let mut plan = MapPlan::new(name);
        plan.cell_size = map.cell_size.map(|size| size.0);
        plan.detail.proxies = map.proxies;
        plan.detail.horizon = map.horizon.map(|horizon| horizon.0);
        plan.detail.proxy_error = map.proxy_error.map(|error| error.0);
        plan.settings = settings(&map.settings);
        plan.default_range = map.settings.default_range.map(|range| range.0);
        let mut layers = Names::default();
        for (name, state) in &map.layers {
            layers.add(self, "data layer", name)?;
            let state = match state {
                schema::LayerState::Unloaded => LayerState::Unloaded,
                schema::LayerState::Loaded => LayerState::Loaded,
                schema::LayerState::Active => LayerState::Active,
            };
            plan.layers.push((name.to_string(), state));
        }
        plan.def = plan.def.persistent(scripted(LevelDef::new("persistent"), map.script.as_ref()));
        if let Some(file) = &map.persistent {
            let scope = IdScope { root: Some("persistent".to_owned()), key_prefix: String::new() };
            plan.persistent =
                vec![Source { path: self.file(file)?, transform: Transform::IDENTITY, scope }];
        }

        let mut levels = Levels::default();
        for level in &map.levels.0 {
            self.level(level, &layers, &mut levels)?;
        }
        if let Some(composition) = &map.composition {
            self.composition(composition, &layers, &mut levels)?;
        }
        // Scenes and levels begin their actors' paths with their names, so they share one set of
        // them.
        let mut scenes = Names::default();
        for scene in &map.scenes.0 {
            let (name, source) = self.scene(scene)?;
            scenes.add(self, "scene", &name)?;
            if levels.names.find(name.get_ref()).is_some() || folded(name.get_ref()) == "persistent"
            {
                return Err(self.fail(
                    name.span(),
                    format_args!("a level is called `{name}` too; set another `name`"),
                ));
            }
            plan.scenes.push(source);
        }

        let (mut volumes, mut served) = (Names::default(), FxHashSet::default());
        for volume in &map.volumes.0 {
            let def =
                self.volume(volume, &mut volumes, &levels.names, &mut served, &mut plan.served)?;
            plan.def = plan.def.volume(def);
        }
        plan.levels = self.link(levels, &served)?;
        Ok(plan)
    }

    /// A scene or a template, with its name.
    fn scene(&mut self, table: &Spanned<schema::Scene>) -> Result<(Text, Source)> {
        let scene = table.get_ref();
        let file = self.need(&scene.file, table, "a scene or a template needs a `file`")?;
        let name = scene.name.clone().unwrap_or_else(|| stem(file));
        let key_prefix = scene.name.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
        let scope = IdScope { root: Some(name.get_ref().clone()), key_prefix };
        let transform = transform(scene.translation, scene.rotation, scene.scale);
        Ok((name, Source { path: self.file(file)?, transform, scope }))
    }

    fn need<'v, T, U>(
        &self,
        value: &'v Option<T>,
        table: &Spanned<U>,
        message: &str,
    ) -> Result<&'v T> {
        value.as_ref().ok_or_else(|| self.fail(table.span(), message))
    }

    fn file(&mut self, reference: &Text) -> Result<PathBuf> {
        self.file_in(folder_of(self.path), reference)
    }

    /// A file that is missing is noted, and reading goes on.
    fn file_in(&mut self, folder: &Path, reference: &Text) -> Result<PathBuf> {
        let found = self.job.finder.find(folder, reference.get_ref());
        if let Some(path) = found.map_err(|error| self.locate(reference.span(), error))? {
            return Ok(path);
        }
        let path = folder.join(reference.get_ref().replace('\\', "/"));
        let beside = files::names_in(folder_of(&path)).unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let hint = text::nearest(&name, beside.iter().map(String::as_str))
            .map(|near| format!("; did you mean `{near}`?"));
        let error = CookError::new(
            CookErrorKind::Missing,
            format_args!("`{reference}` is missing{}", hint.unwrap_or_default()),
        );
        self.missing.push(self.locate(reference.span(), error));
        Ok(path)
    }
}

/// Names that must differ in more than case, each with its position.
#[derive(Default)]
struct Names {
    list: Vec<String>,
    positions: FxHashMap<String, usize>,
}

impl Names {
    fn add(&mut self, reader: &Reader, what: &str, name: &Text) -> Result<usize> {
        let text = name.get_ref();
        if text.is_empty()
            || text.len() > NAME_BYTES
            || text.contains(|c: char| c.is_control() || c == '\\')
        {
            let rule =
                format_args!("1 to {NAME_BYTES} bytes, with no backslash or control character");
            return Err(
                reader.fail(name.span(), format_args!("the name of a {what} must have {rule}"))
            );
        }
        if self.positions.insert(folded(text), self.list.len()).is_some() {
            return Err(reader.fail(
                name.span(),
                format_args!("another {what} is called `{text}`; set another `name`"),
            ));
        }
        self.list.push(text.clone());
        Ok(self.list.len() - 1)
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(&folded(name)).copied()
    }

    fn position(&self, reader: &Reader, what: &str, name: &Text) -> Result<usize> {
        self.find(name.get_ref()).ok_or_else(|| {
            let hint = suggestion(name.get_ref(), self.list.iter().map(String::as_str));
            reader.fail(name.span(), format_args!("no {what} is called `{name}`{hint}"))
        })
    }
}

/// A file's name without its folders and extension, as a default name.
fn stem(file: &Text) -> Text {
    Spanned::new(file.span(), files::stem_of(Path::new(&file.get_ref().replace('\\', "/"))))
}

pub(crate) fn transform(
    translation: Option<Vector>,
    rotation: Option<Rotation>,
    scale: Option<Scale>,
) -> Transform {
    let scale = match scale {
        None => [1.0; 3],
        Some(Scale::Uniform(factor)) => [factor.0; 3],
        Some(Scale::Axes(factors)) => factors.0,
    };
    Transform::from_trs(
        translation.map_or([0.0; 3], |it| it.0),
        rotation.map_or([0.0, 0.0, 0.0, 1.0], |it| it.0),
        scale,
    )
}

/// Adds the manager by which a game finds a level's script.
fn scripted(level: LevelDef, script: Option<&Text>) -> LevelDef {
    let Some(script) = script else { return level };
    let id = ActorId::from_key("@script").child(level.name());
    let actor = ActorDef::new(id, LEVEL_SCRIPT).class(LEVEL_SCRIPT).manager(true);
    level.actor(actor.property("script", script.to_string()))
}

fn settings(table: &schema::Settings) -> Settings {
    let mut settings = Settings::default();
    if let Some(gravity) = table.gravity {
        settings = settings.with_gravity(gravity.0);
    }
    if let Some(height) = table.kill_height {
        settings = settings.with_kill_height(height.0);
    }
    if let Some(metres) = table.metres_per_unit {
        settings = settings.with_metres_per_unit(metres.0);
    }
    if let Some(mode) = &table.game_mode {
        settings = settings.with_game_mode(mode);
    }
    settings
}

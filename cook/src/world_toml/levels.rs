//! Named levels, and the links between them.

use farfield_world::build::LevelDef;
use rustc_hash::FxHashSet;
use toml::Spanned;

use super::schema::{self, Load, Text};
use super::{Names, Reader, scripted, stem, transform};
use crate::error::Result;
use crate::plan::{LevelPlan, Source};
use crate::scene::IdScope;
use crate::text::folded;

/// The levels of one map, tiles included, before the names in them are resolved.
#[derive(Default)]
pub struct Levels {
    pub names: Names,
    drafts: Vec<Draft>,
}

pub struct Draft {
    pub def: LevelDef,
    pub sources: Vec<Source>,
    pub stands_for: Vec<Text>,
    /// It states no rule, so it is left to its volumes if it has any.
    pub follows_volumes: bool,
}

impl Levels {
    pub(super) fn add(&mut self, reader: &Reader, name: &Text, draft: Draft) -> Result<()> {
        if folded(name.get_ref()) == "persistent" {
            return Err(reader.fail(
                name.span(),
                "`persistent` is the name of the map's own level; set another `name`",
            ));
        }
        self.names.add(reader, "level", name)?;
        self.drafts.push(draft);
        Ok(())
    }
}

impl Reader<'_, '_> {
    pub(super) fn level(
        &mut self,
        table: &Spanned<schema::Level>,
        layers: &Names,
        levels: &mut Levels,
    ) -> Result<()> {
        let level = table.get_ref();
        let files: Vec<&Text> = level.file.iter().chain(&level.files.0).collect();
        let name = match (&level.name, files.as_slice()) {
            (_, []) => return Err(self.fail(table.span(), "a level needs a `file`, or `files`")),
            (Some(name), _) => name.clone(),
            (None, [file]) => stem(file),
            (None, _) => {
                return Err(self.fail(table.span(), "a level of several files needs a `name`"));
            }
        };

        let def = scripted(LevelDef::new(name.get_ref()), level.script.as_ref());
        let def = match (level.load, &level.range) {
            (Some(Load::Always), None) => def.always_loaded(),
            (Some(Load::Manual), None) => def.manual(),
            (None | Some(Load::Range), Some(range)) => def.range(range.get_ref().0),
            (None | Some(Load::Range), None) => def,
            (_, Some(range)) => {
                return Err(
                    self.fail(range.span(), "`range` has no effect unless `load` is \"range\"")
                );
            }
        };
        let def = def
            .ignore_height(level.ignore_height)
            .priority(level.priority)
            .blocking(level.blocking);

        let (mut sources, mut stems) = (Vec::new(), FxHashSet::default());
        for file in &files {
            // The first file is not named in its actors' paths, so that adding a second changes no
            // id.
            let stem = stem(file);
            let root =
                if sources.is_empty() { name.to_string() } else { format!("{name}\n{stem}") };
            if !stems.insert(root.clone()) {
                return Err(self.fail(
                    file.span(),
                    format_args!("another file of this level is called `{stem}`"),
                ));
            }
            let key_prefix = level.id_prefix.clone().unwrap_or_else(|| format!("{name}/"));
            let transform = transform(level.translation, level.rotation, level.scale);
            sources.push(Source {
                path: self.file(file)?,
                transform,
                scope: IdScope { root: Some(root), key_prefix },
            });
        }
        let draft = Draft {
            def: self.in_layers(def, &level.layers.0, layers)?,
            sources,
            stands_for: level.stands_in_for.0.clone(),
            follows_volumes: level.load.is_none() && level.range.is_none(),
        };
        levels.add(self, &name, draft)
    }

    pub(super) fn in_layers(
        &self,
        def: LevelDef,
        wanted: &[Text],
        layers: &Names,
    ) -> Result<LevelDef> {
        wanted.iter().try_fold(def, |def, name| {
            Ok(def.layer(&layers.list[layers.position(self, "data layer", name)?]))
        })
    }

    /// `served` holds the positions of the levels that have a volume.
    pub(super) fn link(
        &self,
        Levels { names, drafts }: Levels,
        served: &FxHashSet<usize>,
    ) -> Result<Vec<LevelPlan>> {
        const TIERS: usize = 255;
        let (mut plans, mut stand_ins) = (Vec::new(), vec![None; drafts.len()]);
        for (index, draft) in drafts.into_iter().enumerate() {
            let mut def = if draft.follows_volumes && served.contains(&index) {
                draft.def.manual()
            } else {
                draft.def
            };
            let mut stands_for = Vec::new();
            for name in &draft.stands_for {
                let level = names.position(self, "level", name)?;
                if let Some(other) = stand_ins[level].replace(index) {
                    let other = &names.list[other];
                    return Err(self.fail(
                        name.span(),
                        format_args!("`{other}` already stands in for `{name}`"),
                    ));
                }
                if std::iter::successors(Some(level), |&level| stand_ins[level])
                    .nth(TIERS + 1)
                    .is_some()
                {
                    let message = format_args!(
                        "the stand-ins of `{name}` form a cycle, or over {TIERS} tiers"
                    );
                    return Err(self.fail(name.span(), message));
                }
                def = def.stands_in_for(&names.list[level]);
                stands_for.push(level);
            }
            let (sources, follows_volumes) = (draft.sources, draft.follows_volumes);
            plans.push(LevelPlan { def, sources, stands_for, follows_volumes });
        }
        Ok(plans)
    }
}

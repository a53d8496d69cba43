//! A manifest, in JSON Lines, of an engine's own actors and files, to a [`Scene`].

mod actor;
mod assets;
mod line;

use std::path::Path;
use std::sync::Arc;

use farfield_streaming::Aabb;
use rustc_hash::FxHashMap;

use self::actor::Actor;
use self::assets::Assets;
use self::line::{Line, at};
use crate::error::{CookError, Result, ensure};
use crate::files;
use crate::job::Job;
use crate::scene::{Attached, Node, Scene, Target, Traits, union};
use crate::store::Asset;
use crate::text::{self, composed};

pub(crate) fn import(job: &mut Job, path: &Path) -> Result<Scene> {
    read(job, path).map_err(|error| error.in_file(path))
}

fn read(job: &mut Job, path: &Path) -> Result<Scene> {
    job.source(path)?;
    let (mut assets, mut actors) = (Assets::new(job, path)?, Vec::new());
    {
        let bytes = files::read(path, u64::MAX, |_| Ok(()))?;
        let text = text::decode(&bytes)?;
        let lines = text.trim_end_matches(['\0', '\x1a']).lines().flat_map(|line| line.split('\r'));
        for (number, text) in (1..).zip(lines) {
            // Files that were joined have a byte-order mark each.
            let text = text.trim_start_matches('\u{feff}');
            if text.trim().is_empty() {
                continue;
            }
            let read = Line::parse(text).and_then(|line| match line.has("asset") {
                true => assets.declare(job, line, number),
                false => Actor::read(line, number).map(|actor| actors.push(actor)),
            });
            read.map_err(|error| error.at_line(number))?;
        }
    }
    ensure!(!actors.is_empty(), "the manifest has no actor");

    let parents = link(&mut actors)?;
    let depth = job.options.limits.depth as usize;
    let order = parents_first(actors.len(), depth, |index| parents[index].as_slice());
    let order = order.map_err(|index| {
        let cause =
            format_args!("it is its own ancestor, or over {depth} deep (CookLimits::max_depth)");
        at("parent", cause).at_line(actors[index].line)
    })?;

    let mut uses = Vec::with_capacity(actors.len());
    for actor in &mut actors {
        let line = actor.line;
        let mut resolve = |names: &[String], key| -> Result<Vec<usize>> {
            let found = names.iter().map(|name| assets.resolve(job, name, key, line));
            found.collect::<Result<_>>().map_err(|error| error.at_line(line))
        };
        let own = resolve(&actor.assets, "assets")?;
        let far = resolve(actor.proxy.as_ref().map_or(&[], |proxy| &proxy.assets), "proxy")?;
        let of_assets = || own.iter().map(|&asset| assets.bounds(asset)).fold(None, union);
        actor.local_bounds = actor.local_bounds.or_else(of_assets);
        uses.push([own, far]);
    }
    let assets = assets.cook(job)?;
    Ok(scene(path, actors, &parents, &order, &uses, assets))
}

/// Turns the names in each actor into positions among the actors, and gives each one's parent.
fn link(actors: &mut [Actor]) -> Result<Vec<Option<usize>>> {
    let (mut ids, mut names) = (FxHashMap::default(), FxHashMap::<_, Option<usize>>::default());
    for (index, actor) in actors.iter().enumerate() {
        names.entry(actor.name.clone()).and_modify(|only| *only = None).or_insert(Some(index));
        let Some(key) = &actor.traits.key else { continue };
        if let Some(first) = ids.insert(composed(key), index) {
            let cause = format_args!("line {} has `{key}` too", actors[first].line);
            return Err(at("id", cause).at_line(actor.line));
        }
    }
    let find = |name: &str, key: &str| -> Result<usize> {
        let name = composed(name);
        match ids.get(&name).map(|&index| Some(index)).or(names.get(&name).copied()) {
            Some(Some(index)) => Ok(index),
            Some(None) => {
                Err(at(key, format_args!("several actors are called `{name}`; use an id")))
            }
            None => {
                let mut known: Vec<&str> = ids.keys().chain(names.keys()).map(|it| &**it).collect();
                known.sort_unstable();
                let near = text::nearest(&name, known.into_iter());
                let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                Err(at(key, format_args!("no actor has the id or the name `{name}`{hint}")))
            }
        }
    };
    let link = |actor: &mut Actor| {
        for (key, target) in targets(&mut actor.traits) {
            if let Target::Name(name) = target {
                *target = Target::Node(find(name, key)?);
            }
        }
        actor.parent.as_deref().map(|parent| find(parent, "parent")).transpose()
    };
    actors
        .iter_mut()
        .map(|it| link(it).map_err(|error: CookError| error.at_line(it.line)))
        .collect()
}

fn targets(traits: &mut Traits) -> impl Iterator<Item = (&'static str, &mut Target)> {
    let links = traits.links.iter_mut().flat_map(|link| &mut link.targets);
    let covered = traits.stands_for.iter_mut().map(|target| ("stands_in_for", target));
    links.map(|target| ("references", target)).chain(covered)
}

/// `0..count`, each after all that it `needs`. An error is one that is on a cycle, or that starts a
/// chain longer than `limit`.
fn parents_first<'a>(
    count: usize,
    limit: usize,
    needs: impl Fn(usize) -> &'a [usize],
) -> Result<Vec<usize>, usize> {
    const OPEN: usize = usize::MAX;
    let (mut order, mut depths) = (Vec::with_capacity(count), vec![0; count]);
    let mut stack: Vec<(usize, bool)> = (0..count).rev().map(|index| (index, false)).collect();
    while let Some((index, leaving)) = stack.pop() {
        if leaving {
            depths[index] = 1 + needs(index).iter().map(|&it| depths[it]).max().unwrap_or(0);
            if depths[index] > limit {
                return Err(index);
            }
            order.push(index);
        } else if depths[index] == OPEN {
            return Err(index);
        } else if depths[index] == 0 {
            depths[index] = OPEN;
            stack.push((index, true));
            stack.extend(needs(index).iter().map(|&needed| (needed, false)));
        }
    }
    Ok(order)
}

/// `uses` has the assets of each actor, and those of its proxy.
fn scene(
    path: &Path,
    actors: Vec<Actor>,
    parents: &[Option<usize>],
    order: &[usize],
    uses: &[[Vec<usize>; 2]],
    assets: Vec<Arc<Asset>>,
) -> Scene {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &index)| places[index] = place);
    let mut actors: Vec<_> = actors.into_iter().enumerate().collect();
    actors.sort_by_key(|(index, _)| places[*index]);

    let (mut scene, mut proxies) = (Scene::new(path), Vec::new());
    for (index, mut actor) in actors {
        for (_, target) in targets(&mut actor.traits) {
            if let Target::Node(node) = target {
                *node = places[*node];
            }
        }
        // With no bounds, it would pass for a mere group around its proxy, and leave its parent.
        let point = actor.proxy.as_ref().map(|_| Aabb::point([0.0; 3]));
        let (bounds, scene_bounds) = (actor.local_bounds.or(point), actor.traits.scene_bounds);
        let [own, far] = uses[index].each_ref().map(|used| {
            let assets = used.iter().map(|&asset| assets[asset].clone()).collect();
            Some(Arc::new(Attached { assets, bounds, ..Attached::default() }))
        });
        if let Some(proxy) = actor.proxy {
            let stands_for = vec![Target::Node(places[index])];
            let traits =
                Traits { stands_for, range: proxy.range, scene_bounds, ..Traits::default() };
            let node = Node {
                parent: Some(places[index] as u32),
                identity: Some("@proxy".into()),
                attached: far,
                traits: Some(Arc::new(traits)),
                ..Node::named(&actor.name)
            };
            proxies.push((node, actor.line));
        }
        actor.traits.draws = !uses[index][0].is_empty() && bounds.or(scene_bounds).is_some();
        scene.lines.push(actor.line);
        scene.nodes.push(Node {
            parent: parents[index].map(|parent| places[parent] as u32),
            local: actor.local,
            attached: own.filter(|own| !own.assets.is_empty() || own.bounds.is_some()),
            traits: Some(Arc::new(actor.traits)),
            ..Node::named(&actor.name)
        });
    }
    for (node, line) in proxies {
        scene.nodes.push(node);
        scene.lines.push(line);
    }
    scene.keeps = assets;
    scene
}

//! A scene to actors: which nodes become actors, and which of those stay tied to their parent.

use std::rc::Rc;
use std::sync::Arc;

use farfield_streaming::{Aabb, Grid};
use farfield_world::{ActorDef, Transform};

use super::placed::Tie;
use super::survey::Survey;
use super::{Drawn, Home, IdScope, Node, Object, Placed, Role, Scene, span, union};
use crate::collision;
use crate::error::{Result, ensure};
use crate::job::Job;
use crate::split::{self, Piece};

/// An empty node is one object, like a car, if what is below it is no larger than a cell, clamped
/// to this range in metres. A larger one only groups things.
const OBJECT_SIZE: (f64, f64) = (8.0, 32.0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination<'a> {
    Partitioner,
    Level(&'a str),
    /// Its actors are only to be looked at. A copy of a mobile or always-loaded one would outlive
    /// the level, and meet its original.
    StandIn(&'a str),
    /// A template keeps its groups, since it is spawned whole.
    Template,
}

/// One use of a scene.
pub(crate) struct Placement<'a> {
    pub transform: Transform,
    pub scope: &'a IdScope,
    pub destination: Destination<'a>,
    pub grid: Grid,
}

impl Placement<'_> {
    /// Whether nodes have a say in when they are loaded.
    pub(super) fn streams(&self) -> bool {
        matches!(self.destination, Destination::Partitioner | Destination::Level(_))
    }
}

/// What a node passes on to its children.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The object that they join, if they are tied to it.
    object: Option<usize>,
    /// They cannot leave it.
    binds: bool,
    /// They may move, so they are not cut, nor baked into a proxy.
    moves: bool,
    /// Someone asked that they be kept in one piece.
    is_whole: bool,
    is_stand_in: bool,
    full_range: bool,
    is_left_out: bool,
}

struct Placer<'a, 'b> {
    job: &'a mut Job<'b>,
    scene: &'a Scene,
    placement: &'a Placement<'a>,
    survey: &'a Survey,
    placed: &'a mut Placed,
}

impl Scene {
    pub fn place(&self, job: &mut Job, placement: &Placement, placed: &mut Placed) -> Result<()> {
        let mut place = || {
            let survey = &Survey::new(job, self, placement, placed)?;
            placed.actors.reserve(self.nodes.len());
            let mut placer = Placer { job, scene: self, placement, survey, placed };
            let mut contexts = Vec::<Context>::with_capacity(self.nodes.len());
            for (index, node) in self.nodes.iter().enumerate() {
                let above = node.parent().map(|parent| contexts[parent]).unwrap_or_default();
                contexts.push(placer.node(index, above)?);
            }
            Ok(())
        };
        place().map_err(|error: crate::CookError| error.in_file(&self.path))
    }
}

impl Placer<'_, '_> {
    fn node(&mut self, index: usize, above: Context) -> Result<Context> {
        let (node, survey) = (&self.scene.nodes[index], self.survey);
        let (traits, id) = (node.traits(), survey.ids[index]);
        // A template has no tiers, so a stand-in would be drawn over what it stands for.
        let covers = survey.ties.get(&index).is_some_and(|ties| !ties.covers.is_empty());
        if above.is_left_out || (covers && self.placement.destination == Destination::Template) {
            return Ok(Context { is_left_out: true, ..above });
        }
        let stands_in = self.placement.streams() && !traits.stands_for.is_empty();
        let is_start = self.placement.streams() && traits.is_start();
        let mut own = Context {
            object: None,
            binds: above.binds || traits.mobile || traits.rig,
            moves: above.moves || traits.mobile || traits.rig || traits.physics,
            is_whole: above.is_whole
                || stands_in
                || traits.keep_together.unwrap_or(survey.covered.contains(&id)),
            is_stand_in: above.is_stand_in || stands_in,
            full_range: above.full_range || traits.full_range,
            is_left_out: false,
        };
        let home = match is_start {
            true => Rc::new(Home { always: true, ..Home::default() }),
            false => survey.homes[index].clone(),
        };
        let pieces = self.cut(index, &own)?;
        let (world, bounds, below) =
            (survey.worlds[index], survey.bounds[index], survey.below[index]);
        let is_group = below.is_some() && node.is_empty() && node.solid.is_none();
        let is_target = survey.targets.contains(&id);

        let is_spent = is_group && !own.binds && !survey.holds[index];
        let breaks_away = is_spent || pieces.is_some() || traits.breaks_away();
        let tie = above.object.filter(|&object| {
            !is_start && (above.binds || (!breaks_away && self.placed.objects[object].home == home))
        });
        let is_small = below.is_none_or(|below| span(&below) <= self.object_size());
        let is_object = !is_group || is_small || is_target || traits.physics;
        let must_tie = tie.is_some() || own.binds || stands_in;
        let ties_children = pieces.is_none()
            && !is_spent
            && (must_tie || traits.keep_together.unwrap_or(is_object));
        let only_groups = is_group && !ties_children && !is_start;
        if only_groups && is_bare(node) && !is_target {
            return Ok(own);
        }

        let takes_part =
            !own.is_stand_in && !matches!(self.placement.destination, Destination::StandIn(_));
        let mut actor = self.actor(index, takes_part, pieces.is_none())?;
        // Its place, often the origin, must not stretch the bounds of a level that is elsewhere.
        let has_no_place = only_groups
            && node.attached.is_none()
            && home.level().is_some_and(|level| !level.is_given);
        let is_manager = (traits.manager || has_no_place) && takes_part && !is_start;
        actor = actor.manager(is_manager);
        // An editor leaves a collection at the origin, however far from it its content lies.
        let is_far = |below: &Aabb| below.distance_to(world.translation()) > self.object_size();
        let amid = below.filter(|_| is_group && ties_children && !own.binds && !is_manager);
        let amid = amid.filter(is_far).map(|below| Aabb::point(below.center()));
        actor = amid.into_iter().fold(actor, ActorDef::bounds);
        let extent = bounds.or(amid).unwrap_or(Aabb::point(world.translation()));
        let object = match (tie, node.parent()) {
            (Some(object), Some(parent)) => {
                actor = actor.parent(survey.ids[parent]).transform(node.local);
                object
            }
            _ => {
                actor = actor.transform(world).mobile(traits.mobile && takes_part && !is_start);
                self.add_object(home.clone(), extent, is_manager)
            }
        };
        self.placed.actors.push(actor);
        let entry = &mut self.placed.objects[object];
        entry.extent = entry.extent.union(extent);
        entry.draws |= node.drawn().is_some() || traits.draws;
        entry.is_scenery &= !own.moves && !own.full_range && is_scenery(node);
        if !entry.home.always {
            self.placed.bounds = union(self.placed.bounds, bounds);
        }
        own.object = Some(object).filter(|_| ties_children && !is_start);
        own.binds &= own.object.is_some();
        self.note_ties(index, object, is_target);

        if let Some(pieces) = pieces {
            self.placed.objects[object].draws = false;
            self.add_pieces(index, pieces, &home)?;
        } else if let Some((look, bounds)) = node.drawn().zip(bounds)
            && !own.moves
            && self.is_in_a_cell(&self.placed.objects[object].home)
        {
            self.placed.drawn.push(Drawn { id, look: look.clone(), world, bounds });
        }
        Ok(own)
    }

    fn object_size(&self) -> f64 {
        match self.placement.destination {
            Destination::Template => f64::INFINITY,
            _ => self.placement.grid.cell_size().clamp(OBJECT_SIZE.0, OBJECT_SIZE.1),
        }
    }

    fn is_in_a_cell(&self, home: &Home) -> bool {
        self.placement.streams() && !home.always && home.level.is_none()
    }

    fn cut(&mut self, index: usize, own: &Context) -> Result<Option<Vec<Piece>>> {
        let (node, grid) = (&self.scene.nodes[index], self.placement.grid);
        let is_free = !own.moves && !own.is_whole && node.attached.is_none();
        let look = node.drawn().or(node.look.as_ref().filter(|_| collides_by_look(node)));
        match look.zip(self.survey.bounds[index]) {
            Some((look, bounds))
                if is_free
                    && span(&bounds) > grid.cell_size()
                    && !node.traits().manager
                    && self.is_in_a_cell(&self.survey.homes[index]) =>
            {
                let placements = self.survey.placements[&Arc::as_ptr(look)];
                split::cut(self.job, look, &self.survey.worlds[index], bounds, grid, placements)
                    .map_err(|error| error.in_part(self.scene.describe(index)))
            }
            _ => Ok(None),
        }
    }

    /// All of it but its place.
    fn actor(&mut self, index: usize, takes_part: bool, is_whole: bool) -> Result<ActorDef> {
        let node = &self.scene.nodes[index];
        let traits = node.traits();
        let mut actor = ActorDef::new(self.survey.ids[index], &*node.name);
        if let Some(class) = traits.class.as_ref().filter(|_| takes_part || !traits.is_start()) {
            actor = actor.class(class);
        }
        if let Some(look) = node.drawn().filter(|_| is_whole) {
            actor = actor.asset(&look.model.name);
        }
        for asset in node.attached.iter().flat_map(|attached| &attached.assets) {
            actor = actor.asset(&asset.name);
        }
        if takes_part {
            if let Some(solid) = node.solid.as_ref().filter(|solid| is_whole || !solid.follows_look)
            {
                actor = actor.asset(&solid.asset.name);
            }
            actor = actor.physics(traits.physics).replicates(traits.replicates);
        }
        // What is left of collision that was cut has no geometry to be counted as.
        if let Some(bounds) =
            self.survey.bounds[index].filter(|_| is_whole || node.drawn().is_some())
        {
            ensure!(bounds.is_valid(), "{}: its bounds are not finite", self.scene.describe(index));
            actor = actor.bounds(bounds);
        }
        actor = traits.tags.iter().fold(actor, ActorDef::tag);
        let properties = self.survey.properties(self.scene, index);
        Ok(properties.fold(actor, |actor, (key, value)| actor.property(key, value)))
    }

    /// For the actor that is added next.
    fn add_object(&mut self, home: Rc<Home>, extent: Aabb, is_manager: bool) -> usize {
        let root = self.placed.actors.len();
        let object = Object {
            root,
            home,
            extent,
            anchor: None,
            group: None,
            is_manager,
            draws: false,
            is_scenery: true,
        };
        self.placed.objects.push(object);
        self.placed.objects.len() - 1
    }

    fn note_ties(&mut self, index: usize, object: usize, is_target: bool) {
        if is_target || self.scene.nodes[index].traits().key.is_some() {
            self.placed.holders.insert(self.survey.ids[index], object);
        }
        let node = &self.scene.nodes[index];
        if is_target && node.look.is_none() && node.attached.is_none() {
            self.placed.collections.insert(self.survey.ids[index]);
        }
        let Some(ties) = self.survey.ties.get(&index).filter(|_| self.placement.streams()) else {
            return;
        };
        let tie = |&on| Tie { object, on, place: self.survey.place(self.scene, index) };
        self.placed.needs.extend(ties.needs.iter().map(tie));
        self.placed.covers.extend(ties.covers.iter().map(tie));
    }

    fn add_pieces(&mut self, index: usize, pieces: Vec<Piece>, home: &Rc<Home>) -> Result<()> {
        let node = &self.scene.nodes[index];
        let (traits, is_drawn) = (node.traits(), node.drawn().is_some());
        let solids = match &node.solid {
            Some(solid) if solid.follows_look => {
                let looks: Vec<_> = pieces.iter().map(|piece| &piece.look).collect();
                collision::of_pieces(self.job, &looks, solid.is_trigger)?
            }
            _ => vec![None; pieces.len()],
        };
        for (Piece { key, look, world, bounds, anchor }, solid) in pieces.into_iter().zip(solids) {
            let (id, object) =
                (self.survey.ids[index].child(&key), self.add_object(home.clone(), bounds, false));
            let object = &mut self.placed.objects[object];
            (object.anchor, object.draws) = (Some(Box::new(anchor)), is_drawn);
            let actor = ActorDef::new(id, &*node.name).transform(world).bounds(bounds);
            let actor = actor.class(traits.class.clone().unwrap_or_default());
            let assets = is_drawn.then_some(&look.model).into_iter().chain(&solid);
            let actor = assets.fold(actor, |actor, asset| actor.asset(&asset.name));
            self.placed.actors.push(traits.tags.iter().fold(actor, ActorDef::tag));
            self.placed.drawn.extend(is_drawn.then_some(Drawn { id, look, world, bounds }));
        }
        Ok(())
    }
}

/// Whether it would make an actor with nothing to it.
fn is_bare(node: &Node) -> bool {
    let traits = node.traits();
    let is_unmarked = traits.key.is_none() && traits.class.is_none() && traits.tags.is_empty();
    let has_nothing = node.attached.is_none() && node.solid.is_none();
    node.is_empty() && has_nothing && is_unmarked && traits.only_directs()
}

fn collides_by_look(node: &Node) -> bool {
    node.solid.as_ref().is_some_and(|solid| solid.follows_look)
}

/// A light reaches beyond its size, and the game may need a marker or a sound from afar.
fn is_scenery(node: &Node) -> bool {
    let traits = node.traits();
    traits.role == Role::Plain && !traits.replicates && !traits.manager
}

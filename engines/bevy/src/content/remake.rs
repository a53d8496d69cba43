//! Second readings, for what a preparer could not know: that a mesh is drawn with a normal map, or
//! that a texture is read with two samplers. Bevy may keep no copy to work from.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_mesh::Mesh;
use farfield::content::Sampler;
use farfield::loader::{Package, Preparer, Request, Ticket};
use farfield::{Asset, AssetHandle};

use super::store::{Content, content};
use super::{MESH_INPUTS, mesh, runtime, texture};

/// No more are read at once, as their packages are outside the memory cap meanwhile.
const MAX_RUNNING: usize = 4;
const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) enum Job {
    Tangents,
    Image(Sampler),
}

/// A hash of the bytes that something was made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin(u128);

impl Origin {
    pub(super) fn of(package: &Package) -> Self {
        let inputs = package.dependencies().iter().map(|input| input.entry().hash());
        Self(inputs.fold(package.entry().hash(), u128::wrapping_add))
    }
}

struct Remake {
    asset: Asset,
    origin: Origin,
    job: Job,
}

#[derive(Default)]
pub(super) struct Remakes {
    waiting: VecDeque<Remake>,
    running: Vec<(Remake, Ticket)>,
    /// Those that found the network down, or another version in the middle of a reload, and when
    /// they are next tried, on the loader's clock.
    put_off: VecDeque<(Remake, Duration)>,
}

impl Remakes {
    pub(super) fn add(&mut self, asset: Asset, origin: Origin, job: Job) {
        self.waiting.push_back(Remake { asset, origin, job });
    }

    pub(super) fn cancel(&mut self, handle: AssetHandle) {
        self.waiting.retain(|remake| remake.asset.handle() != handle);
        self.running.retain(|(remake, _)| remake.asset.handle() != handle);
        self.put_off.retain(|(remake, _)| remake.asset.handle() != handle);
    }

    fn next(&mut self, now: Duration) -> Option<Remake> {
        if self.running.len() == MAX_RUNNING {
            return None;
        }
        self.waiting.pop_front().or_else(|| Some(self.put_off.pop_front_if(|it| it.1 <= now)?.0))
    }
}

pub(super) fn advance(world: &mut World) {
    let now = runtime(world).loader().now();
    let ended = content(world).remakes.running.extract_if(.., |(_, it)| it.poll().is_some());
    for (remake, ticket) in ended.collect::<Vec<_>>() {
        if !finish(world, &remake, &ticket) {
            content(world).remakes.put_off.push_back((remake, now + RETRY_AFTER));
        }
    }
    while let Some(remake) = content(world).remakes.next(now) {
        let ticket = runtime(world).loader().load(request(world.resource(), &remake));
        content(world).remakes.running.push((remake, ticket));
    }
}

fn request(content: &Content, &Remake { ref asset, origin, job }: &Remake) -> Request {
    let (usage, target) = (content.settings.mesh_usage, content.textures_for.clone());
    let preparer: Preparer = Arc::new(move |package| {
        Ok(match job {
            _ if Origin::of(package) != origin => Box::new(()) as Box<dyn Any + Send>,
            Job::Tangents => Box::new(mesh::prepare_with_tangents(package, usage)?),
            Job::Image(_) => Box::new(texture::prepare(package, &target)?),
        })
    });
    let request = Request::new(asset.name()).kind(asset.kind()).prepare(preparer);
    request.filter_dependencies(|entry| MESH_INPUTS.contains(&entry.kind()))
}

/// Returns false if it is worth another try.
fn finish(world: &mut World, remake: &Remake, ticket: &Ticket) -> bool {
    match (ticket.poll(), remake.job) {
        (Some(Err(error)), _) if error.is_passing() => return false,
        (Some(Err(error)), Job::Tangents) => tracing::warn!("a normal map is not drawn: {error}"),
        (Some(Err(error)), _) => tracing::warn!("a material has another's sampler: {error}"),
        (_, Job::Tangents) => {
            let Some(mesh) = made::<Mesh>(ticket) else { return false };
            mesh::give_tangents(world, remake.asset.handle(), mesh);
        }
        (_, Job::Image(sampler)) => {
            let Some(image) = made(ticket).and_then(|it: texture::Prepared| it.0) else {
                return false;
            };
            texture::add_image(world, remake.asset.handle(), sampler, image);
        }
    }
    true
}

fn made<T: 'static>(ticket: &Ticket) -> Option<T> {
    Some(*ticket.take_prepared()?.downcast().ok()?)
}

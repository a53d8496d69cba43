//! Compressed meshes and textures, rigs, and the scenarios of cooking a glTF file.
//!
//! `data/` holds a 5 by 5 grid from `draco_encoder`, and a 16 by 8 gradient from Basis Universal.

mod animation;
mod conformance;
mod draco;
mod meshopt;
mod scenarios;
mod skins;
mod textures;

use std::path::Path;
use std::process::Command;

use farfield_content::{Buffer, Mesh, Model};
use farfield_loader::Kind;
use farfield_world::ActorId;

use crate::support::*;

/// The names of an actor's assets of one kind, in order.
fn assets(cooked: &Cooked, actor: ActorId, kind: Kind) -> Vec<String> {
    let (all, mut found) = (cooked.packages(kind), Vec::new());
    farfield_cook::Cooker::new()
        .survey(&cooked.archive, |facts| {
            if facts.id() == actor {
                found
                    .extend(facts.info().assets().map(str::to_owned).filter(|it| all.contains(it)));
            }
            Ok(())
        })
        .unwrap();
    found
}

/// The payloads of an actor's meshes, each put together from its buffers.
fn meshes(cooked: &Cooked, actor: &Actor) -> Vec<Vec<u8>> {
    let read = |name: &str| cooked.archive.read(name).unwrap();
    let model = read(actor.model.as_ref().unwrap());
    let whole = |part: farfield_content::Part| {
        let payload = read(part.mesh());
        let buffers: Vec<_> = Mesh::buffers(&payload).unwrap().map(|it| (it, read(it))).collect();
        assert!(buffers.iter().all(|(_, bytes)| Buffer::parse(bytes).is_ok()));
        let find = |name: &str| buffers.iter().find(|it| it.0 == name).map(|it| &it.1[..]);
        Mesh::parse_with(&payload, find).unwrap().write_sharing(|_| None).unwrap()
    };
    Model::parse(&model).unwrap().parts().map(whole).collect()
}

/// The position of each element.
fn corners(payload: &[u8]) -> Vec<[f32; 3]> {
    let mesh = Mesh::parse(payload).unwrap();
    let positions = Vec::from_iter(mesh.positions());
    mesh.elements().map(|vertex| positions[vertex as usize]).collect()
}

/// Runs a converter that takes `-i` and `-o`.
fn convert(program: &str, input: &Path, output: &Path, flags: &str) {
    let mut command = Command::new(program);
    command.arg("-i").arg(input).arg("-o").arg(output).args(flags.split_whitespace());
    let ran = command.output().unwrap_or_else(|error| panic!("{program} is needed: {error}"));
    assert!(ran.status.success(), "{program} {flags}: {ran:?}");
}

#[track_caller]
fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N], tolerance: f64) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?} is not {expected:?}");
}

//! The peer: a glTF scene for each cell, through `AssetServer`, streamed by distance.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use bevy::app::SpawnScene;
use bevy::asset::LoadContext;
use bevy::camera::primitives::{Aabb, MeshAabb};
use bevy::camera::visibility::VisibilityClass;
use bevy::gltf::extensions::{
    ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers,
};
use bevy::gltf::{
    GltfLoaderSettings, GltfMaterial, GltfMaterialName, GltfMesh, GltfMeshName, GltfPlugin,
};
use bevy::prelude::*;
use bevy::transform::components::TransformTreeChanged;
use bevy::world_serialization::{WorldInstance, WorldSerializationPlugin};
use farfield_benches::Result;

use crate::export::{self, Cell};
use crate::flight::{Contender, Eye};

/// How the scenes are made and spawned.
#[derive(Clone, Copy)]
pub struct Scenes {
    /// Cells name the models of one shared file, which plain glTF cannot do.
    pub kit: bool,
    /// No more cells are spawned or despawned in a frame once this has passed.
    pub budget: Option<Duration>,
}

#[derive(Resource)]
struct Streamer {
    setup: Scenes,
    cells: Vec<Cell>,
    wanted: BTreeMap<usize, Wanted>,
    kit_file: Option<Handle<Gltf>>,
}

struct Wanted {
    scene: Handle<WorldAsset>,
    root: Option<Entity>,
}

/// What stands in for `MeshMaterial3d`, with no renderer.
#[derive(Component, Clone, Reflect)]
#[reflect(Component, Clone, no_auto_register)]
struct Surface(Handle<GltfMaterial>);

/// A node's mesh in the kit.
#[derive(Component, Clone, Reflect)]
#[reflect(Component, Clone, no_auto_register)]
struct KitMesh(usize);

/// The parts of each of the kit's meshes, once it has loaded.
#[derive(Resource)]
struct Kit(Vec<Vec<(Mesh3d, Surface, Aabb)>>);

impl Contender for Scenes {
    fn add_plugins(&self, app: &mut App) {
        app.add_plugins((WorldSerializationPlugin, GltfPlugin::default()));
        let handlers = &app.world().resource::<GltfExtensionHandlers>().0;
        handlers.write_blocking().push(Box::new(Handler));
        macro_rules! register {
            ($($component:ty),*) => { $(app.register_type::<$component>();)* };
        }
        register!(Transform, GlobalTransform, TransformTreeChanged, ChildOf, Children, Name);
        register!(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Aabb, Mesh3d);
        register!(GltfExtras, GltfMeshName, GltfMaterialName, Surface, KitMesh);
        let is_open = resource_exists::<Streamer>;
        app.add_systems(Update, (choose, take_kit, swap).chain().run_if(is_open));
        let dress = dress.run_if(resource_exists::<Kit>).before(TransformSystems::Propagate);
        app.add_systems(PostUpdate, dress);
    }

    fn open(&self, world: &mut World, folder: &Path, _: Entity) -> Result<()> {
        let kit_file = self.kit.then(|| world.load_asset(export::KIT));
        let cells = export::read_cells(folder)?;
        world.insert_resource(Streamer { setup: *self, cells, wanted: BTreeMap::new(), kit_file });
        Ok(())
    }

    fn is_visible(&self, world: &World, cell: usize) -> bool {
        let (streamer, server) = (world.resource::<Streamer>(), world.resource::<AssetServer>());
        let Some(Wanted { scene, root: Some(root) }) = streamer.wanted.get(&cell) else {
            return false;
        };
        let spawner = world.resource::<WorldInstanceSpawner>();
        world.get::<WorldInstance>(*root).is_some_and(|id| spawner.instance_is_ready(**id))
            && server.is_loaded_with_dependencies(scene)
            && streamer.kit_file.iter().all(|kit| server.is_loaded_with_dependencies(kit))
    }

    fn has_textures(&self, world: &World) -> bool {
        // A scene counts as loaded before the images of its materials do.
        let materials = world.resource::<Assets<GltfMaterial>>().iter();
        let mut textures = materials.filter_map(|(_, it)| it.base_color_texture.as_ref());
        textures.all(|texture| world.resource::<Assets<Image>>().contains(texture))
    }

    fn texture(&self, world: &World, drawn: Entity) -> Option<AssetId<Image>> {
        let materials = world.resource::<Assets<GltfMaterial>>();
        Some(materials.get(&world.get::<Surface>(drawn)?.0)?.base_color_texture.as_ref()?.id())
    }
}

/// Asks for the cells that have come in range, nearest first.
fn choose(
    streamer: ResMut<Streamer>,
    server: Res<AssetServer>,
    eye: Single<&Transform, With<Eye>>,
) {
    let Streamer { setup, cells, wanted, .. } = streamer.into_inner();
    let position = eye.translation.as_dvec3().into();
    let distances = cells.iter().map(|cell| cell.distance_to(position)).enumerate();
    let mut new: Vec<_> = distances
        .filter(|(cell, distance)| *distance <= cells[*cell].range && !wanted.contains_key(cell))
        .collect();
    new.sort_by(|a, b| a.1.total_cmp(&b.1));
    for (cell, _) in new {
        let path = GltfAssetLabel::Scene(0).from_asset(export::scene_file(cell, setup.kit));
        let unchecked = |settings: &mut GltfLoaderSettings| settings.validate = false;
        let scene = server.load_builder().with_settings(unchecked).load(path);
        wanted.insert(cell, Wanted { scene, root: None });
    }
}

/// Spawns the cells that have loaded, nearest first, and despawns those that are out of range.
fn swap(world: &mut World, eye: &mut QueryState<&Transform, With<Eye>>) {
    let start = Instant::now();
    let position = eye.single(world).expect("there is one").translation.as_dvec3().into();
    world.resource_scope(|world, streamer: Mut<Streamer>| {
        let Streamer { setup, cells, wanted, .. } = streamer.into_inner();
        let can_spawn = !setup.kit || world.contains_resource::<Kit>();
        let mut by_distance: Vec<_> =
            wanted.keys().map(|&cell| (cell, cells[cell].distance_to(position))).collect();
        by_distance.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (cell, distance) in by_distance {
            if setup.budget.is_some_and(|budget| start.elapsed() >= budget) {
                break;
            }
            let Wanted { scene, root } = wanted.get_mut(&cell).expect("it was listed");
            if distance > cells[cell].leaving_range {
                root.map(|root| world.despawn(root));
                wanted.remove(&cell);
            } else if can_spawn
                && root.is_none()
                && world.resource::<Assets<WorldAsset>>().contains(&*scene)
            {
                *root = Some(world.spawn(WorldAssetRoot(scene.clone())).id());
                if setup.budget.is_some() {
                    world.run_schedule(SpawnScene);
                }
            }
        }
    });
}

fn take_kit(world: &mut World) {
    let Some(file) = &world.resource::<Streamer>().kit_file else { return };
    let Some(file) = world.resource::<Assets<Gltf>>().get(file) else { return };
    if world.contains_resource::<Kit>() {
        return;
    }
    let (models, meshes) = (world.resource::<Assets<GltfMesh>>(), world.resource::<Assets<Mesh>>());
    let parts = |model: &Handle<GltfMesh>| -> Option<Vec<_>> {
        let parts = models.get(model)?.primitives.iter().map(|part| {
            let bounds = meshes.get(&part.mesh)?.compute_aabb()?;
            Some((Mesh3d(part.mesh.clone()), Surface(part.material.clone()?), bounds))
        });
        parts.collect()
    };
    if let Some(kit) = file.meshes.iter().map(parts).collect() {
        world.insert_resource(Kit(kit));
    }
}

fn dress(mut commands: Commands, kit: Res<Kit>, nodes: Query<(Entity, &KitMesh), Added<KitMesh>>) {
    for (node, &KitMesh(mesh)) in &nodes {
        match &kit.0[mesh][..] {
            [only] => _ = commands.entity(node).insert(only.clone()),
            parts => {
                parts.iter().for_each(|part| _ = commands.spawn((part.clone(), ChildOf(node))))
            }
        }
    }
}

/// Gives each primitive its material, as `bevy_pbr` would, and each node its mesh of the kit.
struct Handler;

impl GltfExtensionHandler for Handler {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    fn on_spawn_mesh_and_material(
        &mut self,
        context: &mut LoadContext<'_>,
        _: &gltf::Primitive,
        _: &gltf::Mesh,
        _: &gltf::Material,
        entity: &mut EntityWorldMut,
        label: &str,
    ) {
        entity.insert(Surface(context.get_label_handle(label.to_owned())));
    }

    fn on_gltf_node(
        &mut self,
        _: &mut LoadContext<'_>,
        node: &gltf::Node,
        entity: &mut EntityWorldMut,
    ) {
        if let Some(mesh) = node.extension_value(export::KIT_EXTENSION).and_then(|it| it.as_u64()) {
            entity.insert(KitMesh(mesh as usize));
        }
    }
}

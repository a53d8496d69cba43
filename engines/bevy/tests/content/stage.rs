//! Archives made by hand, and an app that streams them with no threads, in virtual time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy_animation::graph::AnimationGraph;
use bevy_animation::{AnimationClip, AnimationPlugin};
use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{Asset, AssetApp, AssetPlugin, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_farfield::{CollisionShape, CookedMaterial};
use bevy_image::Image;
use bevy_material::AlphaMode;
use bevy_math::Vec3;
use bevy_mesh::skinning::SkinnedMeshInverseBindposes;
use bevy_mesh::{Mesh, Mesh3d, MeshPlugin};
use bevy_reflect::TypePath;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use farfield::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield::content::{
    self, Material, MeshWriter, Model, Part, Slot, Texture, TextureFormat, Topology,
};
use farfield::loader::sim::VirtualClock;
use farfield::loader::{ArchiveWriter, Loader};
use farfield::{Aabb, ActorDef, ActorId, Kind};
use tempfile::TempDir;

pub const FRAME: Duration = Duration::from_millis(100);
const NOWHERE: Vec3 = Vec3::new(0.0, 0.0, 20_000.0);

/// A square that faces +Z, as two triangles.
pub const CORNERS: [[f32; 3]; 4] =
    [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
pub const INDICES: [u32; 6] = [0, 1, 2, 0, 2, 3];
pub const UVS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];

pub fn flat_square() -> MeshWriter<'static> {
    MeshWriter::new(Topology::Triangles, &CORNERS).indices(&INDICES)
}

pub fn square() -> MeshWriter<'static> {
    flat_square().normals(&[[0.0, 0.0, 1.0]; 4]).uvs(0, &UVS)
}

pub fn actor(name: &str) -> ActorDef {
    ActorDef::new(ActorId::from_name(name), name)
}

/// One level at the origin, and its assets.
#[derive(Default)]
pub struct Scene {
    actors: Vec<ActorDef>,
    assets: BTreeMap<String, AssetDef>,
}

impl Scene {
    pub fn actor(mut self, actor: ActorDef) -> Self {
        self.actors.push(actor);
        self
    }

    pub fn asset(mut self, name: &str, kind: Kind, bytes: Vec<u8>, needs: &[&str]) -> Self {
        let asset = AssetDef::new(kind, bytes);
        self.assets.insert(name.into(), needs.iter().copied().fold(asset, AssetDef::dependency));
        self
    }

    pub fn mesh(self, name: &str, mesh: MeshWriter<'_>) -> Self {
        self.asset(name, content::MESH_KIND, mesh.finish().unwrap(), &[])
    }

    pub fn model(self, name: &str, parts: &[(&str, Option<&str>)]) -> Self {
        let needs = parts.iter().flat_map(|&(mesh, material)| [Some(mesh), material]).flatten();
        let needs: std::collections::BTreeSet<_> = needs.collect();
        let parts: Vec<_> = parts.iter().map(|&(mesh, it)| Part::new(mesh, it, 2)).collect();
        let bytes = Model::write(&parts).unwrap();
        self.asset(name, content::MODEL_KIND, bytes, &Vec::from_iter(needs))
    }

    /// An actor that draws one mesh.
    pub fn prop(self, name: &str, mesh: &str, material: Option<&str>) -> Self {
        let model = format!("{name}.model");
        self.model(&model, &[(mesh, material)]).actor(actor(name).asset(&model))
    }

    pub fn material(self, name: &str, material: &Material<'_>) -> Self {
        let needs: std::collections::BTreeSet<_> =
            material.textures().map(|(_, it)| it.texture).collect();
        self.asset(name, content::MATERIAL_KIND, material.write().unwrap(), &Vec::from_iter(needs))
    }

    pub fn texture(self, name: &str, texture: Texture<'_>) -> Self {
        self.asset(name, content::TEXTURE_KIND, texture.write(), &[])
    }

    /// A texture of one texel.
    pub fn dot(self, name: &str) -> Self {
        self.texture(name, Texture::new(TextureFormat::Rgba8, 1, 1, 1, &[1, 2, 3, 4]).unwrap())
    }

    pub fn pack(self) -> Pack {
        let pack = Pack(tempfile::tempdir().unwrap());
        self.write(&pack);
        pack
    }

    fn write(mut self, pack: &Pack) {
        let level = LevelDef::new("level").bounds(Aabb::new([-1.0; 3], [1.0; 3]));
        let map = MapDef::new("map").level(level.actors(self.actors));
        let mut writer = WorldWriter::new(ArchiveWriter::create(pack.path()).unwrap());
        writer.add_map(map, &mut self.assets).unwrap();
        writer.finish().unwrap();
    }

    pub fn stage(self) -> Stage {
        Stage::new(self.pack())
    }
}

pub struct Pack(TempDir);

impl Pack {
    pub fn cook(scene: &Path) -> Self {
        let pack = Self(tempfile::tempdir().unwrap());
        farfield_cook::Cooker::new().proxies(false).no_cache().cook(scene, &pack.path()).unwrap();
        pack
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("world.pack")
    }
}

/// A material that needs no renderer, and keeps what its hook was told.
#[derive(Asset, TypePath, Debug)]
pub struct Paint {
    pub name: Option<String>,
    pub color: [f32; 4],
    pub image: Option<Handle<Image>>,
    pub alpha_mode: AlphaMode,
    pub is_mirrored: bool,
}

#[derive(Component, Debug, PartialEq)]
pub struct Painted(pub Handle<Paint>);

pub fn paint(cooked: &CookedMaterial<'_>, _: &World) -> Option<Paint> {
    Some(Paint {
        name: cooked.name().map(str::to_owned),
        color: cooked.values().base_color,
        image: cooked.texture(Slot::BaseColor),
        alpha_mode: cooked.alpha_mode(),
        is_mirrored: cooked.is_mirrored(),
    })
}

pub fn painting() -> ContentSettings {
    ContentSettings::default().materials(Painted, paint)
}

pub fn minimal_app() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app
}

pub fn asset_app() -> App {
    let mut app = minimal_app();
    app.add_plugins((AssetPlugin::default(), MeshPlugin, AnimationPlugin));
    app.init_asset::<Image>().init_asset::<Paint>();
    app
}

/// An app with a viewer at the origin, and all there loaded.
pub struct Stage {
    pub app: App,
    pub viewer: Entity,
    pub errors: Vec<String>,
    pack: Pack,
}

impl Stage {
    pub fn new(pack: Pack) -> Self {
        Self::with(pack, asset_app(), painting())
    }

    pub fn with(pack: Pack, mut app: App, content: ContentSettings) -> Self {
        let loader = Loader::builder().workers(0).clock(Arc::new(VirtualClock::new())).build();
        let plugin = FarfieldPlugin::open(pack.path()).content(content);
        app.add_plugins(
            plugin.configure(|builder| builder.loader(loader.unwrap()).garbage_delay(FRAME * 2)),
        );
        let viewer = app.world_mut().spawn(StreamingViewer::default()).id();
        let mut stage = Self { app, viewer, errors: Vec::new(), pack };
        stage.run_while(|streaming| streaming.status().is_loading());
        stage
    }

    /// Replaces the archive, and runs until the old version has gone.
    pub fn reload(&mut self, scene: Scene) {
        scene.write(&self.pack);
        drop(self.streaming().runtime_mut().reload());
        self.run_while(|streaming| streaming.runtime().is_reloading());
    }

    /// Files are opened on other threads, so that takes no certain number of frames.
    fn run_while(&mut self, is_busy: fn(&Streaming) -> bool) {
        let began = Instant::now();
        while is_busy(&self.streaming()) {
            assert!(began.elapsed().as_secs() < 120, "it never ends");
            self.run(1);
            std::thread::yield_now();
        }
        self.run(10);
    }

    pub fn world(&self) -> &World {
        self.app.world()
    }

    pub fn streaming(&mut self) -> Mut<'_, Streaming> {
        self.app.world_mut().resource_mut()
    }

    pub fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.app.update();
            let mut errors = self.app.world_mut().resource_mut::<Messages<StreamingError>>();
            self.errors.extend(errors.drain().map(|error| error.to_string()));
            while self.streaming().runtime().loader().run_job() {}
        }
    }

    pub fn put_viewer(&mut self, at: Vec3) {
        self.app.world_mut().get_mut::<Transform>(self.viewer).unwrap().translation = at;
    }

    pub fn leave(&mut self) {
        self.put_viewer(NOWHERE);
        self.run(35);
    }

    /// Leaves, and checks that no content stays.
    #[track_caller]
    pub fn assert_leaves_nothing(&mut self) {
        assert_eq!(self.errors, [""; 0]);
        self.leave();
        let counts = [
            self.count::<Mesh>(),
            self.count::<Image>(),
            self.count::<Paint>(),
            self.count::<SkinnedMeshInverseBindposes>(),
            self.count::<AnimationClip>(),
            self.count::<AnimationGraph>(),
            self.count::<CollisionShape>(),
            self.all::<Mesh3d>().len(),
            self.all::<ChildOf>().len(),
        ];
        assert_eq!(counts, [0; 9]);
    }

    #[track_caller]
    pub fn assert_one_error(&self, words: &[&str]) {
        let [error] = &self.errors[..] else { panic!("one error, not {:?}", self.errors) };
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }

    pub fn count<A: Asset>(&self) -> usize {
        self.world().get_resource::<Assets<A>>().map_or(0, Assets::len)
    }

    pub fn all<C: Component>(&self) -> Vec<Entity> {
        let query = self.world().try_query_filtered::<Entity, With<C>>();
        query.map_or(Vec::new(), |mut query| query.iter(self.world()).collect())
    }

    #[track_caller]
    pub fn named(&self, name: &str) -> Entity {
        let mut named = self.all::<Name>().into_iter();
        named.find(|&entity| self.get::<Name>(entity).as_str() == name).expect(name)
    }

    #[track_caller]
    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        let Some(component) = self.world().get(entity) else {
            panic!("it has no {}", std::any::type_name::<C>())
        };
        component
    }

    #[track_caller]
    pub fn of<C: Component>(&self, name: &str) -> &C {
        self.get(self.named(name))
    }

    #[track_caller]
    pub fn asset<A: Asset>(&self, handle: &Handle<A>) -> &A {
        self.world().resource::<Assets<A>>().get(handle).unwrap()
    }

    #[track_caller]
    pub fn mesh(&self, entity: Entity) -> &Mesh {
        self.asset(&self.get::<Mesh3d>(entity).0)
    }

    #[track_caller]
    pub fn paint(&self, entity: Entity) -> &Paint {
        self.asset(&self.get::<Painted>(entity).0)
    }

    #[track_caller]
    pub fn image(&self, entity: Entity) -> &Image {
        self.asset(self.paint(entity).image.as_ref().unwrap())
    }

    pub fn live_bytes(&mut self) -> u64 {
        self.streaming().stats().memory.live_bytes
    }
}

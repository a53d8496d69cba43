//! `bevy_asset` in an app with nothing else: no meta files, no watching, two I/O threads.

use std::time::{Duration, Instant};

use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetMetaCheck, AssetPlugin, AssetServer, Assets, Handle,
    LoadContext,
};
use bevy_reflect::TypePath;
use bevy_tasks::{AsyncComputeTaskPool, ComputeTaskPool, IoTaskPool, TaskPoolBuilder};

use super::THREADS;
use super::workload::{Case, milliseconds};
use crate::Result;

/// Between updates. Spinning would take a core from the I/O threads.
const NAP: Duration = Duration::from_millis(1);
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Asset, TypePath)]
struct Blob(Vec<u8>);

#[derive(TypePath)]
struct BlobLoader;

impl AssetLoader for BlobLoader {
    type Asset = Blob;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<Blob> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Blob(bytes))
    }

    fn extensions(&self) -> &[&str] {
        &["bin"]
    }
}

fn app(case: &Case) -> Result<(App, AssetServer)> {
    IoTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(1).build());
    AsyncComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(1).build());
    raise_descriptor_limit();
    let file_path = case.input("loose")?.display().to_string();
    let mut app = App::new();
    app.add_plugins(AssetPlugin {
        file_path,
        meta_check: AssetMetaCheck::Never,
        ..AssetPlugin::default()
    });
    app.init_asset::<Blob>().register_asset_loader(BlobLoader);
    app.update();
    let server = app.world().resource::<AssetServer>().clone();
    Ok((app, server))
}

/// On Linux it opens as many files at once as it is asked for.
fn raise_descriptor_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls are given a valid structure.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
    }
}

fn update_until(app: &mut App, done: impl Fn(&Assets<Blob>) -> bool) -> Result<&Assets<Blob>> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        app.update();
        if done(app.world().resource()) {
            return Ok(app.world().resource());
        }
        std::thread::sleep(NAP);
    }
    Err("it timed out".into())
}

fn bytes<'a>(assets: &'a Assets<Blob>, handle: &Handle<Blob>) -> &'a [u8] {
    assets.get(handle).map_or(&[], |blob| &blob.0)
}

pub fn hold(case: &Case) -> Result<Vec<f64>> {
    let ((mut app, server), names) = (app(case)?, case.names.clone());
    let start = Instant::now();
    let handles: Vec<Handle<Blob>> = names.into_iter().map(|name| server.load(name)).collect();
    let assets = update_until(&mut app, |assets| assets.len() == handles.len())?;
    let time = milliseconds(start);
    case.verdict(time, handles.iter().map(|handle| bytes(assets, handle)).enumerate())
}

/// It has no priorities, so the urgent request is simply the last.
pub fn urgent(case: &Case) -> Result<Vec<f64>> {
    let ((mut app, server), mut names) = (app(case)?, case.names.clone());
    let last = std::process::id() as usize % names.len();
    let name = names.remove(last);
    let _queue: Vec<Handle<Blob>> = names.into_iter().map(|name| server.load(name)).collect();
    let start = Instant::now();
    let handle = server.load(name);
    let assets = update_until(&mut app, |assets| assets.contains(&handle))?;
    let time = milliseconds(start);
    case.check(last, bytes(assets, &handle)).map(|()| vec![time])
}

//! Writing an archive.

use farfield::build::WorldWriter;
use farfield::loader::{ArchiveWriter, Codec};

use self::farfield_codec::*;
use super::*;
use crate::limits::*;

/// Writes an archive. Its calls block, and the same calls give the same bytes. With no map, the
/// archive is a plain one, for the loader alone.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_writer {
    /// Zero is no writer.
    pub id: u64,
}

static WRITERS: Table<Writer> = Table::new("writer");

struct Writer {
    /// `None` once it has finished, well or not.
    open: Option<WorldWriter>,
    provider: Provider,
    /// The finished archive, if it was written in memory.
    bytes: Option<Vec<u8>>,
}

fn finished() -> Failure {
    Failure::invalid("the writer has finished, and can only be destroyed")
}

impl farfield_writer {
    fn with<T>(
        self,
        body: impl FnOnce(&mut WorldWriter, &mut Provider) -> Result<T, BuildError>,
    ) -> Result<T, Failure> {
        WRITERS.with(self.id, |Writer { open, provider, .. }| {
            body(open.as_mut().ok_or_else(finished)?, provider).map_err(|it| provider.explain(it))
        })
    }
}

/// How packages are stored. A block that does not shrink is stored as it is.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_codec {
    /// As they are.
    FARFIELD_CODEC_NONE = 0,
    /// LZ4: the quickest to decode.
    FARFIELD_CODEC_LZ4 = 1,
    /// Zstandard: the smallest.
    FARFIELD_CODEC_ZSTD = 2,
}

choices!(farfield_codec: FARFIELD_CODEC_NONE, FARFIELD_CODEC_LZ4, FARFIELD_CODEC_ZSTD);

impl From<farfield_codec> for Codec {
    fn from(codec: farfield_codec) -> Self {
        match codec {
            FARFIELD_CODEC_NONE => Self::None,
            FARFIELD_CODEC_LZ4 => Self::Lz4,
            FARFIELD_CODEC_ZSTD => Self::Zstd,
        }
    }
}

/// Where and how to write. With neither `path` nor `sink`, the archive is made in memory. Its
/// functions, and the sink's, run only during a call on the writer, on the calling thread.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_writer_desc {
    /// `sizeof(farfield_writer_desc)`.
    pub size: usize,
    /// A file to write. One that is there stays intact until the writer has finished.
    pub path: *const c_char,
    /// Storage of your own.
    pub sink: *const farfield_sink_desc,
    /// How packages are stored, until `farfield_writer_set_codec`.
    pub codec: MaybeUninit<farfield_codec>,
    /// The most that is written.
    pub limits: *const farfield_limits_desc,
    /// Passed to the functions below.
    pub user: *mut c_void,
    /// Is asked once for each asset that was not added, when the first level needs it. So assets
    /// are never all in memory, and lie in the file beside their levels.
    pub provide_asset: farfield_provide_asset,
    /// Lets your threads encode and compress levels; by default the calling thread does.
    pub run_tasks: farfield_run_tasks,
    /// Is told how many of a map's levels have been written.
    pub on_progress: Option<unsafe extern "C" fn(user: *mut c_void, done: u64, total: u64)>,
}

sized!(farfield_writer_desc, on_progress);

unsafe fn start(desc: &farfield_writer_desc) -> Result<ArchiveWriter, Failure> {
    match (desc.path.is_null(), desc.sink.is_null()) {
        (true, true) => Ok(ArchiveWriter::in_memory()),
        (false, true) => ArchiveWriter::create(path(desc.path, "path")?)
            .map_err(|error| Failure::new(FARFIELD_ERROR_SAVE, error)),
        (true, false) => {
            let sink = descriptor(desc.sink)?;
            let name = optional_text(sink.name, "name")?.unwrap_or("(sink)");
            Ok(ArchiveWriter::to_sink(name, HostSink::new(&sink)?))
        }
        (false, false) => Err(Failure::invalid("a writer has a `path` or a `sink`, not both")),
    }
}

/// Starts an archive. Free the writer with `farfield_writer_destroy`, whether or not it finishes.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_create(
    desc: *const farfield_writer_desc,
    out_writer: *mut farfield_writer,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (output(out_writer, "out_writer")?, descriptor(desc)?);
        let (codec, limits) = (choice(desc.codec, "codec")?, descriptor(desc.limits)?);
        let (package_limits, user) = (limits.of_packages()?, User(desc.user));
        let mut writer = WorldWriter::new(start(&desc)?);
        writer.archive().set_codec(codec.into());
        writer.archive().set_limits(package_limits);
        writer.set_limits(limits.of_worlds());
        if let Some(run_tasks) = desc.run_tasks {
            writer.set_executor(executor(user, run_tasks));
        }
        if let Some(tell) = desc.on_progress {
            writer.on_progress(move |done, total| call_host(|| tell(user.get(), done, total)));
        }
        let provider = Provider::new(user, desc.provide_asset);
        out.id = WRITERS.insert(Writer { open: Some(writer), provider, bytes: None });
        Ok(())
    })
}

/// Frees a writer, with the archive that it made in memory. An unfinished file leaves no trace.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_writer_destroy(writer: farfield_writer) -> farfield_status {
    guard(|| WRITERS.remove(writer.id).map(drop))
}

/// Sets how later packages are stored.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_set_codec(
    writer: farfield_writer,
    codec: MaybeUninit<farfield_codec>,
) -> farfield_status {
    guard(|| {
        let codec = choice(codec, "codec")?.into();
        writer.with(|writer, _| {
            writer.archive().set_codec(codec);
            Ok(())
        })
    })
}

/// Writes an asset now, whether or not an actor uses it. Its dependencies may be added later.
///
/// A name is parts joined by `/`, none of them empty, `.` or `..`, with no backslash or control
/// character. Those that start with `@` are the writer's own. A refusal leaves the writer usable.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_add_asset(
    writer: farfield_writer,
    name: *const c_char,
    desc: *const farfield_asset_desc,
) -> farfield_status {
    guard(|| {
        let name = text(name, "name")?;
        let asset =
            descriptor(desc)?.def().map_err(|it| it.about(format_args!("asset {name:?}")))?;
        writer.with(|writer, _| writer.add_asset(name, asset))
    })
}

/// Asks `provide_asset` for an asset and all that it needs, and writes those that are not written.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_require_asset(
    writer: farfield_writer,
    name: *const c_char,
) -> farfield_status {
    guard(|| {
        let name = text(name, "name")?;
        writer.with(|writer, provider| writer.require_asset(name, provider))
    })
}

/// For a patch or a mod: hides the package of this name in earlier mounts.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_add_tombstone(
    writer: farfield_writer,
    name: *const c_char,
) -> farfield_status {
    guard(|| {
        let name = text(name, "name")?;
        writer.with(|writer, _| Ok(writer.archive().add_tombstone(name)?))
    })
}

/// For a patch or a mod: lets added assets depend on a package that another mount supplies.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_allow_external(
    writer: farfield_writer,
    name: *const c_char,
) -> farfield_status {
    guard(|| {
        let name = text(name, "name")?;
        writer.with(|writer, _| {
            writer.archive().allow_external(name);
            Ok(())
        })
    })
}

/// Writes a level outside any map, to be instanced or spawned from in play. Its rule, layers and
/// stand-ins are not kept.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_add_template(
    writer: farfield_writer,
    desc: *const farfield_level_desc,
) -> farfield_status {
    guard(|| {
        let template = descriptor(desc)?.def()?;
        writer.with(|writer, provider| writer.add_template(template, provider))
    })
}

/// What a written map has.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_map_summary {
    /// Set it to `sizeof(farfield_map_summary)`.
    pub size: usize,
    /// Its levels, with the persistent one.
    pub levels: u64,
    /// Their actors, with settings actors and those of stand-ins.
    pub actors: u64,
    /// Around all its levels; zero if nothing in it has a place.
    pub bounds: farfield_box,
}

sized!(farfield_map_summary, bounds);

/// Partitions a draft and writes it, which uses it up. An archive's first map is its default.
/// If this fails with some of the map written, finishing fails too. `out_summary` may be null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_add_map(
    writer: farfield_writer,
    draft: farfield_draft,
    out_summary: *mut farfield_map_summary,
) -> farfield_status {
    guard(|| {
        let out = optional_sized(out_summary, "out_summary")?;
        // A writer that is stale or has finished must not use up the draft.
        writer.with(|_, _| Ok(()))?;
        let map = draft.take_map()?;
        let summary = writer.with(|writer, provider| writer.add_map(map, provider))?;
        if let Some(out) = out {
            let bounds = summary.bounds().map(Into::into).unwrap_or_default();
            let (levels, actors) = (summary.levels(), summary.actors());
            out.fill(farfield_map_summary { size: 0, levels, actors, bounds });
        }
        Ok(())
    })
}

/// What a finished archive has.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_written {
    /// Set it to `sizeof(farfield_written)`.
    pub size: usize,
    /// The archive, if it was made in memory; else null. It is lent until the writer is destroyed.
    pub bytes: *const c_void,
    /// The size of the whole archive.
    pub byte_count: u64,
    /// Its packages, with tombstones.
    pub packages: u64,
    /// The sum of their stored sizes. Equal ones count each time, but are stored once.
    pub stored_bytes: u64,
    /// The sum of their decoded sizes.
    pub decoded_bytes: u64,
    /// The hash that identifies its contents, lowest byte first.
    pub content_id: [u8; 16],
}

sized!(farfield_written, content_id);

/// Writes the index, and puts a file in its place. It fails on a missing dependency or a cycle.
/// Either way, the writer can then only be destroyed. `out_written` may be null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_writer_finish(
    writer: farfield_writer,
    out_written: *mut farfield_written,
) -> farfield_status {
    guard(|| {
        let out = optional_sized(out_written, "out_written")?;
        WRITERS.with(writer.id, |writer| {
            let written = writer.open.take().ok_or_else(finished)?.finish()?;
            let mut summary = farfield_written {
                size: 0,
                bytes: std::ptr::null(),
                byte_count: written.file_bytes(),
                packages: written.packages(),
                stored_bytes: written.stored_bytes(),
                decoded_bytes: written.decoded_bytes(),
                content_id: written.content_id().to_le_bytes(),
            };
            writer.bytes = written.into_bytes();
            summary.bytes = writer.bytes.as_ref().map_or(summary.bytes, |it| it.as_ptr().cast());
            out.into_iter().for_each(|out| out.fill(summary));
            Ok(())
        })
    })
}

unsafe fn optional_sized<T: Growing>(
    at: *mut T,
    what: &str,
) -> Result<Option<SizedOutput<T>>, Failure> {
    (!at.is_null()).then(|| sized_output(at, what)).transpose()
}

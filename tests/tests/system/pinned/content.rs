//! Lists what an asset holds.

use farfield::content::*;
use farfield::loader::{Archive, Entry};

use super::Lines;
use super::text::{data, flags, list, numbers, or_none};

pub fn lines(archive: &Archive, entry: &Entry) -> Lines {
    let read = |name| (name, archive.read(name).unwrap());
    let needs =
        Vec::from_iter(entry.dependencies().filter(|it| it.starts_with("buffers/")).map(read));
    let buffer = |name: &str| needs.iter().find(|it| it.0 == name).map(|it| &it.1[..]);
    parse(entry.kind().to_bytes(), &archive.read(entry.name()).unwrap(), buffer).unwrap()
}

/// A package of the world formats gives no lines.
pub fn parse<'a>(
    kind: [u8; 4],
    bytes: &'a [u8],
    buffer: impl FnMut(&str) -> Option<&'a [u8]>,
) -> Result<Lines, Error> {
    Ok(match &kind {
        b"MODL" => Model::parse(bytes)?.parts().map(part).collect(),
        b"MESH" => mesh(Mesh::parse_with(bytes, buffer)?),
        b"BUFR" => vec![data(Buffer::parse(bytes)?.data())],
        b"MATL" => material(Material::parse(bytes)?),
        b"TXTR" => vec![texture(Texture::parse(bytes)?)],
        b"SKIN" => Skin::parse(bytes)?.joints().map(joint).collect(),
        b"MRPH" => morph(Morph::parse(bytes)?),
        b"CLIP" => clip(Clip::parse(bytes)?),
        b"COLL" => vec![collision(Collision::parse(bytes)?)],
        b"TILE" => chunk(TileChunk::parse(bytes)?),
        b"TSET" => tileset(Tileset::parse(bytes)?),
        b"FILE" | b"TEXT" => vec![data(bytes)],
        b"MAPS" | b"WMAP" | b"LEVL" | b"ADIR" => Lines::new(),
        other => panic!("no pinned file has the kind {}", other.escape_ascii()),
    })
}

fn part(part: Part<'_>) -> String {
    format!("{} in {}, {} triangles", part.mesh(), or_none(part.material()), part.triangle_count())
}

fn stream(stream: Attribute<'_>, vertices: u32) -> String {
    let last = (vertices.saturating_sub(3)..vertices).map(|at| stream.get(at).unwrap());
    let (semantic, format, buffer) = (stream.semantic(), stream.format(), or_none(stream.buffer()));
    format!(
        "{semantic:?} {format:?} buffer {buffer} {} ends {}",
        data(stream.bytes()),
        numbers(last)
    )
}

fn mesh(mesh: Mesh<'_>) -> Lines {
    let indices =
        mesh.indices().map(|it| format!("{} bytes, buffer {}", it.size(), or_none(it.buffer())));
    let mut lines = vec![format!(
        "{:?} {} of {} vertices, indices {}, bounds {:?} morph {}",
        mesh.topology(),
        list(mesh.elements()),
        mesh.vertex_count(),
        or_none(indices),
        mesh.bounds(),
        or_none(mesh.morph()),
    )];
    lines.extend(mesh.attributes().map(|it| stream(it, mesh.vertex_count())));
    lines
}

fn material(it: Material<'_>) -> Lines {
    let Material { base_color, metallic, roughness, emissive, emissive_strength, .. } = it;
    let Material { normal_scale, occlusion_strength, alpha_mode, alpha_cutoff, .. } = it;
    let flags = flags([("double-sided", it.double_sided), ("unlit", it.unlit)]);
    let mut lines = vec![format!(
        "colour {base_color:?} metallic {metallic} roughness {roughness} emissive {emissive:?} \
         times {emissive_strength} normal {normal_scale} occlusion {occlusion_strength} \
         {alpha_mode:?} at {alpha_cutoff} {flags}"
    )];
    for (slot, TextureUse { texture, uv_set, sampler, offset, rotation, scale, .. }) in
        it.textures()
    {
        let Sampler { magnify, minify, mip, wrap, .. } = sampler;
        lines.push(format!(
            "{slot:?} {texture} set {uv_set} {magnify:?} {minify:?} {mip:?} {wrap:?} \
             offset {offset:?} rotation {rotation} scale {scale:?}"
        ));
    }
    lines
}

fn texture(texture: Texture<'_>) -> String {
    let mip = |it: Mip<'_>| format!("{} by {} {}", it.width(), it.height(), data(it.bytes()));
    let ktx2 = |it: Ktx2<'_>| {
        let flags = flags([("UASTC", it.is_uastc()), ("zstd", it.is_zstd())]);
        format!("{:?} {flags} {}", it.channels(), data(texture.data()))
    };
    let (mips, ktx2) = (list(texture.mips().map(mip)), or_none(texture.ktx2().map(ktx2)));
    format!("{:?} {mips} KTX2 {ktx2}", texture.format())
}

fn joint(joint: Joint) -> String {
    format!("joint {} {:?}", joint.target(), joint.inverse_bind())
}

fn morph(morph: Morph<'_>) -> Lines {
    let mut lines = Lines::new();
    for target in morph.targets() {
        lines.push(format!("target \"{}\" of {} vertices", target.name(), morph.vertex_count()));
        let semantics = [Semantic::Position, Semantic::Normal, Semantic::Tangent];
        let streams = semantics.into_iter().filter_map(|it| target.displacements(it));
        lines.extend(streams.map(|it| stream(it, morph.vertex_count())));
    }
    lines
}

fn clip(clip: Clip<'_>) -> Lines {
    let mut lines = vec![format!("\"{}\" of {} s", clip.name(), clip.duration())];
    lines.extend(clip.channels().map(|it| {
        let (sets, how, width) = (it.animated(), it.interpolation(), it.width());
        let (times, values) = (numbers(it.times()), numbers(it.values()));
        format!("target {} {sets:?} {how:?} width {width} at {times} is {values}", it.target())
    }));
    lines
}

fn collision(collision: Collision<'_>) -> String {
    let surface = |it: Surface<'_>| format!("{} {}", numbers(it.points()), numbers(it.triangles()));
    let shape = match collision.shape() {
        CollisionShape::Box { center, half_size, .. } => format!("box {center:?} {half_size:?}"),
        CollisionShape::Sphere { center, radius, .. } => format!("sphere {center:?} {radius}"),
        CollisionShape::Capsule { ends, radii, .. } => format!("capsule {ends:?} {radii:?}"),
        CollisionShape::Cylinder { ends, radii, .. } => format!("cylinder {ends:?} {radii:?}"),
        CollisionShape::Hull(it) => format!("hull {}", surface(it)),
        CollisionShape::Mesh(it) => format!("mesh {}", surface(it)),
        other => panic!("no pinned file has {other:?}"),
    };
    format!("{shape} {}", flags([("trigger", collision.is_trigger())]))
}

fn chunk(chunk: TileChunk<'_>) -> Lines {
    let mut lines = Lines::new();
    for run in chunk.runs() {
        lines.push(format!(
            "run {} of {} depth {}",
            run.texture(),
            or_none(run.tileset()),
            run.depth()
        ));
        lines.extend(run.quads().map(|it| {
            let (cell, corners, uvs) = (it.cell(), it.corners(), it.uvs());
            let flags = flags([("animated", it.is_animated())]);
            format!("tile {} {flags} cell {cell:?} at {corners:?} shows {uvs:?}", it.tile())
        }));
    }
    lines
}

fn tileset(set: Tileset<'_>) -> Lines {
    let image = |it: TileImage<'_>| format!("{} {:?}", it.texture(), it.uvs());
    let property = |(key, value): (&str, TileValue<'_>)| format!("{key}: {value:?}");
    let own = list(set.properties().map(property));
    let mut lines = vec![format!("\"{}\" class \"{}\" {own}", set.name(), set.class())];
    for tile in set.tiles() {
        let (shown, own) = (image(tile.image()), list(tile.properties().map(property)));
        lines.push(format!("tile {} class \"{}\" {shown} {own}", tile.id(), tile.class()));
        lines.extend(tile.frames().map(|it| {
            format!("frame {} {} for {} ms", it.tile(), image(it.image()), it.milliseconds())
        }));
        lines.extend(tile.shapes().map(|it| {
            let (points, own) = (numbers(it.points()), list(it.properties().map(property)));
            format!("{:?} \"{}\" class \"{}\" {points} {own}", it.kind(), it.name(), it.class())
        }));
    }
    lines
}

//! Holds each reader to its promises: once a payload is parsed, no accessor may fail. The fuzz
//! target `content` uses this file too.

use std::hint::black_box;

use farfield_content::*;

/// Gives `None` if it refuses the bytes.
type Reader = fn(&[u8]) -> Option<()>;

const READERS: [Reader; 11] =
    [mesh, buffer, model, material, texture, skin, morph, clip, collision, chunk, tileset];

/// How many readers accept the bytes.
pub fn readers(bytes: &[u8]) -> usize {
    READERS.iter().filter_map(|read| read(bytes)).count()
}

fn mesh(bytes: &[u8]) -> Option<()> {
    let shared = Buffer::write(&[0; 48]);
    let mesh = Mesh::parse_with(bytes, |_| Some(&shared)).ok()?;
    for attribute in mesh.attributes() {
        assert!(mesh.elements().all(|vertex| attribute.get(vertex).is_some()));
    }
    assert_eq!(mesh.positions().len(), mesh.vertex_count() as usize);
    assert!(mesh.bounds().as_flattened().iter().all(|number| number.is_finite()));
    black_box((mesh.drawn_positions(), mesh.morph(), mesh.triangle_count()));
    if let Ok(flat) = mesh.write_with_flat_normals() {
        Mesh::parse(&flat).expect("what is written reads back");
    }
    Some(())
}

fn buffer(bytes: &[u8]) -> Option<()> {
    assert!(Buffer::parse(bytes).ok()?.data().len() < bytes.len());
    Some(())
}

fn model(bytes: &[u8]) -> Option<()> {
    assert!(Model::parse(bytes).ok()?.parts().all(|part| !part.mesh().is_empty()));
    Some(())
}

fn material(bytes: &[u8]) -> Option<()> {
    let material = Material::parse(bytes).ok()?;
    let written = material.write().expect("what is read can be written");
    assert_eq!(Material::parse(&written).expect("what is written reads back"), material);
    Some(())
}

fn texture(bytes: &[u8]) -> Option<()> {
    let texture = Texture::parse(bytes).ok()?;
    let format = texture.format();
    assert_eq!(texture.ktx2().is_some(), format.is_ktx2());
    for mip in texture.mips().filter(|_| !format.is_ktx2()) {
        assert_eq!(mip.bytes().len() as u64, format.data_bytes(mip.width(), mip.height(), 1));
    }
    Texture::parse(&texture.write()).expect("what is written reads back");
    Some(())
}

fn skin(bytes: &[u8]) -> Option<()> {
    let joints: Vec<_> = Skin::parse(bytes).ok()?.joints().collect();
    Skin::write(&joints).expect("what is read can be written");
    Some(())
}

fn morph(bytes: &[u8]) -> Option<()> {
    let morph = Morph::parse(bytes).ok()?;
    for target in morph.targets() {
        let semantics = [Semantic::Position, Semantic::Normal, Semantic::Tangent];
        let mut streams = semantics.into_iter().filter_map(|it| target.displacements(it));
        assert!(streams.all(|stream| stream.get(morph.vertex_count() - 1).is_some()));
        black_box(target.name());
    }
    Some(())
}

fn clip(bytes: &[u8]) -> Option<()> {
    for channel in Clip::parse(bytes).ok()?.channels() {
        let values = channel.times().len() * channel.interpolation().values_per_key();
        assert!(values > 0 && channel.values().len() == values * channel.width());
        assert!(channel.times().is_sorted() && channel.values().all(f32::is_finite));
    }
    Some(())
}

fn collision(bytes: &[u8]) -> Option<()> {
    let collision = Collision::parse(bytes).ok()?;
    if let CollisionShape::Hull(surface) | CollisionShape::Mesh(surface) = collision.shape() {
        assert!(surface.triangles().flatten().all(|at| (at as usize) < surface.points().len()));
    }
    black_box(collision.bounds());
    collision.write().expect("what is read can be written");
    Some(())
}

fn chunk(bytes: &[u8]) -> Option<()> {
    let chunk = TileChunk::parse(bytes).ok()?;
    assert!(chunk.runs().all(|run| !run.texture().is_empty()));
    let quads = chunk.runs().flat_map(|run| run.quads());
    let finite = quads.filter(|quad| quad.corners().as_flattened().iter().all(|n| n.is_finite()));
    assert_eq!(finite.count() as u64 * 2, chunk.triangle_count());
    Some(())
}

fn tileset(bytes: &[u8]) -> Option<()> {
    let set = Tileset::parse(bytes).ok()?;
    black_box((set.name(), set.class(), set.properties().count()));
    for tile in set.tiles() {
        assert_eq!(set.tile(tile.id()).expect("its own tile").class(), tile.class());
        assert!([0, 120, u64::MAX].iter().all(|&at| !tile.image_at(at).texture().is_empty()));
        let shapes = tile.shapes().map(|it| it.points().len() + it.properties().count());
        assert!(tile.shapes().all(|shape| shape.points().len() > 0));
        black_box((shapes.sum::<usize>(), tile.properties().count(), tile.frames().count()));
    }
    Some(())
}

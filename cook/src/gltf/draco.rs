//! `KHR_draco_mesh_compression`: one primitive's indices and attributes.

use std::collections::BTreeMap;

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointAttribute, PointIndex,
};

use super::accessor::{Accessor, Component, Data};
use super::json::{Draco, Int, Primitive};
use crate::CookLimits;
use crate::cache::Key;
use crate::error::{CookError, CookErrorKind, Result, ensure};
use crate::guard::guarded;

pub struct Decoded {
    /// `None` for a cloud of points.
    pub indices: Option<Vec<u32>>,
    attributes: BTreeMap<String, Stream>,
}

struct Stream {
    bytes: Vec<u8>,
    component: Component,
    width: usize,
    normalized: bool,
}

/// The compressed form of a primitive, unless the file has the lossless one too.
pub fn of<'a>(data: Data, primitive: &'a Primitive) -> Option<&'a Draco> {
    let is_stored = |index: &Int| {
        data.document.accessors.get(index.0).is_some_and(|it| it.buffer_view.is_some())
    };
    let has_fallback = primitive.attributes.values().chain(&primitive.indices).all(is_stored);
    primitive.extensions.draco.as_ref().filter(|_| !has_fallback)
}

/// All that the primitive's geometry depends on; `None` if some of that is not compressed.
pub fn key(data: Data, primitive: &Primitive) -> Option<Key> {
    let draco = of(data, primitive).filter(|_| primitive.targets.is_empty())?;
    let accessor = |index: Int| data.document.accessors.get(index.0);
    let indices = primitive.indices.and_then(accessor).map(|it| it.count);
    let mut key = Key::new("draco", 1).bytes(data.view(draco.buffer_view).ok()?);
    for (name, &index) in &primitive.attributes {
        let (id, accessor) = (draco.attributes.get(name)?, accessor(index)?);
        key = key.option(&(name, id, accessor.count, accessor.normalized));
    }
    Some(key.option(&(indices, primitive.mode)))
}

pub fn decode(
    data: Data,
    primitive: &Primitive,
    draco: &Draco,
    limits: &CookLimits,
) -> Result<Decoded> {
    let accessor = |index: Int| index.of(&data.document.accessors, "accessor");
    for &index in primitive.attributes.values() {
        limits.check_package((accessor(index)?.count.0 as u64).saturating_mul(12))?;
    }
    let stated = primitive.indices.map(accessor).transpose()?.map(|it| it.count.0 as u64);
    limits.check_package(stated.unwrap_or(0).saturating_mul(2))?;

    // Encoders split vertices and drop empty faces, and some leave the accessors as they were. So
    // the stream's own counts are taken, but it may not have more faces than indices are stated.
    let faces = stated.unwrap_or(limits.package_bytes / 6);
    let allowed = DecodeLimits::default()
        .with_max_faces(faces)
        .with_max_points(limits.package_bytes / 12)
        .with_max_decoded_bytes(limits.package_bytes);
    let bytes = data.view(draco.buffer_view)?;
    guarded("its Draco data", || {
        let mut mesh = Mesh::new();
        let mut buffer = DecoderBuffer::new(bytes).with_limits(allowed);
        MeshDecoder::new().decode(&mut buffer, &mut mesh).map_err(|error| {
            let cause = error.message();
            if error.kind() != ErrorKind::LimitExceeded {
                return CookError::invalid(format_args!("its Draco data is corrupt: {cause}"));
            }
            let message = format_args!(
                "its Draco data is larger than its accessors say, or than \
                 CookLimits::max_package_bytes allows: {cause}"
            );
            CookError::new(CookErrorKind::Limit, message)
        })?;

        let mut attributes = BTreeMap::new();
        for (name, &index) in &primitive.attributes {
            let Some(&Int(id)) = draco.attributes.get(name) else { continue };
            let found = u32::try_from(id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
            let found = found.ok_or_else(|| {
                CookError::invalid(format_args!("{name}: its Draco data has no attribute {id}"))
            })?;
            let stream = stream(found, mesh.num_points(), accessor(index)?.normalized, limits);
            attributes.insert(name.clone(), stream.map_err(|error| error.in_part(name))?);
        }
        let indices: Vec<u32> = mesh.faces().iter().flatten().map(|point| point.0).collect();
        ensure!(
            indices.iter().all(|&point| (point as usize) < mesh.num_points()),
            "its Draco data is corrupt: an index is past the vertices"
        );
        let is_cloud = primitive.mode == Some(Int(0)) && indices.is_empty();
        Ok(Decoded { indices: (!is_cloud).then_some(indices), attributes })
    })
}

fn stream(
    attribute: &PointAttribute,
    points: usize,
    normalized: bool,
    limits: &CookLimits,
) -> Result<Stream> {
    let component = match attribute.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        other => return Err(CookError::invalid(format_args!("glTF has no type {other:?}"))),
    };
    let width = usize::from(attribute.num_components());
    let (size, stride) = (width * component.size(), attribute.byte_stride() as usize);
    ensure!(width > 0, "its Draco attribute is empty");
    limits.check_package(points as u64 * size as u64)?;
    let mut bytes = Vec::with_capacity(points * size);
    for point in 0..points as u32 {
        let at = (attribute.mapped_index(PointIndex(point)).0 as usize).saturating_mul(stride);
        let value = attribute.buffer().data().get(at..).and_then(|rest| rest.get(..size));
        bytes.extend(value.ok_or_else(|| CookError::invalid("its Draco data lacks a value"))?);
    }
    Ok(Stream { bytes, component, width, normalized })
}

impl Decoded {
    pub fn attribute(&self, name: &str) -> Option<Accessor<'_>> {
        let Stream { bytes, component, width, normalized } = self.attributes.get(name)?;
        Some(Accessor::packed(bytes, *component, *width, *normalized))
    }
}

//! Meshes, and the buffers that they share.

use std::ffi::CString;

use farfield::content::{Attribute, Buffer, Mesh, Semantic, Topology, VertexFormat};

use self::farfield_semantic::*;
use self::farfield_topology::*;
use self::farfield_vertex_format::*;
use super::*;

/// What a mesh's elements draw. There are lists only: no strips, fans or restarts.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_topology {
    /// A point for each element.
    FARFIELD_TOPOLOGY_POINTS = 1,
    /// A line for every two.
    FARFIELD_TOPOLOGY_LINES = 2,
    /// A triangle for every three, counter-clockwise from the front.
    FARFIELD_TOPOLOGY_TRIANGLES = 3,
}

/// What an attribute means. Later versions may add more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_semantic {
    /// Three floats. Every mesh has it.
    FARFIELD_SEMANTIC_POSITION = 1,
    /// A unit vector, as three floats.
    FARFIELD_SEMANTIC_NORMAL = 2,
    /// A unit vector and the sign of the bitangent, as four floats.
    FARFIELD_SEMANTIC_TANGENT = 3,
    /// Texture coordinates, as two floats. The top left of an image is (0, 0).
    FARFIELD_SEMANTIC_UV = 4,
    /// Linear RGBA, as floats or normalised.
    FARFIELD_SEMANTIC_COLOR = 5,
    /// Four joints of the actor's skin. Ignore them if it has none.
    FARFIELD_SEMANTIC_JOINTS = 6,
    /// The weights of the joints of the same set, as four floats. All sets add up to 1.
    FARFIELD_SEMANTIC_WEIGHTS = 7,
}

/// How one vertex of an attribute is stored. Later versions may add more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_vertex_format {
    /// Two `float`.
    FARFIELD_VERTEX_FLOAT32X2 = 1,
    /// Three `float`.
    FARFIELD_VERTEX_FLOAT32X3 = 2,
    /// Four `float`.
    FARFIELD_VERTEX_FLOAT32X4 = 3,
    /// Four `uint8_t`, where 255 is 1.
    FARFIELD_VERTEX_UNORM8X4 = 4,
    /// Four `uint16_t`, where 65,535 is 1.
    FARFIELD_VERTEX_UNORM16X4 = 5,
    /// Four `uint16_t`, as whole numbers.
    FARFIELD_VERTEX_UINT16X4 = 6,
}

/// One vertex stream of a mesh.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_attribute {
    /// What it means.
    pub semantic: farfield_semantic,
    /// Which set of coordinates, colours, joints or weights it is; otherwise 0.
    pub set: u32,
    /// How it is stored.
    pub format: farfield_vertex_format,
    /// The bytes of one vertex.
    pub stride: u32,
    /// A value for each vertex.
    pub bytes: *const c_void,
    /// The stride times the mesh's vertices.
    pub byte_count: usize,
    /// The name of the buffer that holds it, if it is shared; else null.
    pub buffer: *const c_char,
}

/// The geometry of one draw call.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_mesh {
    /// What its elements draw.
    pub topology: farfield_topology,
    /// The vertices in each stream; never 0.
    pub vertex_count: u32,
    /// What to pass to a draw call: the number of indices, or with none, of vertices.
    pub element_count: u32,
    /// The bytes of one index: 2, 4, or 0 if there are none.
    pub index_size: u32,
    /// Each is below `vertex_count`. If it is null, the vertices are drawn in order.
    pub indices: *const c_void,
    /// The name of the buffer that holds the indices, if they are shared; else null.
    pub index_buffer: *const c_char,
    /// Its streams, by rising semantic and set. The first is the positions.
    pub attributes: *const *const farfield_attribute,
    /// How many streams it has.
    pub attribute_count: usize,
    /// The name of its morph, or null.
    pub morph: *const c_char,
    /// The lowest corner of the vertices that are drawn.
    pub min: [f32; 3],
    /// The highest.
    pub max: [f32; 3],
    /// It is triangles with no normals, each to be lit by the normal of its face.
    pub is_flat: bool,
}

/// Indices or a vertex stream that several meshes share.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_buffer {
    /// What a mesh would hold.
    pub bytes: *const c_void,
    /// How many bytes that is.
    pub byte_count: usize,
}

/// Gives the whole payload of the buffer called `name`, as it was uploaded. It runs on the thread
/// that called `farfield_mesh_read`.
pub type farfield_find_buffer = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        name: *const c_char,
        out_bytes: *mut *const c_void,
        out_byte_count: *mut usize,
    ) -> MaybeUninit<farfield_status>,
>;

/// Checks and reads a mesh, with all its indices. `find_buffer` is asked for each buffer that it
/// shares, and may be null for a mesh that shares none.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`
/// and those buffers.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_mesh_read(
    bytes: *const c_void,
    byte_count: usize,
    find_buffer: farfield_find_buffer,
    user: *mut c_void,
    out_mesh: *mut *const farfield_mesh,
) -> farfield_status {
    read(["farfield_mesh_read", "out_mesh"], (bytes, byte_count), out_mesh, |bytes, tables| {
        let mut buffers = Vec::new();
        for name in Mesh::buffers(bytes)? {
            let about = |why: Failure| why.about(format_args!("the mesh's buffer {name:?}"));
            buffers.push((name, find(find_buffer, user, name).map_err(about)?));
        }
        let buffer = |name: &str| buffers.iter().find(|it| it.0 == name).map(|it| it.1);
        let mesh = Mesh::parse_with(bytes, buffer)?;
        let (attributes, attribute_count) =
            tables.pointers(mesh.attributes(), |it| attribute(it, tables))?;
        let (indices, [min, max]) = (mesh.indices(), mesh.bounds());
        Ok(farfield_mesh {
            topology: match mesh.topology() {
                Topology::Points => FARFIELD_TOPOLOGY_POINTS,
                Topology::Lines => FARFIELD_TOPOLOGY_LINES,
                Topology::Triangles => FARFIELD_TOPOLOGY_TRIANGLES,
                other => return Err(unsupported(other)),
            },
            vertex_count: mesh.vertex_count(),
            element_count: mesh.element_count(),
            index_size: indices.map_or(0, |it| it.size() as u32),
            indices: indices.map_or(null(), |it| it.bytes().as_ptr().cast()),
            index_buffer: tables.optional_text(indices.and_then(|it| it.buffer()))?,
            attributes,
            attribute_count,
            morph: tables.optional_text(mesh.morph())?,
            min,
            max,
            is_flat: mesh.is_flat(),
        })
    })
}

unsafe fn find<'a>(
    find_buffer: farfield_find_buffer,
    user: *mut c_void,
    name: &str,
) -> Result<&'a [u8], Failure> {
    let find_buffer = find_buffer.ok_or_else(|| Failure::not_found("`find_buffer` is null"))?;
    let name = CString::new(name).map_err(|why| Failure::new(FARFIELD_ERROR_LOAD, why))?;
    let (mut from, mut count) = (null(), 0);
    call_fallible("`find_buffer`", || find_buffer(user, name.as_ptr(), &mut from, &mut count))?;
    let payload = payload(from, count)?;
    Buffer::parse(payload)?;
    Ok(payload)
}

fn attribute(attribute: Attribute<'_>, tables: &Tables<'_>) -> Result<farfield_attribute, Failure> {
    let (semantic, set) = match attribute.semantic() {
        Semantic::Position => (FARFIELD_SEMANTIC_POSITION, 0),
        Semantic::Normal => (FARFIELD_SEMANTIC_NORMAL, 0),
        Semantic::Tangent => (FARFIELD_SEMANTIC_TANGENT, 0),
        Semantic::Uv(set) => (FARFIELD_SEMANTIC_UV, set),
        Semantic::Color(set) => (FARFIELD_SEMANTIC_COLOR, set),
        Semantic::Joints(set) => (FARFIELD_SEMANTIC_JOINTS, set),
        Semantic::Weights(set) => (FARFIELD_SEMANTIC_WEIGHTS, set),
        other => return Err(unsupported(other)),
    };
    Ok(farfield_attribute {
        semantic,
        set: set.into(),
        format: match attribute.format() {
            VertexFormat::Float32x2 => FARFIELD_VERTEX_FLOAT32X2,
            VertexFormat::Float32x3 => FARFIELD_VERTEX_FLOAT32X3,
            VertexFormat::Float32x4 => FARFIELD_VERTEX_FLOAT32X4,
            VertexFormat::Unorm8x4 => FARFIELD_VERTEX_UNORM8X4,
            VertexFormat::Unorm16x4 => FARFIELD_VERTEX_UNORM16X4,
            VertexFormat::Uint16x4 => FARFIELD_VERTEX_UINT16X4,
            other => return Err(unsupported(other)),
        },
        stride: attribute.format().size() as u32,
        bytes: attribute.bytes().as_ptr().cast(),
        byte_count: attribute.bytes().len(),
        buffer: tables.optional_text(attribute.buffer())?,
    })
}

/// Checks and reads a buffer, for an engine that shares it on the GPU too.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_buffer_read(
    bytes: *const c_void,
    byte_count: usize,
    out_buffer: *mut *const farfield_buffer,
) -> farfield_status {
    read(["farfield_buffer_read", "out_buffer"], (bytes, byte_count), out_buffer, |bytes, _| {
        let data = Buffer::parse(bytes)?.data();
        Ok(farfield_buffer { bytes: data.as_ptr().cast(), byte_count: data.len() })
    })
}

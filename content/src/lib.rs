//! Writers and zero-copy readers for farfield's models, meshes, materials, textures and animation.
//!
//! An actor's asset is a [`Model`]: a list of parts, each a [`Mesh`] drawn with a [`Material`],
//! which samples [`Texture`]s. They refer to each other by package name, and a package is uploaded
//! after those that it names. An animated actor also has a [`Skin`] or [`Clip`]s, and a mesh may
//! have a [`Morph`].
//!
//! Each `parse` validates the whole payload, allocates nothing and never panics, whatever the bytes
//! and their alignment. After it, no accessor can fail, and vertex streams, indices and mips can go
//! to a GPU as they are.
//!
//! ```
//! use farfield_content::{Mesh, MeshWriter, Semantic, Topology};
//!
//! let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
//! let payload = MeshWriter::new(Topology::Triangles, &corners).indices(&[0, 1, 2]).finish()?;
//!
//! let mesh = Mesh::parse(&payload)?;
//! assert_eq!(mesh.triangle_count(), 1);
//! assert_eq!(mesh.attribute(Semantic::Position).unwrap().bytes().len(), 36);
//! # Ok::<(), farfield_content::Error>(())
//! ```
#![forbid(unsafe_code)]

mod buffer;
mod clip;
mod collision;
mod container;
mod error;
mod ktx2;
mod material;
mod mesh;
mod mesh_writer;
mod model;
mod morph;
mod rig;
mod sampler;
mod skin;
mod texture;
mod tile;
mod vertex;

use farfield_loader::Kind;

pub use buffer::Buffer;
pub use clip::{Animated, Channel, Clip, ClipWriter, Interpolation};
pub use collision::{COLLISION_KIND, Collision, CollisionShape, Surface, SurfaceBuffer};
pub use error::Error;
pub use ktx2::{Ktx2, Ktx2Channels};
pub use material::{AlphaMode, Material, Slot, TextureUse};
pub use mesh::{Mesh, Topology};
pub use mesh_writer::MeshWriter;
pub use model::{Model, Part};
pub use morph::{Morph, MorphTarget, MorphWriter};
pub use rig::{MORPH_WEIGHTS_PROPERTY, RIG_PROPERTY, RIG_TARGET_PROPERTY};
pub use sampler::{Filter, Sampler, Wrap};
pub use skin::{Joint, Skin};
pub use texture::{Mip, Texture, TextureFormat};
pub use tile::*;
pub use vertex::{Attribute, Indices, Semantic, VertexFormat};

/// The package kind of a [`Model`].
pub const MODEL_KIND: Kind = Kind::new(*b"MODL");
/// The package kind of a [`Mesh`].
pub const MESH_KIND: Kind = Kind::new(*b"MESH");
/// The package kind of a [`Buffer`]. An engine that loads meshes must load these too.
pub const BUFFER_KIND: Kind = Kind::new(*b"BUFR");
/// The package kind of a [`Skin`].
pub const SKIN_KIND: Kind = Kind::new(*b"SKIN");
/// The package kind of a [`Morph`].
pub const MORPH_KIND: Kind = Kind::new(*b"MRPH");
/// The package kind of a [`Clip`].
pub const CLIP_KIND: Kind = Kind::new(*b"CLIP");
/// The package kind of a [`Material`].
pub const MATERIAL_KIND: Kind = Kind::new(*b"MATL");
/// The package kind of a [`Texture`].
pub const TEXTURE_KIND: Kind = Kind::new(*b"TXTR");

//! Writers and zero-copy readers for farfield's models, meshes, materials and textures.
//!
//! An actor's asset is a [`Model`]: a list of parts, each a [`Mesh`] drawn with a [`Material`],
//! which samples [`Texture`]s. They refer to each other by package name, and a package is uploaded
//! after those that it names.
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

mod container;
mod error;
mod material;
mod mesh;
mod mesh_writer;
mod model;
mod sampler;
mod texture;
mod tile;

pub use error::Error;
pub use material::{AlphaMode, Material, Slot, TextureUse};
pub use mesh::{Attribute, Indices, Mesh, Semantic, Topology, VertexFormat};
pub use mesh_writer::MeshWriter;
pub use model::{Model, Part};
pub use sampler::{Filter, Sampler, Wrap};
pub use texture::{Mip, Texture, TextureFormat};
pub use tile::*;

/// The package kind of a [`Model`].
pub const MODEL_KIND: [u8; 4] = *b"MODL";
/// The package kind of a [`Mesh`].
pub const MESH_KIND: [u8; 4] = *b"MESH";
/// The package kind of a [`Material`].
pub const MATERIAL_KIND: [u8; 4] = *b"MATL";
/// The package kind of a [`Texture`].
pub const TEXTURE_KIND: [u8; 4] = *b"TXTR";

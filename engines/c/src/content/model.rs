//! Models.

use farfield::content::Model;

use super::*;

/// One draw call of a model.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_part {
    /// The name of its mesh.
    pub mesh: *const c_char,
    /// The name of its material; null for `farfield_material_default`.
    pub material: *const c_char,
    /// The triangles of its mesh.
    pub triangle_count: u32,
}

/// What an actor draws: meshes, each with its material, in the actor's own space.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_model {
    /// Its draw calls.
    pub parts: *const *const farfield_part,
    /// How many parts it has.
    pub part_count: usize,
}

/// Checks and reads a model. As for every reader, `bytes` starts at a multiple of 4, and damage is
/// `FARFIELD_ERROR_LOAD`.
///
/// The result is lent until this function next succeeds on this thread.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_model_read(
    bytes: *const c_void,
    byte_count: usize,
    out_model: *mut *const farfield_model,
) -> farfield_status {
    read(["farfield_model_read", "out_model"], (bytes, byte_count), out_model, |bytes, tables| {
        let (parts, part_count) = tables.pointers(Model::parse(bytes)?.parts(), |part| {
            Ok(farfield_part {
                mesh: tables.text(part.mesh())?,
                material: tables.optional_text(part.material())?,
                triangle_count: part.triangle_count(),
            })
        })?;
        Ok(farfield_model { parts, part_count })
    })
}

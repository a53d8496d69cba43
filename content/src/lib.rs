//! Writers and zero-copy readers for farfield's meshes, materials and textures.

//! The properties by which skins and clips find actors. They hold no actor's id, so any number of
//! copies of a rig can share them.

/// The actor at the top of a rig has this property: the number of targets in the rig.
///
/// A rig is a tree of actors that loads and moves as one. Rigs do not nest, and no clip changes
/// the transform of the top actor, which lists the rig's [`Clip`](crate::Clip)s among its assets.
pub const RIG_PROPERTY: &str = "rig.targets";

/// Each actor in a rig that is a [`Joint`](crate::Joint), is skinned or is animated has this
/// property: a whole number that fits a `u32`, and that no other actor of the rig has.
pub const RIG_TARGET_PROPERTY: &str = "rig.target";

/// An actor whose meshes have a [`Morph`](crate::Morph) has this property: a list with the
/// starting weight of each target.
pub const MORPH_WEIGHTS_PROPERTY: &str = "morph.weights";

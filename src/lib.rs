//! World streaming and asset loading for any game engine.

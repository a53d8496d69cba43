//! Streams levels of actors to a game engine within a frame budget and a memory cap.

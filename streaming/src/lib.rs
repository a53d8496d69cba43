//! Decides which levels a world's viewers need, and how soon.

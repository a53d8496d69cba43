//! Loads named packages from archives and folders, by priority, on worker threads.

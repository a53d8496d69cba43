//! A package, as C reads it.

use std::collections::HashMap;

use farfield::loader::{Entry, Package};

use super::Decoded;
use crate::abi::*;

/// A package that has been read and checked. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_package {
    /// Its name.
    pub name: *const c_char,
    /// Its kind.
    pub kind: farfield_kind,
    /// Its content, aligned to 16 bytes. It is farfield's own buffer, not a copy.
    pub bytes: *const c_void,
    /// How long that is.
    pub byte_count: usize,
    /// What the decoder for its kind made of it, or null. It stays the loader's.
    pub decoded: *mut c_void,
    /// The names of the packages that it needs, in the order written.
    pub needs: *const *const c_char,
    /// How many it needs.
    pub need_count: usize,
    /// Those of them that were loaded with it. A decoder sees none.
    pub dependencies: *const *const farfield_package,
    /// How many those are.
    pub dependency_count: usize,
}

impl Arena {
    /// A package without its dependencies. The bytes are not copied.
    pub(super) fn entry(&self, entry: &Entry, bytes: &[u8]) -> farfield_package {
        let (needs, need_count) = self.array(entry.dependencies().map(|name| self.text(name)));
        farfield_package {
            name: self.text(entry.name()),
            kind: kind_to(entry.kind()),
            bytes: bytes.as_ptr().cast(),
            byte_count: bytes.len(),
            needs,
            need_count,
            ..Default::default()
        }
    }

    /// A package and all below it, each once. A chain of any length takes no stack.
    pub(super) fn package(&self, root: &Package) -> *const farfield_package {
        let mut laid_out = HashMap::new();
        let mut path = vec![(root, root.dependencies().iter())];
        while let Some((package, rest)) = path.last_mut() {
            let package = *package;
            if let Some(next) = rest.find(|next| !laid_out.contains_key(next.name())) {
                path.push((next, next.dependencies().iter()));
                continue;
            }
            let below = package.dependencies().iter().map(|below| laid_out[below.name()]);
            let (dependencies, dependency_count) = self.array(below);
            let whole = self.one(farfield_package {
                decoded: package.decoded().map_or(std::ptr::null_mut(), Decoded::value),
                dependencies,
                dependency_count,
                ..self.entry(package.entry(), package.bytes())
            });
            laid_out.insert(package.name(), whole);
            path.pop();
        }
        laid_out[root.name()]
    }
}

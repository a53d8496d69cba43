//! Memory for what C is lent.

use std::alloc::Layout;
use std::cell::RefCell;
use std::collections::BTreeMap;

use bumpalo::Bump;

use super::*;

/// What one large loan may leave allocated for the next.
const KEPT_BYTES: usize = 1 << 20;

/// Holds plain data, which stays where it is until the arena is cleared or dropped.
#[derive(Default)]
pub(crate) struct Arena(Bump);

impl Arena {
    pub(crate) fn clear(&mut self) {
        self.0.reset();
        if self.0.allocated_bytes() > KEPT_BYTES {
            self.0 = Bump::new();
        }
    }

    /// A copy that ends with a NUL.
    pub(crate) fn text(&self, text: &str) -> *const c_char {
        let copy = self.0.alloc_slice_fill_copy(text.len() + 1, 0);
        copy[..text.len()].copy_from_slice(text.as_bytes());
        copy.as_ptr().cast()
    }

    pub(crate) fn optional_text(&self, text: Option<impl ToString>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.text(&text.to_string()))
    }

    /// A copy that is aligned for any struct that the host may have stored in it.
    pub(crate) fn bytes(&self, bytes: &[u8]) -> *const c_void {
        let layout = Layout::for_value(bytes).align_to(16).expect("they are in memory already");
        let copy = self.0.alloc_layout(layout).as_ptr();
        // SAFETY: the copy is new, and as long.
        unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        copy.cast()
    }

    pub(crate) fn one<T: Copy>(&self, value: T) -> *const T {
        self.0.alloc(value)
    }

    /// An array and its length; null if it is empty. Making the items may use the arena too.
    pub(crate) fn array<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> (*const T, usize) {
        let items = bumpalo::collections::Vec::from_iter_in(items, &self.0).into_bump_slice();
        if items.is_empty() { (std::ptr::null(), 0) } else { (items.as_ptr(), items.len()) }
    }

    /// An array of pointers, for structs that later versions may lengthen.
    pub(crate) fn pointers<T: Copy>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> (*const *const T, usize) {
        self.array(items.into_iter().map(|item| self.one(item)))
    }
}

thread_local! {
    static ANSWERS: RefCell<BTreeMap<&'static str, Arena>> = RefCell::default();
}

/// Lends what `make` lays out until `function` next succeeds on this thread. Its last answer lives
/// until then, since the arguments may point into it.
pub(crate) fn answer<T>(
    function: &'static str,
    make: impl FnOnce(&Arena) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let arena = Arena::default();
    let made = make(&arena)?;
    let kept = ANSWERS.try_with(|answers| answers.borrow_mut().insert(function, arena));
    kept.map(|_| made).map_err(|_| Failure::invalid("a thread that is exiting can be lent nothing"))
}

/// The caller's pointer and count for an array that farfield lends.
pub(crate) struct ArrayOutput<'a, T>(&'a mut *const T, &'a mut usize);

pub(crate) unsafe fn array_output<'a, T>(
    items: *mut *const T,
    count: *mut usize,
    what: &str,
) -> Result<ArrayOutput<'a, T>, Failure> {
    let (items, count) = (output(items, what), output(count, "out_count"));
    Ok(ArrayOutput(items?, count?))
}

impl<T> ArrayOutput<'_, T> {
    /// Gives the array as `function`'s [`answer`].
    pub(crate) fn answer(
        self,
        function: &'static str,
        make: impl FnOnce(&Arena) -> Result<(*const T, usize), Failure>,
    ) -> Result<(), Failure> {
        (*self.0, *self.1) = answer(function, make)?;
        Ok(())
    }
}

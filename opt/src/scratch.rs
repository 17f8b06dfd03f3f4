//! Scratch collections that are reused from function to function.

const END: u32 = u32::MAX;

/// A list for each of a range of keys, newest item first, in two allocations.
#[derive(Debug)]
pub(crate) struct Lists<T> {
    heads: Vec<u32>,
    cells: Vec<(T, u32)>,
}

impl<T> Default for Lists<T> {
    fn default() -> Lists<T> {
        Lists { heads: Vec::new(), cells: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Makes an empty list for each key below `keys`.
    pub(crate) fn reset(&mut self, keys: usize) {
        self.heads.clear();
        self.heads.resize(keys, END);
        self.cells.clear();
    }

    /// Makes an empty list for the next key.
    pub(crate) fn add_key(&mut self) {
        self.heads.push(END);
    }

    pub(crate) fn push(&mut self, key: usize, item: T) {
        let next = std::mem::replace(&mut self.heads[key], self.cells.len() as u32);
        self.cells.push((item, next));
    }

    pub(crate) fn of(&self, key: usize) -> impl Iterator<Item = T> + Clone {
        let cell = |index: u32| self.cells.get(index as usize);
        std::iter::successors(cell(self.heads[key]), move |previous| cell(previous.1)).map(|cell| cell.0)
    }
}

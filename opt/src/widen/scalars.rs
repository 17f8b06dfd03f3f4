//! The pointers and integers that the widened loop has for each round, before any of its arithmetic.

use mcc_ir::{Build, Function, Value};

use super::Nest;
use super::indices::Index;
use super::inner::InnerLoop;
use super::memory::Memory;
use super::path::Path;
use super::tables::Lookups;
use crate::shape::{Cursor, Linear, MainLoop, Stream};

/// For each stream and each iteration of a round, a pointer and an offset from it.
pub type Pointers = Vec<Vec<(Value, Linear)>>;

/// The scalars of a round.
#[derive(Debug)]
pub struct Scalars {
    /// One for each stream.
    pub cursors: Vec<Cursor>,
    pub pointers: Pointers,
    pub lookups: Lookups,
    /// Whether the round looks up something that it is about to store, if it can.
    pub clash: Option<Value>,
    pub indices: Vec<Index>,
}

impl Scalars {
    /// Also starts the inner loop, which has pointers of its own.
    pub fn build(
        function: &mut Function,
        main: &mut MainLoop<'_>,
        nest: Nest<'_>,
        path: &Path,
        memory: &Memory,
    ) -> (Scalars, Option<InnerLoop>) {
        let cursor = |stream: &Stream| {
            let first = stream.build_first(&mut main.at_end(function, main.check), &nest.loops());
            Cursor::new(function, main, first, &stream.stride)
        };
        let cursors: Vec<Cursor> = memory.streams.list.iter().map(cursor).collect();
        let mut pointers = cursors.iter().map(|cursor| cursor.copies[..main.copies as usize].to_vec()).collect();
        let inner = InnerLoop::start(function, main, nest, memory, &mut pointers);
        let lookups = memory.tables.look_up(function, main, path, |builder, load, iteration| {
            let (_, cell) = memory.cell(&pointers, load, iteration).expect("an index is loaded with a stride");
            builder.offset(cell.base, cell.offset)
        });
        let clash = memory.clash(&mut main.at_end(function, main.body), &pointers, &lookups);
        let indices = Index::start_all(function, main, path);
        (Scalars { cursors, pointers, lookups, clash, indices }, inner)
    }
}

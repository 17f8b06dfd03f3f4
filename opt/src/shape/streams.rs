//! Streams: the accesses of a loop whose addresses differ by constants, and so share one pointer.

use mcc_ir::{Block, Build, Builder, Function, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::counted::{CountedLoop, build_first};
use super::linear::Linear;
use super::main_loop::MainLoop;

/// More pointers than this would not stay in registers.
const MAX_STREAMS: usize = 16;

/// Addresses that move together.
#[derive(Clone, Debug)]
pub struct Stream {
    /// The lowest address.
    pub address: Linear,
    /// An instruction that computes it.
    anchor: Value,
    /// How many bytes it moves in one iteration.
    pub stride: Linear,
}

impl Stream {
    /// The lowest address in the first iterations of `loops`.
    pub fn build_first(&self, builder: &mut Builder<'_>, loops: &[&CountedLoop<'_>]) -> Value {
        build_first(builder, loops, self.anchor)
    }
}

/// The streams of a loop.
#[derive(Default, Debug)]
pub struct Streams {
    pub list: Vec<Stream>,
    addresses: FxHashMap<Value, (usize, Linear)>,
}

impl Streams {
    /// Puts an access into its stream, if its address has a stride.
    pub fn add(
        &mut self,
        function: &Function,
        counted: &CountedLoop<'_>,
        inner: Option<&CountedLoop<'_>>,
        access: Value,
    ) -> Option<()> {
        let anchor = function.operand(access, 0);
        let address = Linear::of(function, counted.region, anchor).filter(|_| function.ty(anchor) == Type::PTR)?;
        let stream = Stream { stride: counted.stride(function, &address, inner)?, address: address.clone(), anchor };
        let index = self.list.iter().position(|other| other.address.terms == address.terms).unwrap_or(self.list.len());
        match self.list.get_mut(index) {
            Some(other) if (address.scaled, address.constant) < (other.address.scaled, other.address.constant) => {
                *other = stream
            }
            Some(_) => {}
            None => (index < MAX_STREAMS).then(|| self.list.push(stream))?,
        }
        self.addresses.insert(access, (index, address));
        Some(())
    }

    /// Takes `vscale` to be 1.
    pub fn assume_unit_vscale(&mut self) {
        let in_streams = self.list.iter_mut().flat_map(|stream| [&mut stream.address, &mut stream.stride]);
        for linear in in_streams.chain(self.addresses.values_mut().map(|entry| &mut entry.1)) {
            *linear = linear.at_unit_vscale();
        }
    }

    /// The stream of an access, and how far it lies from that stream's lowest address.
    pub fn find(&self, access: Value) -> Option<(usize, Linear)> {
        let (index, address) = self.addresses.get(&access)?;
        Some((*index, address.clone().plus(&self.list[*index].address, -1)))
    }
}

/// Whether an operation reads or writes the bytes at its first operand.
pub fn is_access(op: Opcode) -> bool {
    matches!(op, Opcode::Load | Opcode::Store | Opcode::MaskedLoad | Opcode::MaskedStore)
}

/// Gives each stream of a loop a pointer of its own, so that its accesses need no index.
pub fn bump_pointers(function: &mut Function, counted: &CountedLoop<'_>) -> Option<()> {
    let mut accesses: Vec<Value> =
        counted.region.insts(function).filter(|&inst| is_access(function.op(inst))).collect();
    let mut streams = Streams::default();
    accesses.retain(|&access| streams.add(function, counted, None, access).is_some());
    let (ahead, model) = (counted.region.place_ahead(function)?, counted.region.subject(function));
    let latch = function.insert_point_before(model)?;
    let mut pointers = Vec::new();
    for stream in &streams.list {
        let builder = &mut function.build(ahead, model);
        let (first, stride) = (stream.build_first(builder, &[counted]), stream.stride.build(builder, Type::I64));
        let pointer = function.add_param(counted.header(), Type::PTR)?;
        let next = function.build(latch, model).ptr_add(pointer, stride, 1);
        function.set_argument(counted.entry, pointer, first);
        function.set_argument(counted.back_edge, pointer, next);
        pointers.push(pointer);
    }
    for access in accesses {
        let (stream, offset) = streams.find(access)?;
        let address =
            offset.offset(&mut function.build(function.insert_point_before(access)?, access), pointers[stream]);
        function.set_operand(access, 0, address);
    }
    Some(())
}

/// Where a stream is in each copy of the old loop's body: a pointer and an offset from it.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub first: Value,
    pub copies: Vec<(Value, Linear)>,
    /// The parameter of the main loop, unless the stream stands still.
    param: Option<Value>,
}

impl Cursor {
    /// Starts a stream, which is at `first` when the main loop is entered.
    pub fn new(function: &mut Function, main: &MainLoop<'_>, first: Value, stride: &Linear) -> Cursor {
        let param = if stride.is_zero() { None } else { function.add_param(main.body, Type::PTR) };
        Cursor { first, copies: spread(function, main, main.body, param.unwrap_or(first), stride), param }
    }

    /// Moves the pointer on at the end of `latch`.
    pub fn advance(&self, function: &mut Function, main: &mut MainLoop<'_>, latch: Block) {
        if let (Some(param), Some((pointer, offset))) = (self.param, self.copies.last()) {
            let next = offset.offset(&mut main.at_end(function, latch), *pointer);
            main.carry(param, self.first, next);
        }
    }
}

/// The pointer and offset for each copy, and for the next round. A stride that is not known until run time needs a
/// pointer for each, which is computed at the end of `block`.
fn spread(
    function: &mut Function,
    main: &MainLoop<'_>,
    block: Block,
    pointer: Value,
    stride: &Linear,
) -> Vec<(Value, Linear)> {
    if stride.terms.is_empty() {
        return (0..=main.copies).map(|copy| (pointer, stride.times(copy.into()))).collect();
    }
    let stride = Linear::atom(stride.build(&mut main.at_end(function, main.setup), Type::I64));
    let mut builder = main.at_end(function, block);
    let mut pointers = vec![(pointer, Linear::default())];
    for copy in 0..main.copies as usize {
        pointers.push((stride.offset(&mut builder, pointers[copy].0), Linear::default()));
    }
    pointers
}

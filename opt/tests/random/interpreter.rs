//! Runs what the generator writes, and what the passes make of it, keeping track of poison.

use mcc_ir::{Block, Flags, Function, IntPredicate, Module, Opcode, Operation, Type, Value};

const OBJECT_SIZE: usize = 2048;

/// A scalar, a lane or a byte.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Cell {
    Known(u128),
    /// Some number, which a pass may choose.
    Any,
    Poison,
}

impl Cell {
    pub fn is_refined_by(self, other: Cell) -> bool {
        self == other || self == Cell::Poison || self == Cell::Any && other != Cell::Poison
    }

    fn map(self, change: impl FnOnce(u128) -> u128) -> Cell {
        if let Cell::Known(bits) = self { Cell::Known(change(bits)) } else { self }
    }

    fn known(self) -> Result<u128, &'static str> {
        if let Cell::Known(bits) = self { Ok(bits) } else { Err("control or an address depends on an unknown value") }
    }
}

struct Machine<'a, 'm> {
    module: &'a Module<'m>,
    function: &'a Function,
    /// What `undef` and the freezing of poison give.
    unspecified: Cell,
    values: Vec<Vec<Cell>>,
    /// A pointer is the number of an object times 2^32, plus an offset. The first three are visible to the caller.
    objects: Vec<Vec<Cell>>,
    observed: Vec<Cell>,
}

/// All that the caller sees, or why the behaviour is undefined.
pub fn run(
    module: &Module<'_>,
    function: &Function,
    arguments: [u64; 2],
    unspecified: Cell,
) -> Result<Vec<Cell>, &'static str> {
    let pointer_count = function.params(Block::ENTRY).filter(|&param| function.ty(param).is_pointer()).count();
    let size = if pointer_count == 0 { 0 } else { OBJECT_SIZE };
    let objects =
        (0..3).map(|object| (0..size as u128).map(|at| Cell::Known((at * 37 + object) % 251)).collect()).collect();
    let values = vec![Vec::new(); function.value_count()];
    let mut machine = Machine { module, function, unspecified, values, objects, observed: Vec::new() };
    for (param, bits) in function.params(Block::ENTRY).zip([arguments[0], arguments[1] & 0xffff_ffff, 1 << 32, 2 << 32])
    {
        machine.values[param.index()] = vec![Cell::Known(bits.into())];
    }
    let mut block = Block::ENTRY;
    for _ in 0..10_000 {
        let Some(position) = machine.run_block(block)? else {
            return Ok(machine.observed.into_iter().chain(machine.objects.into_iter().take(3).flatten()).collect());
        };
        let edge = function.successors(block)[position];
        block = function[edge].to;
        let arguments: Vec<_> = function.arguments(edge).iter().map(|&argument| machine.get(argument)).collect();
        function.params(block).zip(arguments).for_each(|(param, argument)| machine.values[param.index()] = argument);
    }
    Err("it does not end")
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

fn cut(bits: u128, width: u32) -> u128 {
    bits & u128::MAX >> (128 - width)
}

impl Machine<'_, '_> {
    /// The width and count of the cells of a type. The only structure is a pair of `i32`.
    fn shape(ty: Type) -> (u32, usize) {
        if ty.is_compound() { (32, 2) } else { (ty.bits(), ty.lanes() as usize) }
    }

    fn get(&self, value: Value) -> Vec<Cell> {
        let cell = match self.function.op(value) {
            Opcode::Const | Opcode::WideConst => Cell::Known(self.function.as_u128(value).unwrap()),
            Opcode::Global => Cell::Known(self.function.as_global(value).unwrap().1 as u64 as u128),
            Opcode::Undef => self.unspecified,
            Opcode::Poison => Cell::Poison,
            Opcode::Aggregate => {
                return self.function.operands(value).iter().flat_map(|&member| self.get(member)).collect();
            }
            _ => return self.values[value.index()].clone(),
        };
        vec![cell; Self::shape(self.function.ty(value)).1]
    }

    fn bytes(&mut self, pointer: Cell, length: usize) -> Result<&mut [Cell], &'static str> {
        let pointer = pointer.known()? as usize;
        let object = self.objects.get_mut(pointer >> 32);
        object
            .and_then(|object| object.get_mut(pointer & 0xffff_ffff..)?.get_mut(..length))
            .ok_or("an access is out of bounds")
    }

    /// Gives the position of the edge to go on by, unless the function returns.
    fn run_block(&mut self, block: Block) -> Result<Option<usize>, &'static str> {
        for inst in self.function.insts(block) {
            let operands: Vec<_> = self.function.operands(inst).iter().map(|&operand| self.get(operand)).collect();
            match self.function.op(inst) {
                Opcode::Return => {
                    self.observed.push(operands[0][0]);
                    return Ok(None);
                }
                Opcode::Jump | Opcode::CatchSwitch | Opcode::CatchReturn => return Ok(Some(0)),
                Opcode::Branch => return Ok(Some(1 - operands[0][0].known()? as usize)),
                Opcode::Invoke => return Ok(Some(operands[1][0].known()? as usize % 2)),
                Opcode::Switch => {
                    operands[0][0].known()?;
                    return Ok(Some(operands.iter().rposition(|case| *case == operands[0]).unwrap()));
                }
                _ => self.values[inst.index()] = self.execute(inst, operands)?,
            }
        }
        Err("it reaches `unreachable`")
    }

    fn execute(&mut self, inst: Value, mut operands: Vec<Vec<Cell>>) -> Result<Vec<Cell>, &'static str> {
        let (function, operation) = (self.function, self.function[inst].operation());
        let source = function.operands(inst).first().map_or(Type::VOID, |&first| function.ty(first));
        match operation.op {
            Opcode::LandingPad | Opcode::CatchPad | Opcode::Unreachable => {}
            Opcode::Alloca => {
                let size = self.module.types.layout(function.allocations[operation.payload as usize].ty).unwrap().size;
                self.objects.push(vec![self.unspecified; size as usize]);
                return Ok(vec![Cell::Known((self.objects.len() as u128 - 1) << 32)]);
            }
            Opcode::Load => {
                let (width, count) = Self::shape(operation.ty);
                return Ok(regroup(self.bytes(operands[0][0], width as usize / 8 * count)?, 8, width));
            }
            Opcode::Store => {
                let bytes = regroup(&operands[1], Self::shape(function.ty(function.operand(inst, 1))).0, 8);
                self.bytes(operands[0][0], bytes.len())?.copy_from_slice(&bytes);
            }
            Opcode::MemSet => self.bytes(operands[0][0], operands[2][0].known()? as usize)?.fill(operands[1][0]),
            Opcode::MemMove | Opcode::MemCopy => {
                let bytes = self.bytes(operands[1][0], operands[2][0].known()? as usize)?.to_vec();
                self.bytes(operands[0][0], bytes.len())?.copy_from_slice(&bytes);
            }
            Opcode::Call => return self.call(inst, &operands),
            Opcode::Bitcast => return Ok(regroup(&operands[0], source.bits(), operation.ty.bits())),
            Opcode::Splat => return Ok(vec![operands[0][0]; operation.ty.lanes() as usize]),
            Opcode::ExtractValue => return Ok(vec![operands[0][operation.payload as usize]]),
            Opcode::ExtractElement => return Ok(vec![operands[0][operands[1][0].known()? as usize]]),
            Opcode::InsertValue | Opcode::InsertElement => {
                let index = operands.get(2).map_or(Ok(operation.payload.into()), |index| index[0].known())?;
                operands[0][index as usize] = operands[1][0];
                return Ok(operands.swap_remove(0));
            }
            Opcode::Reduce => {
                let step = Operation { op: function[inst].reduction(), ..operation };
                let (&first, rest) = operands[0].split_first().unwrap();
                return Ok(vec![
                    rest.iter().try_fold(first, |all, &lane| self.lane(step, source.bits(), &[all, lane]))?,
                ]);
            }
            Opcode::Shuffle => {
                let both = operands.concat();
                return Ok(function
                    .shuffle_mask(inst)
                    .iter()
                    .map(|&lane| usize::try_from(lane).map_or(Cell::Poison, |lane| both[lane]))
                    .collect());
            }
            _ => {
                let lane =
                    |lane: usize| operands.iter().map(|operand| operand[lane % operand.len()]).collect::<Vec<_>>();
                return (0..operation.ty.lanes() as usize)
                    .map(|index| self.lane(operation, source.bits(), &lane(index)))
                    .collect();
            }
        }
        Ok(Vec::new())
    }

    fn call(&mut self, call: Value, operands: &[Vec<Cell>]) -> Result<Vec<Cell>, &'static str> {
        match &*self.module[self.function.as_global(self.function.operand(call, 0)).unwrap().0].name {
            b"observe" => self.observed.push(operands[1][0]),
            b"scramble" => {
                let mut rotate = |pointer| self.bytes(pointer, 24).map(|bytes| bytes.rotate_left(4));
                rotate(operands[1][0]).and_then(|()| rotate(Cell::Known(0)))?;
            }
            _ => {}
        }
        Ok(vec![Cell::Known(7)])
    }

    fn lane(&self, operation: Operation, width: u32, operands: &[Cell]) -> Result<Cell, &'static str> {
        use Opcode::*;
        match (operation.op, operands) {
            (Freeze, [Cell::Poison]) => return Ok(self.unspecified),
            (Select, &[Cell::Known(condition), yes, no]) => return Ok(if condition == 1 { yes } else { no }),
            (UDiv | URem | SDiv | SRem, &[x, y]) => {
                let is_signed = matches!(operation.op, SDiv | SRem);
                if y.known()? == 0 || is_signed && signed(y.known()?, width) == -1 && x.known()? == 1 << (width - 1) {
                    return Err("a division traps");
                }
            }
            _ => {}
        }
        if operands.contains(&Cell::Poison) || operands.contains(&Cell::Any) && !operation.flags.is_empty() {
            return Ok(Cell::Poison);
        }
        let Ok(numbers) = operands.iter().map(|operand| operand.known()).collect::<Result<Vec<_>, _>>() else {
            return Ok(Cell::Any);
        };
        let result =
            compute(operation, width, numbers[0], numbers.get(1).copied().unwrap_or(0), numbers.get(2).copied());
        Ok(result.map_or(Cell::Poison, |bits| Cell::Known(cut(bits, operation.ty.bits()))))
    }
}

/// `None` is poison.
fn compute(operation: Operation, width: u32, x: u128, y: u128, z: Option<u128>) -> Option<u128> {
    use Opcode::*;
    let (sx, sy, flags) = (signed(x, width), signed(y, width), operation.flags);
    let unless = |flag: Flags, is_broken: bool| (!(flags.contains(flag) && is_broken)).then_some(());
    let wrapping = |unsigned: u128, exact: i128| {
        unless(Flags::NO_UNSIGNED_WRAP, width < 128 && unsigned >> width != 0)?;
        unless(Flags::NO_SIGNED_WRAP, signed(exact as u128, width) != exact).map(|()| unsigned)
    };
    Some(match operation.op {
        Shl | LShr | AShr if y >= width.into() => return None,
        Add => wrapping(x.wrapping_add(y), sx.wrapping_add(sy))?,
        Sub => wrapping(x.wrapping_sub(y), sx.wrapping_sub(sy))?,
        Mul => wrapping(x.wrapping_mul(y), sx.wrapping_mul(sy))?,
        Shl => wrapping(x << y, sx << y)?,
        LShr => unless(Flags::EXACT, x >> y << y != x).map(|()| x >> y)?,
        AShr => unless(Flags::EXACT, x >> y << y != x).map(|()| (sx >> y) as u128)?,
        And => x & y,
        Or => unless(Flags::DISJOINT, x & y != 0).map(|()| x | y)?,
        Xor => x ^ y,
        UDiv => unless(Flags::EXACT, !x.is_multiple_of(y)).map(|()| x / y)?,
        URem => x % y,
        SDiv => unless(Flags::EXACT, sx % sy != 0).map(|()| (sx / sy) as u128)?,
        SRem => (sx % sy) as u128,
        UMin => x.min(y),
        UMax => x.max(y),
        SMin => sx.min(sy) as u128,
        SMax => sx.max(sy) as u128,
        FShl => (x << width | y) << (z? % u128::from(width)) >> width,
        FShr => (x << width | y) >> (z? % u128::from(width)),
        UAddSat => (x + y).min(cut(u128::MAX, width)),
        USubSat => x.saturating_sub(y),
        UCmp => x.cmp(&y) as i128 as u128,
        SCmp => sx.cmp(&sy) as i128 as u128,
        Abs if operation.payload == mcc_ir::EDGE_IS_POISON && x == 1 << (width - 1) => return None,
        Abs => sx.unsigned_abs(),
        Ctpop => x.count_ones().into(),
        Freeze => x,
        Trunc => {
            unless(Flags::NO_UNSIGNED_WRAP, cut(x, operation.ty.bits()) != x)?;
            unless(Flags::NO_SIGNED_WRAP, signed(x, operation.ty.bits()) != sx).map(|()| x)?
        }
        ICmp if flags.contains(Flags::SAME_SIGN) && (sx < 0) != (sy < 0) => return None,
        ZExt => unless(Flags::NON_NEGATIVE, sx < 0).map(|()| x)?,
        SExt => sx as u128,
        PtrAdd => x.wrapping_add(y.wrapping_mul(operation.payload.into())),
        ICmp => u128::from(match operation.int_predicate() {
            IntPredicate::Eq => x == y,
            IntPredicate::Ne => x != y,
            IntPredicate::Ugt => x > y,
            IntPredicate::Uge => x >= y,
            IntPredicate::Ult => x < y,
            IntPredicate::Ule => x <= y,
            IntPredicate::Sgt => sx > sy,
            IntPredicate::Sge => sx >= sy,
            IntPredicate::Slt => sx < sy,
            IntPredicate::Sle => sx <= sy,
        }),
        op => panic!("the interpreter lacks {op:?}"),
    })
}

/// The same bits in cells of another width. A cell is as unknown as its worst part.
fn regroup(cells: &[Cell], from: u32, to: u32) -> Vec<Cell> {
    if to <= from {
        return cells
            .iter()
            .flat_map(|&cell| (0..from / to).map(move |part| cell.map(|bits| cut(bits >> (part * to), to))))
            .collect();
    }
    let join = |high: Cell, &low: &Cell| match (high, low) {
        (Cell::Known(high), Cell::Known(low)) => Cell::Known(high << from | low),
        (Cell::Poison, _) | (_, Cell::Poison) => Cell::Poison,
        _ => Cell::Any,
    };
    cells.chunks((to / from) as usize).map(|parts| parts.iter().rev().fold(Cell::Known(0), join)).collect()
}

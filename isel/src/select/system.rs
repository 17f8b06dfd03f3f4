//! The intrinsics that reach the stack, the system registers and the debugger.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Reg, RegClass, RegSet};
use mcc_aarch64::table::{Arrangement, Imm12, Op, system_register};
use mcc_ir::{Intrinsic, Type, Value};

use super::selection::Selection;

/// The numbers that `brk` carries, which debuggers and kernels know.
const TRAP: u32 = 1;
const DEBUG_TRAP: u32 = 0xf000;
const SANITIZER_TRAP: u32 = 0x5500;

/// The most frame records that `frameaddress` and `returnaddress` walk.
const DEEPEST_FRAME: u64 = 1 << 16;

/// The place of the rounding mode in FPCR.
const ROUNDING_BIT: u32 = 22;

impl Selection<'_, '_> {
    pub(super) fn select_intrinsic(&mut self, intrinsic: Intrinsic, call: Value) {
        use Intrinsic::*;
        let (function, args) = (self.function, &self.function.operands(call)[1..]);
        let number = |index: usize| args.get(index).and_then(|&arg| function.as_bits(arg)).unwrap_or(0);
        let from = match intrinsic {
            Trap => return emit!(self, Op::Brk, Arrangement::None, TRAP),
            DebugTrap => return emit!(self, Op::Brk, Arrangement::None, DEBUG_TRAP),
            UbsanTrap => return emit!(self, Op::Brk, Arrangement::None, SANITIZER_TRAP | number(0) as u32 & 0xff),
            Prefetch => {
                let (kind, locality) =
                    (if number(3) == 0 { 8 } else { (number(1) as u32 & 1) << 4 }, number(2) as u32 & 3);
                let operation = kind | if locality == 0 { 1 } else { (3 - locality) << 1 };
                let access = self.addressed(inst!(Op::PrefetchImm, Arrangement::None, operation), args[0]);
                return self.emit(access);
            }
            StackRestore => {
                self.out.frame.has_dynamic_stack = true;
                return emit!(self, Op::StackRestore, Arrangement::X, self.reg(args[0]));
            }
            WriteRegister => return self.write_register(args[0], args[1]),
            SetRounding => return self.set_rounding(args[0]),
            UnwindInit => return self.save_preserved_registers(),
            StackSave | StackAddress => make!(self, Op::StackSave, Arrangement::X),
            ThreadPointer => make!(self, Op::ThreadPointer, Arrangement::X, self.context.subtarget.thread_register()),
            FrameAddress => self.frame_record(number(0)),
            ReturnAddress => self.return_address(number(0)),
            AddressOfReturnAddress => {
                make!(self, Op::AddImm, Arrangement::X, self.frame_record(0), Imm12::new(8).expect("8 is small"))
            }
            TypeIdFor => {
                let selector = self.exception_type(args[0]) + 1;
                self.number(Arrangement::W, selector.into())
            }
            ReadCycleCounter => self.read_register("cntvct_el0"),
            GetRounding => {
                // C numbers the modes one further on than FPCR does, modulo 4.
                let (control, next) = (self.read_register("fpcr"), self.new_reg(RegClass::General));
                self.add_number(next, Arrangement::W, control, 1 << ROUNDING_BIT);
                make!(self, Op::Ubfx, Arrangement::W, next, ROUNDING_BIT, 2)
            }
            _ => self.read_register(&self.register_name(args[0])),
        };
        let to = self.result(call);
        self.copy(to, from, Type::I64);
    }

    /// Makes the prologue save every callee-saved register, so that a conservative collector finds them on the stack.
    fn save_preserved_registers(&mut self) {
        let preserved = self.out.frame.preserved.regs.without(self.context.subtarget.reserved);
        self.sequence(&[], RegSet::EMPTY, RegSet::EMPTY, preserved);
    }

    fn frame_record(&mut self, depth: u64) -> Reg {
        if depth > DEEPEST_FRAME {
            self.refuse("this frame is too far up the stack");
        }
        self.out.frame.reads_frame_pointer = true;
        let own = make!(self, Op::Mov, Arrangement::X, Reg::FP);
        (0..depth.min(DEEPEST_FRAME)).fold(own, |record, _| make!(self, Op::LoadImm, Arrangement::X, record, 0))
    }

    /// The saved address may be signed. `xpaclri` strips that, and does nothing where there is no signing.
    fn return_address(&mut self, depth: u64) -> Reg {
        emit!(self, Op::LoadImm, Arrangement::X, Reg::LR, self.frame_record(depth), 8);
        self.sequence(
            &[inst!(Op::Xpaclri, Arrangement::None)],
            RegSet::of(Reg::LR),
            RegSet::of(Reg::LR),
            RegSet::EMPTY,
        );
        Reg::LR
    }

    fn register_name(&self, metadata: Value) -> String {
        let name =
            self.context.module.get_leading_string(self.function.get_metadata_argument(metadata)).unwrap_or_default();
        // LLVM reads the name as a C string.
        String::from_utf8_lossy(name).trim_end_matches('\0').to_lowercase()
    }

    /// Only a general register that the allocator leaves alone has a value to speak of.
    fn named_general_register(&self, name: &str) -> Option<Reg> {
        let numbered =
            name.strip_prefix(['x', 'w']).and_then(|number| number.parse().ok()).filter(|&number| number < 31);
        numbered
            .map(Reg::x)
            .filter(|&reg| self.context.subtarget.reserved.contains(reg))
            .or((name == "sp").then_some(Reg::SP))
    }

    fn system_register(&mut self, name: &str) -> u32 {
        let fields: Vec<&str> = name.split(':').collect();
        let generic =
            if let [op0, op1, n, m, op2] = *fields { format!("s{op0}_{op1}_c{n}_c{m}_{op2}") } else { name.to_owned() };
        system_register(&generic).unwrap_or_else(|| {
            self.refuse(format!("the register \"{}\" is unknown, or not reserved", name.escape_debug()));
            0
        })
    }

    fn read_register(&mut self, name: &str) -> Reg {
        match self.named_general_register(name) {
            Some(reg) => make!(self, Op::MovSp, Arrangement::X, reg),
            None => make!(self, Op::Mrs, Arrangement::None, self.system_register(name)),
        }
    }

    fn write_register(&mut self, name: Value, value: Value) {
        let (name, value) = (self.register_name(name), self.reg(value));
        match self.named_general_register(&name) {
            Some(reg) => emit!(self, Op::MovSp, Arrangement::X, reg, value),
            None => emit!(self, Op::Msr, Arrangement::None, self.system_register(&name), value),
        }
    }

    fn set_rounding(&mut self, mode: Value) {
        let (control, mode, previous) = (self.read_register("fpcr"), self.reg(mode), self.new_reg(RegClass::General));
        self.add_number(previous, Arrangement::W, mode, -1);
        let control = make!(self, Op::Bfi, Arrangement::X, control, previous, ROUNDING_BIT, 2);
        emit!(self, Op::Msr, Arrangement::None, self.system_register("fpcr"), control);
    }
}

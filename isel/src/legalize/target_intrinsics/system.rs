//! The scalar intrinsics that are not simply a row.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::{Arrangement, Op, system_register};
use mcc_ir::{Build, CallSite, InlineAsm, IntPredicate, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Lowering;

/// The operation `IR` of `prfm`, which is a hint on every processor.
const PREFETCH_INTENT_TO_READ: i64 = 0b11000;

/// Constraints for x0 to x7.
fn eight_registers(direction: &str) -> String {
    (0..8).map(|number| format!("{direction}{{x{number}}}")).collect::<Vec<_>>().join(",")
}

impl Lowering<'_, '_> {
    pub(super) fn lower_system_intrinsic(&mut self, name: &str, call: Operation, args: &[Value]) -> Option<Value> {
        let ty = call.ty;
        let types: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        Some(match (name, ty, &types[..]) {
            ("get.fpcr" | "get.fpsr", Type::I64, []) => {
                let register = self.system_register(&name["get.".len()..]);
                self.row(Op::Mrs, Arrangement::None, ty, &[register])
            }
            ("set.fpcr" | "set.fpsr", Type::VOID, [Type::I64]) => {
                let register = self.system_register(&name["set.".len()..]);
                self.row(Op::Msr, Arrangement::None, ty, &[register, args[0]])
            }
            ("rndr" | "rndrrs", _, []) if self.result_types(ty)[..] == [Type::I64, Type::I1] => self.random(name, ty),
            // This only makes llc's branch relaxation assume a size; llc emits no bytes for it either.
            ("space", Type::I64, [Type::I32, Type::I64]) => self.hide(args[1]),
            ("cls64", Type::I32, [Type::I64]) => {
                let count = self.row(Op::Cls, Arrangement::X, Type::I64, args);
                self.cast(Opcode::Trunc, count, ty)
            }
            ("ldxr" | "ldaxr", Type::I64, [Type::PTR]) => {
                let op = if name == "ldxr" { Op::Ldxr } else { Op::Ldaxr };
                self.row(op, self.exclusive_arrangement(call, 0)?, ty, args)
            }
            ("stxr" | "stlxr", Type::I32, [Type::I64, Type::PTR]) => {
                let op = if name == "stxr" { Op::Stxr } else { Op::Stlxr };
                self.row(op, self.exclusive_arrangement(call, 1)?, ty, args)
            }
            ("prefetch", Type::VOID, [Type::PTR, _, _, _, _]) => {
                let [writes, level, streams, is_data] = [1, 2, 3, 4].map(|index| self.function.as_bits(args[index]));
                let operation = (writes? & 1) << 4 | (!is_data? & 1) << 3 | (level? & 3) << 1 | streams? & 1;
                let (operation, offset) = (self.int(Type::I32, operation as i64), self.int(Type::I32, 0));
                self.row(Op::PrefetchImm, Arrangement::None, ty, &[operation, args[0], offset])
            }
            ("prefetch.ir", Type::VOID, [Type::PTR]) => {
                let (operation, offset) = (self.int(Type::I32, PREFETCH_INTENT_TO_READ), self.int(Type::I32, 0));
                self.row(Op::PrefetchImm, Arrangement::None, ty, &[operation, args[0], offset])
            }
            ("gcsss", Type::PTR, [Type::PTR]) => {
                self.row(Op::Gcsss1, Arrangement::X, Type::VOID, args);
                let null = self.int(Type::I64, 0);
                self.row(Op::Gcsss2, Arrangement::X, ty, &[null])
            }
            ("chkfeat", Type::I64, [Type::I64]) => {
                self.on_fixed_registers("mov x16, $0; chkfeat x16; mov $0, x16", "=r,0", ty, args)
            }
            ("mops.memset.tag", Type::PTR, [Type::PTR, Type::I8, Type::I64]) => {
                let text = "setgp [$0]!, $1!, ${2:x}; setgm [$0]!, $1!, ${2:x}; setge [$0]!, $1!, ${2:x}";
                let advanced = self.tuple_type(&[Type::PTR, Type::I64]);
                let results =
                    self.on_fixed_registers(text, "=&r,=&r,r,0,1,~{cc}", advanced, &[args[1], args[0], args[2]]);
                self.part(results, 0)
            }
            ("ld64b", _, [Type::PTR]) if self.result_types(ty)[..] == [Type::I64; 8] => {
                self.on_fixed_registers("ld64b x0, [$8]", &format!("{},r", eight_registers("=")), ty, args)
            }
            ("st64b", Type::VOID, [Type::PTR, words @ ..]) if words == [Type::I64; 8] => {
                self.on_fixed_registers("st64b x0, [$0]", &format!("r,{}", eight_registers("")), ty, args)
            }
            ("st64bv" | "st64bv0", Type::I64, [Type::PTR, words @ ..]) if words == [Type::I64; 8] => self
                .on_fixed_registers(
                    &format!("{name} $0, x0, [$1]"),
                    &format!("=r,r,{}", eight_registers("")),
                    ty,
                    args,
                ),
            ("stgp", _, [_, _, _]) => self.row_of(name, ty, &[args[1], args[2], args[0]])?,
            // Any address on the stack will do, since `tagp` takes only its tag.
            ("irg.sp", Type::PTR, [_]) => {
                let stack = self.incoming_address(0);
                self.row_of("irg", ty, &[stack, args[0]])?
            }
            ("tagp", Type::PTR, [_, _, _]) => {
                let distance = self.row_of("subp", Type::I64, &args[..2])?;
                let retagged = self.ptr_add(args[1], distance, 1);
                self.lower_system_intrinsic("addg", call, &[retagged, args[2]])?
            }
            ("addg", _, [_, _]) => {
                let offset = self.int(Type::I64, 0);
                self.row_of(name, ty, &[args[0], offset, args[1]])?
            }
            _ => return None,
        })
    }

    /// An intrinsic whose instructions use registers that they do not name, as inline assembly.
    fn on_fixed_registers(&mut self, template: &str, constraints: &str, ty: Type, args: &[Value]) -> Value {
        self.function.inline_asm.push(InlineAsm {
            template: template.as_bytes().into(),
            constraints: format!("{constraints},~{{memory}}").into_bytes().into(),
            side_effects: true,
            align_stack: false,
            intel_dialect: false,
            may_unwind: false,
        });
        let index = self.function.inline_asm.len() as u32 - 1;
        let callee = self.function.side_table_operand(Opcode::InlineAsm, Type::PTR, index);
        let params: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        self.call(CallSite { signature: self.types.function(ty, &params), ..CallSite::default() }, ty, callee, args)
    }

    fn system_register(&mut self, name: &str) -> Value {
        self.int(Type::I32, system_register(name).expect("the register is known").into())
    }

    /// A random number, and whether there was none to be had. The register then reads as zero; to take the one true
    /// zero in 2^64 for a failure is allowed, since any read may fail.
    fn random(&mut self, name: &str, ty: Type) -> Value {
        if !self.has(Features::RAND) {
            self.refuse("this intrinsic needs the target feature +rand");
        }
        let register = self.system_register(name);
        let number = self.row(Op::MrsRandom, Arrangement::None, Type::I64, &[register]);
        let has_failed = self.icmp_imm(IntPredicate::Eq, number, 0);
        self.assemble(ty, SmallVec::from([number, has_failed]))
    }

    /// The size of an exclusive access, which the `elementtype` of its address gives.
    fn exclusive_arrangement(&self, call: Operation, address: usize) -> Option<Arrangement> {
        let accessed = self.function.call_site_at(call.payload).1[address].attributes.pointee;
        let bytes = self.types.layout(accessed)?.size;
        Op::Ldxr.arrangements().find(|arrangement| u64::from(arrangement.bytes()) == bytes)
    }
}

//! Checks every row, in every arrangement and with random operands, against an independent assembler.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::codec::Codec;
use super::form::{Kind, Role};
use super::*;
use crate::llvm_mc::llvm_mc;
use crate::register::Reg;

/// Random instructions of a row and arrangement, with distinct registers so that none is unpredictable.
pub(crate) fn random_inst(rng: &mut Rng, op: Op, arrangement: Arrangement) -> Inst {
    let mut inst = Inst::new(op, arrangement, &[]);
    let mut taken = RegSet::EMPTY;
    for (index, spec) in op.desc().form.specs().iter().enumerate() {
        match spec.kind {
            Kind::Register(register) => {
                let free: Vec<Reg> = allowed(op, arrangement, index).without(taken).iter().collect();
                let reg = match register.role {
                    Role::Tied(result) => inst.reg(result.into()),
                    _ if op == Op::MovSp && index == 0 => Reg::SP,
                    _ => rng.choice(free).unwrap(),
                };
                taken.insert(reg);
                if reg == Reg::SP || reg == Reg::ZERO {
                    taken |= RegSet::of(Reg::SP) | RegSet::of(Reg::ZERO);
                }
                inst.operands[index] = reg.into();
            }
            Kind::Immediate(Codec::Symbol(_)) => {}
            _ => {
                let fits = (0..1_000_000).any(|_| {
                    let magnitude = rng.u32(..) >> rng.u32(8..32);
                    inst.operands[index] = Operand(if rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude });
                    operand_is_encodable(&inst, index)
                });
                assert!(fits, "no value fits operand {index} of {op:?} in {arrangement:?}");
            }
        }
    }
    inst
}

/// A few random instructions for each real row and arrangement.
pub(crate) fn samples(each: usize) -> Vec<Inst> {
    let mut rng = Rng::with_seed(1);
    let real = Op::ALL.iter().filter(|op| !op.effects().contains(Effects::PSEUDO));
    let kinds = real
        .flat_map(|&op| op.arrangements().flat_map(move |arrangement| std::iter::repeat_n((op, arrangement), each)));
    kinds.map(|(op, arrangement)| random_inst(&mut rng, op, arrangement)).collect()
}

struct External;

impl Labels for External {
    fn symbol(&self, out: &mut dyn Write, _: SymbolId) -> fmt::Result {
        out.write_str("external")
    }
}

fn text(inst: &Inst) -> String {
    let mut text = String::new();
    write_inst(&mut text, inst, &External).unwrap();
    text
}

fn listing(insts: &[Inst]) -> String {
    // A `movprfx` needs something that may follow it, which goes to the end of the section.
    let end =
        |inst: &Inst| if inst.op.mnemonic() == "movprfx" { "\n.subsection 1\nbrk #0\n.subsection 0\n" } else { "\n" };
    insts.iter().map(|inst| text(inst) + end(inst)).collect()
}

#[test]
fn rows_encode_and_relocate_as_llvm_mc_does() {
    use object::{Object, ObjectSection, RelocationFlags};

    let insts = samples(8);
    let output = llvm_mc(&listing(&insts), &["-mattr=+all", "-filetype=obj"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let file = object::File::parse(&*output.stdout).unwrap();
    let section = file.section_by_name(".text").unwrap();
    let (words, _) = section.data().unwrap().as_chunks();
    assert!(words.len() >= insts.len());

    let mut wrong = String::new();
    for (inst, &word) in insts.iter().zip(words) {
        let difference = encode(inst) ^ u32::from_le_bytes(word);
        if difference != 0 {
            writeln!(wrong, "{:?} differs in {difference:#010x}: {inst}", inst.op).unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");

    let expected: Vec<_> = section.relocations().map(|(offset, relocation)| (offset, relocation.flags())).collect();
    let ours = (0..).step_by(4).zip(&insts).filter_map(|(offset, inst)| Some((offset, relocation(inst)?.0)));
    assert_eq!(ours.map(|(offset, r_type)| (offset, RelocationFlags::Elf { r_type })).collect::<Vec<_>>(), expected);
}

#[test]
fn the_features_of_each_row_are_enough() {
    let mut insts = samples(1);
    insts.sort_by_key(|inst| inst.op.features(inst.arrangement).bits());
    for group in insts.chunk_by(|a, b| a.op.features(a.arrangement) == b.op.features(b.arrangement)) {
        let names = group[0].op.features(group[0].arrangement).names().map(|name| format!(",+{name}"));
        let flag = format!("-mattr=+v8a,-neon,-fp-armv8{}", names.collect::<String>());
        let output = llvm_mc(&listing(group), &[&flag]);
        assert!(output.status.success(), "{flag}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn prefixable_rows_accept_a_prefix() {
    let prefixable = samples(1).into_iter().filter(|inst| inst.effects().contains(Effects::PREFIXABLE));
    let source: String = prefixable.map(|inst| format!("movprfx z{}, z0\n{inst}\n", inst.reg(0).encoding())).collect();
    let output = llvm_mc(&source, &["-mattr=+all"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn logical_immediates_are_exactly_the_repeated_runs() {
    let fields = |width| (0..1 << 13).filter_map(move |field| LogicalImm::from_field(field, width));
    assert_eq!((fields(32).count(), fields(64).count()), (1302, 5334));
    for immediate in fields(64) {
        assert_eq!(LogicalImm::new(immediate.value(), 64), Some(immediate));
        for near in (0..64).map(|bit| immediate.value() ^ 1 << bit) {
            assert!(LogicalImm::new(near, 64).is_none_or(|other| other.value() == near));
        }
    }
}

#[test]
fn floating_point_immediates_agree_across_widths() {
    for immediate in (0..256).map(|byte| Fp8::from(Operand(byte))) {
        let number = f64::from_bits(immediate.expand(64));
        assert_eq!(Fp8::new((number as f32).to_bits().into(), 32), Some(immediate));
        assert_eq!(Fp8::new(immediate.expand(16), 16), Some(immediate));
    }
    assert_eq!(Fp8::new(0x3c00, 16), Fp8::new(1f64.to_bits(), 64));
    assert!([0.0, 0.1, 32.0, f64::NAN].iter().all(|number| Fp8::new(number.to_bits(), 64).is_none()));
}

fn run_moves(insts: &[Inst]) -> u64 {
    insts.iter().fold(0, |old, inst| {
        assert!(is_encodable(inst));
        let [_, a, b, c, ..] = inst.operands.map(|operand| u64::from(operand.0));
        let new = match inst.op {
            Op::Movz => a << b,
            Op::Movn => !(a << b),
            Op::Movk => old & !(0xffff << c) | b << c,
            _ => LogicalImm::from(inst.operands[2]).value(),
        };
        new & u64::MAX >> (64 - inst.arrangement.element_bits())
    })
}

#[test]
fn constants_come_out_right_and_short() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..5000 {
        let chunks = [0, 0xffff, 0x5555, 0xff00, rng.u64(..0x10000)];
        let value = (0..4).fold(0, |value, _| value << 16 | rng.choice(chunks).unwrap());
        assert_eq!(run_moves(&move_constant(Reg::x(0), Arrangement::X, value)), value);
        assert_eq!(run_moves(&move_constant(Reg::x(0), Arrangement::W, value)), value & 0xffff_ffff);
    }
    let costs = [0, u64::MAX, 0xffff_1234, 0x5555_5555_5555_5555, 0x5555_1234_5555_5555, 0x1234_5678_9abc_def0];
    assert_eq!(costs.map(|value| constant_cost(Arrangement::X, value)), [1, 1, 1, 1, 2, 4]);
}

#[test]
fn vector_immediates_choose_the_right_instruction() {
    let chosen = |pattern| VectorImm::new(pattern, true).map(|immediate| immediate.set(Reg::v(0)).to_string());
    assert_eq!(chosen(0xff00_0000_0000_00ff).unwrap(), "movi v0.2d, #0xff000000000000ff");
    assert_eq!(chosen(0x1200_1200_1200_1200).unwrap(), "movi v0.8h, #18, lsl #8");
    assert_eq!(chosen(0x7fff_ffff_7fff_ffff).unwrap(), "mvni v0.4s, #128, lsl #24");
    assert_eq!(chosen(0x0012_ffff_0012_ffff).unwrap(), "movi v0.4s, #18, msl #16");
    assert_eq!(chosen(0x3f80_0000_3f80_0000).unwrap(), "fmov v0.4s, #1.0");
    assert_eq!(chosen(2.5f64.to_bits()).unwrap(), "fmov v0.2d, #2.5");
    assert_eq!(chosen(0x1234), None);
}

#[test]
fn accesses_move_between_addressing_modes() {
    let store = crate::inst!(Op::StorePair, Arrangement::X, Reg::x(1), Reg::x(2), Reg::x(3), 16);
    let pre = store.readdressed(store.op.in_mode(AddressMode::Pre).unwrap(), Reg::SP, &[(-32).into()]);
    assert_eq!(pre.to_string(), "stp x1, x2, [sp, #-32]!");
    assert_eq!(pre.readdressed(Op::StorePair, Reg::x(3), &[16.into()]), store);
    assert_eq!(Op::LoadHalfReg.with_offset(Arrangement::W, 3), Some(Op::LoadHalfUnscaled));
    assert_eq!(Op::LoadHalfReg.with_offset(Arrangement::W, 8190), Some(Op::LoadHalfImm));
    assert_eq!(Op::LoadHalfReg.with_offset(Arrangement::W, 8192), None);
    assert_eq!(Op::VLd3Post.access_size(Arrangement::V4S), 48);
}

#[test]
fn each_variant_has_the_mnemonic_and_operands_that_its_column_implies() {
    for &op in Op::ALL {
        let (variants, mnemonic, operand_count) = (op.variants(), op.mnemonic(), op.roles().count);
        if let Some(by_lane) = variants.by_lane {
            assert_eq!((by_lane.mnemonic(), by_lane.roles().count), (mnemonic, operand_count + 1), "{op:?}");
        }
        if let Some(upper) = variants.upper {
            assert_eq!(upper.mnemonic(), format!("{mnemonic}2"), "{op:?}");
        }
        if let Some(signed) = variants.sign_extending {
            assert_eq!(signed.mnemonic(), mnemonic.replacen('1', "1s", 1), "{op:?}");
            assert_eq!(signed.desc().form.syntax, op.desc().form.syntax, "{op:?}");
        }
    }
}

//! Checks the assembler against the printer, capstone's disassembly and llvm-mc's objects.

use capstone::prelude::*;
use object::{Object, ObjectSection};

use super::*;
use crate::features::{Features, Subtarget};
use crate::llvm_mc::llvm_mc;
use crate::mir::Inst;
use crate::table::codec::Codec;
use crate::table::tests::samples;
use crate::table::{Op, SYSTEM_REGISTERS, encode};

fn everything() -> Subtarget {
    Subtarget { features: Features::all(), ..Subtarget::default() }
}

fn assemble(text: &[u8], subtarget: &Subtarget) -> Result<Assembly, Error> {
    let mut environment = Environment::default();
    environment.assemble_module(text, subtarget)?;
    Ok(Assembly::clone(environment.get_module_assembly().unwrap()))
}

/// Returns llvm-mc's text for each of `words` that is an instruction with the features `mattr`.
fn disassemble_with_llvm_mc(words: impl Iterator<Item = u32>, mattr: &str) -> Vec<String> {
    let source: String = words.map(u32::to_le_bytes).map(|[a, b, c, d]| format!("{a} {b} {c} {d}\n")).collect();
    let output = llvm_mc(&source, &["-disassemble", &format!("-mattr={mattr}")]);
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

fn text_of(source: &str) -> Result<Vec<u8>, Error> {
    assemble(source.as_bytes(), &everything()).map(|assembly| assembly.sections.raw[0].bytes.clone())
}

fn error_of(source: &str) -> String {
    assemble(source.as_bytes(), &Subtarget::default()).unwrap_err().message
}

fn assert_like_llvm_mc(source: &str) {
    let output = llvm_mc(source, &["-mattr=+all", "-filetype=obj"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let file = object::File::parse(&*output.stdout).unwrap();
    for section in assemble(source.as_bytes(), &everything()).unwrap().sections {
        let expected = file.section_by_name_bytes(&section.header.name).unwrap();
        assert_eq!(section.bytes.chunks(4).collect::<Vec<_>>(), expected.data().unwrap().chunks(4).collect::<Vec<_>>());
        let kinds = section.relocations.iter().map(|it| (it.offset, object::RelocationFlags::Elf { r_type: it.kind }));
        assert_eq!(
            kinds.collect::<Vec<_>>(),
            expected.relocations().map(|it| (it.0, it.1.flags())).collect::<Vec<_>>()
        );
    }
}

#[test]
fn every_printed_row_assembles_to_its_word() {
    let insts = samples(2).into_iter().filter(|inst| inst.op != Op::BlrTlsDesc);
    let wrong = insts.filter(|inst| text_of(&inst.to_string()) != Ok(encode(inst).to_le_bytes().to_vec()));
    assert_eq!(wrong.map(|inst| inst.to_string()).collect::<Vec<_>>(), [""; 0]);
}

/// Capstone prefers aliases, so this also covers those. Where an alias has several encodings, any of them will do.
#[test]
fn capstone_reads_every_row_as_the_assembler_does() {
    let capstone = Capstone::new().arm64().mode(arch::arm64::ArchMode::Arm).build().unwrap();
    let disassemble = |bytes: &[u8]| {
        let insts = capstone.disasm_all(bytes, 0).unwrap();
        insts.first().map(|inst| format!("{} {}", inst.mnemonic().unwrap(), inst.op_str().unwrap()))
    };
    let numbered = [Op::Word, Op::Mrs, Op::MrsRandom, Op::ThreadPointer, Op::Msr, Op::Sys, Op::Hint, Op::Dsb];
    let is_misprinted = |inst: &Inst| {
        let sve_codec = |codec| matches!(codec, Codec::Logical | Codec::ShiftedByte { signed: true } | Codec::Named(_));
        numbered.contains(&inst.op)
            || [Op::PrefetchNearby, Op::PrefetchSymbol].contains(&inst.op)
            || inst.arrangement.is_scalable() && inst.op.codecs().any(sve_codec)
    };
    let too_new = Features::CSSC
        | Features::GCS
        | Features::RCPC3
        | Features::LSE128
        | Features::D128
        | Features::SME
        | Features::HBC
        | Features::MOPS;
    let mut wrong = Vec::new();
    for inst in samples(2).into_iter().filter(|inst| !is_misprinted(inst)) {
        let Some(text) = disassemble(&encode(&inst).to_le_bytes()) else {
            assert!(
                inst.op.mnemonic() == "stgp" || inst.op.features(inst.arrangement).intersects(too_new),
                "capstone cannot read {inst}"
            );
            continue;
        };
        let again = text_of(&text).ok().and_then(|bytes| disassemble(&bytes));
        if again.as_ref() != Some(&text) && inst.op.roles().symbol.is_none() {
            wrong.push(format!("{text} / {inst} / {again:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn named_system_registers_and_instructions_encode_as_in_llvm_mc() {
    let names = SYSTEM_REGISTERS.lines().skip(1).map(|line| line.split(' ').next().unwrap());
    let accesses: String = names.flat_map(|name| [format!("mrs x3, {name}\n"), format!("msr {name}, x4\n")]).collect();
    // llvm-mc refuses to read a write-only register, and to write a read-only one.
    let errors = String::from_utf8(llvm_mc(&accesses, &["-mattr=+all"]).stderr).unwrap();
    let refused: std::collections::HashSet<_> = errors.lines().collect();
    let accesses: Vec<_> = accesses.lines().collect();
    assert!(accesses.chunks(2).all(|pair| pair.iter().any(|access| !refused.contains(access))));
    let instructions = super::system::SYSTEM_INSTRUCTIONS
        .lines()
        .skip(2)
        .map(|line| line.split(" =").next().unwrap().replacen("<Xt>", "x6", 1).replace("<Xt>", "x7"));
    let accepted = accesses.into_iter().filter(|access| !refused.contains(access)).map(str::to_owned);
    assert_like_llvm_mc(&accepted.chain(instructions).collect::<Vec<_>>().join("\n"));
}

#[test]
fn every_system_name_of_llvm_mc_is_known() {
    let words = (0..1 << 17).map(|fields| 0xd500_0000 | fields << 5 | if fields >> 14 == 0 { 31 } else { 2 });
    let lines = disassemble_with_llvm_mc(words, "+all");
    let is_generic =
        |line: &str| line.matches("_C").count() == 2 || line.contains("\tsys") || line.contains("stshh\t#");
    let named: Vec<_> = lines.iter().filter(|line| !is_generic(line)).collect();
    assert!(named.len() > 3000);
    assert_eq!(named.into_iter().filter(|line| text_of(line).is_err()).collect::<Vec<_>>(), [""; 0]);
}

/// `MCC_ASSEMBLER_WORDS=10000000` makes this a long campaign.
#[test]
fn random_instructions_of_the_supported_features_assemble() {
    let count = std::env::var("MCC_ASSEMBLER_WORDS").map_or(20_000, |count| count.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let mattr = "+v8.9a,+crypto,+sha3,+sm4,+fp16fml,+mte,+ls64,+gcs,+rcpc3,+lse128,+sve2-aes,+sve2-sha3,+sve2-sm4,\
                 +sve2-bitperm,+f32mm,+f64mm";
    let lines = disassemble_with_llvm_mc(std::iter::repeat_with(|| rng.u32(..)).take(count), mattr);
    assert!(lines.len() > count / 4);
    let mut refused: Vec<_> =
        lines.iter().filter(|line| !line.contains("adrp") && text_of(line).is_err()).map(|line| line.trim()).collect();
    refused.sort_unstable();
    refused.dedup_by_key(|line| line.split('\t').next());
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

#[test]
fn literal_pools() {
    assert_like_llvm_mc(
        "ldr x0, =0x1122334455667788; ldr w1, =0x12345678; ldr x2, =0x1122334455667788; ldr x3, =0x50000; ret
         .ltorg
         ldr x4, =outside + 8; ldr w5, =-2; ldr x6, =later; later: nop",
    );
}

#[test]
fn relocation_modifiers() {
    assert_like_llvm_mc(
        "movk x0, #:abs_g3:a; movz w0, #:abs_g1:a; movk x0, #:prel_g1_nc:a; movk x0, #:tprel_g0_nc:t
         movz x0, #:abs_g1:0x12345678; movk x0, #:abs_g0_nc:0x12345678; movz x0, #:abs_g1_s:-0x12345
         ldr w0, [x0, :tprel_lo12_nc:t]; strb w0, [x0, :dtprel_lo12:t]; adrp x0, :pg_hi21_nc:a; ldr x0, :got:a
         ldr x0, [x0, :gotpage_lo15:a]; ldrsw x0, a
         .reloc ., R_AARCH64_NONE, a; .word 0; .reloc ., BFD_RELOC_32; .word 0",
    );
}

#[test]
fn data_directives() {
    assert_like_llvm_mc(
        r#".data
           .ascii "a" "b", "c"; .dc.b 1; .dc.w 2; .dc.l 3; .dc.a 4; .octa 0x102030405060708090a0b0c0d0e0f11
           a: .byte 1, 2; .balignw 8, 0x1234; b: . = . + 3; .byte (b + 1) - (a - b) - b
           .end
           .byte 1"#,
    );
}

#[test]
fn alternate_macros_and_argument_forms() {
    assert_like_llvm_mc(
        r#".macro pair first, second; .word \first, \second, \+; .endm
           pair (1 + 2) 3; pair 4 + 5 6; pair "7 + 8" , 9
           .macro load base, index; ldr x0, \base, \index; .endm
           load [x1, x2]
           .macro text rest:vararg; .ascii \rest; .endm
           text "a b", "cd,ef"
           .altmacro
           .macro name value, suffix; .ascii "value&suffix"; .endm
           name %(6 * 7), <a!> b>
           .noaltmacro"#,
    );
}

#[test]
fn files_are_read_only_from_include_directories() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("data"), "abcdef").unwrap();
    std::fs::write(directory.path().join("macros.s"), "\u{feff}.macro two\r\n.byte 2\r\n.endm\r\n").unwrap();
    std::fs::write(directory.path().join("cycle.s"), ".include \"cycle.s\"").unwrap();
    let mut environment = Environment::new(&[directory.path().into()]);
    let text = br#".include "macros.s"; two; .incbin "data", 4; .incbin "data", , 1"#;
    environment.assemble_module(text, &everything()).unwrap();
    assert_eq!(environment.get_module_assembly().unwrap().sections[FIRST].bytes, b"\x02efa");
    for (text, expected) in [(r#".include "cycle.s""#, "nest"), (r#".incbin ".""#, "no include directory")] {
        assert!(environment.assemble_module(text.as_bytes(), &everything()).unwrap_err().message.contains(expected));
    }
    assert!(
        error_of(&format!(".incbin {:?}", directory.path().join("data"))).contains("requires an include directory")
    );
}

#[test]
fn aliases_and_loose_spellings() {
    assert_like_llvm_mc(
        "ADD X0, X1, 4; add x0, x1, #-4; cmp w0, #-1; add sp, sp, x1; add x0, sp, x1, lsl #2; sub x0, x1, #1, lsl #12
         mov x0, #-2; mov w0, 0x10000; mov x1, 0xff00ff00ff00ff00; mov fp, sp; bic x0, x0, #15; bfc w0, #3, #4
         ldr x0, [x1, #-8]; strb w0, [x1, x2]; ldr w0, [x1, w2, sxtw #2]; ldr q0, [sp], 16; prfm pldl1keep, [x0]
         ld1 {v0.4s-v3.4s}, [x0], #64; ld2 {v31.b, v0.b}[3], [x0]; mov w0, v1.s[2]; ins v0.d[1], x0; not v0.8b, v1.8b
         fmov s0, #0.0; fmov d0, -1.5e0; fcmp s0, #0.0; cmeq v0.4s, v0.4s, 0; movi d0, #0; pmull2 v0.1q, v1.2d, v2.2d
         dc zva, x0; ic iallu; msr daifset, #2; mrs x0, CNTVCT_EL0; mrs x1, s3_3_c4_c2_0; isb; dmb ish; psb csync
         ld1w z0.s, p0/z, [x0, x1, lsl 2]; ptrue p0.s; incw x0, all, mul #2; mov z0.h, #0xff00; fmov z0.s, #0.0
         cpyfprtwn [x0]!, [x1]!, x2!; cpyen [x0]!, [x1]!, x2!; cpymwtrn [x0]!, [x1]!, x2!; setgmtn [x0]!, x1!, x2
         setpn [x0]!, x1!, x2; prfm pstslcstrm, [x0]; msr s0_3_c4_c6_3, xzr; mov v0.2d, v1.2d; mov v0.4h, v1.4h
         ldxr x0, [x1, #0]; stlr w0, [sp, 0]; fmov d0, #0x70; rprfm pststrm, x1, [sp]; rprfm #43, x2, [x3]
         add x0, x1, #0, lsl 12; cmp w0, #0, lsl #12; sub x0, x1, #0, lsl #0; cset w0, cs; ret; total .req x7; add total, total, 'a'",
    );
}

#[test]
fn labels_expressions_and_relocations() {
    assert_like_llvm_mc(
        ".globl exported
         # a comment
         exported: 1: cbz x0, 1f // another
         bne 1b; b.any named; /* a third */ tbz w0, #3, .+8
         1: adr x0, table; bl exported; b outside; adrp x0, :got:outside; ldr x0, [x0, :got_lo12:outside]
         named: add x0, x0, #:lo12:text+4; mov x0, #(size / 2) | 1 << 8; ldr w0, table
         add x0, x0, #:tprel_hi12:local, lsl #12
         .p2align 5
         table: .word 1b - table, outside - ., 2 + 3 * 4, 1 + 1 & 2, 3 > 2; .quad named + 1
         .set size, . - table
         .section .rodata.x, \"a\", @progbits
         text: .asciz \"a;b//\\n\\x41\\101\"; .balign 4, 7; .fill 2, 2, 0x1234; .float 1.5; .uleb128 300; .space 3, 1
         .previous
         .inst 0xd503201f",
    );
}

#[test]
fn macros_repetitions_and_conditionals() {
    assert_like_llvm_mc(
        ".macro step reg:req, by=1, rest:vararg
           .ifc \\reg, x0
             add \\reg, \\reg, #\\by
           .elseif \\by > 1
             sub \\reg, \\reg, #\\by
           .else
             .exitm
           .endif
           .ifnb \\rest
             step \\rest
           .endif
         .endm
         step x0; step x1, 2, x0, 3; step by=4, reg=x2; step x3
         .irp n, 1, 2; dup v\\n\\().4s, w\\n; .endr
         count = 0
         .rept 3; .word count; count = count + 1; .endr
         .ifndef nothing; nop; .endif",
    );
}

#[test]
fn errors_say_what_is_wrong() {
    assert_eq!(error_of("frob x0"), "unknown instruction `frob`");
    assert_eq!(error_of("add x0, x1, w2"), "invalid operands for `add`");
    assert_eq!(error_of("add x0, x1, #4097"), "an operand of `add` is out of range");
    assert_eq!(error_of("cas x0, x1, [x2]"), "the instruction needs the target feature +lse");
    assert_eq!(error_of("b 1f"), "the numbered label is not defined");
    assert_eq!(error_of("a: a:"), "`a` is already defined");
    assert!(assemble(b".arch_extension lse\ncas x0, x1, [x2]", &Subtarget::default()).is_ok());
}

#[test]
fn absurd_text_is_refused() {
    assert!(error_of(".macro again; again; .endm; again").contains("nest"));
    assert!(error_of(".space 1 << 40").contains("MiB"));
    assert!(error_of(&format!(".word {}", "(".repeat(100_000))).contains("nests"));
    assert!(error_of("a: .space 1 + b - a; b:").contains("settle"));
}

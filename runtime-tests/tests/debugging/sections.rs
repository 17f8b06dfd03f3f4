//! The encoding of the sections: their version, size and determinism, and what linkers make of them.

use std::fmt::Write;

use anyhow::Result;
use mcc_runtime_tests::tools::{self, Scratch, command, run};
use object::{Object, ObjectSection};

use crate::{assert_in_order, source, verify_dwarf};

/// Returns the size of the `.debug_*` sections of `object` and of their relocations.
fn measure_debug_sections(object: &[u8]) -> Result<u64> {
    let file = object::File::parse(object)?;
    let sections = file.sections().filter(|section| section.name().is_ok_and(|name| name.contains(".debug_")));
    Ok(sections.map(|section| section.size()).sum())
}

#[test]
fn the_version_and_the_checksums_are_those_of_the_module() -> Result<()> {
    let scratch = Scratch::new()?;
    for version in 2..=5 {
        let ir = tools::clang_ir(&source("classes.cpp"), &format!("-O2 -gdwarf-{version}"))?;
        let object = scratch.mcc(&ir, "")?;
        verify_dwarf(&object)?;
        let dump = run(command("llvm-dwarfdump-22 --debug-info --debug-line").arg(object))?;
        assert_in_order(&dump, &[&format!("version = 0x000{version}"), &format!("version: {version}")]);
        if version == 5 {
            let checksum = run(command("md5sum").arg(source("classes.cpp")))?;
            assert_in_order(&dump, &["classes.cpp", &format!("md5_checksum: {}", &checksum[..32])]);
        }
    }
    Ok(())
}

#[test]
fn the_sections_are_about_as_large_as_those_of_llc() -> Result<()> {
    let scratch = Scratch::new()?;
    for flags in ["-O0 -gdwarf-4", "-O0 -gdwarf-5", "-O2 -gdwarf-4", "-O2 -gdwarf-5"] {
        let ir = tools::clang_ir(&source("library.cpp"), flags)?;
        let reference = scratch.make("o", "llc-22 -filetype=obj", &[&scratch.file("ll", &ir)?])?;
        let expected = measure_debug_sections(&std::fs::read(reference)?)?;
        let object = scratch.mcc(&ir, "")?;
        verify_dwarf(&object)?;
        let size = measure_debug_sections(&std::fs::read(object)?)?;
        assert!(size * 100 <= expected * 105, "{flags}: {size} bytes against {expected}");
    }
    Ok(())
}

#[test]
fn the_output_depends_on_neither_threads_nor_node_order() -> Result<()> {
    for flags in ["-O0 -gdwarf-4", "-O2 -gdwarf-5"] {
        let ir = String::from_utf8(tools::clang_ir(&source("library.cpp"), flags)?)?;
        let expected = tools::compile(ir.as_bytes(), "-j1")?;
        let is_node = |line: &&str| matches!(line.as_bytes(), [b'!', b'0'..=b'9', ..]);
        let (mut nodes, others): (Vec<_>, Vec<_>) = ir.lines().partition(is_node);
        fastrand::Rng::with_seed(1).shuffle(&mut nodes);
        assert!(tools::compile([others, nodes].concat().join("\n").as_bytes(), "-j4")? == expected, "{flags}");
    }
    Ok(())
}

#[test]
fn linkers_discard_duplicate_and_unused_functions() -> Result<()> {
    let scratch = Scratch::new()?;
    let commands = ["-ex", "info line count_words", "-ex", "info line main", "-ex", "whatis count_words"];
    for version in [4, 5] {
        let compile = |definitions| {
            let ir = tools::clang_ir(&source("library.cpp"), &format!("-O1 -gdwarf-{version} {definitions}"))?;
            scratch.mcc(&ir, "-function-sections")
        };
        let objects = [compile("")?, compile("-Dmain=unused_main")?];
        for linker in ["bfd", "lld"] {
            let program = scratch.link(&objects, &format!("-static -fuse-ld={linker} -Wl,--gc-sections -lstdc++"))?;
            let output = run(command("gdb-multiarch -batch -nx").args(commands).arg(program))?;
            assert_in_order(
                &output,
                &["Line 6 of", "<_Z11count_words", "Line 14 of", "<main(", "type = unsigned long (const std::vector"],
            );
        }
    }
    Ok(())
}

/// Returns a function in which `count` variables stay in scope across `count` conditional calls.
fn generate_long_lived_variables(count: usize) -> Result<String> {
    let mut ir = String::from("declare i1 @test()\ndefine void @f() !dbg !3 {\nbr label %head0\n");
    for index in 0..count {
        let (variable, next) = (5 + index, index + 1);
        writeln!(ir, "head{index}:\n#dbg_value(i64 {index}, !{variable}, !DIExpression(), !4)")?;
        writeln!(ir, "%c{index} = call i1 @test(), !dbg !4\nbr i1 %c{index}, label %then{index}, label %head{next}")?;
        writeln!(ir, "then{index}:\ncall i1 @test(), !dbg !4\nbr label %head{next}")?;
    }
    writeln!(ir, "head{count}:\nret void\n}}")?;
    ir += r#"!llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "many.c", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
        !4 = !DILocation(line: 1, scope: !3)
    "#;
    (0..count)
        .try_for_each(|index| writeln!(ir, "!{} = !DILocalVariable(name: \"v{index}\", scope: !3)", 5 + index))?;
    Ok(ir)
}

#[test]
fn a_huge_function_lists_every_variable_and_locates_a_bounded_number() -> Result<()> {
    let scratch = Scratch::new()?;
    let object = scratch.mcc(generate_long_lived_variables(4096)?.as_bytes(), "-O0")?;
    verify_dwarf(&object)?;
    let dump = run(command("llvm-dwarfdump-22 --debug-info").arg(object))?;
    assert_eq!(dump.matches("DW_TAG_variable").count(), 4096);
    // With twice the 4,096 blocks that have the full limit, about half of 256 variables are tracked.
    let located_count = dump.matches("DW_AT_location").count();
    assert!((120..=128).contains(&located_count), "{located_count} variables have a location");
    Ok(())
}

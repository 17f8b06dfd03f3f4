//! Split and compressed debug information, and the tables by which a debugger finds a unit.

use std::path::PathBuf;

use anyhow::Result;
use mcc_runtime_tests::tools::{self, Scratch, command, run};

use crate::{assert_in_order, break_at, run_gdb, source, verify_dwarf};

/// Compiles the test source `name`, writes the side files, and returns the object.
fn build_object(scratch: &Scratch, name: &str, clang_flags: &str, mcc_flags: &str) -> Result<PathBuf> {
    let output = tools::try_compile(&tools::clang_ir(&source(name), clang_flags)?, mcc_flags)??;
    output.side_files.iter().try_for_each(|file| std::fs::write(&file.path, &file.bytes))?;
    scratch.file("o", output.bytes)
}

/// Checks that gdb stops in the inlined function of `shapes.c`, and reads variables from lists and globals.
fn check_shapes(scratch: &Scratch, objects: &[PathBuf], link_flags: &str) -> Result<()> {
    let program = scratch.link(objects, &format!("-static -fuse-ld=lld -lstdc++ {link_flags}"))?;
    let stop = break_at("shapes.c", "inlined")?;
    let commands = [&stop, "continue", "backtrace", "print factor", "print settings.depth", "info scope area"];
    // gdb 13 lists the ranges of a split DWARF 5 location list, but does not evaluate it, also with clang's objects.
    let expected =
        ["#0  scaled (", "area (", "main (", "$1 = 3", "$2 = 7", "total is multi-location", "a variable in $x"];
    assert_in_order(&run_gdb(scratch, &program, &commands)?, &expected);
    Ok(())
}

#[test]
fn gdb_reads_split_units() -> Result<()> {
    for (version, mcc_flags) in [(4, ""), (4, "-function-sections"), (5, ""), (5, "-function-sections")] {
        let scratch = Scratch::new()?;
        let build = |name, definitions| -> Result<_> {
            let split_file = scratch.fresh("dwo");
            let clang_flags = format!("-O2 -gdwarf-{version} -ggnu-pubnames -fdebug-macro {definitions}");
            let mcc_flags = format!("{mcc_flags} -split-dwarf-output={}", split_file.display());
            let object = build_object(&scratch, name, &clang_flags, &mcc_flags)?;
            verify_dwarf(&object)?;
            assert!(!run(command("llvm-dwarfdump-22 --debug-info").arg(&object))?.contains("DW_TAG_subprogram"));
            Ok(object)
        };
        // The first object moves the second one's contribution to each section away from offset 0.
        let objects = [build("wide.c", "-Dmain=unused_main -Dobserve=unused_observe")?, build("shapes.c", "")?];
        check_shapes(&scratch, &objects, "-Wl,--gdb-index")?;
    }
    Ok(())
}

#[test]
fn split_sections_stay_in_the_object_without_a_path_for_them() -> Result<()> {
    let scratch = Scratch::new()?;
    let object = scratch.fresh("o");
    let flags = format!("-split-dwarf-file={}", object.display());
    std::fs::copy(build_object(&scratch, "shapes.c", "-O2 -g", &flags)?, &object)?;
    check_shapes(&scratch, &[object], "")
}

#[test]
fn compressed_sections_are_smaller_and_hold_the_same() -> Result<()> {
    let scratch = Scratch::new()?;
    let ir = tools::clang_ir(&source("library.cpp"), "-O1 -g")?;
    let compile = |format| -> Result<_> {
        let object = scratch.mcc(&ir, &format!("-compress-debug-sections={format}"))?;
        let dump = run(command("llvm-dwarfdump-22 --all").arg(&object))?;
        Ok((object.metadata()?.len(), dump.replace(&*object.to_string_lossy(), "")))
    };
    let (plain_size, expected) = compile("none")?;
    for format in ["zlib", "zstd"] {
        let (size, dump) = compile(format)?;
        assert!(size < plain_size * 9 / 10 && dump == expected, "{format}: {size} bytes against {plain_size}");
    }
    check_shapes(&scratch, &[build_object(&scratch, "shapes.c", "-O2 -g", "-compress-debug-sections=zlib")?], "")
}

#[test]
fn name_tables_list_what_a_unit_defines() -> Result<()> {
    let scratch = Scratch::new()?;
    let dump = |clang_flags, section| {
        let object = build_object(&scratch, "classes.cpp", clang_flags, "-generate-arange-section")?;
        verify_dwarf(&object)?;
        run(command("llvm-dwarfdump-22").arg(section).arg(object))
    };
    assert_in_order(&dump("-gdwarf-5 -gpubnames", "--find=area")?, &["DW_TAG_subprogram", "DW_AT_low_pc"]);
    assert_in_order(&dump("-gdwarf-4 -gpubnames", "--debug-pubtypes")?, &["\"geometry::Square\""]);
    let names = dump("-g -ggnu-pubnames", "--debug-gnu-pubnames")?;
    assert_in_order(&names, &["EXTERNAL VARIABLE \"geometry::Shape::count\""]);
    assert_in_order(&names, &["EXTERNAL FUNCTION \"geometry::Square::area\""]);
    assert_in_order(&dump("-g", "--debug-aranges")?, &["cu_offset = 0x00000000", "[0x0000000000000000, 0x"]);
    // LLVM's checker compares the index with the entries.
    verify_dwarf(&build_object(&scratch, "library.cpp", "-O2 -g -gpubnames", "")?)
}

//! Symbolic links to the launcher, and caches before and after it.

use anyhow::Result;

use crate::build::{Build, CLANG, HELLO, PLAIN_CLANG};

/// A build in which `links/clang-22` is the launcher and `cache/clang-22` is ccache.
fn create_build_with_links() -> Result<Build> {
    let build = Build::new(&[("a.c", "#include \"a.h\"\n"), ("a.h", HELLO)])?;
    build.run_script("mkdir links cache; ln -s $(command -v mcc-launcher) links/clang-22")?;
    build.run_script("ln -s $(command -v ccache) cache/clang-22")?;
    Ok(build)
}

#[test]
fn no_order_of_cache_and_launcher_returns_a_stale_object_or_that_of_llvm() -> Result<()> {
    let build = create_build_with_links()?;
    build.write("script", "#!/bin/sh\nexec ccache clang-22 \"$@\"\n")?;
    build.run("chmod +x script")?;
    let compilers = [
        "mcc-launcher ccache clang-22",
        "mcc-launcher ./script",
        "ccache links/clang-22",
        "PATH=$PWD/cache:$PATH mcc-launcher clang-22",
        "PATH=$PWD/cache:$PWD/links:$PATH clang-22",
        "PATH=$PWD/links:$PWD/cache:$PATH clang-22",
        "PATH=$PWD/links:$PWD/cache:$PATH mcc-launcher ccache clang-22",
    ];
    let arguments = "--target=aarch64-linux-gnu -O2 -MD -c a.c -o a.o";
    for name in ["first", "second"] {
        // ccache does not trust a header that is as new as the compilation.
        build.run_script(&format!("echo 'int {name};' >a.h; touch -d yesterday a.h; ccache clang-22 {arguments}"))?;
        for compiler in compilers.iter().flat_map(|compiler| [compiler; 2]) {
            let symbols = build.run_script(&format!("rm a.o a.d; {compiler} {arguments}; llvm-nm-22 a.o"))?;
            assert!(build.is_from_mcc("a.o")? && symbols.contains(name), "{compiler}: {symbols}");
            assert!(build.read("a.d")?.starts_with(b"a.o: a.c a.h"), "{compiler}");
        }
    }
    Ok(())
}

#[test]
fn a_cache_sees_flags_for_mcc() -> Result<()> {
    let build = create_build_with_links()?;
    for compiler in ["ccache links/clang-22", "mcc-launcher ccache clang-22"] {
        for flag in ["", "-Xmcc=-function-sections", ""] {
            build.run(&format!("{compiler} --target=aarch64-linux-gnu {flag} -c a.c -o a.o"))?;
            assert_eq!(build.run("llvm-readelf-22 -S a.o")?.contains(".text.main"), !flag.is_empty(), "{compiler}");
        }
    }
    let (_, message) = build.run_unchecked("env MCC_FLAGS=-O0 links/clang-22 --target=aarch64-linux-gnu -c a.c")?;
    assert!(message.contains("MCC_FLAGS is ignored"), "{message}");
    Ok(())
}

#[test]
fn the_version_of_a_link_identifies_both_programs() -> Result<()> {
    let build = create_build_with_links()?;
    let clang_version = build.run(&format!("{PLAIN_CLANG} --version"))?;
    assert_eq!(build.run(&format!("{CLANG} --version"))?, clang_version);
    let before = build.run("links/clang-22 --version")?;
    assert_eq!(before.lines().next(), clang_version.lines().next());
    build.run_script("cp $(command -v mcc-launcher) rebuilt; echo >>rebuilt; ln -sf ../rebuilt links/clang-22")?;
    assert_ne!(build.run("links/clang-22 --version")?, before);
    Ok(())
}

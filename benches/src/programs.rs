//! The real programs: where their sources come from, and how each becomes one module of IR.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use mcc_runtime_tests::tools::{TRIPLE, command, run};

use crate::cache::cached;

/// The version of Rust that builds the Rust program. It comes from conda-forge, with a standard library for AArch64.
const RUST: &str = "1.94.0";

/// Where third-party sources come from.
#[derive(Clone, Copy, Hash, Debug)]
enum Source {
    None,
    /// A crate that bundles C sources, and its version.
    Crate(&'static str, &'static str),
    /// A Debian package, and the start of its version.
    Debian(&'static str, &'static str),
    /// The Rust dependencies, as `name=version`.
    Rust(&'static str),
}

/// A program with a `main` that does a fixed piece of work and prints a checksum. Lists have spaces between entries.
#[derive(Clone, Copy, Hash, Debug)]
pub struct Program {
    /// What the tables call it.
    pub name: &'static str,
    source: Source,
    /// Its own files, in `programs/`.
    drivers: &'static str,
    /// The third-party C files to compile, and folders to compile all of.
    files: &'static str,
    /// The third-party folder of headers.
    include: &'static str,
    /// For the front end.
    flags: &'static str,
}

const LUA: Program = Program {
    name: "lua",
    source: Source::Crate("lua-src", "551.1.1"),
    drivers: "lua.c",
    files: "lua-5.4.9",
    include: "lua-5.4.9",
    flags: "-O2 -Dluai_makeseed(L)=0 -Dl_randomizePivot()=0 -DSCALE=6",
};

const STB: Program = Program {
    name: "stb",
    source: Source::Debian("libstb-dev", "0.0~git20220908"),
    drivers: "stb.c",
    files: "",
    include: "usr/include/stb",
    flags: "-O2",
};

const LINALG: Program = Program {
    name: "fortran",
    source: Source::None,
    drivers: "linalg.c linalg.f90",
    files: "",
    include: "",
    flags: "-O2",
};

/// All the programs. Those for SVE are told to prefer it, since LLVM settles ties for NEON on that core.
pub const PROGRAMS: &[Program] = &[
    LUA,
    Program {
        name: "sqlite",
        source: Source::Crate("libsqlite3-sys", "0.41.0"),
        drivers: "sqlite.c",
        files: "sqlite3/sqlite3.c",
        include: "sqlite3",
        flags: "-O2 -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_TEMP_STORE=3",
    },
    STB,
    Program {
        name: "zlib",
        source: Source::Crate("libz-sys", "1.1.33"),
        drivers: "zlib.c",
        files: "src/zlib/adler32.c src/zlib/compress.c src/zlib/crc32.c src/zlib/deflate.c src/zlib/infback.c \
                src/zlib/inffast.c src/zlib/inflate.c src/zlib/inftrees.c src/zlib/trees.c src/zlib/uncompr.c \
                src/zlib/zutil.c",
        include: "src/zlib",
        flags: "-O2 -fstack-protector-strong",
    },
    Program {
        name: "zstd",
        source: Source::Crate("zstd-sys", "2.2.1"),
        drivers: "zstd.c",
        files: "zstd/lib/common zstd/lib/compress zstd/lib/decompress",
        include: "zstd/lib",
        flags: "-O2 -fPIC -DZSTD_NO_INTRINSICS",
    },
    Program {
        name: "c++",
        source: Source::Debian("nlohmann-json3-dev", "3.11.2"),
        drivers: "stl.cpp",
        files: "",
        include: "usr/include",
        flags: "-O2 -std=c++20",
    },
    Program {
        name: "eigen",
        source: Source::Debian("libeigen3-dev", "3.4.0"),
        drivers: "eigen.cpp",
        files: "",
        include: "usr/include/eigen3",
        flags: "-O2 -std=c++17 -DNDEBUG",
    },
    Program {
        name: "rust",
        source: Source::Rust(
            "aho-corasick=1.1.5 autocfg=1.5.2 itoa=1.0.19 memchr=2.8.4 num-complex=0.4.6 num-traits=0.2.19 \
             regex=1.13.2 regex-automata=0.4.19 regex-syntax=0.8.12 serde_core=1.0.230 serde_json=1.0.158 zmij=1.0.23",
        ),
        drivers: "text.rs",
        ..LINALG
    },
    LINALG,
    Program { name: "lua-debug-O0", flags: "-O0 -g -Dluai_makeseed(L)=0 -Dl_randomizePivot()=0 -DSCALE=2", ..LUA },
    Program { name: "lua-debug-O2", flags: "-O2 -g -Dluai_makeseed(L)=0 -Dl_randomizePivot()=0 -DSCALE=6", ..LUA },
    Program {
        name: "stb-sve",
        flags: "-O3 -mcpu=neoverse-v2 -mllvm -sve-prefer-fixed-over-scalable-if-equal=false",
        ..STB
    },
    Program {
        name: "fortran-sve",
        flags: "-O3 -ffast-math -mcpu=neoverse-v2 -mllvm -sve-prefer-fixed-over-scalable-if-equal=false",
        ..LINALG
    },
    Program {
        name: "highway-sve",
        source: Source::Debian("libhwy-dev", "1.0.3"),
        drivers: "highway.cpp",
        files: "",
        include: "usr/include",
        flags: "-O2 -std=c++17 -march=armv9-a -DNDEBUG -DHWY_COMPILE_ONLY_STATIC -DVQSORT_SECURE_RNG=0",
    },
];

/// The IR of the program of a name; any other name is taken for a file of IR.
pub fn ir_of(name: &str) -> Result<PathBuf> {
    match PROGRAMS.iter().find(|program| program.name == name) {
        Some(program) => program.ir(),
        None => fs::canonicalize(name).with_context(|| format!("{name} is neither a program nor a file")),
    }
}

impl Program {
    /// The whole program as one file of IR.
    pub fn ir(&self) -> Result<PathBuf> {
        let drivers = self.list_drivers();
        let header = crate::home().join("programs/driver.h");
        let texts = drivers.iter().chain([&header]).map(fs::read).collect::<Result<Vec<_>, _>>()?;
        cached(&format!("{}.ll", self.name), (self, texts), |ir| match self.source {
            Source::Rust(dependencies) => build_rust(&drivers[0], dependencies, ir),
            _ => self.build_units(ir),
        })
    }

    /// Returns `true` if clang compiles all of the program, optimized and without options for LLVM's own passes.
    pub(crate) fn is_plain_clang_build(&self) -> bool {
        self.drivers.split(' ').all(|name| name.ends_with(".c") || name.ends_with(".cpp"))
            && !self.flags.split(' ').any(|flag| matches!(flag, "-mllvm" | "-O0"))
    }

    fn list_drivers(&self) -> Vec<PathBuf> {
        self.drivers.split(' ').map(|name| crate::home().join("programs").join(name)).collect()
    }

    fn fetch_source_tree(&self) -> Result<PathBuf> {
        cached("source", self.source, |tree| self.source.download(tree))
    }

    /// The translation units: the third-party ones, and then the drivers.
    pub(crate) fn list_sources(&self) -> Result<Vec<PathBuf>> {
        let (tree, mut sources) = (self.fetch_source_tree()?, Vec::new());
        for path in self.files.split_whitespace().map(|name| tree.join(name)) {
            sources.extend(if path.is_dir() { files_ending(&path, "c")? } else { vec![path] });
        }
        Ok([sources, self.list_drivers()].concat())
    }

    /// Makes `front_end` compile `source` to `output`.
    pub(crate) fn add_compile_arguments(&self, front_end: &mut Command, source: &Path, output: &Path) -> Result<()> {
        front_end.arg(format!("--target={TRIPLE}")).args(self.flags.split(' ')).args(["-w", "-c"]);
        // File names end up in the programs, so they must not depend on where the tree lies.
        front_end.current_dir(source.with_file_name("")).arg(source.file_name().context("a source has a name")?);
        front_end.arg("-I").arg(self.fetch_source_tree()?.join(self.include)).arg("-o").arg(output);
        Ok(())
    }

    fn build_units(&self, ir: &Path) -> Result<()> {
        let mut link = command("llvm-link-22 -S -o");
        link.arg(ir);
        for (index, source) in self.list_sources()?.iter().enumerate() {
            let unit = ir.with_file_name(format!("{index}.bc"));
            let is_fortran = source.extension().is_some_and(|extension| extension == "f90");
            let mut front_end = command(if is_fortran { "flang-22" } else { "clang-22" });
            if is_fortran {
                front_end.arg("-module-dir").arg(ir.with_file_name(""));
            }
            self.add_compile_arguments(front_end.arg("-emit-llvm"), source, &unit)?;
            run(&mut front_end)?;
            link.arg(unit);
        }
        run(&mut link).map(drop)
    }
}

impl Source {
    fn download(self, tree: &Path) -> Result<()> {
        let work = tree.with_file_name("");
        match self {
            Source::None | Source::Rust(_) => fs::create_dir(tree)?,
            Source::Crate(name, version) => {
                let wanted = format!("{name} = {{ version = \"={version}\", default-features = false }}");
                write_manifest(&work, &format!("[lib]\npath = \"lib.rs\"\n[dependencies]\n{wanted}\n"))?;
                run(command("cargo vendor").current_dir(&work))?;
                fs::rename(work.join("vendor").join(name), tree)?;
            }
            Source::Debian(name, version) => {
                run(command(&format!("apt-get download {name}={version}*")).current_dir(&work))?;
                run(command("dpkg-deb -x").args(files_ending(&work, "deb")?).arg(tree))?;
            }
        }
        Ok(())
    }
}

/// Fat link-time optimization puts the program, its crates and the standard library into one module.
fn build_rust(main: &Path, dependencies: &str, ir: &Path) -> Result<()> {
    let install =
        format!("micromamba create -y --override-channels -c conda-forge rust={RUST} rust-std-{TRIPLE}={RUST} -p");
    let tools = cached("rust", RUST, |prefix| run(command(&install).arg(prefix)).map(drop))?.join("bin");
    let work = ir.with_file_name("");
    fs::copy(main, work.join("main.rs"))?;
    let pins: String = dependencies.split(' ').map(|pin| pin.replace('=', " = \"=") + "\"\n").collect();
    let profile = "[profile.release]\nlto = \"fat\"\ncodegen-units = 1";
    write_manifest(
        &work,
        &format!("[[bin]]\nname = \"program\"\npath = \"main.rs\"\n{profile}\n[dependencies]\n{pins}"),
    )?;
    let mut cargo = command("");
    cargo.arg(tools.join("cargo")).args(["rustc", "--release", "--target", TRIPLE, "--target-dir=target", "--"]);
    run(cargo.args(["--emit=llvm-ir", "-Clinker=true"]).env("RUSTC", tools.join("rustc")).current_dir(&work))?;
    let made = files_ending(&work.join(format!("target/{TRIPLE}/release/deps")), "ll")?;
    Ok(fs::rename(made.first().context("rustc wrote no IR")?, ir)?)
}

fn write_manifest(folder: &Path, rest: &str) -> Result<()> {
    let package = "[workspace]\n[package]\nname = \"program\"\nversion = \"0.0.0\"\nedition = \"2021\"";
    Ok(fs::write(folder.join("Cargo.toml"), format!("{package}\n{rest}"))?)
}

/// The files of a folder that have an extension, in order.
pub(crate) fn files_ending(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    Ok(paths)
}

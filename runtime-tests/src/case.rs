//! A test that is one file, with its expectations in comments.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use regex_lite::{Captures, Regex, RegexBuilder};

use crate::directives::{Directives, REJECT_MARKER, split_prefix};
use crate::disassemble;
use crate::front_ends::{compile_fortran, compile_rust};
use crate::tools::{self, LEVELS, Scratch, clang_ir, command, compile, is_cxx, run};

/// The flag for the whole optimizer, with which each program also runs.
const FULL_PIPELINE: &str = "-passes=default<O2>";

type Step = fn(&Run<'_>, &str) -> Result<()>;

/// The directives that test something. The others only say how.
const STEPS: [(&str, Step); 7] = [
    ("run", |run, flags| run.run(flags)),
    ("assemble", |run, flags| run.assemble(flags)),
    ("compile", |run, flags| {
        LEVELS.iter().try_for_each(|level| compile(&run.ir, &format!("{level} {flags}")).map(drop))
    }),
    ("passes", |run, list| run.passes(list)),
    ("code", |run, words| run.code(words)),
    ("object", |run, words| run.object(words)),
    ("golden", |run, flags| run.golden(flags)),
];

/// A language in which cases are written.
#[derive(Debug)]
struct Language {
    extension: &'static str,
    comment_marker: &'static str,
    /// The setting that only this language reads: the flags of its front end, or `repeat` for IR.
    setting: &'static str,
    /// The front end, and its default flags.
    front_end: Option<(FrontEnd, &'static str)>,
}

type FrontEnd = fn(&Path, &str) -> Result<Vec<u8>>;

static LANGUAGES: [Language; 5] = [
    Language { extension: "ll", comment_marker: ";", setting: "repeat", front_end: None },
    Language { extension: "c", comment_marker: "//", setting: "clang", front_end: Some((clang_ir, "-O2")) },
    Language { extension: "cpp", comment_marker: "//", setting: "clang", front_end: Some((clang_ir, "-O2")) },
    Language { extension: "rs", comment_marker: "//", setting: "rustc", front_end: Some((compile_rust, "-O")) },
    Language { extension: "f90", comment_marker: "!", setting: "flang", front_end: Some((compile_fortran, "-O2")) },
];

/// A source file with directives.
#[derive(Debug)]
pub struct Case {
    path: PathBuf,
    text: String,
    language: &'static Language,
    directives: Directives,
}

impl Case {
    /// Loads the cases among `paths`. Any other file that no case uses is returned with an error, to fail as a test.
    pub fn load_all(paths: &[PathBuf]) -> Vec<(PathBuf, Result<Case>)> {
        let mut cases: Vec<_> = paths.iter().map(|path| (path.clone(), Case::load(path))).collect();
        let loaded = cases.iter().filter_map(|(_, case)| case.as_ref().ok());
        let support_files: HashSet<_> = loaded.flat_map(Case::list_support_files).collect();
        cases.retain(|(path, case)| match case {
            Ok(case) => case.directives.has_steps() || !support_files.contains(path),
            Err(_) => !support_files.contains(path),
        });
        cases
    }

    fn load(path: &Path) -> Result<Case> {
        let language = LANGUAGES.iter().find(|language| path.extension().is_some_and(|it| it == language.extension));
        let language = language.context("the file is not a case, and no case uses it")?;
        let text = fs::read_to_string(path)?;
        Ok(Case {
            path: path.to_owned(),
            language,
            directives: Directives::parse(&text, language.comment_marker)?,
            text,
        })
    }

    /// The files that the case's steps read: companions, its golden file, and included headers.
    fn list_support_files(&self) -> Vec<PathBuf> {
        let mut files = self.companions();
        files.extend(self.directives.contains("golden").then(|| self.path.with_extension("golden")));
        let headers = self.text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next());
        files.extend(headers.map(|name| self.path.with_file_name(name)));
        files
    }

    /// Does all that the directives say.
    pub fn check(&self) -> Result<()> {
        self.directives.validate()?;
        let scratch = Scratch::new()?;
        let companions = self.companions();
        let compiler_flags = self.directives.get_words("gcc").collect::<Vec<_>>().join(" ");
        let objects =
            companions.iter().map(|source| scratch.gcc(source, &compiler_flags)).collect::<Result<Vec<_>>>()?;
        let needs_cxx = is_cxx(&self.path) || companions.iter().any(|path| is_cxx(path));
        for ir in self.inputs()? {
            let run = Run { case: self, scratch: &scratch, companions: &objects, needs_cxx, ir };
            for (name, step) in STEPS {
                for rest in self.directives.get_all(name) {
                    step(&run, rest).with_context(|| format!("{}: {name}: {rest}", self.path.display()))?;
                }
            }
            if self.directives.contains("reject") {
                run.reject()?;
            }
        }
        Ok(())
    }

    /// The files that GCC compiles and the program is linked with.
    fn companions(&self) -> Vec<PathBuf> {
        let namesakes = ["c", "cpp"].map(|extension| self.path.with_extension(extension));
        let namesakes = namesakes.into_iter().filter(|path| path.exists() && *path != self.path);
        namesakes.chain(self.directives.get_words("with").map(|name| self.path.with_file_name(name))).collect()
    }

    /// The IR to test: the file with its repeats written out, or what its front end makes of it with each set of flags.
    fn inputs(&self) -> Result<Vec<Vec<u8>>> {
        let Language { extension, setting, front_end, .. } = *self.language;
        for other in LANGUAGES.iter().map(|language| language.setting).filter(|&other| other != setting) {
            ensure!(!self.directives.contains(other), "`{other}:` has no effect in a .{extension} file");
        }
        if let Some((translate, default_flags)) = front_end {
            let flag_sets = self.directives.get_all_or(setting, default_flags);
            return flag_sets.iter().map(|flags| translate(&self.path, flags)).collect();
        }
        if !self.directives.contains("repeat") {
            return Ok(vec![self.text.clone().into_bytes()]);
        }
        let copies = |block: &Captures<'_>| -> String {
            let copy = |i: u32| block[2].replace("$i", &i.to_string()).replace("$j", &(i + 1).to_string());
            (0..block[1].parse().expect("a count is a number")).map(copy).collect()
        };
        let repeat = Regex::new(r"(?ms)^; repeat: (\d+)\n(.*?)^; end\n")?;
        let expanded = repeat.replace_all(&self.text, copies).into_owned();
        ensure!(!Directives::parse(&expanded, ";")?.contains("repeat"), "a `repeat:` has no count or no `; end`");
        Ok(vec![expanded.into_bytes()])
    }
}

/// A case with one of its inputs.
struct Run<'a> {
    case: &'a Case,
    scratch: &'a Scratch,
    companions: &'a [PathBuf],
    needs_cxx: bool,
    ir: Vec<u8>,
}

impl Run<'_> {
    fn run(&self, flags: &str) -> Result<()> {
        LEVELS.iter().chain(&[FULL_PIPELINE]).try_for_each(|level| {
            self.execute(self.scratch.mcc(&self.ir, &format!("{level} {flags}"))?)
                .with_context(|| format!("at {level}"))
        })
    }

    fn assemble(&self, flags: &str) -> Result<()> {
        let assembly = self.scratch.file("s", compile(&self.ir, &format!("-S {flags}"))?)?;
        let assemblers = ["aarch64-linux-gnu-as --fatal-warnings", "clang-22 --target=aarch64-linux-gnu -c"];
        assemblers.iter().try_for_each(|&assembler| {
            self.execute(self.scratch.make("o", assembler, &[&assembly])?).with_context(|| format!("after {assembler}"))
        })
    }

    /// Links an object in each way that the case names, and runs it on each CPU.
    fn execute(&self, object: PathBuf) -> Result<()> {
        let expected: Vec<_> = self.case.directives.get_all("expect").collect();
        let mut cpus: Vec<_> = self.case.directives.get_words("cpu").map(str::to_owned).collect();
        for bits in self
            .case
            .directives
            .get_words("bits")
            .chain(cpus.is_empty().then_some("128"))
            .collect::<std::collections::BTreeSet<_>>()
        {
            cpus.push(tools::with_sve(bits.parse()?));
        }
        let runtime = if self.needs_cxx { "-lstdc++" } else { "" };
        for flags in self.case.directives.get_all_or("link", "-static -fuse-ld=lld") {
            let program = if flags.contains("-shared") {
                let library = self.scratch.link(std::slice::from_ref(&object), &format!("{flags} {runtime}"))?;
                self.scratch.link(&[self.companions, &[library]].concat(), runtime)?
            } else {
                self.scratch
                    .link(&[std::slice::from_ref(&object), self.companions].concat(), &format!("{flags} {runtime}"))?
            };
            for cpu in &cpus {
                let printed = tools::qemu(&program, cpu).with_context(|| format!("linked with {flags}"))?;
                let lines: Vec<_> = printed.lines().map(str::trim).collect();
                ensure!(
                    lines == expected,
                    "linked with {flags}, on {cpu}, the program prints {lines:#?}, not {expected:#?}"
                );
            }
        }
        Ok(())
    }

    /// The checks read LLVM's print of the output, so that layout, spelling and the names of values do not matter.
    fn passes(&self, list: &str) -> Result<()> {
        let output = compile(&self.ir, &format!("-emit-llvm -passes={list}"))?;
        let printed =
            self.scratch.make("ll", "opt-22 -passes=verify,strip -S", &[self.scratch.file("ll", &output)?])?;
        self.file_check("CHECK", &printed)?;
        self.case
            .directives
            .get_all("run")
            .take(1)
            .try_for_each(|flags| self.execute(self.scratch.llc(&output, flags)?))
    }

    fn code(&self, words: &str) -> Result<()> {
        let (prefix, flags) = split_prefix(words, "CODE");
        self.file_check(prefix, &self.scratch.file("txt", disassemble(&compile(&self.ir, flags)?)?)?)
    }

    fn object(&self, words: &str) -> Result<()> {
        let (prefix, flags) = split_prefix(words, "OBJECT");
        let mut readelf = command("llvm-readelf-22 --wide --sections --section-groups --relocs --symbols --notes");
        self.file_check(prefix, &self.scratch.file("txt", run(readelf.arg(self.scratch.mcc(&self.ir, flags)?))?)?)
    }

    fn file_check(&self, prefix: &str, input: &Path) -> Result<()> {
        let mut file_check = command(&format!("FileCheck-22 --check-prefix={prefix} --input-file"));
        run(file_check.arg(input).arg(&self.case.path)).map(drop)
    }

    fn golden(&self, flags: &str) -> Result<()> {
        let (listing, path) = (disassemble(&compile(&self.ir, flags)?)?, self.case.path.with_extension("golden"));
        if std::env::var_os("MCC_BLESS").is_some() {
            return Ok(fs::write(path, listing)?);
        }
        let mut diff = command("diff -u");
        run(diff.arg(path).arg(self.scratch.file("txt", listing)?))
            .context("if the new code is right, set MCC_BLESS=1")?;
        Ok(())
    }

    fn reject(&self) -> Result<()> {
        for flags in self.case.directives.get_all_or("reject-with", "") {
            let Err(error) = tools::try_compile(&self.ir, flags)? else { bail!("the file is accepted") };
            let line = error.location.as_ref().and_then(|place| self.case.text.lines().nth(place.line - 1));
            let (_, pattern) = line
                .and_then(|line| line.split_once(REJECT_MARKER))
                .with_context(|| format!("the wrong line: {error}"))?;
            let pattern = RegexBuilder::new(pattern).case_insensitive(true).build()?;
            ensure!(pattern.is_match(&error.message), "/{pattern}/ is not in: {error}");
            ensure!(!error.message.starts_with("internal error"), "{error}");
        }
        Ok(())
    }
}

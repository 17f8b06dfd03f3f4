//! Runs the recipes of `docs/ci.md`.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mcc_runtime_tests::tools::{self, run};

use crate::build::Build;

const DOCUMENT: &str = include_str!("../../../docs/ci.md");
const LINK_HEADING: &str = "One path as the compiler";
const SERVER_TIMEOUT: Duration = Duration::from_secs(60);

/// The shell blocks in the section called `heading`.
fn find_recipes(heading: &str) -> Result<Vec<&'static str>> {
    let section = DOCUMENT.split("\n## ").find(|section| section.starts_with(heading)).context("no such section")?;
    Ok(section.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect())
}

fn copy_example() -> Result<Build> {
    let build = Build::new(&[])?;
    run(build.command("cp -r")?.arg(tools::home().join("../examples/cross-ci/.")).arg("."))?;
    Ok(build)
}

/// Runs the recipes under `heading` after `prelude`, checks that mcc made `outputs`, and returns what they print.
fn run_recipes(build: &Build, prelude: &str, heading: &str, outputs: &[&str]) -> Result<String> {
    let text = build.run_script(&format!("{prelude}\n{}", find_recipes(heading)?.concat()))?;
    for output in outputs {
        ensure!(build.is_from_mcc(output)?, "mcc did not generate {output}");
    }
    Ok(text)
}

fn find_free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// A server on the loopback interface, which is terminated when this is dropped.
struct Server(Child);

impl Server {
    fn start(build: &Build, script: &str, port: u16) -> Result<Server> {
        let log = std::fs::File::create(build.path("server.log"))?;
        let server = Server(build.command("sh -ec")?.arg(script).stdout(log.try_clone()?).stderr(log).spawn()?);
        wait_until("the server listens", || Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()))?;
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The child is `timeout`, which passes SIGTERM on to the server's process group.
        let _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.0.id())).status();
        let _ = self.0.wait();
    }
}

fn wait_until(description: &str, condition: impl Fn() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !condition()? {
        ensure!(start.elapsed() < SERVER_TIMEOUT, "timed out waiting until {description}");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

#[test]
fn cmake() -> Result<()> {
    let text = run_recipes(&copy_example()?, "", "CMake", &["build/libspectrum.so", "build/tone", "build/round_trip"])?;
    assert!(text.contains("0 tests failed out of 2"), "{text}");
    Ok(())
}

#[test]
fn meson() -> Result<()> {
    // Meson would otherwise probe the host's compilers through sccache, whose server outlives the test.
    let prelude = "export CC_FOR_BUILD=cc CXX_FOR_BUILD=c++";
    let text = run_recipes(&copy_example()?, prelude, "Meson", &["build/libspectrum.so", "build/round_trip"])?;
    assert_eq!(text.matches(" OK ").count(), 2, "{text}");
    Ok(())
}

#[test]
fn autotools() -> Result<()> {
    let text = run_recipes(&copy_example()?, "", "Autotools", &["libspectrum.a", "tests/round_trip.o"])?;
    assert!(text.contains("# PASS:  2"), "{text}");
    Ok(())
}

#[test]
#[ignore = "takes minutes, and needs a Linux source tree in MCC_LINUX"]
fn kbuild() -> Result<()> {
    let mut build = Build::new(&[])?;
    build.timeout_seconds = 3600;
    run_recipes(&build, "LINUX=${MCC_LINUX:?}", "Kbuild", &["build/kernel/fork.o"])?;
    assert_eq!(build.read("build/arch/arm64/boot/Image")?[56..60], *b"ARM\x64");
    Ok(())
}

#[test]
fn cargo() -> Result<()> {
    let executable = "$(find target -type f -perm -u+x -name 'example-*')";
    let text = run_recipes(&Build::with_cross_rust(&[])?, "cargo init --lib --name example", "Cargo", &[executable])?;
    assert!(text.contains("1 passed"), "{text}");
    Ok(())
}

#[test]
fn ccache() -> Result<()> {
    let (build, link) = (copy_example()?, find_recipes(LINK_HEADING)?.concat());
    for _ in 0..2 {
        run_recipes(
            &build,
            &format!("rm -f *.o\n{link}"),
            "ccache",
            &["linked.o", "bitcode-cached.o", "object-cached.o"],
        )?;
    }
    let statistics = build.run("ccache --print-stats")?;
    let hit_counts = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t")?.1.parse::<u32>().ok());
    assert_eq!(hit_counts.sum::<u32>(), 2, "{statistics}");
    Ok(())
}

#[test]
fn sccache() -> Result<()> {
    let (build, port) = (copy_example()?, find_free_port()?);
    let settings = format!("export SCCACHE_SERVER_PORT={port}\n");
    let _server =
        Server::start(&build, &format!("{settings}SCCACHE_START_SERVER=1 SCCACHE_NO_DAEMON=1 exec sccache"), port)?;
    let prelude = format!("{settings}rm -f *.o\n{}", find_recipes(LINK_HEADING)?.concat());
    let after_launcher =
        "mcc-launcher sccache clang-22 --target=aarch64-linux-gnu -Iinclude -c src/spectrum.c -o after.o";
    for _ in 0..2 {
        run_recipes(&build, &format!("{prelude}{after_launcher}"), "sccache", &["object-cached.o", "after.o"])?;
    }
    let statistics = build.run_script(&format!("{settings}sccache --show-stats"))?;
    assert!(regex_lite::Regex::new(r"Cache hits +2\n")?.is_match(&statistics), "{statistics}");
    Ok(())
}

#[test]
fn distcc() -> Result<()> {
    let (mut build, port) = (copy_example()?, find_free_port()?);
    // distccd gives up root's rights, and may then be unable to reach the build directory of this repository.
    build.run_script("mkdir bin; cp $(command -v mcc-launcher) bin; chmod 755 .")?;
    build.search_path = vec![build.path("bin"), build.path("links")];
    build.run_script(&find_recipes(LINK_HEADING)?.concat())?;
    let [server, client] = find_recipes("distcc")?[..] else { panic!("expected a server's and a client's recipe") };
    let settings = format!("ADDRESS=127.0.0.1 NETWORK=127.0.0.1 PORT={port}; export DISTCC_FALLBACK=0\n");
    let _server = Server::start(&build, &format!("{settings}{server}"), port)?;
    build.run_script(&format!("{settings}{client}"))?;
    assert!(build.is_from_mcc("remote.o")? && build.is_from_mcc("local.o")?);
    let count_compilations = || Ok(String::from_utf8(build.read("server.log")?)?.matches("COMPILE_OK").count() == 2);
    wait_until("the server has logged both compilations", count_compilations)
}

#[test]
fn fortran() -> Result<()> {
    let build = Build::new(&[("solver.f90", "subroutine scale(x)\n  real :: x(8)\n  x = 2 * x\nend subroutine\n")])?;
    run_recipes(&build, "", "Fortran", &["solver.o", "piped.o"]).map(drop)
}

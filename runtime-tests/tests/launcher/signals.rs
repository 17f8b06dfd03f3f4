//! Signals to the launcher and to the compiler.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use mcc_runtime_tests::tools;

use crate::build::Build;

#[test]
fn a_compiler_that_a_signal_kills_is_reported() -> Result<()> {
    let build = Build::new(&[("a.c", ""), ("killed", "#!/bin/sh\nkill -KILL $$")])?;
    fs::set_permissions(build.path("killed"), fs::Permissions::from_mode(0o755))?;
    for arguments in ["a.c", "a.o"] {
        let (status, message) = build.run_unchecked(&format!("mcc-launcher ./killed {arguments}"))?;
        assert!(status == Some(1) && message.contains("./killed was terminated by signal: 9"), "{message}");
    }
    Ok(())
}

#[test]
fn an_interrupt_leaves_no_child_and_no_temporary_file() -> Result<()> {
    // A stand-in for clang, which in one of the two steps starts a child that signals the launcher.
    let compiler = r#"#!/bin/sh
case "$*" in
    *-###*) printf ' "%s"' $0 -cc1 -triple aarch64 -emit-obj -o $TMPDIR/a.o >&2; printf '\n "%s"\n' $0 >&2; exit;;
    *-emit-llvm*) step=compile;;
    *) step=link;;
esac
[ $step = "$STEP" ] || exit 0
exec >&- 2>&-
env --default-signal sh -c "echo $$ \$\$ >children; kill -$SIGNAL $PPID; exec sleep 60" &
exec sleep 60
"#;
    let build = Build::new(&[("a.c", ""), ("compiler", compiler)])?;
    fs::set_permissions(build.path("compiler"), fs::Permissions::from_mode(0o755))?;
    fs::create_dir(build.path("temporary"))?;
    for (step, signal) in ["compile", "link"].into_iter().flat_map(|step| [1, 2, 15].map(|signal| (step, signal))) {
        // A background job starts with SIGINT ignored, which the launcher would respect.
        let mut launcher = Command::new("env");
        launcher.arg("--default-signal").arg(tools::binaries()?.join("mcc-launcher")).args(["./compiler", "a.c"]);
        launcher.env("STEP", step).env("SIGNAL", signal.to_string()).env("TMPDIR", build.path("temporary"));
        assert_eq!(launcher.current_dir(build.path("")).status()?.signal(), Some(signal), "{step}");
        let children = fs::read_to_string(build.path("children"))?;
        let is_running: Vec<_> = children.split_whitespace().map(|id| Path::new("/proc").join(id).exists()).collect();
        assert_eq!(is_running, [false, false], "{step}");
        assert_eq!(fs::read_dir(build.path("temporary"))?.count(), 0, "{step}");
    }
    Ok(())
}

//! Which target triples mcc generates code for.

use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, Environment, OperatingSystem};

const FIRST_ANDROID_WITH_TLS: u32 = 29;

/// What a supported triple changes about the code.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Platform {
    /// Whether the system keeps its shadow call stack in `x18`.
    pub reserves_x18: bool,
    /// Whether the system reaches thread-locals through `__emutls_get_address`.
    pub emulates_tls: bool,
}

impl Platform {
    /// The platform of a triple, or why it is refused.
    ///
    /// LLVM lets the parts after the architecture be missing, versioned or unknown, so each is read on its own.
    pub fn of(triple: &str) -> Result<Platform, String> {
        let mut parts = triple.split('-');
        let architecture = parts.next().and_then(|part| part.parse().ok());
        let mut is_supported = architecture == Some(Architecture::Aarch64(Aarch64Architecture::Aarch64));
        is_supported &= !triple.starts_with("arm64e") && !triple.ends_with("pauthtest");
        let mut platform = Platform::default();
        for part in parts {
            let unversioned = part.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
            let system = unversioned.parse().unwrap_or(OperatingSystem::Unknown);
            let environment = part.parse().or(unversioned.parse()).unwrap_or(Environment::Unknown);
            is_supported &= !system.is_like_darwin()
                && !matches!(system, OperatingSystem::Windows | OperatingSystem::Uefi)
                && !matches!(unversioned, "apple" | "macos" | "mingw" | "win")
                && !matches!(environment, Environment::GnuIlp32 | Environment::Msvc)
                && matches!(part.parse(), Err(()) | Ok(BinaryFormat::Elf | BinaryFormat::Unknown));
            platform.reserves_x18 |=
                system == OperatingSystem::Fuchsia || matches!(environment, Environment::Android | Environment::Ohos);
            let version: u32 = part[unversioned.len()..].parse().unwrap_or(0);
            platform.emulates_tls |= system == OperatingSystem::Openbsd
                || environment == Environment::Ohos
                || environment == Environment::Android && version < FIRST_ANDROID_WITH_TLS;
        }
        if !is_supported {
            return Err(format!("the target '{triple}' is not supported: mcc is for little-endian 64-bit AArch64 ELF"));
        }
        Ok(platform)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_aarch64_elf_is_taken() {
        let plain = "aarch64 arm64 aarch64-- aarch64-linux-gnu aarch64-none-elf aarch64-alpine-linux-musl \
                     aarch64-unknown-freebsd14.1 arm64-eabi";
        for triple in plain.split(' ') {
            assert_eq!(Platform::of(triple), Ok(Platform::default()), "{triple}");
        }
        for triple in ["aarch64-unknown-linux-android29", "aarch64-fuchsia"] {
            assert_eq!(Platform::of(triple), Ok(Platform { reserves_x18: true, emulates_tls: false }), "{triple}");
        }
    }

    #[test]
    fn any_other_target_is_refused_by_name() {
        let others = "x86_64-linux-gnu aarch64_be-linux-gnu arm64-apple-macosx14.0.0 aarch64-darwin arm64_32 arm64e \
                      arm64ec aarch64-pc-windows-msvc19.33 aarch64-w64-mingw32 aarch64-linux-gnu_ilp32 \
                      aarch64-none-macho armv7";
        for triple in others.split(' ') {
            assert!(Platform::of(triple).unwrap_err().contains(triple), "{triple}");
        }
    }
}

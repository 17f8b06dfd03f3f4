//! The groups of warnings, and the `-W` flags that silence them or turn them into errors.

use std::fmt;

/// How much a diagnostic matters.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is compiled, but it asks for a warning or names something that mcc does not know.
    Warning,
    /// A report from a pass, asked for with `-Rpass` or `-Rpass-missed`.
    Remark,
}

/// A kind of warning, which `-W` flags name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum WarningGroup {
    /// A call of a function with the attribute `"dontcall-warn"` survived optimization.
    AttributeWarning,
    /// A stack frame is larger than its function's `"warn-stack-size"`.
    FrameLargerThan,
    /// Inline or module assembly has a `.warning` directive.
    InlineAsm,
    /// A target feature, or a function's processor, is unknown and has been skipped.
    UnknownTarget,
}

impl WarningGroup {
    const ALL: [WarningGroup; 4] =
        [Self::AttributeWarning, Self::FrameLargerThan, Self::InlineAsm, Self::UnknownTarget];

    /// The name that follows `-W`. Where clang has the same warning, it is clang's.
    pub fn name(self) -> &'static str {
        match self {
            Self::AttributeWarning => "attribute-warning",
            Self::FrameLargerThan => "frame-larger-than",
            Self::InlineAsm => "inline-asm",
            Self::UnknownTarget => "unknown-target",
        }
    }
}

impl fmt::Display for WarningGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The meaning of one `-W` flag.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum WarningFlag {
    /// `-Werror`, or with `false` `-Wno-error`: the default for groups that no [`WarningFlag::Error`] names.
    AllErrors(bool),
    /// `-Wno-everything`.
    NoneEnabled,
    /// `-Werror=GROUP`, which also enables the group, or with `false` `-Wno-error=GROUP`.
    Error(WarningGroup, bool),
    /// `-WGROUP`, or with `false` `-Wno-GROUP`.
    Enabled(WarningGroup, bool),
}

impl std::str::FromStr for WarningFlag {
    type Err = String;

    /// Parses the text after `-W`.
    fn from_str(text: &str) -> Result<WarningFlag, String> {
        let (is_positive, text) = text.strip_prefix("no-").map_or((true, text), |rest| (false, rest));
        let find_group = |name: &str| {
            let group = WarningGroup::ALL.into_iter().find(|group| group.name() == name);
            group.ok_or_else(|| format!("the warnings are {}", WarningGroup::ALL.map(WarningGroup::name).join(", ")))
        };
        Ok(match (text, text.strip_prefix("error=")) {
            ("error", _) => WarningFlag::AllErrors(is_positive),
            ("everything", _) if !is_positive => WarningFlag::NoneEnabled,
            (_, Some(name)) => WarningFlag::Error(find_group(name)?, is_positive),
            (name, None) => WarningFlag::Enabled(find_group(name)?, is_positive),
        })
    }
}

/// The severity of the warnings in `group` after `flags`, by clang's rules. Returns `None` if they are disabled.
pub(crate) fn resolve_severity(group: WarningGroup, flags: &[WarningFlag]) -> Option<Severity> {
    let (mut is_enabled, mut is_error, mut are_all_errors) = (true, None, false);
    for &flag in flags {
        match flag {
            WarningFlag::AllErrors(value) => are_all_errors = value,
            WarningFlag::NoneEnabled => is_enabled = false,
            WarningFlag::Error(named, value) if named == group => {
                (is_enabled, is_error) = (is_enabled || value, Some(value))
            }
            WarningFlag::Enabled(named, value) if named == group => is_enabled = value,
            WarningFlag::Error(..) | WarningFlag::Enabled(..) => {}
        }
    }
    is_enabled.then_some(if is_error.unwrap_or(are_all_errors) { Severity::Error } else { Severity::Warning })
}

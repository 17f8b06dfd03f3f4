//! The directives in a case's comments. They are validated, so that a typo cannot turn a check into a comment.

use anyhow::{Result, bail, ensure};
use regex_lite::Regex;

/// The directives that test something, and the FileCheck prefix that each reads by default.
const STEPS: [(&str, Option<&str>); 7] = [
    ("run", None),
    ("assemble", None),
    ("compile", None),
    ("passes", Some("CHECK")),
    ("code", Some("CODE")),
    ("object", Some("OBJECT")),
    ("golden", None),
];

/// The directives that configure other steps, with the steps that read each. An empty list means any step.
const SETTINGS: [(&str, &[&str]); 11] = [
    ("expect", EXECUTING_STEPS),
    ("with", EXECUTING_STEPS),
    ("gcc", EXECUTING_STEPS),
    ("link", EXECUTING_STEPS),
    ("bits", EXECUTING_STEPS),
    ("cpu", EXECUTING_STEPS),
    ("reject-with", &["reject"]),
    ("clang", &[]),
    ("rustc", &[]),
    ("flang", &[]),
    ("repeat", &[]),
];
const EXECUTING_STEPS: &[&str] = &["run", "assemble"];

/// Marks a line on which the file must be refused.
pub const REJECT_MARKER: &str = "; reject: ";

/// The directives of one file, as pairs of a name and its argument. FileCheck lines are among them.
#[derive(Debug)]
pub struct Directives(Vec<(String, String)>);

impl Directives {
    /// Parses every comment line that starts with one word and a colon. `comment_marker` starts a comment.
    pub fn parse(text: &str, comment_marker: &str) -> Result<Directives> {
        let pattern = Regex::new(&format!(r"^\s*(?:{comment_marker})+\s*([A-Za-z][\w-]*)\s*(?::(.*)|$)"))?;
        let mut directives = Vec::new();
        for line in text.lines() {
            if let Some((_, pattern)) = line.split_once(REJECT_MARKER) {
                directives.push(("reject".to_owned(), pattern.to_owned()));
            } else if let Some(captures) = pattern.captures(line) {
                let name = &captures[1];
                match captures.get(2) {
                    Some(argument) => {
                        ensure!(line.contains(&format!("{name}:")), "a space precedes the colon in `{line}`");
                        directives.push((name.to_owned(), argument.as_str().trim().to_owned()));
                    }
                    None => ensure!(!is_step(name), "the directive `{name}` has no colon"),
                }
            }
        }
        Ok(Directives(directives))
    }

    /// Checks that every directive is known and is read by some step.
    pub fn validate(&self) -> Result<()> {
        ensure!(self.has_steps(), "the file has no directive that tests something");
        let check_suffix = Regex::new(r"^(-(NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-\d+))?$")?;
        let prefixes = self.collect_check_prefixes();
        for (name, _) in self.0.iter().filter(|(name, _)| !is_step(name)) {
            if let Some((_, steps)) = SETTINGS.iter().find(|setting| setting.0 == name) {
                let is_read = steps.is_empty() || steps.iter().any(|step| self.contains(step));
                ensure!(is_read, "`{name}:` has no effect without one of the directives {steps:?}");
            } else if !prefixes.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(|s| check_suffix.is_match(s)))
            {
                bail!("`{name}:` is neither a directive nor a FileCheck line with one of the prefixes {prefixes:?}");
            }
        }
        Ok(())
    }

    fn collect_check_prefixes(&self) -> Vec<&str> {
        let mut prefixes = Vec::new();
        for (step, default) in STEPS {
            let Some(default) = default else { continue };
            let select = |argument| if step == "passes" { default } else { split_prefix(argument, default).0 };
            prefixes.extend(self.get_all(step).map(select));
        }
        prefixes
    }

    /// Returns `true` if any directive tests something.
    pub fn has_steps(&self) -> bool {
        self.0.iter().any(|(name, _)| is_step(name))
    }

    /// Returns `true` if a directive is called `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.get_all(name).next().is_some()
    }

    /// The argument of each directive called `name`.
    pub fn get_all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |directive| directive.0 == name).map(|directive| directive.1.as_str())
    }

    /// The argument of each directive called `name`, or `default` if there is none.
    pub fn get_all_or<'a>(&'a self, name: &'a str, default: &'a str) -> Vec<&'a str> {
        if self.contains(name) { self.get_all(name).collect() } else { vec![default] }
    }

    /// The words of all the directives called `name`.
    pub fn get_words(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get_all(name).flat_map(str::split_whitespace)
    }
}

fn is_step(name: &str) -> bool {
    name == "reject" || STEPS.iter().any(|step| step.0 == name)
}

/// Splits `[PREFIX] FLAGS`.
pub fn split_prefix<'a>(argument: &'a str, default: &'a str) -> (&'a str, &'a str) {
    if argument.is_empty() || argument.starts_with('-') {
        (default, argument)
    } else {
        argument.split_once(' ').unwrap_or((argument, ""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn validate(text: &str) -> Result<()> {
        Directives::parse(text, ";")?.validate()
    }

    #[test]
    fn known_directives_and_prose_are_accepted() -> Result<()> {
        validate("; Two words: prose.\r\n; run:\r\n; expect: 1\r\n; code: PIC -O0\n  ; PIC-COUNT-2: ret\n")?;
        validate("; reject-with: -O0\nret ; reject: type\n")
    }

    #[test]
    fn a_directive_that_nothing_reads_is_an_error() {
        let lines =
            ["; rn:", ";asemble:", "; Run:", "; run", "; expect: 1", "; CHECK: a", "; CODE-NXT: a", "; CODE : a"];
        for line in lines {
            assert!(validate(&format!("; code:\n; CODE: ret\n{line}\n")).is_err(), "{line}");
        }
        assert!(validate("; clang: -O2\n").is_err());
    }
}

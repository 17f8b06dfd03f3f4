//! The constraint string of inline assembly.

use mcc_aarch64::mir::Reg;
use smallvec::SmallVec;

/// What an entry of the string describes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Direction {
    Output,
    Input,
    Clobber,
    /// A target of `asm goto`.
    Label,
}

/// One entry of the string.
#[derive(Clone, Debug)]
pub(crate) struct Constraint<'a> {
    pub(crate) direction: Direction,
    /// Whether the argument is the operand's address.
    pub(crate) indirect: bool,
    /// Whether an output is written before the last input is read.
    pub(crate) early_clobber: bool,
    /// The codes of all its alternatives: a letter, a number, a name such as `Upl`, or a name in braces.
    pub(crate) codes: SmallVec<&'a str, 2>,
}

impl<'a> Constraint<'a> {
    pub(crate) fn parse_all(text: &'a str) -> impl Iterator<Item = Constraint<'a>> {
        text.split(',').filter(|entry| !entry.is_empty()).map(Constraint::parse)
    }

    fn parse(entry: &'a str) -> Constraint<'a> {
        let direction = match entry.as_bytes()[0] {
            b'=' => Direction::Output,
            b'~' => Direction::Clobber,
            b'!' => Direction::Label,
            _ => Direction::Input,
        };
        let (mut codes, mut rest) = (SmallVec::new(), entry);
        loop {
            rest = rest.trim_start_matches(['=', '~', '!', '*', '&', '%', '|']);
            let (skip, length) = match *rest.as_bytes() {
                [] => break,
                [b'{', ..] => (0, rest.find('}').map_or(rest.len(), |end| end + 1)),
                [b'0'..=b'9', ..] => (0, rest.bytes().take_while(u8::is_ascii_digit).count()),
                [b'@', count @ b'1'..=b'9', ..] => (2, usize::from(count - b'0')),
                [b'^', ..] => (1, 2),
                _ => (0, 1),
            };
            let (code, after) = rest[skip..].split_at_checked(length).unwrap_or((rest, ""));
            codes.push(code);
            rest = after;
        }
        Constraint { direction, indirect: entry.contains('*'), early_clobber: entry.contains('&'), codes }
    }

    /// The name in braces, if it has one.
    pub(crate) fn name(&self) -> Option<&'a str> {
        self.codes.iter().find_map(|code| code.strip_prefix('{')?.strip_suffix('}'))
    }

    /// Returns the condition of a flag output such as `{@cceq}`.
    pub(crate) fn get_condition(&self) -> Option<&'a str> {
        self.name()?.strip_prefix("@cc")
    }

    pub(crate) fn allows_memory(&self) -> bool {
        self.codes.iter().any(|code| matches!(*code, "m" | "Q" | "o" | "g" | "X" | "Ump"))
    }

    /// The register that it names.
    pub(crate) fn register(&self) -> Option<Reg> {
        let name = self.name()?;
        let is_any = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        let number = |count: u32| name.get(1..)?.parse().ok().filter(|&number| number < count);
        match name.bytes().next()?.to_ascii_lowercase() {
            _ if is_any(&["lr"]) => Some(Reg::LR),
            _ if is_any(&["fp"]) => Some(Reg::FP),
            _ if is_any(&["sp", "wsp"]) => Some(Reg::SP),
            b'x' | b'w' | b'r' => number(31).map(Reg::x),
            b'v' | b'z' | b'q' | b'd' | b's' | b'h' | b'b' => number(32).map(Reg::v),
            b'p' => number(16).map(Reg::p),
            _ => None,
        }
    }

    /// The output whose place an input shares.
    pub(crate) fn tied_to(&self) -> Option<usize> {
        self.codes.iter().find_map(|code| code.parse().ok())
    }
}

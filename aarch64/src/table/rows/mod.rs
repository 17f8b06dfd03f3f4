//! The rows, a file to a family. A row reads
//!
//! ```text
//! ^Name "mnemonic" bits FORM ARRANGEMENTS +FEATURE !EFFECT @PROPERTY { variant: Name } = "intrinsics";
//! ```
//!
//! where `^` marks the previous row in another addressing mode, and the parts after the arrangements are optional. In a
//! mnemonic, `|` comes before another spelling and `%` is the letter for the size of the arrangement. In an intrinsic's
//! name `%` is the same and `@` is the size in bits. The braces hold the fields of [`Variants`]. The `needs` line of a
//! family lists the features and properties of all its rows. Each file defines the forms and arrangements that only it
//! uses.

use object::elf;

use super::codec::{Codec, Field, Modifier, bits};
use super::form::{Form, Kind, Role, Spec, Style, def, form, imm, input, other};
use super::{AddressMode, Arrangement, Arrangements, Effects, InstrDesc, Properties, Variants, View, names};
use crate::features::Features;

/// Defines a file's `ROWS`, and a macro `hand_on` that hands their names on to `families!`.
macro_rules! family {
    (
        needs [$($common:ident),*] $(@$common_property:ident)*;
        $(
            $(#[$doc:meta])* $(^ $($sibling:literal)?)? $name:ident $mnemonic:literal $bits:literal
            $form:ident $(($($argument:expr),*))? $arrangements:ident
            $(+$feature:ident)* $(!$effect:ident)* $(@$property:ident)*
            $({$($variant:ident: $variant_name:ident),*})? $(= $intrinsics:literal)?;
        )*
    ) => {
        const COMMON: Features = Features::empty()$(.union(Features::$common))*;
        const COMMON_PROPERTIES: Properties = Properties::empty()$(.union(Properties::$common_property))*;

        pub(super) const ROWS: &[InstrDesc] = &[$(InstrDesc {
            name: stringify!($name),
            mnemonic: $mnemonic,
            bits: $bits,
            form: &$form$(($($argument),*))?,
            arrangements: &$arrangements,
            features: COMMON$(.union(Features::$feature))*,
            effects: PURE$(.union(Effects::$effect))*,
            properties: COMMON_PROPERTIES$(.union(Properties::$property))*,
            variants: Variants { $($($variant: Some(Op::$variant_name),)*)? ..Variants::NONE },
            is_sibling: false $($($sibling)? | true)?,
            intrinsics: concat!($($intrinsics)?),
        }),*];

        macro_rules! hand_on {
            ($rest:tt $seen:tt) => { families! { $rest $seen { $($(#[$doc])* $name,)* } } };
        }
        pub(super) use hand_on;
    };
}

/// Joins the files into one `Op` and one table, by asking each in turn for the names of its rows.
macro_rules! families {
    ([$next:ident $($rest:ident)*] {$($seen:tt)*} {$($new:tt)*}) => {
        $next::hand_on! { [$($rest)*] {$($seen)* $($new)*} }
    };
    ([] {$($seen:tt)*} {$($new:tt)*}) => {
        families! { @enumerate $($seen)* $($new)* }
    };
    (@enumerate $($(#[$doc:meta])* $name:ident,)*) => {
        /// A row of the table. NEON rows start with `V`, and SVE rows with `Z` or, on predicates alone, `P`.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "named after their mnemonics")]
        #[repr(u16)]
        pub enum Op {
            $($(#[$doc])* $name,)*
        }

        impl Op {
            /// Every row, in the order of their numbers.
            pub const ALL: &[Op] = &[$(Op::$name),*];
        }
    };
    ($($family:ident)*) => {
        families! { [$($family)*] {} {} }
        pub(super) static ROWS: [InstrDesc; Op::ALL.len()] = join(&[$($family::ROWS),*]);
    };
}

mod atomic;
mod branch;
mod crypto;
mod float;
mod integer;
mod memory;
mod neon;
mod neon_float;
mod neon_integer;
mod neon_memory;
mod neon_move;
mod neon_shift;
mod neon_widening;
mod pseudo;
mod sve;
mod sve2;
mod sve_float;
mod sve_gather;
mod sve_integer;
mod sve_memory;
mod sve_move;
mod sve_predicate;
mod system;

families! {
    pseudo integer memory branch system atomic float
    neon_integer neon_widening neon_shift neon_float neon_move neon_memory crypto
    sve_integer sve_float sve_move sve_predicate sve_memory sve_gather sve2
}

const fn join<const N: usize>(mut families: &[&[InstrDesc]]) -> [InstrDesc; N] {
    let (mut rows, mut count) = ([families[0][0]; N], 0);
    while let [family, rest @ ..] = families {
        rows.split_at_mut(count).1.split_at_mut(family.len()).0.copy_from_slice(family);
        count += family.len();
        families = rest;
    }
    rows
}

const PURE: Effects = Effects::empty();
const READS_MEMORY: Effects = Effects::READS_MEMORY;
const WRITES_MEMORY: Effects = Effects::WRITES_MEMORY;
const READS_FLAGS: Effects = Effects::READS_FLAGS;
const SETS_FLAGS: Effects = Effects::SETS_FLAGS;
const ORDERED: Effects = Effects::ORDERED;
const REMATERIALIZABLE: Effects = Effects::REMATERIALIZABLE;
const ZEROES_INACTIVE: Properties = Properties::ZEROES_INACTIVE;

// The usual register fields, named as in the architecture manual.
const RD: Spec = def(0);
const TIED: Spec = RD.tied(0);
const RN: Spec = input(5);
const RM: Spec = input(16);
const RA: Spec = input(10);
const RT: Spec = input(0);
const BASE: Spec = RN.is(Arrangement::X).or_sp().base();
/// The base of an address, as a result.
const NEW_BASE: Spec = BASE.role(Role::Def);

const COND: Spec = imm(Codec::Condition, bits(15, 12));
const NZCV: Spec = unsigned(3, 0);

const fn unsigned(high: u8, low: u8) -> Spec {
    imm(Codec::Unsigned(1), bits(high, low))
}

const fn symbol(modifier: &'static Modifier) -> Spec {
    imm(Codec::Symbol(modifier), Field::NONE)
}

/// Defines the ways to refer to symbols: `NAME = "prefix" RELOCATION...;`.
macro_rules! modifiers {
    ($($name:ident = $prefix:literal $($relocation:ident)*;)*) => {
        $(const $name: Spec = symbol(&Modifier { prefix: $prefix, relocations: &[$(elf::$relocation),*] });)*
    };
}
use modifiers;

const BARE: Arrangements = Arrangements::new(&[(Arrangement::None, 0)]);
const WX: Arrangements = Arrangements::new(&[(Arrangement::W, 0), (Arrangement::X, 1 << 31)]);
const W_ONLY: Arrangements = Arrangements::new(&[(Arrangement::W, 0)]);
const X_ONLY: Arrangements = Arrangements::new(&[(Arrangement::X, 0)]);

const NOTHING: Form = form("", &[]);
const UNARY: Form = form("$0, $1", &[RD, RN]);
const BINARY: Form = form("$0, $1, $2", &[RD, RN, RM]);
const TERNARY: Form = form("$0, $1, $2, $3", &[RD, RN, RM, RA]);

/// A result from one input of another arrangement.
const fn unary(result: View, input: View) -> Form {
    form("$0, $1", &[RD.view(result), RN.view(input)])
}

/// A result from two inputs of other arrangements.
const fn binary(first: View, second: View) -> Form {
    form("$0, $1, $2", &[RD, RN.view(first), RM.view(second)])
}

/// A result from its old value and one input.
const fn update(input: View) -> Form {
    form("$0, $2", &[RD, TIED, RN.view(input)])
}

/// A result from its old value and two inputs.
const fn accumulate(inputs: View) -> Form {
    form("$0, $2, $3", &[RD, TIED, RN.view(inputs), RM.view(inputs)])
}

//! Metadata attachments: a kind, such as `!tbaa`, and a node.

use crate::MetadataId;
use crate::keywords::match_spelling;

/// The kind of an attachment. A module numbers the kinds that LLVM does not predefine.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct AttachmentKind(pub(crate) u32);

macro_rules! attachment_kinds {
    ($($name:ident = $spelling:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Numbering {
            $($name,)*
        }

        impl AttachmentKind {
            $(
                #[doc = concat!("`!", $spelling, "`.")]
                pub const $name: AttachmentKind = AttachmentKind(Numbering::$name as u32);
            )*

            /// The names of the predefined kinds, indexed by their numbers.
            pub const PREDEFINED: &[&str] = &[$($spelling),*];

            /// Returns the predefined kind that is spelled `name`.
            #[inline]
            pub fn from_name(name: &[u8]) -> Option<AttachmentKind> {
                match_spelling!(name, $($name = $spelling => AttachmentKind::$name,)*)
            }
        }
    };
}

attachment_kinds! {
    DBG = "dbg",
    TBAA = "tbaa",
    NO_ALIAS = "noalias",
    ALIAS_SCOPE = "alias.scope",
    NO_UNDEF = "noundef",
    NON_NULL = "nonnull",
    PROF = "prof",
    LOOP = "llvm.loop",
    RANGE = "range",
    ALIGN = "align",
    DI_ASSIGN_ID = "DIAssignID",
    ABSOLUTE_SYMBOL = "absolute_symbol",
    ACCESS_GROUP = "llvm.access.group",
    ALLOC_TOKEN = "alloc_token",
    ANNOTATION = "annotation",
    ASSOCIATED = "associated",
    CALLBACK = "callback",
    CALLEE_TYPE = "callee_type",
    CALLEES = "callees",
    CALLSITE = "callsite",
    CAPTURES = "captures",
    CORO_OUTSIDE_FRAME = "coro.outside.frame",
    DEREFERENCEABLE = "dereferenceable",
    DEREFERENCEABLE_OR_NULL = "dereferenceable_or_null",
    EXCLUDE = "exclude",
    FPMATH = "fpmath",
    FUNC_SANITIZE = "func_sanitize",
    IMPLICIT_REF = "implicit.ref",
    INVARIANT_GROUP = "invariant.group",
    INVARIANT_LOAD = "invariant.load",
    IRR_LOOP = "irr_loop",
    KCFI_TYPE = "kcfi_type",
    MAKE_IMPLICIT = "make.implicit",
    MEMPROF = "memprof",
    MMRA = "mmra",
    NO_ALIAS_ADDRSPACE = "noalias.addrspace",
    NO_FP_CLASS = "nofpclass",
    NO_FREE = "nofree",
    NO_SANITIZE = "nosanitize",
    NON_TEMPORAL = "nontemporal",
    PARALLEL_LOOP_ACCESS = "llvm.mem.parallel_loop_access",
    PC_SECTIONS = "pcsections",
    PRESERVE_ACCESS_INDEX = "llvm.preserve.access.index",
    SECTION_PREFIX = "section_prefix",
    SRCLOC = "srcloc",
    TBAA_STRUCT = "tbaa.struct",
    TYPE = "type",
    UNPREDICTABLE = "unpredictable",
    VCALL_VISIBILITY = "vcall_visibility",
}

/// A node attached to an instruction or a global.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Attachment {
    /// What the node states.
    pub kind: AttachmentKind,
    /// The node.
    pub node: MetadataId,
}

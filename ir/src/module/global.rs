//! Functions, variables, aliases and comdats.

use std::fmt;
use std::sync::OnceLock;

use crate::keywords::keywords;
use crate::metadata::{Attachment, AttachmentKind, MetadataId};
use crate::syntax::symbol;
use crate::{
    Align, AttributeSetId, Builtin, ComdatId, Constant, Convention, GlobalId, Intrinsic, Name, ParamAttributes,
    Parameter, SourceOffset, Type, Types,
};

keywords! {
    /// How a global links.
    #[derive(Default)]
    Linkage {
        #[default] External = "external", Private = "private", Internal = "internal",
        AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
        Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other object sees the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

keywords! {
    /// How far a symbol is visible beyond the output that it is linked into.
    #[derive(Default)]
    Visibility {
        #[default] Default = "default", Hidden = "hidden", Protected = "protected",
    }
}

keywords! {
    /// How a thread-local is addressed, from the most general model to the fastest.
    #[derive(PartialOrd, Ord)]
    TlsModel {
        GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic", InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    /// How the linker chooses among the comdats of one name.
    ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

/// A group of globals that the linker keeps or drops together.
#[derive(Clone, Debug)]
pub struct Comdat<'a> {
    /// Its name.
    pub name: Name<'a>,
    /// How the linker chooses.
    pub kind: ComdatKind,
}

/// The properties of a function apart from its body.
#[derive(Clone, Default, Debug)]
pub struct FunctionHeader {
    /// Its calling convention.
    pub convention: Convention,
    /// Its fixed parameters.
    pub params: Box<[Parameter]>,
    /// The attributes of its result.
    pub result: ParamAttributes,
    /// Its own attributes.
    pub attributes: AttributeSetId,
    /// The intrinsic that its name denotes.
    pub intrinsic: Option<Intrinsic>,
    /// What the builder turns a call to it into.
    pub builtin: Option<Builtin>,
    /// Its personality, which need not be a plain function.
    pub personality: Option<Box<(Type, Constant)>>,
    /// The name of its garbage collector.
    pub collector: Option<Box<[u8]>>,
    /// `prefalign`: an alignment that it prefers, but does not require.
    pub preferred_align: Option<Align>,
    /// `prefix` data, which lies before its entry.
    pub prefix: Option<Box<(Type, Constant)>>,
    /// `prologue` data, which lies at its entry.
    pub prologue: Option<Box<(Type, Constant)>>,
}

impl FunctionHeader {
    /// Returns the personality routine, if the personality is a plain function.
    pub fn get_personality_routine(&self) -> Option<GlobalId> {
        if let (_, Constant::Address(routine, 0)) = **self.personality.as_ref()? { Some(routine) } else { None }
    }
}

bitflags::bitflags! {
    /// The keywords of a global that code generation seldom depends on.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct GlobalFlags: u8 {
        /// `dllimport`.
        const DLLIMPORT = 1 << 0;
        /// `dllexport`.
        const DLLEXPORT = 1 << 1;
        /// `local_unnamed_addr`.
        const LOCAL_UNNAMED_ADDR = 1 << 2;
        /// `externally_initialized`.
        const EXTERNALLY_INITIALIZED = 1 << 3;
        /// `no_sanitize_address`.
        const NO_SANITIZE_ADDRESS = 1 << 4;
        /// `no_sanitize_hwaddress`.
        const NO_SANITIZE_HWADDRESS = 1 << 5;
        /// `sanitize_memtag`.
        const SANITIZE_MEMTAG = 1 << 6;
        /// `sanitize_address_dyninit`.
        const SANITIZE_ADDRESS_DYNINIT = 1 << 7;
    }
}

impl GlobalFlags {
    /// The sanitizer properties of a variable, with their keywords.
    pub const SANITIZER_KEYWORDS: [(GlobalFlags, &str); 4] = [
        (GlobalFlags::NO_SANITIZE_ADDRESS, "no_sanitize_address"),
        (GlobalFlags::NO_SANITIZE_HWADDRESS, "no_sanitize_hwaddress"),
        (GlobalFlags::SANITIZE_MEMTAG, "sanitize_memtag"),
        (GlobalFlags::SANITIZE_ADDRESS_DYNINIT, "sanitize_address_dyninit"),
    ];
}

/// The fact that a global has a body, an initializer or an aliasee. The module's materializer supplies that on demand.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    /// The position of its start. Those of a body's instructions follow it, and precede the start of any other body.
    pub position: SourceOffset,
    /// An estimate of the work to compile it, in bytes of textual IR.
    pub size: u32,
}

/// What a global is.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A function.
    Function(FunctionHeader),
    /// A variable.
    Variable {
        /// Whether its contents never change.
        constant: bool,
    },
    /// Another name for the address that its definition gives.
    Alias,
    /// A function whose address comes, at load time, from the resolver that its definition gives.
    IFunc,
    /// A block of this function. The global's name is a number that identifies the block.
    BlockAddress(GlobalId),
}

/// A function, variable, alias or block address.
#[derive(Clone, Debug)]
pub struct Global<'a> {
    /// Its name; for an unnamed one, its number.
    pub name: Name<'a>,
    /// Whether the name is only a number.
    pub numbered: bool,
    /// What it is.
    pub kind: GlobalKind,
    /// The type of a variable's contents, or a function's type.
    pub value_type: Type,
    /// The type of its address.
    pub pointer_type: Type,
    /// How it links.
    pub linkage: Linkage,
    /// How far it is seen.
    pub visibility: Visibility,
    /// Whether it is known to be in the same linked output, because the text or its linkage or visibility says so.
    pub dso_local: bool,
    /// Whether its address means nothing to any module, so that it may merge with an equal one.
    pub unnamed_addr: bool,
    /// How it is addressed, if it is thread-local.
    pub thread_local: Option<TlsModel>,
    /// The alignment that it asks for.
    pub align: Option<Align>,
    /// The section that it asks for.
    pub section: Option<Name<'a>>,
    /// Its comdat.
    pub comdat: Option<ComdatId>,
    /// Its loadable partition.
    pub partition: Option<Box<[u8]>>,
    /// The code model of a variable, if it differs from the module's.
    pub code_model: Option<Box<[u8]>>,
    /// `None` for a declaration.
    pub definition: Option<Definition>,
    /// Where it is declared.
    pub position: SourceOffset,
    /// The attributes of a variable, such as `"bss-section"`. A function's are in its header.
    pub variable_attributes: AttributeSetId,
    /// Its other keywords.
    pub flags: GlobalFlags,
    /// Its metadata attachments. Those of a defined function may be set only when its body is read.
    pub attachments: OnceLock<Box<[Attachment]>>,
}

impl<'a> Global<'a> {
    /// An external declaration with nothing else said about it.
    pub fn declaration(name: Name<'a>, kind: GlobalKind, value_type: Type) -> Global<'a> {
        Global {
            name,
            numbered: false,
            kind,
            value_type,
            pointer_type: Type::PTR,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: false,
            thread_local: None,
            align: None,
            section: None,
            comdat: None,
            partition: None,
            code_model: None,
            definition: None,
            position: SourceOffset::default(),
            variable_attributes: AttributeSetId::default(),
            flags: GlobalFlags::empty(),
            attachments: OnceLock::new(),
        }
    }

    /// Creates the external declaration of a function with the type `signature` and no attributes.
    pub(crate) fn function_declaration(types: &Types, name: Name<'a>, signature: Type) -> Global<'a> {
        let params = types.signature(signature).params.iter().map(|&ty| Parameter { ty, ..Parameter::default() });
        let (intrinsic, builtin) = (Intrinsic::from_name(&name), Builtin::from_name(&name));
        let header = FunctionHeader { params: params.collect(), intrinsic, builtin, ..FunctionHeader::default() };
        Global::declaration(name, GlobalKind::Function(header), signature)
    }

    /// Returns its metadata attachments.
    pub fn attachments(&self) -> &[Attachment] {
        self.attachments.get().map_or(&[], |attachments| attachments)
    }

    /// Returns the node of its first attachment of a kind.
    pub fn get_attachment(&self, kind: AttachmentKind) -> Option<MetadataId> {
        self.attachments().iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// Formats its name as textual IR spells it, with the `@`.
    pub fn display_name(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match self.numbered {
            true => write!(f, "@{}", self.name.escape_ascii()),
            false => write!(f, "{}", symbol('@', &self.name)),
        })
    }

    /// The header, if this is a function.
    #[inline]
    pub fn function(&self) -> Option<&FunctionHeader> {
        match &self.kind {
            GlobalKind::Function(header) => Some(header),
            _ => None,
        }
    }

    /// Returns the header for modification, if this is a function.
    pub fn function_mut(&mut self) -> Option<&mut FunctionHeader> {
        if let GlobalKind::Function(header) = &mut self.kind { Some(header) } else { None }
    }
}

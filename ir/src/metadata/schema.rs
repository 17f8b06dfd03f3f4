//! The kinds of metadata node, and the fields of those that describe debug information.

#![allow(missing_docs, non_upper_case_globals, reason = "the flags are named as in the language")]

use crate::keywords::match_spelling;

macro_rules! node_kinds {
    ($($name:ident = $spelling:literal,)*) => {
        /// A kind of metadata node.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
        pub enum NodeKind {
            /// `!{...}`.
            #[default]
            Tuple,
            $($name,)*
        }

        impl NodeKind {
            /// Returns its name in textual IR, which is empty for a tuple.
            pub fn name(self) -> &'static str {
                ["", $($spelling),*][self as usize]
            }

            /// Returns the kind that is spelled `name`.
            pub fn from_name(name: &[u8]) -> Option<NodeKind> {
                match_spelling!(name, Tuple = "" => NodeKind::Tuple, $($name = $spelling => NodeKind::$name,)*)
            }
        }
    };
}

node_kinds! {
    Location = "DILocation",
    Expression = "DIExpression",
    LocalVariable = "DILocalVariable",
    DerivedType = "DIDerivedType",
    Subprogram = "DISubprogram",
    LexicalBlock = "DILexicalBlock",
    AssignId = "DIAssignID",
    BasicType = "DIBasicType",
    CommonBlock = "DICommonBlock",
    CompileUnit = "DICompileUnit",
    CompositeType = "DICompositeType",
    Enumerator = "DIEnumerator",
    File = "DIFile",
    FixedPointType = "DIFixedPointType",
    Generic = "GenericDINode",
    GenericSubrange = "DIGenericSubrange",
    GlobalVariable = "DIGlobalVariable",
    GlobalVariableExpression = "DIGlobalVariableExpression",
    ImportedEntity = "DIImportedEntity",
    Label = "DILabel",
    LexicalBlockFile = "DILexicalBlockFile",
    Macro = "DIMacro",
    MacroFile = "DIMacroFile",
    Module = "DIModule",
    Namespace = "DINamespace",
    ObjCProperty = "DIObjCProperty",
    StringType = "DIStringType",
    Subrange = "DISubrange",
    SubrangeType = "DISubrangeType",
    SubroutineType = "DISubroutineType",
    TemplateTypeParameter = "DITemplateTypeParameter",
    TemplateValueParameter = "DITemplateValueParameter",
}

/// How a field spells a number, and whether a zero is significant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FieldFormat {
    /// A plain number, a string or a node. Zero is the same as an absent field.
    Plain,
    /// As `Plain`, but zero differs from an absent field.
    Optional,
    /// A constant with its type, a string or a node; in an enumerator, a plain number. Zero is significant.
    Typed,
    /// `true` or `false`.
    Bool,
    /// An enumerator whose name starts with this prefix; see [`get_enumerator_name`](super::get_enumerator_name).
    Enumerator(&'static str),
    /// [`DiFlags`](super::DiFlags).
    Flags,
    /// [`SubprogramFlags`](super::SubprogramFlags).
    SubprogramFlags,
}

macro_rules! fields {
    ($($name:ident = $spelling:literal $($format:ident $(($prefix:literal))?)?,)*) => {
        /// The name of an operand of a debug-information node.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub enum Field {
            $($name,)*
            /// An operand of a tuple, an expression or a generic node.
            Unnamed,
        }

        impl Field {
            /// Every field that has a name.
            pub const ALL: &[Field] = &[$(Field::$name),*];

            /// Returns its name in textual IR.
            pub fn name(self) -> &'static str {
                [$($spelling,)* ""][self as usize]
            }

            /// Returns the field that is spelled `name`.
            #[inline]
            pub fn from_name(name: &[u8]) -> Option<Field> {
                match_spelling!(name, $($name = $spelling => Field::$name,)*)
            }

            /// Returns the format of its value.
            #[inline]
            pub fn format(self) -> FieldFormat {
                const FORMATS: &[FieldFormat] =
                    &[$([$(FieldFormat::$format $(($prefix))?,)? FieldFormat::Plain][0],)* FieldFormat::Typed];
                FORMATS[self as usize]
            }
        }
    };
}

// Nodes keep their fields in this order, which is the order of the text for the most frequent kinds.
fields! {
    Tag = "tag" Enumerator("DW_TAG_"),
    Name = "name",
    LinkageName = "linkageName",
    Arg = "arg",
    Scope = "scope",
    File = "file",
    Line = "line",
    Column = "column",
    Type = "type",
    BaseType = "baseType",
    ScopeLine = "scopeLine",
    Size = "size",
    Align = "align",
    Offset = "offset",
    Flags = "flags" Flags,
    SpFlags = "spFlags" SubprogramFlags,
    Unit = "unit",
    Elements = "elements",
    TemplateParams = "templateParams",
    Declaration = "declaration",
    RetainedNodes = "retainedNodes",
    Identifier = "identifier",
    InlinedAt = "inlinedAt",
    Value = "value" Typed,
    ExtraData = "extraData" Typed,
    Types = "types",
    Entity = "entity",
    Allocated = "allocated" Typed,
    Annotations = "annotations",
    ApiNotes = "apinotes",
    Associated = "associated" Typed,
    AtomGroup = "atomGroup",
    AtomRank = "atomRank",
    Attributes = "attributes",
    Bias = "bias" Optional,
    BitStride = "bitStride" Typed,
    Cc = "cc" Enumerator("DW_CC_"),
    Checksum = "checksum",
    ChecksumKind = "checksumkind" Enumerator("CSK_"),
    ConfigMacros = "configMacros",
    ContainingType = "containingType",
    CoroSuspendIndex = "coroSuspendIdx" Optional,
    Count = "count" Optional,
    DataLocation = "dataLocation",
    DataSize = "dataSize",
    DebugInfoForProfiling = "debugInfoForProfiling" Bool,
    Defaulted = "defaulted" Bool,
    Denominator = "denominator",
    Dialect = "dialect",
    Directory = "directory",
    Discriminator = "discriminator",
    DwarfAddressSpace = "dwarfAddressSpace" Optional,
    DwoId = "dwoId",
    EmissionKind = "emissionKind",
    Encoding = "encoding" Enumerator("DW_ATE_"),
    EnumKind = "enumKind" Optional,
    Enums = "enums",
    ExportSymbols = "exportSymbols" Bool,
    Expr = "expr",
    Factor = "factor",
    Filename = "filename",
    Getter = "getter",
    Globals = "globals",
    Header = "header",
    Imports = "imports",
    IncludePath = "includePath",
    IsArtificial = "isArtificial" Bool,
    IsDecl = "isDecl" Bool,
    IsDefinition = "isDefinition" Bool,
    IsImplicitCode = "isImplicitCode" Bool,
    IsLocal = "isLocal" Bool,
    IsOptimized = "isOptimized" Bool,
    IsUnsigned = "isUnsigned" Bool,
    KeyInstructions = "keyInstructions" Bool,
    Kind = "kind",
    Language = "language" Enumerator("DW_LANG_"),
    LowerBound = "lowerBound" Optional,
    Macros = "macros",
    NameTableKind = "nameTableKind",
    Nodes = "nodes",
    NumExtraInhabitants = "num_extra_inhabitants",
    Numerator = "numerator",
    Producer = "producer",
    PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues" Bool,
    PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
    PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated" Bool,
    PtrAuthIsaPointer = "ptrAuthIsaPointer" Bool,
    PtrAuthKey = "ptrAuthKey",
    RangesBaseAddress = "rangesBaseAddress" Bool,
    Rank = "rank" Optional,
    RetainedTypes = "retainedTypes",
    RuntimeLang = "runtimeLang" Enumerator("DW_LANG_"),
    RuntimeVersion = "runtimeVersion",
    Sdk = "sdk",
    Setter = "setter",
    Source = "source",
    SourceLanguageName = "sourceLanguageName" Enumerator("DW_LNAME_"),
    SourceLanguageVersion = "sourceLanguageVersion",
    Specification = "specification",
    SplitDebugFilename = "splitDebugFilename",
    SplitDebugInlining = "splitDebugInlining" Bool,
    Stride = "stride" Optional,
    StringLength = "stringLength",
    StringLengthExpression = "stringLengthExpression",
    StringLocationExpression = "stringLocationExpression",
    Sysroot = "sysroot",
    TargetFuncName = "targetFuncName",
    ThisAdjustment = "thisAdjustment",
    ThrownTypes = "thrownTypes",
    UpperBound = "upperBound" Optional,
    Var = "var",
    VirtualIndex = "virtualIndex",
    Virtuality = "virtuality",
    VtableHolder = "vtableHolder",
}

bitflags::bitflags! {
    /// The `flags` of a debug-information node. Each is named as in the language, without `DIFlag`.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct DiFlags: u64 {
        const Public = 3;
        const Private = 1;
        const Protected = 2;
        const IndirectVirtualBase = 1 << 2 | 1 << 5;
        const FwdDecl = 1 << 2;
        const AppleBlock = 1 << 3;
        const ReservedBit4 = 1 << 4;
        const Virtual = 1 << 5;
        const Artificial = 1 << 6;
        const Explicit = 1 << 7;
        const Prototyped = 1 << 8;
        const ObjcClassComplete = 1 << 9;
        const ObjectPointer = 1 << 10;
        const Vector = 1 << 11;
        const StaticMember = 1 << 12;
        const LValueReference = 1 << 13;
        const RValueReference = 1 << 14;
        const ExportSymbols = 1 << 15;
        const VirtualInheritance = 3 << 16;
        const SingleInheritance = 1 << 16;
        const MultipleInheritance = 2 << 16;
        const IntroducedVirtual = 1 << 18;
        const BitField = 1 << 19;
        const NoReturn = 1 << 20;
        const TypePassByValue = 1 << 22;
        const TypePassByReference = 1 << 23;
        const EnumClass = 1 << 24;
        const Thunk = 1 << 25;
        const NonTrivial = 1 << 26;
        const BigEndian = 1 << 27;
        const LittleEndian = 1 << 28;
        const AllCallsDescribed = 1 << 29;
        const NameIsSimplified = 1 << 30;
    }

    /// The `spFlags` of a `DISubprogram`. Each is named as in the language, without `DISPFlag`.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct SubprogramFlags: u64 {
        const Virtual = 1;
        const PureVirtual = 2;
        const LocalToUnit = 1 << 2;
        const Definition = 1 << 3;
        const Optimized = 1 << 4;
        const Pure = 1 << 5;
        const Elemental = 1 << 6;
        const Recursive = 1 << 7;
        const MainSubprogram = 1 << 8;
        const Deleted = 1 << 9;
        const ObjCDirect = 1 << 11;
    }
}

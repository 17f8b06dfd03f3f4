//! What a function's attributes ask of its frame, its entry and its exits.

use mcc_aarch64::mir::{Reg, RegSet};
use mcc_ir::{Error, FunctionFlags, GlobalId, Module, Result, SourceOffset};

/// The distance between stack probes unless `"stack-probe-size"` says otherwise.
const DEFAULT_PROBE_INTERVAL: u32 = 4096;
/// The most `nop`s that a patchable entry may ask for, which is clang's limit too.
const MAX_PATCHABLE_NOPS: u32 = 65535;

/// When x29 must point at a frame record.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum FramePointer {
    /// Only when the frame cannot do without.
    #[default]
    None,
    /// Likewise, but x29 never holds anything else.
    Reserved,
    /// In a function that calls; elsewhere x29 is an ordinary register.
    NonLeafNoReserve,
    /// In a function that calls, and x29 never holds anything else.
    NonLeaf,
    /// In every function.
    All,
}

/// Which functions sign their return address.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Signing {
    /// None.
    #[default]
    None,
    /// Those that store it on the stack.
    NonLeaf,
    /// All.
    All,
}

/// The key that signs return addresses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub enum SigningKey {
    /// `paciasp`.
    #[default]
    A,
    /// `pacibsp`.
    B,
}

/// The protection of indirect branches and returns.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct BranchProtection {
    /// Whether indirect branches may only reach `bti` instructions.
    pub branch_targets: bool,
    /// Which functions sign their return address.
    pub signing: Signing,
    /// The key that they use.
    pub key: SigningKey,
    /// Whether the signature covers the address of the signing instruction too.
    pub signs_with_pc: bool,
}

impl BranchProtection {
    /// The protection of functions without attributes of their own. Only a flag of value 1 is a default: 2 means that
    /// the front end has put the attributes on every function that needs them.
    fn from_module_flags(module: &Module<'_>) -> BranchProtection {
        let is_set = |name| module.flag(name) == Some(1);
        let signing = match (is_set("sign-return-address"), is_set("sign-return-address-all")) {
            (false, _) => Signing::None,
            (true, false) => Signing::NonLeaf,
            (true, true) => Signing::All,
        };
        BranchProtection {
            branch_targets: is_set("branch-target-enforcement"),
            signing,
            key: if is_set("sign-return-address-with-bkey") { SigningKey::B } else { SigningKey::A },
            signs_with_pc: is_set("branch-protection-pauth-lr"),
        }
    }
}

/// What a module's flags ask of the functions that have no attribute of the same name.
#[derive(Clone, Copy, Debug)]
pub struct FrameDefaults {
    protection: BranchProtection,
    probes_stack: bool,
    probe_size: u64,
}

impl FrameDefaults {
    /// Reads the flags of `module`.
    pub fn new(module: &Module<'_>) -> FrameDefaults {
        FrameDefaults {
            protection: BranchProtection::from_module_flags(module),
            probes_stack: module.flag_value("probe-stack").is_some(),
            probe_size: module.flag("stack-probe-size").unwrap_or(DEFAULT_PROBE_INTERVAL.into()),
        }
    }
}

/// All that the phases after register allocation need to know about a function besides its code.
#[derive(Clone, Default, Debug)]
pub struct FrameOptions {
    /// Where errors about the function point.
    pub position: SourceOffset,
    /// Whether to spend time on better code. The pipeline clears it for `-O0`.
    pub optimize: bool,
    /// Whether smaller code matters more than faster code.
    pub prefers_size: bool,
    /// When x29 must point at a frame record.
    pub frame_pointer: FramePointer,
    /// The protection of indirect branches and returns.
    pub protection: BranchProtection,
    /// Whether a jump through a table checks its index again, after any reload from the stack.
    pub hardens_jump_tables: bool,
    /// The most that `sp` may move without touching the stack, if the stack is probed.
    pub probe_interval: Option<u32>,
    /// The alignment that `alignstack` asks for, or 0.
    pub stack_align: u64,
    /// Whether the function has no prologue or epilogue at all.
    pub naked: bool,
    /// Whether the return address is also kept on the stack that x18 points at.
    pub shadow_call_stack: bool,
    /// The registers that `"zero-call-used-regs"` wants cleared on return, unless the caller needs them.
    pub cleared: RegSet,
    /// Whether only those of `cleared` that the function uses are meant.
    pub clears_only_used: bool,
    /// The number of `nop`s before the entry.
    pub nops_before_entry: u32,
    /// The number of `nop`s at the entry.
    pub nops_at_entry: u32,
    /// Whether the function gets an entry in `.eh_frame`. The pipeline also sets it for debug information.
    pub needs_unwind_info: bool,
    /// Whether the code may be further than 4 GiB from its data and its unwind tables.
    pub has_large_code_model: bool,
    /// Whether an address is built from four 16-bit immediates, and not relative to the code.
    pub uses_absolute_addresses: bool,
    /// The personality routine.
    pub personality: Option<GlobalId>,
}

impl FrameOptions {
    /// Reads a function's attributes, on top of what the module's flags ask for. Refuses those that mcc cannot honour.
    pub fn new(module: &Module<'_>, body: &mcc_ir::Function, defaults: FrameDefaults) -> Result<FrameOptions> {
        let function = body.id;
        let attributes = module.attributes(function);
        let has = |flags| attributes.flags.intersects(flags);
        let personality = module.header(body.personality_owner).get_personality_routine();
        let mut options = FrameOptions {
            position: module[function].position,
            optimize: !has(FunctionFlags::OPT_NONE),
            prefers_size: has(FunctionFlags::OPT_SIZE | FunctionFlags::MIN_SIZE),
            protection: defaults.protection,
            probe_interval: defaults.probes_stack.then_some(DEFAULT_PROBE_INTERVAL),
            stack_align: attributes.stack_align.map_or(0, |align| align.bytes()),
            naked: has(FunctionFlags::NAKED),
            shadow_call_stack: has(FunctionFlags::SHADOW_CALL_STACK),
            needs_unwind_info: has(FunctionFlags::UW_TABLE) || !has(FunctionFlags::NO_UNWIND) || personality.is_some(),
            personality,
            ..FrameOptions::default()
        };
        for (key, value) in &attributes.strings {
            if options.read_attribute(key, value).is_none() {
                return Err(options.error(format!("the attribute {key:?}={value:?} is not supported")));
            }
        }
        if options.probe_interval.is_some() {
            let size = attributes.string("stack-probe-size").map_or(Ok(defaults.probe_size), |size| {
                size.parse()
                    .map_err(|_| options.error(format!("the stack probe size {size:?} is not a number of bytes")))
            })?;
            // Each step is one immediate, and keeps `sp` aligned.
            let interval = if size < 4096 { (size & !15).max(16) } else { size.min(0xff_ffff) & !4095 };
            options.probe_interval = Some(interval as u32);
        }
        if options.protection.signs_with_pc && options.protection.signing != Signing::None {
            return Err(options.error("signing return addresses with the program counter is not supported"));
        }
        Ok(options)
    }

    /// Takes in one string attribute; `None` if it concerns the frame and cannot be honoured.
    fn read_attribute(&mut self, key: &str, value: &str) -> Option<()> {
        let nops = || value.parse().ok().filter(|&count| count <= MAX_PATCHABLE_NOPS);
        match (key, value) {
            ("frame-pointer", "none") => self.frame_pointer = FramePointer::None,
            ("frame-pointer", "reserved") => self.frame_pointer = FramePointer::Reserved,
            ("frame-pointer", "non-leaf-no-reserve") => self.frame_pointer = FramePointer::NonLeafNoReserve,
            ("frame-pointer", "non-leaf") => self.frame_pointer = FramePointer::NonLeaf,
            ("frame-pointer", "all") => self.frame_pointer = FramePointer::All,
            ("branch-target-enforcement", _) => self.protection.branch_targets = value != "false",
            ("branch-protection-pauth-lr", _) => self.protection.signs_with_pc = value != "false",
            ("sign-return-address", "none") => self.protection.signing = Signing::None,
            ("sign-return-address", "non-leaf") => self.protection.signing = Signing::NonLeaf,
            ("sign-return-address", "all") => self.protection.signing = Signing::All,
            ("sign-return-address-key", "a_key") => self.protection.key = SigningKey::A,
            ("sign-return-address-key", "b_key") => self.protection.key = SigningKey::B,
            ("probe-stack", "inline-asm") => self.probe_interval = Some(DEFAULT_PROBE_INTERVAL),
            ("aarch64-jump-table-hardening", _) => self.hardens_jump_tables = true,
            ("patchable-function-entry", _) => self.nops_at_entry = nops()?,
            ("patchable-function-prefix", _) => self.nops_before_entry = nops()?,
            ("zero-call-used-regs", _) if value != "skip" => self.read_cleared(value)?,
            ("zero-call-used-regs", _) => {}
            ("frame-pointer" | "sign-return-address" | "sign-return-address-key", _) => return None,
            ("probe-stack", _) => return None,
            _ => {}
        }
        Some(())
    }

    /// Takes in a choice of registers such as `used-gpr-arg`.
    fn read_cleared(&mut self, choice: &str) -> Option<()> {
        const ARGUMENTS: RegSet = RegSet::range(Reg::x(0), Reg::x(8))
            .union(RegSet::range(Reg::v(0), Reg::v(7)))
            .union(RegSet::range(Reg::p(0), Reg::p(3)));
        self.clears_only_used = choice.starts_with("used");
        self.cleared = match choice.strip_prefix("used").or_else(|| choice.strip_prefix("all"))? {
            "" => RegSet::GENERAL | RegSet::VECTOR | RegSet::PREDICATE,
            "-gpr" => RegSet::GENERAL,
            "-arg" => ARGUMENTS,
            "-gpr-arg" => RegSet::GENERAL & ARGUMENTS,
            _ => return None,
        };
        Some(())
    }

    /// An error that points at the function.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.position, message)
    }
}

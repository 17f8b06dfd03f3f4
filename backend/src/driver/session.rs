//! What is settled once for a compilation, and then shared by its threads.

use std::sync::OnceLock;

use mcc_aarch64::asm::Environment;
use mcc_aarch64::features::{Features, Subtarget};
use mcc_ir::{AttributeSet, AttributeSetId, Error, Function, GlobalId, Module, Result};
use mcc_isel::Context;
use mcc_opt::ipo::OptimizedModule;
use mcc_opt::{Bisection, Pass, Pipeline, Remark, RemarkKind, Target};
use oxc_index::IndexVec;
use regex_lite::Regex;

use super::temperature::ProfileThresholds;
use super::triple::Platform;
use super::worker::PHASES;
use crate::dwarf::ModuleDebugInfo;
use crate::frame::{self, FrameDefaults, FrameOptions};
use crate::object::{Linking, assemble_module};
use crate::{CodeModel, FileType, FloatAbi, FramePointer, OptLevel, Options, RelocationModel, support};

/// The value of the module flag `Code Model` for the large model.
const LARGE_CODE_MODEL: u64 = 4;

/// The options, checked and parsed.
#[derive(Debug)]
pub struct ValidatedOptions<'a> {
    pub options: &'a Options,
    pub pipeline: Pipeline,
    /// The passes and phases after which functions are printed, by their own names.
    pub print_after: Vec<&'static str>,
    /// Runs first on each worker thread.
    pub prepare_thread: fn(),
    report_applied: Option<Regex>,
    report_missed: Option<Regex>,
    platform: Platform,
}

impl<'a> ValidatedOptions<'a> {
    pub fn new(options: &'a Options) -> Result<ValidatedOptions<'a>, String> {
        options.create_subtarget(&options.features.join(","), &AttributeSet::default())?;
        let pipeline = match (&options.passes, options.level) {
            (Some(list), _) => list.parse()?,
            (None, OptLevel::None) => Pipeline::Passes(Vec::new()),
            (None, OptLevel::Full) => Pipeline::CodeGeneration,
        };
        let own_name = |name: &String| match PHASES.iter().find(|&phase| phase == name) {
            Some(&phase) => Ok(phase),
            None => {
                name.parse().map(Pass::name).map_err(|error| format!("{error}; the phases are {}", PHASES.join(", ")))
            }
        };
        let regex = |pattern: &Option<String>| {
            let parse = |pattern| Regex::new(pattern).map_err(|error| format!("bad pattern '{pattern}': {error}"));
            pattern.as_deref().map(parse).transpose()
        };
        let triple = options.target.as_deref().filter(|_| options.file_type != FileType::Ir);
        Ok(ValidatedOptions {
            options,
            pipeline,
            print_after: options.print_after.iter().map(own_name).collect::<Result<_, _>>()?,
            prepare_thread: || (),
            report_applied: regex(&options.report_applied)?,
            report_missed: regex(&options.report_missed)?,
            platform: triple.map(Platform::of).transpose()?.unwrap_or_default(),
        })
    }

    pub fn wants_remarks(&self) -> bool {
        self.report_applied.is_some() || self.report_missed.is_some()
    }

    pub fn reports(&self, remark: &Remark) -> bool {
        let pattern = if remark.kind == RemarkKind::Applied { &self.report_applied } else { &self.report_missed };
        pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass.name()))
    }
}

/// A plan, applied to a module.
#[derive(Debug)]
pub struct Session<'a> {
    pub module: &'a Module<'a>,
    pub plan: &'a ValidatedOptions<'a>,
    pub linking: Linking<'a>,
    /// `None` if the output has no debug information.
    pub debug_info: Option<ModuleDebugInfo>,
    pub assembly: Environment,
    /// The result of the full pipeline, once that has run.
    pub optimized: OnceLock<OptimizedModule>,
    pub bisection: Option<Bisection>,
    /// The most threads to use, as in [`Options::threads`].
    pub max_threads: usize,
    /// Whether any function has `"dontcall-error"` or `"dontcall-warn"`.
    pub has_forbidden_functions: bool,
    /// `None` if the module has no profile.
    pub profile_thresholds: Option<ProfileThresholds>,
    has_large_code_model: bool,
    /// Whether the module is for a machine that mcc knows. If not, it can only be optimized and printed.
    is_supported: bool,
    /// The features that the options and the platform ask for.
    features: String,
    subtargets: IndexVec<AttributeSetId, OnceLock<Result<Subtarget, String>>>,
    /// The result of checking each set of function attributes.
    attribute_support: IndexVec<AttributeSetId, OnceLock<Result<(), String>>>,
    frame_defaults: FrameDefaults,
}

impl<'a> Session<'a> {
    pub fn new(module: &'a Module<'a>, plan: &'a ValidatedOptions<'a>) -> Result<Session<'a>> {
        let platform = platform_of(module);
        let emulates_tls = plan.options.file_type != FileType::Ir
            && plan.options.emulated_tls.unwrap_or(platform.clone()?.emulates_tls || plan.platform.emulates_tls);
        let mut features = plan.options.features.join(",");
        if plan.options.float_abi == FloatAbi::Soft {
            features += ",-fp-armv8";
        }
        if plan.platform.reserves_x18 || platform.as_ref().is_ok_and(|platform| platform.reserves_x18) {
            features += ",+reserve-x18";
        }
        Ok(Session {
            module,
            plan,
            optimized: OnceLock::new(),
            bisection: plan.options.opt_bisect_limit.map(|limit| Bisection::new(limit.try_into().unwrap_or(u64::MAX))),
            linking: Linking::new(module, plan.options, emulates_tls),
            has_large_code_model: plan.options.code_model == CodeModel::Large
                || module.flag("Code Model") == Some(LARGE_CODE_MODEL),
            debug_info: (plan.options.file_type != FileType::Ir).then(|| ModuleDebugInfo::new(module)).flatten(),
            assembly: assemble_module(module, plan.options)?,
            max_threads: if plan.options.opt_bisect_limit.is_some() { 1 } else { plan.options.threads },
            has_forbidden_functions: super::warnings::has_forbidden_functions(module),
            profile_thresholds: ProfileThresholds::read(module),
            is_supported: platform.is_ok(),
            features,
            subtargets: (0..module.attribute_set_count()).map(|_| OnceLock::new()).collect(),
            attribute_support: (0..module.attribute_set_count()).map(|_| OnceLock::new()).collect(),
            frame_defaults: FrameDefaults::new(module),
        })
    }

    /// Returns `true` unless the full pipeline has found that the definition `id` is not needed.
    pub fn is_live(&self, id: GlobalId) -> bool {
        self.optimized.get().is_none_or(|optimized| optimized.is_live(id))
    }

    /// The processor that a function is for.
    pub fn subtarget(&self, function: GlobalId) -> Result<&Subtarget> {
        let set = self.module.header(function).attributes;
        let create = || self.plan.options.create_subtarget(&self.features, &self.module[set]);
        let subtarget = self.subtargets[set].get_or_init(create);
        subtarget.as_ref().map_err(|message| Error::new(self.module[function].position, message))
    }

    /// Returns what lowering a function for `subtarget` depends on.
    pub fn create_context<'s>(&'s self, subtarget: &'s Subtarget, optimize: bool) -> Context<'s, 'a> {
        let relocation = match self.plan.options.relocation_model {
            RelocationModel::Pic => mcc_isel::RelocationModel::Pic,
            RelocationModel::Static => mcc_isel::RelocationModel::Static,
        };
        let code_model =
            if self.has_large_code_model { mcc_isel::CodeModel::Large } else { mcc_isel::CodeModel::Small };
        let emulates_tls = self.linking.emulates_tls;
        Context {
            module: self.module,
            subtarget,
            assembly: &self.assembly,
            optimize,
            relocation,
            code_model,
            emulates_tls,
        }
    }

    /// Refuses a function that asks for something that mcc does not implement.
    pub fn check_support(&self, function: &Function) -> Result<()> {
        let set = self.module.header(function.id).attributes;
        let verdict = self.attribute_support[set].get_or_init(|| support::check_attributes(&self.module[set]));
        verdict.clone().map_err(Error::at(self.module[function.id].position))?;
        support::check_function(self.module, function)
    }

    /// What the mid-level passes may assume about that processor.
    pub fn pass_target(&self, function: GlobalId) -> Target {
        let Some(subtarget) = self.subtarget(function).ok().filter(|_| self.is_supported) else {
            return Target::default();
        };
        Target {
            neon: subtarget.has(Features::NEON),
            fcma: subtarget.has(Features::COMPLEX),
            fp16: subtarget.has(Features::FP16),
            dotprod: subtarget.has(Features::DOTPROD),
            sve: subtarget.has(Features::SVE),
            sve2: subtarget.has(Features::SVE2),
            strict_align: subtarget.strict_align(),
            features: Some([subtarget.features.bits(), subtarget.reserved.0]),
        }
    }

    /// What a function's attributes, and failing those the options, ask of its frame.
    pub fn frame_options(&self, function: &Function) -> Result<FrameOptions> {
        let mut frame = FrameOptions::new(self.module, function, self.frame_defaults)?;
        frame.optimize &= self.plan.options.level != OptLevel::None;
        frame.has_large_code_model = self.has_large_code_model;
        if let Some(mode) = self.plan.options.frame_pointer
            && self.module.attributes(function.id).string("frame-pointer").is_none()
        {
            frame.frame_pointer = match mode {
                FramePointer::All => frame::FramePointer::All,
                FramePointer::NonLeaf => frame::FramePointer::NonLeaf,
                FramePointer::NonLeafNoReserve => frame::FramePointer::NonLeafNoReserve,
                FramePointer::Reserved => frame::FramePointer::Reserved,
                FramePointer::None => frame::FramePointer::None,
            };
        }
        Ok(frame)
    }
}

/// The platform that a module is for, or why mcc cannot generate code for it.
fn platform_of(module: &Module<'_>) -> Result<Platform> {
    let platform = match module.triple.as_ref() {
        Some((triple, position)) => {
            Platform::of(&String::from_utf8_lossy(triple)).map_err(|message| Error::new(*position, message))?
        }
        None => Platform::default(),
    };
    let layout = module.types.data_layout();
    let refuse =
        |message| Err(Error::new(module.data_layout.as_ref().map(|layout| layout.1).unwrap_or_default(), message));
    if layout.big_endian {
        refuse("a big-endian data layout is not supported")
    } else if layout.pointers[0].bits != 64 || layout.pointers[0].index_bits != 64 {
        refuse("a data layout whose pointers are not 64 bits wide is not supported")
    } else {
        support::check_module(module).map(|()| platform)
    }
}

/// The names that [`Options::cpu`] and [`Options::features`] know, as `-mcpu=help` prints them.
pub fn target_help() -> String {
    let mut processors: Vec<_> = Subtarget::processors().collect();
    let mut features: Vec<_> = Features::all().names().collect();
    processors.sort_unstable();
    features.sort_unstable();
    format!(
        "Processors, for -mcpu:\n  {}\n\nFeatures, for -mattr:\n  {}\n",
        processors.join("\n  "),
        features.join("\n  ")
    )
}

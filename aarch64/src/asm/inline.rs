//! The assembly of a module: its top-level text, and then each inline statement.
//!
//! A statement sees what the texts before it define. Threads compile functions in any order, each with its own
//! [`InlineAssembler`], and record which names each function defines and looks up. That is right unless one function
//! looks up what another defines. [`Environment::depends_on_order`] then tells the driver to use a single thread.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mcc_ir::GlobalId;
use rustc_hash::FxHashMap;

use super::assembler::{Assembler, Request};
use super::scope::Scope;
use super::{Assembly, Error, FIRST};
use crate::features::Subtarget;
use crate::inst;
use crate::mir::Inst;
use crate::table::{Arrangement, Op};

/// Stands for all macros and register aliases, which every statement looks up. No symbol has this name.
const MACROS_AND_ALIASES: &[u8] = b"";

/// The functions that have accessed one name.
#[derive(Debug)]
struct Accesses {
    functions: RangeInclusive<GlobalId>,
    is_read: bool,
    is_written: bool,
}

#[derive(Default, Debug)]
struct AccessLog(FxHashMap<Vec<u8>, Accesses>);

impl AccessLog {
    fn record(&mut self, name: &[u8], function: GlobalId, is_write: bool) {
        let Some(accesses) = self.0.get_mut(name) else {
            let first = Accesses { functions: function..=function, is_read: !is_write, is_written: is_write };
            self.0.insert(name.to_vec(), first);
            return;
        };
        accesses.functions = function.min(*accesses.functions.start())..=function.max(*accesses.functions.end());
        accesses.is_read |= !is_write;
        accesses.is_written |= is_write;
    }
}

/// What all inline statements of a module share.
#[derive(Default, Debug)]
pub struct Environment {
    include_directories: Vec<PathBuf>,
    module_assembly: Option<Arc<Assembly>>,
    module_scope: Scope,
    log: Mutex<AccessLog>,
}

impl Environment {
    /// Creates an environment in which `.include` and `.incbin` search `include_directories`. If there is none, they
    /// are errors.
    pub fn new(include_directories: &[PathBuf]) -> Environment {
        Environment { include_directories: include_directories.to_vec(), ..Environment::default() }
    }

    /// Assembles the module's top-level `text`, which starts in `.text`.
    pub fn assemble_module(&mut self, text: &[u8], subtarget: &Subtarget) -> Result<(), Error> {
        let Environment { include_directories, module_scope: scope, .. } = &*self;
        let request = Request { subtarget, is_inline: false, scope, include_directories };
        let (assembly, changes) = Assembler::run(text, request).0?.finish();
        self.module_scope.define_symbols(&assembly.symbols.raw);
        self.module_scope.apply(changes);
        self.module_assembly = Some(Arc::new(assembly));
        Ok(())
    }

    /// Returns the result of [`Environment::assemble_module`].
    pub fn get_module_assembly(&self) -> Option<&Arc<Assembly>> {
        self.module_assembly.as_ref()
    }

    /// Returns `true` if the statements so far may assemble differently when one thread takes them in source order.
    pub fn depends_on_order(&self) -> bool {
        self.lock_log().0.values().any(|it| it.is_read && it.is_written && it.functions.start() != it.functions.end())
    }

    /// Records that a statement of `function` has looked up macros, register aliases and the symbols `names`.
    fn record_reads(&self, names: &[Vec<u8>], function: GlobalId) {
        let mut log = self.lock_log();
        log.record(MACROS_AND_ALIASES, function, false);
        names.iter().for_each(|name| log.record(name, function, false));
    }

    fn lock_log(&self) -> MutexGuard<'_, AccessLog> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An assembled statement.
#[derive(Debug)]
struct Statement {
    subtarget: Subtarget,
    assembly: Arc<Assembly>,
    /// Its instructions. Those with a relocation are bare words.
    insts: Vec<Inst>,
    /// The names of the symbols that it looked up in the scope.
    imports: Vec<Vec<u8>>,
}

/// Assembles the inline statements that one thread compiles.
#[derive(Default, Debug)]
pub struct InlineAssembler {
    /// Copied from the environment for the first statement.
    scope: Option<Scope>,
    /// The statements that took no symbol from the scope, by their text. Headers repeat the same few many times.
    cache: FxHashMap<Vec<u8>, Statement>,
}

impl InlineAssembler {
    /// Assembles `text`, a statement of `function` with its operands substituted, and appends its instructions to
    /// `body`. Those with a relocation are bare words there.
    pub fn assemble(
        &mut self,
        text: &[u8],
        function: GlobalId,
        subtarget: &Subtarget,
        environment: &Environment,
        body: &mut Vec<Inst>,
    ) -> Result<Arc<Assembly>, Error> {
        let scope = self.scope.get_or_insert_with(|| environment.module_scope.clone());
        let is_independent = |imports: &[Vec<u8>]| !imports.iter().any(|name| scope.symbols.contains_key(name));
        if let Some(cached) =
            self.cache.get(text).filter(|it| it.subtarget == *subtarget && is_independent(&it.imports))
        {
            environment.record_reads(&cached.imports, function);
            return Ok(cached.apply(function, scope, environment, body));
        }

        let request =
            Request { subtarget, is_inline: true, scope, include_directories: &environment.include_directories };
        let (result, imports) = Assembler::run(text, request);
        environment.record_reads(&imports, function);
        let (mut assembler, is_cacheable) = (result?, is_independent(&imports));
        let (words, _) = assembler.sections.all[FIRST].bytes.as_chunks();
        let mut insts: Vec<_> =
            words.iter().map(|&word| inst!(Op::Word, Arrangement::None, u32::from_le_bytes(word))).collect();
        assembler.insts.drain(..).for_each(|(offset, inst)| insts[offset as usize / 4] = inst);
        let (assembly, changes) = assembler.finish();
        let statement = Statement { subtarget: *subtarget, assembly: Arc::new(assembly), insts, imports };
        let assembly = statement.apply(function, scope, environment, body);
        if scope.apply(changes) {
            environment.lock_log().record(MACROS_AND_ALIASES, function, true);
            self.cache = FxHashMap::default();
        } else if is_cacheable {
            self.cache.insert(text.to_vec(), statement);
        }
        Ok(assembly)
    }
}

impl Statement {
    /// Appends the instructions to `body`, and defines the symbols in `scope` on behalf of `function`.
    fn apply(
        &self,
        function: GlobalId,
        scope: &mut Scope,
        environment: &Environment,
        body: &mut Vec<Inst>,
    ) -> Arc<Assembly> {
        body.extend(&self.insts);
        scope.define_symbols(&self.assembly.symbols.raw);
        for symbol in self.assembly.symbols.iter().filter(|symbol| !symbol.name.is_empty() && symbol.is_defined()) {
            environment.lock_log().record(&symbol.name, function, true);
        }
        self.assembly.clone()
    }
}

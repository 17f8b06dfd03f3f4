//! The calls that `-pg` and `-finstrument-functions` add at the entry and the exits of a function.

use mcc_ir::{Block, Build, CallSite, FunctionFlags, Intrinsic, Opcode, Origin, Tail, Type, Value};

use crate::legalize::Lowering;

/// The attributes that name a hook, in the order of the calls.
const ENTRY_ATTRIBUTES: [&str; 2] = ["instrument-function-entry-inlined", "instrument-function-entry"];
const EXIT_ATTRIBUTES: [&str; 2] = ["instrument-function-exit", "instrument-function-exit-inlined"];

impl Lowering<'_, '_> {
    /// Calls the hooks that the function's attributes name. `blocks` are its reachable blocks.
    pub(in crate::legalize) fn instrument_entry_and_exits(&mut self, blocks: &[Block]) {
        let (module, id) = (self.context.module, self.function.id);
        let is_instrumented = module.attributes(id).strings.iter().any(|(key, _)| key.starts_with("instrument-"));
        if !is_instrumented || self.flags.contains(FunctionFlags::NAKED) {
            return;
        }
        let find_hooks = |keys: [&'static str; 2]| {
            keys.into_iter().filter_map(|key| module.attributes(id).string(key)).filter(|hook| !hook.is_empty())
        };
        self.start_before(self.function.first_inst(Block::ENTRY).expect("a block ends in a terminator"));
        self.origin = Origin::at(module[id].position);
        find_hooks(ENTRY_ATTRIBUTES).for_each(|hook| self.call_hook(hook));
        for &block in blocks {
            if let Some(exit) = self.find_exit(block) {
                self.start_before(exit);
                find_hooks(EXIT_ATTRIBUTES).for_each(|hook| self.call_hook(hook));
            }
        }
    }

    /// Returns the `musttail` call or the `ret` by which `block` leaves the function.
    fn find_exit(&self, block: Block) -> Option<Value> {
        let function = &*self.function;
        let is_exit = |&inst: &Value| match function.op(inst) {
            Opcode::Call => function.call_site(inst).tail == Tail::Required,
            op => op == Opcode::Return,
        };
        function.insts(block).find(is_exit)
    }

    fn call_hook(&mut self, hook: &str) {
        let name = hook.strip_prefix('\x01').unwrap_or(hook);
        let (function, caller) = (self.function.global(Type::PTR, self.function.id, 0), self.emit_return_address());
        let arguments: &[Value] = match name {
            "__cyg_profile_func_enter" | "__cyg_profile_func_exit" => &[function, caller],
            "mcount" | ".mcount" | "_mcount" | "__mcount" | "__cyg_profile_func_enter_bare" => &[caller],
            _ => return self.refuse(format!("the instrumentation function {name:?} is not supported")),
        };
        self.call_runtime(name, Type::VOID, arguments);
    }

    fn emit_return_address(&mut self) -> Value {
        let signature = self.types.function(Type::PTR, &[Type::I32]);
        let callee = self.context.module.declare_function("llvm.returnaddress", signature);
        let (callee, depth) = (self.function.global(Type::PTR, callee, 0), self.int(Type::I32, 0));
        let site = CallSite { signature, intrinsic: Some(Intrinsic::ReturnAddress), ..CallSite::default() };
        self.call(site, Type::PTR, callee, &[depth])
    }
}

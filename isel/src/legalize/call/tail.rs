//! Tail calls: `musttail` always, and `tail` when the callee can return straight to this function's caller.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, FunctionFlags, Intrinsic, Linkage, ParamFlags, Tail, Type, Value};

use super::are_plain;
use crate::abi::{self, Assigner};
use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    /// Makes a call the end of its block, if it is to be a tail call.
    #[inline]
    pub(in crate::legalize) fn lower_as_tail_call(&mut self, call: Value) -> bool {
        let site = self.function.call_site(call);
        let is_real = site.intrinsic.is_none() && self.function.op(self.function.operand(call, 0)) != InlineAsm;
        match site.tail {
            Tail::Required if is_real => {}
            Tail::Allowed
                if is_real
                    && self.function.call_bundles(call).iter().all(|bundle| *bundle.tag == *b"kcfi")
                    && self.is_in_tail_position(call)
                    && self.may_jump_to_callee(call) => {}
            _ => return false,
        }
        if !abi::callee_pops(site.convention) && self.stack_size_of(call) > self.entry.stack_size.into() {
            self.refuse("a `musttail` call that passes more on the stack than its caller received is not supported");
        }
        self.check_guard();
        let (op, operands) = (self.function[call].operation(), self.operands_of(call));
        let op = self.with_kcfi_type(op, &operands);
        let prepared = self.prepare_call(op, &operands, true);
        let jump = self.emit_legal(op.with_type(Type::VOID), &prepared.operands);
        self.function.call_site_mut(jump).tail = Tail::Required;

        let block = self.function[call].block;
        self.remove_terminator(block);
        while let Some(inst) = self.function.last_inst(block).filter(|&inst| inst != call && inst != jump) {
            self.function.remove(inst);
        }
        self.function.remove(call);
        self.continue_in(block);
        self.op(Unreachable, Type::VOID, &[]);
        true
    }

    /// Whether nothing follows the call but returning its result, here or in the block that this one jumps to.
    fn is_in_tail_position(&self, call: Value) -> bool {
        let function = &*self.function;
        let is_hint = |inst: Value| match function.op(inst) {
            Call => matches!(function.call_site(inst).intrinsic, Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)),
            op => op == LifetimeEnd,
        };
        let skip_hints =
            |inst| std::iter::successors(inst, |&inst| function.next(inst)).take(16).find(|&inst| !is_hint(inst));
        let (mut next, mut edge) = (skip_hints(function.next(call)), None);
        if next.is_some_and(|inst| function.op(inst) == Jump) {
            let jump = function.successors(function[call].block)[0];
            (next, edge) = (skip_hints(function.first_inst(function[jump].to)), Some(jump));
        }
        let Some(ret) = next.filter(|&inst| function.op(inst) == Return) else { return false };
        let Some(mut result) = function.operands(ret).first().map(|&value| function.resolve(value)) else {
            return self.entry.result_address.is_none() && self.has_legal_type(call);
        };
        if let Some(edge) =
            edge.filter(|&edge| function.op(result) == Param && function[result].block == function[edge].to)
        {
            result = function.argument(edge, result);
        }
        // A block that has been legalized already may return only a part of the original result.
        let returned = self.types.signature(self.context.module[function.id].value_type).result;
        result == call && self.ty(call) == returned
    }

    fn may_jump_to_callee(&self, call: Value) -> bool {
        let (module, id, site) = (self.context.module, self.function.id, self.function.call_site(call));
        let header = module.header(id);
        let is_guaranteed = abi::callee_pops(site.convention) && site.convention == header.convention;
        let is_wanted = self.context.optimize && module.attributes(id).string("disable-tail-calls") != Some("true");
        // A linker turns a branch to a missing weak symbol into one that goes on to the next instruction.
        let callee = self.function.as_global(self.function.operand(call, 0));
        let may_be_missing = callee.is_some_and(|(callee, _)| module[callee].linkage == Linkage::ExternWeak);

        let extensions = ParamFlags::ZERO_EXT | ParamFlags::SIGN_EXT;
        let owed = abi::preserved(self.types, header.convention, module[id].value_type);
        let kept = abi::preserved(self.types, site.convention, site.signature);
        let uses_own_frame =
            |flags: ParamFlags| flags.intersects(ParamFlags::BY_VAL | ParamFlags::SWIFT_SELF | ParamFlags::SWIFT_ASYNC);
        let stack_size = self.stack_size_of(call);
        let has_room = abi::callee_pops(site.convention) || stack_size <= self.entry.stack_size.into();
        (is_guaranteed || is_wanted && !may_be_missing)
            && !site.flags.contains(FunctionFlags::RETURNS_TWICE)
            && site.result.flags.contains(header.result.flags & extensions)
            && owed == kept
            && !self.passes_by_reference(call)
            && abi::callee_pops(site.convention) == abi::callee_pops(header.convention)
            && !self.function.call_arguments(call).iter().any(|argument| uses_own_frame(argument.attributes.flags))
            && (stack_size == 0 || has_room && !self.entry.has_copied_arguments)
    }

    fn stack_size_of(&self, call: Value) -> u64 {
        let (convention, arguments) = (self.function.call_site(call).convention, self.function.call_arguments(call));
        if are_plain(self.model, convention, arguments) {
            return 0;
        }
        let mut assigner = Assigner::new(self.types, self.model, convention);
        for argument in arguments {
            assigner.argument(argument);
        }
        assigner.stack_size()
    }
}

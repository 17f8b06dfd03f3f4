//! `call`, `invoke` and `callbr`.

use mcc_ir::{
    Builtin, Call, Callee, Continuation, InlineAsm, Name, Opcode, ParamAttributes, Result, Tail, Type, Value,
};

use super::BodyParser;
use crate::text::{Symbol, undefined_error};

impl<'m> BodyParser<'_, 'm> {
    pub(super) fn parse_call(&mut self, op: Opcode, tail: Tail) -> Result<Option<Value>> {
        let module = self.text.module;
        let (flags, convention) = (self.text.parse_flags(Opcode::Call), self.text.parse_convention()?);
        let result_attributes = self.text.parse_parameter_attributes(&mut self.scratch.attributes)?;
        let address_space =
            self.text.parse_address_space()?.unwrap_or(module.types.data_layout().program_address_space);
        let (ty, mut undeclared) = (self.text.parse_any_type()?, None);
        let callee = self.parse_callee(Type::pointer(address_space), &mut undeclared)?;
        let builtin = match callee {
            Callee::Global(id) => module[id].function().and_then(|header| header.builtin),
            Callee::Intrinsic(name) if name.starts_with(b"llvm.dbg.") => Builtin::from_name(name),
            _ => None,
        };
        if let (Some(Builtin::Debug(kind)), Opcode::Call) = (builtin, op) {
            return self.parse_debug_call(kind).map(|()| None);
        }
        self.parse_arguments(tail)?;
        let attributes = self.text.parse_function_attributes()?;
        let bundles = if self.text.peek() == b'[' { self.parse_list(Self::parse_bundle)? } else { Vec::new() };
        let indirect_targets;
        let continuation = if op == Opcode::Call {
            Continuation::Next
        } else {
            self.text.expect_word("to")?;
            let normal = self.parse_target()?;
            if op == Opcode::Invoke {
                self.text.expect_word("unwind")?;
                Continuation::Invoke { normal, unwind: self.parse_target()? }
            } else {
                indirect_targets = self.parse_list(Self::parse_target)?;
                Continuation::Branch(normal, &indirect_targets)
            }
        };
        let (arguments, bundles) = (&self.scratch.arguments[..], &bundles[..]);
        let call = Call {
            callee,
            ty,
            arguments,
            convention,
            tail,
            flags,
            attributes,
            result_attributes,
            bundles,
            continuation,
        };
        self.builder.build_call(&call).map(Some)
    }

    /// Parses a callee of type `pointer`. `undeclared` stores the name of an intrinsic that has no declaration.
    #[inline]
    fn parse_callee<'n>(&mut self, pointer: Type, undeclared: &'n mut Option<Name<'m>>) -> Result<Callee<'n>> {
        let position = self.text.position();
        if self.text.peek() == b'@' {
            let symbol = self.text.parse_symbol_at(1)?;
            return match (self.text.find_global(&symbol), symbol) {
                (Some(id), _) => {
                    self.text.check_type(position, self.text.module[id].pointer_type, pointer)?;
                    Ok(Callee::Global(id))
                }
                (None, Symbol::Name(name)) if name.starts_with(b"llvm.") => {
                    Ok(Callee::Intrinsic(undeclared.insert(name)))
                }
                (None, symbol) => Err(undefined_error(position, "global", '@', &symbol)),
            };
        }
        if self.text.eat_word("asm") { self.parse_inline_asm() } else { self.parse_value(pointer) }.map(Callee::Value)
    }

    fn parse_inline_asm(&mut self) -> Result<Value> {
        let [side_effects, align_stack, intel_dialect, may_unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|keyword| self.text.eat_word(keyword));
        let template = self.text.parse_string()?.into();
        self.text.expect(b',')?;
        let constraints = self.text.parse_string()?.into();
        Ok(self.builder.inline_asm(InlineAsm {
            template,
            constraints,
            side_effects,
            align_stack,
            intel_dialect,
            may_unwind,
        }))
    }

    /// Parses the arguments into the scratch list.
    fn parse_arguments(&mut self, tail: Tail) -> Result<()> {
        self.scratch.arguments.clear();
        self.text.expect(b'(')?;
        while self.text.next_item(self.scratch.arguments.is_empty(), b')')? {
            // A `musttail` call in a variadic function passes its variadic arguments on.
            if tail == Tail::Required && self.text.eat_ellipsis() {
                return self.text.expect(b')');
            }
            let ty = self.text.parse_type()?;
            let attributes = match ty {
                Type::METADATA => ParamAttributes::default(),
                _ => self.text.parse_parameter_attributes(&mut self.scratch.attributes)?,
            };
            let value = self.parse_value_or_metadata(ty)?;
            self.scratch.arguments.push((value, attributes));
        }
        Ok(())
    }

    #[inline]
    fn parse_value_or_metadata(&mut self, ty: Type) -> Result<Value> {
        match ty {
            Type::METADATA => {
                self.text.parse_metadata_argument().map(|metadata| self.builder.metadata_argument(metadata))
            }
            _ => self.parse_value(ty),
        }
    }

    fn parse_bundle(&mut self) -> Result<(Box<[u8]>, Vec<Value>)> {
        let (tag, mut operands) = (self.text.parse_string()?.into(), Vec::new());
        self.text.expect(b'(')?;
        while self.text.next_item(operands.is_empty(), b')')? {
            let ty = self.text.parse_type()?;
            operands.push(self.parse_value_or_metadata(ty)?);
        }
        Ok((tag, operands))
    }
}

//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::{FunctionBuilder, Label};
use crate::builtin::get_intrinsic_effects;
use crate::metadata::Metadata;
use crate::{
    AttributeSetId, Builtin, Bundle, CallSite, Convention, Error, Flags, GlobalId, InlineAsm, Module, Opcode,
    Operation, ParamAttributes, Parameter, Result, Tail, Type, Value,
};

/// What a call calls.
#[derive(Clone, Copy, Debug)]
pub enum Callee<'c> {
    /// A function, an alias or an `ifunc`.
    Global(GlobalId),
    /// The intrinsic of this full name, such as `llvm.fma.f32`, which needs no declaration.
    Intrinsic(&'c [u8]),
    /// A pointer, or inline assembly.
    Value(Value),
}

/// Where control goes after a call.
#[derive(Clone, Copy, Debug)]
pub enum Continuation<'c> {
    /// To the next instruction: a `call`.
    Next,
    /// An `invoke`.
    Invoke {
        /// The block for a normal return.
        normal: Label,
        /// The block for an exception.
        unwind: Label,
    },
    /// A `callbr`, with the block that it falls through to and then the indirect ones.
    Branch(Label, &'c [Label]),
}

/// The complete description of a call.
#[derive(Clone, Copy, Debug)]
pub struct Call<'c> {
    /// What it calls.
    pub callee: Callee<'c>,
    /// Its function type; or its result type, if it is not variadic.
    pub ty: Type,
    /// Its arguments with their attributes.
    pub arguments: &'c [(Value, ParamAttributes)],
    /// Its calling convention.
    pub convention: Convention,
    /// Its tail marker.
    pub tail: Tail,
    /// Its fast-math flags.
    pub flags: Flags,
    /// Its function attributes.
    pub attributes: AttributeSetId,
    /// The attributes of its result.
    pub result_attributes: ParamAttributes,
    /// Its operand bundles, each with its tag.
    pub bundles: &'c [(Box<[u8]>, Vec<Value>)],
    /// Where control goes next.
    pub continuation: Continuation<'c>,
}

impl<'c> Call<'c> {
    /// Describes a plain `call` with the C convention. `ty` is as in [`Call::ty`].
    pub fn new(callee: Callee<'c>, ty: Type, arguments: &'c [(Value, ParamAttributes)]) -> Call<'c> {
        Call {
            callee,
            ty,
            arguments,
            convention: Convention::C,
            tail: Tail::Unmarked,
            flags: Flags::empty(),
            attributes: AttributeSetId::default(),
            result_attributes: ParamAttributes::default(),
            bundles: &[],
            continuation: Continuation::Next,
        }
    }
}

fn without_attributes(arguments: &[Value]) -> SmallVec<(Value, ParamAttributes), 8> {
    arguments.iter().map(|&argument| (argument, ParamAttributes::default())).collect()
}

impl FunctionBuilder<'_> {
    /// Builds a `call` of the function `callee`, with the type and the calling convention that it is declared with.
    pub fn call(&mut self, callee: GlobalId, arguments: &[Value]) -> Result<Value> {
        let global = self.module.get_global(callee);
        let Some((ty, header)) = global.and_then(|global| Some((global.value_type, global.function()?))) else {
            return Err(self.error("the callee must be a function of this module"));
        };
        let arguments = without_attributes(arguments);
        self.build_call(&Call { convention: header.convention, ..Call::new(Callee::Global(callee), ty, &arguments) })
    }

    /// Builds a `call` of the intrinsic with the full name `name`, such as `llvm.fma.f32`, whose result has the type `ty`.
    pub fn call_intrinsic(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Result<Value> {
        self.build_call(&Call::new(Callee::Intrinsic(name.as_bytes()), ty, &without_attributes(arguments)))
    }

    /// Returns inline assembly as a callee.
    pub fn inline_asm(&mut self, assembly: InlineAsm) -> Value {
        let pointer = Type::pointer(self.module.types.data_layout().program_address_space);
        self.function.inline_asm.push(assembly);
        self.function.side_table_operand(Opcode::InlineAsm, pointer, self.function.inline_asm.len() as u32 - 1)
    }

    /// Returns metadata as an argument for an intrinsic.
    pub fn metadata_argument(&mut self, metadata: Metadata) -> Value {
        self.function.metadata_arguments.push(metadata);
        self.function.side_table_operand(
            Opcode::Metadata,
            Type::METADATA,
            self.function.metadata_arguments.len() as u32 - 1,
        )
    }

    /// Builds any `call`, `invoke` or `callbr`. A call to an intrinsic that is an operation becomes that operation.
    pub fn build_call(&mut self, call: &Call<'_>) -> Result<Value> {
        let module = self.module;
        let callee = self.resolve_callee(call.callee)?;
        self.collect_call_arguments(call.arguments)?;
        let signature = self.get_call_signature(call.ty, callee)?;
        let op = match call.continuation {
            Continuation::Next => Opcode::Call,
            Continuation::Invoke { .. } => Opcode::Invoke,
            Continuation::Branch(..) => Opcode::CallBranch,
        };
        let operation =
            Operation::new(op, module.types.signature(signature).result).with_flags(call.flags & Flags::FAST);
        let builtin = match callee {
            Callee::Global(id) => module[id].function().and_then(|header| header.builtin),
            Callee::Intrinsic(name) => Builtin::from_name(name),
            Callee::Value(_) => None,
        };
        if let Some(builtin) = builtin {
            if op != Opcode::Call {
                return Err(self.error("this intrinsic can only be the target of a plain 'call'"));
            }
            if let Some(value) = self.define_builtin(builtin, operation)? {
                return Ok(value);
            }
        }
        let mut site = self.create_call_site(call, signature)?;
        self.state.operands[0] = match callee {
            Callee::Value(value) => value,
            Callee::Global(id) => self.add_direct_callee(id, &mut site),
            Callee::Intrinsic(name) => self.add_direct_callee(module.declare_function(name, signature), &mut site),
        };
        let payload = self.function.add_call_site(site, &self.state.arguments);
        let value = self.define_with_operand_list(operation.with_payload(payload))?;
        match call.continuation {
            Continuation::Next => {}
            Continuation::Invoke { normal, unwind } => self.add_targets([normal, unwind]),
            Continuation::Branch(next, indirect) => {
                self.add_targets([next].into_iter().chain(indirect.iter().copied()))
            }
        }
        Ok(value)
    }

    /// Checks a callee, and turns it into a global if it is one.
    #[inline]
    fn resolve_callee<'c>(&self, callee: Callee<'c>) -> Result<Callee<'c>> {
        match callee {
            Callee::Global(id) if self.module.get_global(id).is_some() => Ok(callee),
            Callee::Global(_) => Err(self.error("this global belongs to another module")),
            Callee::Intrinsic(name) if name.starts_with(b"llvm.") => {
                Ok(self.module.find(name).map_or(callee, Callee::Global))
            }
            Callee::Intrinsic(_) => Err(self.error("the name of an intrinsic must start with 'llvm.'")),
            Callee::Value(value) => self.get_type(value).map(|_| match self.function.as_global(value) {
                Some((id, 0)) => Callee::Global(id),
                _ => callee,
            }),
        }
    }

    /// Puts the arguments into the builder's state, leaving the first operand free for the callee.
    #[inline]
    fn collect_call_arguments(&mut self, arguments: &[(Value, ParamAttributes)]) -> Result<()> {
        self.state.arguments.clear();
        self.state.operands.clear();
        self.state.operands.push(Value::NONE);
        for &(value, attributes) in arguments {
            let ty = self.get_type(value)?;
            if attributes.pointee != Type::VOID {
                self.module.types.check_type(attributes.pointee).map_err(Error::at(self.origin.position))?;
            }
            self.state.arguments.push(Parameter { ty, attributes });
            self.state.operands.push(value);
        }
        Ok(())
    }

    /// Returns the function type of a call: `written` if it is one, or else that of the arguments with that result.
    fn get_call_signature(&self, written: Type, callee: Callee<'_>) -> Result<Type> {
        let (module, arguments) = (self.module, &self.state.arguments);
        module.types.check_type(written).map_err(Error::at(self.origin.position))?;
        let declared = match callee {
            Callee::Global(id) => module[id].function().map(|header| (module[id].value_type, header)),
            _ => None,
        };
        let matches_arguments = |ty: Type| {
            let signature = module.types.signature(ty);
            (arguments.len() == signature.params.len()
                || signature.variadic && arguments.len() > signature.params.len())
                && signature.params.iter().zip(arguments).all(|(&param, argument)| param == argument.ty)
        };
        let is_implied = |ty: Type| {
            let signature = module.types.signature(ty);
            signature.result == written && !signature.variadic && matches_arguments(ty)
        };
        let signature = match (module.types.is_function(written), declared) {
            (true, _) if matches_arguments(written) => written,
            (true, _) => return Err(self.error("the arguments do not match the function type of this call")),
            (false, Some((ty, _))) if is_implied(ty) => ty,
            (false, _) => {
                module.types.check_result_type(written).map_err(Error::at(self.origin.position))?;
                module
                    .types
                    .function(written, &arguments.iter().map(|argument| argument.ty).collect::<SmallVec<_, 8>>())
            }
        };
        if declared.is_some_and(|(ty, header)| header.intrinsic.is_some() && ty != signature) {
            return Err(self.error("this call does not have the type that its intrinsic is declared with"));
        }
        Ok(signature)
    }

    /// Creates the site of a call, and appends the operands of its bundles.
    #[inline]
    fn create_call_site(&mut self, call: &Call<'_>, signature: Type) -> Result<CallSite> {
        let attributes = self.module.attribute_sets.get(call.attributes);
        let attributes = attributes.ok_or_else(|| self.error("these attributes belong to another module"))?;
        let first_bundle = self.function.bundles.len() as u32;
        for (tag, operands) in call.bundles {
            let start = self.state.operands.len() as u32;
            self.state.operands.extend(operands);
            self.function.bundles.push(Bundle { tag: tag.clone(), operands: start..self.state.operands.len() as u32 });
        }
        Ok(CallSite {
            signature,
            convention: call.convention,
            tail: call.tail,
            flags: attributes.flags,
            memory: attributes.memory,
            result: call.result_attributes,
            bundles: first_bundle..self.function.bundles.len() as u32,
            attributes: call.attributes,
            ..CallSite::default()
        })
    }

    /// Adds what is known of the callee `id` to `site` and to the arguments, and returns its address.
    fn add_direct_callee(&mut self, id: GlobalId, site: &mut CallSite) -> Value {
        site.inherit_from_callee(self.module, id, &mut self.state.arguments);
        self.function.global(self.module[id].pointer_type, id, 0)
    }
}

impl CallSite {
    /// Adds what the header of `callee` states to this site and to its `arguments`.
    #[inline]
    pub fn inherit_from_callee(&mut self, module: &Module<'_>, callee: GlobalId, arguments: &mut [Parameter]) {
        let global = &module[callee];
        let Some(header) = global.function() else { return };
        let declared = &module[header.attributes];
        let known = header.intrinsic.and_then(|intrinsic| get_intrinsic_effects(intrinsic, &global.name));
        let (flags, memory) = known.unwrap_or((declared.flags, declared.memory));
        self.intrinsic = header.intrinsic;
        self.flags |= flags;
        // A bundle may make a call access more than its callee does.
        if self.bundles.is_empty() || known.is_some() {
            self.memory &= memory;
        }
        if global.value_type == self.signature {
            self.result.flags |= header.result.flags;
            for (argument, param) in arguments.iter_mut().zip(&header.params) {
                argument.attributes.inherit(&param.attributes);
            }
        }
    }
}

impl ParamAttributes {
    /// Adds to an argument's attributes those of its parameter.
    #[inline]
    fn inherit(&mut self, param: &ParamAttributes) {
        self.flags |= param.flags;
        if self.pointee == Type::VOID && param.pointee != Type::VOID {
            (self.pointee, self.align) = (param.pointee, self.align.or(param.align));
        }
        self.stack_align = self.stack_align.or(param.stack_align);
    }
}

//! Calls, and the signatures of the intrinsics that stay calls.

use super::{FunctionVerifier, VerifyResult, require};
use crate::typing::{is_scalar_int, is_scalar_pointer};
use crate::{Intrinsic, Opcode, ParamFlags, Parameter, Tail, Type, Types, Value};

/// What an intrinsic's result or argument must be.
#[derive(Clone, Copy)]
enum Shape {
    Is(Type),
    Pointer,
    Int,
    /// A constant of this type, below a bound.
    Below(Type, u64),
    /// The type of the result.
    Same,
    Any,
}

const VOID: Shape = Shape::Is(Type::VOID);
const I32: Shape = Shape::Is(Type::I32);
const METADATA: Shape = Shape::Is(Type::METADATA);
const TOKEN: Shape = Shape::Is(Type::TOKEN);
const SWITCH: Shape = Shape::Below(Type::I1, 2);
const NUMBER_32: Shape = Shape::Below(Type::I32, u64::MAX);
const NUMBER_64: Shape = Shape::Below(Type::I64, u64::MAX);

/// The result and arguments of an intrinsic, and how many arguments it needs; the others came in later versions.
fn signature(intrinsic: Intrinsic) -> Option<(Shape, &'static [Shape], usize)> {
    use {Intrinsic::*, Shape::*};
    let exactly = |result, arguments: &'static [Shape]| (result, arguments, arguments.len());
    Some(match intrinsic {
        Assume => exactly(VOID, &[Is(Type::I1)]),
        DoNothing | SideEffect | UnwindInit | Trap | DebugTrap => exactly(VOID, &[]),
        NoAliasScopeDecl => exactly(VOID, &[METADATA]),
        InvariantStart => exactly(Pointer, &[Is(Type::I64), Pointer]),
        InvariantEnd => exactly(VOID, &[Pointer, Is(Type::I64), Pointer]),
        VarAnnotation => (VOID, &[Pointer, Pointer, Pointer, I32, Pointer], 4),
        Expect => (Any, &[Same, Same, Is(Type::DOUBLE)], 2),
        Annotation => exactly(Int, &[Same, Pointer, Pointer, I32]),
        PtrAnnotation => (Pointer, &[Same, Pointer, Pointer, I32, Pointer], 4),
        LaunderInvariantGroup | StripInvariantGroup | ThreadLocalAddress => exactly(Pointer, &[Same]),
        ArithmeticFence => exactly(Any, &[Same]),
        IsConstant => exactly(Is(Type::I1), &[Any]),
        ObjectSize => (Int, &[Pointer, SWITCH, SWITCH, SWITCH], 2),
        VaStart | VaEnd | StackRestore => exactly(VOID, &[Pointer]),
        VaCopy | ClearCache => exactly(VOID, &[Pointer, Pointer]),
        StackSave | StackAddress | AddressOfReturnAddress | SpOnEntry | ThreadPointer => exactly(Pointer, &[]),
        FrameAddress | ReturnAddress => exactly(Pointer, &[NUMBER_32]),
        ReadRegister | ReadVolatileRegister => exactly(Int, &[METADATA]),
        WriteRegister => exactly(VOID, &[METADATA, Int]),
        ReadCycleCounter => exactly(Is(Type::I64), &[]),
        Prefetch => exactly(VOID, &[Pointer, Below(Type::I32, 2), Below(Type::I32, 4), Below(Type::I32, 2)]),
        UbsanTrap => exactly(VOID, &[Below(Type::I8, 256)]),
        LoadRelative => exactly(Pointer, &[Pointer, Int]),
        PtrMask => exactly(Any, &[Same, Any]),
        TypeIdFor => exactly(I32, &[Pointer]),
        GetRounding => exactly(I32, &[]),
        SetRounding => exactly(VOID, &[I32]),
        Statepoint => exactly(TOKEN, &[NUMBER_64, NUMBER_32, Pointer, NUMBER_32, NUMBER_32]),
        GcResult => exactly(Any, &[TOKEN]),
        GcRelocate => exactly(Any, &[Any, NUMBER_32, NUMBER_32]),
        StackMap => exactly(VOID, &[NUMBER_64, NUMBER_32]),
        _ => return None,
    })
}

/// Checks the attributes that decide how a parameter or argument is passed.
#[inline]
pub(super) fn check_parameter(types: &Types, param: &Parameter) -> VerifyResult {
    let flags = param.attributes.flags;
    let extensions = ParamFlags::ZERO_EXT | ParamFlags::SIGN_EXT;
    let on_pointers = ParamFlags::BY_VAL | ParamFlags::STRUCT_RETURN | ParamFlags::SWIFT_ERROR;
    if !flags.intersects(extensions | on_pointers) {
        return Ok(());
    }
    require(!flags.contains(extensions), "the attributes 'zeroext' and 'signext' exclude each other")?;
    require(
        !flags.intersects(extensions) || param.ty.is_int(),
        "the attributes 'zeroext' and 'signext' need an integer",
    )?;
    let is_pointer = is_scalar_pointer(param.ty);
    require(
        is_pointer || !flags.intersects(on_pointers),
        "the attributes 'byval', 'sret' and 'swifterror' need a pointer",
    )?;
    let has_size =
        || types.layout(param.attributes.pointee).is_some_and(|layout| !layout.scalable && layout.size < 1 << 32);
    require(
        !flags.contains(ParamFlags::BY_VAL) || has_size(),
        "the attribute 'byval' needs a type of a fixed size below 4 GiB",
    )
}

impl FunctionVerifier<'_, '_> {
    pub(super) fn check_call(self, call: Value) -> VerifyResult {
        let FunctionVerifier { module, function } = self;
        let (site, params) = (function.call_site(call), function.call_arguments(call));
        let (signature, ty) = (module.types.signature(site.signature), function.ty(call));
        let arguments = function.operands(call).get(1..=params.len()).ok_or("this call lacks an argument")?;
        let count_fits =
            params.len() == signature.params.len() || signature.variadic && params.len() > signature.params.len();
        let types_fit = signature.params.iter().zip(params).all(|(&ty, param)| ty == param.ty);
        require(count_fits && types_fit && signature.result == ty, "this call does not match its function type")?;
        for (param, &argument) in params.iter().zip(arguments) {
            require(function.ty(argument) == param.ty, "an argument of this call has the wrong type")?;
            check_parameter(&module.types, param)?;
            if site.intrinsic.is_none() {
                require(
                    !matches!(param.ty, Type::TOKEN | Type::METADATA),
                    "only an intrinsic can take a token or metadata",
                )?;
            } else if param.attributes.flags.contains(ParamFlags::IMM_ARG) {
                require(function.op(argument).is_constant(), "an 'immarg' argument of this call is not a constant")?;
            }
        }
        if site.tail == Tail::Required {
            let ret = function.next(call).filter(|&next| function.op(next) == Opcode::Return);
            let passes_on = |&result: &Value| result == call || function.is_undefined(result);
            let returns_it = ret.is_some_and(|ret| function.operands(ret).iter().all(passes_on));
            require(returns_it, "a 'musttail' call must be followed by a 'ret' of its result")?;
        }
        let is_asm = function.op(function.operand(call, 0)) == Opcode::InlineAsm;
        require(is_asm || function.op(call) != Opcode::CallBranch, "'callbr' must call inline assembly")?;
        match site.intrinsic {
            Some(intrinsic) => self.check_intrinsic(intrinsic, ty, arguments),
            None => require(ty != Type::TOKEN, "only an intrinsic can return a token"),
        }
    }

    fn check_intrinsic(self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> VerifyResult {
        const RULE: &str = "the types or constant arguments of this call do not fit its intrinsic";
        let function = self.function;
        let Some((result, shapes, least)) = signature(intrinsic) else { return Ok(()) };
        let fits = |shape, found: Type, bits: Option<u64>| match shape {
            Shape::Is(needed) => found == needed,
            Shape::Pointer => is_scalar_pointer(found),
            Shape::Int => is_scalar_int(found),
            Shape::Below(needed, bound) => {
                found == needed && bits.is_some_and(|bits| bits < bound || bound == u64::MAX)
            }
            Shape::Same => found == ty,
            Shape::Any => found != Type::VOID,
        };
        let is_variadic = matches!(intrinsic, Intrinsic::Statepoint | Intrinsic::StackMap);
        let count_fits = arguments.len() >= least && (is_variadic || arguments.len() <= shapes.len());
        let all_fit = shapes.iter().zip(arguments).all(|(&shape, &x)| fits(shape, function.ty(x), function.as_bits(x)));
        require(count_fits && all_fit && fits(result, ty, None), RULE)?;
        match intrinsic {
            Intrinsic::PtrMask => {
                let mask = function.ty(arguments[1]);
                require(ty.is_pointer() && mask.is_int() && mask == ty.with_element(mask.element()), RULE)
            }
            Intrinsic::Statepoint => {
                let passed = function.as_bits(arguments[3]).unwrap_or_default();
                require(passed + 7 <= arguments.len() as u64, "this statepoint has fewer arguments than it says")
            }
            Intrinsic::VaStart => {
                let is_variadic = self.module.types.signature(self.module[function.id].value_type).variadic;
                require(is_variadic, "'llvm.va_start' needs a variadic function")
            }
            _ => Ok(()),
        }
    }
}

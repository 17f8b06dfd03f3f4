//! Modules that are built through the library, with no textual IR.

use anyhow::Result;
use mcc_backend::ir::metadata::{Attachment, AttachmentKind, MetadataNode};
use mcc_backend::ir::*;
use mcc_backend::{FileType, Options, compile_module};
use mcc_runtime_tests::tools;

#[test]
fn the_example_multiplies_complex_numbers() -> Result<()> {
    let cargo = escargot::CargoBuild::new().manifest_path(tools::home().join("Cargo.toml")).package("mcc-backend");
    assert_eq!(tools::run(&mut cargo.example("complex_multiply").run()?.command())?, "-5+10i\n10+0i\n-4+1i\n");
    Ok(())
}

/// Returns the error, from the builder or from the compiler, for a function `i32 @f(i32, ptr)` with this body.
fn get_error(build: impl FnOnce(&mut FunctionBuilder<'_>) -> mcc_backend::ir::Result<Value>) -> String {
    let mut module = ModuleBuilder::new();
    let function = module.declare_function("f", Type::I32, &[Type::I32, Type::PTR], false).unwrap();
    match module.define_function(function, build) {
        Ok(_) => compile_module(&module.finish().unwrap(), &Options::default()).unwrap_err().to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_verifier_error_names_the_function_and_the_instruction() {
    let error = get_error(|body| {
        let x = body.get_argument(0)?;
        let sum = body.binary(Opcode::Add, Flags::empty(), x, x)?;
        let wrong = body.binary(Opcode::FAdd, Flags::empty(), sum, sum)?;
        body.ret(Some(wrong))
    });
    assert!(error.starts_with("error: instruction 2 of @f: invalid types or arguments for 'fadd'"), "{error}");
}

#[test]
fn structural_misuse_is_an_error() {
    assert!(get_error(|body| body.get_argument(0)).contains("does not end with a terminator"));
    assert!(get_error(|body| body.get_argument(2)).contains("argument 2 does not exist"));
    assert!(
        get_error(|body| body.unreachable().and_then(|_| body.unreachable())).contains("cannot follow the terminator")
    );
    assert!(get_error(|body| body.ret(Some(Value::new(99)))).contains("another function"));
    assert!(get_error(|body| body.int(Type::int(0), 1)).contains("1 to 4096 bits"));
    assert!(get_error(|body| body.constant(Type::I8, &Constant::Bits(256))).contains("not a value of type 'i8'"));
    let undefined_label = get_error(|body| {
        let label = body.create_label();
        body.jump(label)
    });
    assert!(undefined_label.contains("never defined"), "{undefined_label}");
}

#[test]
fn an_initializer_must_have_the_type_of_its_variable() {
    let mut module = ModuleBuilder::new();
    let variable = module.declare_variable("v", Type::I32.vector(2), true).unwrap();
    module.set_initializer(variable, Constant::Bytes([1, 2, 3].into())).unwrap();
    assert_eq!(module.finish().unwrap_err().message(), "a constant of @v is not a value of type '<2 x i32>'");
}

/// Calls the methods of a [`FunctionBuilder`] with arbitrary arguments.
struct RandomCaller {
    random: fastrand::Rng,
    values: Vec<Value>,
    types: Vec<Type>,
}

impl RandomCaller {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).unwrap().clone()
    }

    fn call_method(&mut self, body: &mut FunctionBuilder<'_>) -> mcc_backend::ir::Result<Value> {
        let [x, y, z] = [(); 3].map(|()| *self.random.choice(&self.values).unwrap());
        let (ty, op) = (*self.random.choice(&self.types).unwrap(), self.pick(Opcode::ALL));
        let (label, number) = (Label::new(self.random.usize(..4)), self.random.i32(-1..3));
        let flags = Flags::from_bits_retain(self.random.u32(..) as _);
        let atomic = Atomic { operation: self.pick(RmwOperation::ALL), ..Atomic::new(self.pick(Ordering::ALL)) };
        let access =
            MemoryAccess { align: None, is_volatile: self.random.bool(), atomic: self.random.bool().then_some(atomic) };
        let names = [
            "llvm.fma",
            "llvm.memcpy",
            "llvm.vector.splice",
            "llvm.masked.load",
            "llvm.trap",
            "llvm.abs",
            "llvm.dbg.value",
        ];
        let constants =
            [Constant::Bits(3), Constant::Bytes([1; 8].into()), Constant::Expression(op, [].into()), Constant::Undef];
        match self.random.u32(..26) {
            0 => body.binary(op, flags, x, y),
            1 => body.cast(op, flags, x, ty),
            2 => body.cast_bytes(x, ty),
            3 => body.icmp(self.pick(IntPredicate::ALL), flags, x, y),
            4 => body.select(flags, x, y, z),
            5 => body.load(ty, x, access),
            6 => body.store(x, y, access),
            7 => body.atomic_rmw(x, y, access),
            8 => body.compare_exchange(x, y, z, access),
            9 => body.alloca_array(
                ty,
                Some(x),
                None,
                self.pick(&[Type::PTR, ty]),
                AllocaFlags::from_bits_retain(self.random.u8(..)),
            ),
            10 => body.element_address(
                flags,
                ty,
                x,
                &[GepIndex::Value(y), GepIndex::Constant(self.pick(&[Type::I32, ty]), 1)],
            ),
            11 => body.shuffle(x, y, &[number; 3][..self.random.usize(..4)]),
            12 => body.insert_element(x, y, z),
            13 => body.extract_value(x, &[number as u32; 2][..self.random.usize(..3)]),
            14 => body.insert_value(x, y, &[number as u32]),
            15 => body.call_intrinsic(self.pick(&names), ty, &[x, y, z, x][..self.random.usize(..5)]),
            16 => body.call(GlobalId::new(self.random.usize(..3)), &[x, y]),
            17 => body.constant(ty, &self.pick(&constants)),
            18 => body.phi(ty, flags, &[(x, label)]),
            19 => body.add_incoming(x, y, label).map(|()| x),
            20 => body.landing_pad(ty, true, &[x]),
            21 => body.block_address(label),
            22 => body.switch(x, label, &[(y, label)]),
            23 => body.branch(x, label, Label::new(1)),
            24 => body.switch_to_block(label).map(|()| x),
            _ => {
                let node = body.module().add_node(MetadataNode::tuple(["branch_weights".into()]));
                body.set_attachments(x, &[Attachment { kind: AttachmentKind::PROF, node }]).map(|()| x)
            }
        }
    }
}

#[test]
fn arbitrary_calls_never_panic() {
    let mut compiled_count = 0;
    for seed in 0..20_000 {
        let mut module = ModuleBuilder::new();
        let pair = module.module().types.structure(&[Type::I32, Type::PTR]);
        let params =
            [Type::I32, Type::PTR, Type::I1, Type::FLOAT, Type::I32.vector(2), Type::I8.scalable_vector(16), pair];
        let function = module.declare_function("f", Type::VOID, &params, false).unwrap();
        let unusual = [
            Type::VOID,
            Type::LABEL,
            Type::TOKEN,
            Type::METADATA,
            Type::int(0),
            Type::VOID.vector(2),
            Type::I8.vector(0),
        ];
        let (values, types) =
            ((0..params.len()).map(Value::new).chain([Value::NONE]).collect(), [params, unusual].concat());
        let mut caller = RandomCaller { random: fastrand::Rng::with_seed(seed), values, types };
        let built = module.define_function(function, |body| {
            let labels = [Label::ENTRY, body.create_label(), body.create_label()];
            for _ in 0..seed % 6 {
                // An error must leave the builder usable.
                if let Ok(value) = caller.call_method(body) {
                    caller.values.push(value);
                }
            }
            labels.into_iter().try_for_each(|label| body.switch_to_block(label).map(|()| drop(body.ret(None))))
        });
        let Ok(module) = built.and_then(|()| module.finish()) else { continue };
        let mut options = Options::default();
        (options.features, options.file_type) =
            (vec!["+sve".into()], [FileType::Object, FileType::Ir][seed as usize % 2]);
        match compile_module(&module, &options) {
            Ok(_) => compiled_count += 1,
            Err(error) => assert!(!error.message.contains("internal error"), "seed {seed}: {error}"),
        }
    }
    assert!(compiled_count > 1000, "only {compiled_count} modules were valid");
}

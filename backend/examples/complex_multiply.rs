//! Builds a loop of complex multiplications with no textual IR, compiles it, and runs it under qemu.
//!
//!     cargo run -p mcc-backend --example complex_multiply

use std::error::Error;
use std::process::Command;

use mcc_backend::ir::{
    self, AggregateBuilder, Compound, Constant, Flags, FunctionBuilder, GepIndex, GlobalId, IntPredicate, Label,
    MemoryAccess, ModuleBuilder, Opcode, Type, Value,
};
use mcc_backend::{Options, compile_module};

const NO_FLAGS: Flags = Flags::empty();
const LEFT: [(f64, f64); 3] = [(1.0, 2.0), (3.0, -1.0), (0.5, 0.0)];
const RIGHT: [(f64, f64); 3] = [(3.0, 4.0), (3.0, 1.0), (-8.0, 2.0)];

/// Returns the addresses of the real and the imaginary part of `array[index]`.
fn get_part_addresses(body: &mut FunctionBuilder<'_>, array: Value, index: Value) -> ir::Result<[Value; 2]> {
    let complex = body.module().types.structure(&[Type::DOUBLE; 2]);
    let mut get_address =
        |part| body.element_address(Flags::IN_BOUNDS, complex, array, &[GepIndex::Value(index), GepIndex::field(part)]);
    Ok([get_address(0)?, get_address(1)?])
}

fn load_complex(body: &mut FunctionBuilder<'_>, array: Value, index: Value) -> ir::Result<[Value; 2]> {
    let [real, imaginary] = get_part_addresses(body, array, index)?;
    let access = MemoryAccess::default();
    Ok([body.load(Type::DOUBLE, real, access)?, body.load(Type::DOUBLE, imaginary, access)?])
}

/// Builds `index = 0; do build_iteration(index) while (++index != count)` after the entry block.
fn build_loop(
    body: &mut FunctionBuilder<'_>,
    count: Value,
    build_iteration: impl FnOnce(&mut FunctionBuilder<'_>, Value) -> ir::Result<Value>,
) -> ir::Result<()> {
    let (header, exit) = (body.create_label(), body.create_label());
    let (zero, one) = (body.int(Type::I64, 0)?, body.int(Type::I64, 1)?);
    body.jump(header)?;

    body.switch_to_block(header)?;
    let index = body.phi(Type::I64, NO_FLAGS, &[(zero, Label::ENTRY)])?;
    build_iteration(body, index)?;
    let next = body.binary(Opcode::Add, Flags::NO_UNSIGNED_WRAP, index, one)?;
    body.add_incoming(index, next, header)?;
    let is_done = body.icmp(IntPredicate::Eq, NO_FLAGS, next, count)?;
    body.branch(is_done, exit, header)?;

    body.switch_to_block(exit)
}

/// Defines `void multiply(complex *x, const complex *y, size_t count)`, which multiplies each `x[i]` by `y[i]`.
fn define_multiply(module: &mut ModuleBuilder<'_>) -> ir::Result<GlobalId> {
    let multiply = module.declare_function("multiply", Type::VOID, &[Type::PTR, Type::PTR, Type::I64], false)?;
    module.define_function(multiply, |body| {
        let (x, y, count) = (body.get_argument(0)?, body.get_argument(1)?, body.get_argument(2)?);
        build_loop(body, count, |body, index| {
            let ([a, b], [c, d]) = (load_complex(body, x, index)?, load_complex(body, y, index)?);
            let mut apply = |op, p, q| body.binary(op, NO_FLAGS, p, q);
            let (ac, bd) = (apply(Opcode::FMul, a, c)?, apply(Opcode::FMul, b, d)?);
            let (ad, bc) = (apply(Opcode::FMul, a, d)?, apply(Opcode::FMul, b, c)?);
            let (real, imaginary) = (apply(Opcode::FSub, ac, bd)?, apply(Opcode::FAdd, ad, bc)?);
            let [real_address, imaginary_address] = get_part_addresses(body, x, index)?;
            body.store(real, real_address, MemoryAccess::default())?;
            body.store(imaginary, imaginary_address, MemoryAccess::default())
        })?;
        body.ret(None)
    })?;
    Ok(multiply)
}

/// Defines an array variable of `element`, each member of which has one of `members` as its bits.
fn define_array(
    module: &mut ModuleBuilder<'_>,
    name: &str,
    element: Type,
    members: &[u64],
) -> Result<GlobalId, Box<dyn Error>> {
    let ty = module.module().types.create_compound(Compound::Array { length: members.len() as u64, element })?;
    let mut initializer = AggregateBuilder::new(Some(element));
    members.iter().for_each(|&bits| initializer.push(Constant::from_bits(bits)));
    let array = module.declare_variable(name, ty, false)?;
    module.set_initializer(array, initializer.finish())?;
    Ok(array)
}

/// Defines `main`, which calls `multiply` on two arrays and prints the products.
fn define_main(module: &mut ModuleBuilder<'_>, multiply: GlobalId) -> Result<(), Box<dyn Error>> {
    let to_bits =
        |numbers: [(f64, f64); 3]| numbers.map(|(real, imaginary)| [real, imaginary].map(f64::to_bits)).concat();
    let left = define_array(module, "left", Type::DOUBLE, &to_bits(LEFT))?;
    let right = define_array(module, "right", Type::DOUBLE, &to_bits(RIGHT))?;
    let format = define_array(module, "format", Type::I8, &b"%g%+gi\n\0".map(u64::from))?;
    let printf = module.declare_function("printf", Type::I32, &[Type::PTR], true)?;
    let main = module.declare_function("main", Type::I32, &[], false)?;
    module.define_function(main, |body| {
        let (left, right, format) =
            (body.global_address(left)?, body.global_address(right)?, body.global_address(format)?);
        let count = body.int(Type::I64, LEFT.len() as i64)?;
        body.call(multiply, &[left, right, count])?;
        build_loop(body, count, |body, index| {
            let [real, imaginary] = load_complex(body, left, index)?;
            body.call(printf, &[format, real, imaginary])
        })?;
        let success = body.int(Type::I32, 0)?;
        body.ret(Some(success))
    })?;
    Ok(())
}

fn run_command(command: &mut Command) -> Result<(), Box<dyn Error>> {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = ModuleBuilder::new();
    let multiply = define_multiply(&mut module)?;
    define_main(&mut module, multiply)?;

    let mut options = Options::default();
    options.cpu = Some("neoverse-v2".into());
    let output = compile_module(&module.finish()?, &options)?;

    let directory = tempfile::tempdir()?;
    let (object, program) = (directory.path().join("multiply.o"), directory.path().join("multiply"));
    std::fs::write(&object, output.bytes)?;
    run_command(Command::new("aarch64-linux-gnu-gcc").arg("-static").arg(&object).arg("-o").arg(&program))?;
    run_command(Command::new("qemu-aarch64").arg(&program))
}

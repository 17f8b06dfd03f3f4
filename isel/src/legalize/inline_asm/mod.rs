//! Inline assembly: each operand gets a physical register, and its text goes into the template. The allocator then
//! sees only copies to and from those registers, as at a call.

mod operands;
mod registers;
mod template;

use std::fmt::Write;

use mcc_aarch64::features::Features;
use mcc_aarch64::mir::{Reg, RegSet};
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, CallSite, Opcode, Operation, Parameter, Type, Value};

use self::operands::{Location, Operand};
use self::template::{Labels, Template};
use super::{Lowering, Parts};
use crate::constraint::{Constraint, Direction};
use crate::representation::{RegisterFile, is_legal};

/// A statement whose operands all have their locations.
struct Statement {
    /// `Call`, or the terminator that it is emitted as.
    opcode: Opcode,
    operands: Vec<Operand>,
    clobbers: RegSet,
    /// The scratch register and `sp` hold no values outside a statement. Each that is an operand is paired here with
    /// the register that does.
    proxies: Vec<(Reg, Reg)>,
    labels: Labels,
    text: Vec<u8>,
    may_unwind: bool,
}

impl Statement {
    fn get_proxy(&self, reg: Reg) -> Reg {
        self.proxies.iter().find(|pair| pair.0 == reg).map_or(reg, |pair| pair.1)
    }

    /// Returns the text with the moves from and to the proxies of `inputs` and `outputs` around it.
    fn surround_text(&self, inputs: &[(Reg, Value)], outputs: &[(Reg, Type)]) -> Vec<u8> {
        let (mut before, mut after) = (String::new(), String::new());
        for &(reg, proxy) in &self.proxies {
            let (mnemonic, letter) = if RegSet::VECTOR.contains(proxy) { ("fmov", 'd') } else { ("mov", 'x') };
            let proxy = format!("{letter}{}", proxy.encoding());
            before.extend(inputs.iter().find(|it| it.0 == reg).map(|_| format!("{mnemonic} {reg:?}, {proxy}\n\t")));
            after.extend(outputs.iter().find(|it| it.0 == reg).map(|_| format!("\n\t{mnemonic} {proxy}, {reg:?}")));
        }
        [before.as_bytes(), &self.text, after.as_bytes()].concat()
    }

    /// Returns the constraints that name all registers, labels and globals, as selection expects them.
    fn format_constraints(&self, inputs: &[(Reg, Value)], outputs: &[(Reg, Type)]) -> String {
        let mut text = String::new();
        let mut add = |prefix: &str, name: &dyn std::fmt::Display| _ = write!(text, "{prefix}{{{name}}},");
        outputs.iter().for_each(|output| add("=", &format_args!("{:?}", self.get_proxy(output.0))));
        inputs.iter().for_each(|input| add("", &format_args!("{:?}", self.get_proxy(input.0))));
        self.clobbers.iter().for_each(|reg| add("~", &format_args!("{reg:?}")));
        for operand in &self.operands {
            match operand.location {
                Location::Symbol(global, _) => add("S", &global.index()),
                Location::Label(number) if self.opcode == CallBranch => add("!", &self.labels.get_name(number)),
                _ => {}
            }
        }
        text
    }
}

impl Lowering<'_, '_> {
    /// Lowers a `call`, `invoke` or `callbr` with `label_count` indirect targets. Returns its result and, if a switch
    /// must follow, the number of the label that was jumped to, counting from 1.
    pub(super) fn lower_inline_asm(
        &mut self,
        op: Operation,
        operands: &[Value],
        label_count: usize,
    ) -> (Value, Option<Value>) {
        let statement = match self.prepare_statement(op, operands, label_count) {
            Ok(statement) => statement,
            Err(message) => {
                self.refuse(format!("in inline assembly: {message}"));
                return (self.function.poison(op.ty), None);
            }
        };

        let (mut values, mut results) = (self.emit_statement(&statement).into_iter(), Parts::new());
        for operand in statement.operands.iter().filter(|operand| operand.is_register_output()) {
            let words: Parts = values.by_ref().take(operand.get_registers().iter().count()).collect();
            let value = match words[..] {
                [only] => only,
                _ => {
                    let words: Parts = words.into_iter().map(|word| self.retype_low_bits(word, Type::I64)).collect();
                    self.assemble(Type::int(64 * words.len() as u32), words)
                }
            };
            let value = self.retype_low_bits(value, operand.ty);
            let value = self.normalize_pointer(value);
            match operand.address {
                Some(address) => drop(self.store(address, value, Align::ONE)),
                None => results.push(value),
            }
        }
        let label = if matches!(statement.labels, Labels::Selected(_)) { results.pop() } else { None };
        let result = match op.ty {
            Type::VOID => self.nothing(),
            ty if ty.is_compound() => self.assemble(ty, results),
            _ => results[0],
        };
        (result, label)
    }

    /// `asm goto` without outputs is a terminator. With outputs, which must be read on every edge, it is a statement
    /// that reports the label that it chose, and a switch on that.
    pub(super) fn lower_asm_goto(&mut self, inst: Value) {
        let (op, operands) = (self.function[inst].operation(), self.operands_of(inst));
        if self.function.op(operands[0]) != InlineAsm {
            return self.refuse("`callbr` of anything but inline assembly is not supported");
        }
        let label_count = self.function.successors(self.function[inst].block).len() - 1;
        let (result, label) = self.lower_inline_asm(op, &operands, label_count);
        if label.is_none() && label_count > 0 {
            return self.function.replace(inst, result);
        }
        let mut cases: Parts = (0..=label_count as i64).map(|number| self.int(Type::I32, number)).collect();
        cases[0] = label.unwrap_or(cases[0]);
        let switch = self.op(Switch, Type::VOID, &cases);
        self.function.replace(inst, result);
        self.lower_terminator(switch);
    }

    fn prepare_statement(
        &mut self,
        op: Operation,
        arguments: &[Value],
        label_count: usize,
    ) -> Result<Statement, String> {
        let asm = self.function.inline_asm[self.function[arguments[0]].payload as usize].clone();
        let parameters: Vec<Parameter> = self.function.call_site_at(op.payload).1.into();
        let constraints = String::from_utf8_lossy(&asm.constraints);
        let constraints: Vec<Constraint<'_>> = Constraint::parse_all(&constraints).collect();
        let mut list = self.locate_operands(&constraints, op.ty, &parameters, &arguments[1..], label_count)?;

        // Each statement adds an entry to the function's table, so the Cantor pairing of the two indexes differs
        // throughout the module.
        let (statement_index, function_index) = (self.function.inline_asm.len(), self.function.id.index());
        let diagonal = statement_index + function_index;
        let unique_id = diagonal * (diagonal + 1) / 2 + statement_index;
        let (opcode, labels) = match op.op {
            CallBranch if label_count > 0 && list.operands.iter().any(Operand::is_register_output) => {
                list.add_label_selector()?;
                (Call, Labels::Selected(label_count))
            }
            CallBranch if label_count == 0 => (Call, Labels::Direct(unique_id)),
            opcode => (opcode, Labels::Direct(unique_id)),
        };
        let operands = list.operands;
        let template = Template { module: self.context.module, operands: &operands, labels, unique_id };
        let text = template.expand(&asm.template)?;

        let clobbered =
            constraints.iter().filter(|it| it.direction == Direction::Clobber).filter_map(Constraint::register);
        let clobbers = clobbered.map(RegSet::of).fold(RegSet::EMPTY, RegSet::union);
        let clobbers = clobbers.without(RegSet::of(Reg::SP) | self.context.subtarget.reserved);
        let proxies = self.choose_proxies(&operands).ok_or("there are too many operands")?;
        Ok(Statement { opcode, operands, clobbers, proxies, labels, text, may_unwind: asm.may_unwind })
    }

    fn choose_proxies(&self, operands: &[Operand]) -> Option<Vec<(Reg, Reg)>> {
        let used = operands.iter().map(Operand::get_registers).fold(RegSet::EMPTY, RegSet::union);
        let general = RegSet::range(Reg::x(0), Reg::x(15)) | RegSet::range(Reg::x(20), Reg::x(28));
        let candidates = if self.has(Features::FP) { general | RegSet::VECTOR } else { general };
        let mut free = candidates.without(used | self.context.subtarget.reserved).iter();
        let choose = |reg| Some((reg, free.next().filter(|&proxy| reg != Reg::SP || general.contains(proxy))?));
        [Reg::SP, Reg::SCRATCH].into_iter().filter(|&reg| used.contains(reg)).map(choose).collect()
    }

    /// Returns the value of each output register.
    fn emit_statement(&mut self, statement: &Statement) -> Parts {
        let (mut inputs, mut outputs) = (Vec::<(Reg, Value)>::new(), Vec::new());
        for operand in &statement.operands {
            let registers = operand.get_registers();
            let is_group = registers.iter().count() > 1;
            let get_type = |ty, reg| get_register_type(if is_group { Type::I64 } else { ty }, statement.get_proxy(reg));
            if operand.is_register_output() {
                outputs.extend(registers.iter().map(|reg| (reg, get_type(operand.ty, reg))));
            }
            // A variable that is bound to `sp` and never assigned is undefined, which has become a constant.
            let is_assigned = |&value: &Value| !registers.contains(Reg::SP) || !self.function.op(value).is_constant();
            let is_new = !inputs.iter().any(|input| registers.contains(input.0));
            let Some(value) = operand.input.filter(|value| is_new && is_assigned(value)) else { continue };
            let words = match is_group {
                true => {
                    let bits = self.retype_low_bits(value, Type::int(64 * registers.iter().count() as u32));
                    self.parts(bits)
                }
                false => [value].into(),
            };
            for (reg, word) in registers.iter().zip(words) {
                inputs.push((reg, self.retype_low_bits(word, get_type(self.ty(word), reg))));
            }
        }

        let is_relocatable = |operand: &Operand| !operand.is_named && !operand.ty.is_scalable();
        let is_barrier = template::is_blank(&statement.text) && statement.opcode == Call;
        if is_barrier && !(inputs.is_empty() && outputs.is_empty()) && statement.operands.iter().all(is_relocatable) {
            return self.emit_barrier(statement, &inputs, &outputs);
        }
        let asm = mcc_ir::InlineAsm {
            template: statement.surround_text(&inputs, &outputs).into(),
            constraints: statement.format_constraints(&inputs, &outputs).into_bytes().into(),
            may_unwind: statement.may_unwind,
            ..Default::default()
        };
        let (types, values): (Vec<Type>, Parts) =
            (outputs.iter().map(|it| it.1).collect(), inputs.iter().map(|it| it.1).collect());
        self.emit_assembly_call(statement.opcode, asm, &types, &values, None)
    }

    /// Emits a statement without instructions, which leaves the choice of registers to the allocator.
    fn emit_barrier(&mut self, statement: &Statement, inputs: &[(Reg, Value)], outputs: &[(Reg, Type)]) -> Parts {
        let hidden: Vec<_> = inputs.iter().map(|&(reg, value)| (reg, self.hide(value))).collect();
        self.emit_assembly(Vec::new(), statement.format_constraints(&[], &[]), &[], &[], None);
        let find_value = |&(reg, ty): &(Reg, Type)| match hidden.iter().find(|input| input.0 == reg) {
            Some(&(_, value)) => self.retype_low_bits(value, ty),
            None => self.function.constant(ty, 0),
        };
        outputs.iter().map(find_value).collect()
    }

    /// Returns a copy of `value` that no pattern looks through, and that is computed even if nothing uses it.
    pub(super) fn hide(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if !self.model.is_legal(ty) {
            let parts = self.parts(value).into_iter().map(|part| self.hide(part)).collect();
            return self.assemble(ty, parts);
        }
        self.emit_legal(
            Operation::new(MachineAccess, ty).with_payload(Op::Opaque.pack(crate::representation::arrangement_of(ty))),
            &[value],
        )
    }

    /// Emits finished text, with a constraint that names a register for each result and input.
    pub(super) fn emit_assembly(
        &mut self,
        text: Vec<u8>,
        constraints: String,
        results: &[Type],
        inputs: &[Value],
        stack_map: Option<u32>,
    ) -> Parts {
        let asm = mcc_ir::InlineAsm {
            template: text.into(),
            constraints: constraints.into_bytes().into(),
            ..Default::default()
        };
        self.emit_assembly_call(Call, asm, results, inputs, stack_map)
    }

    /// Emits the `opcode` that calls `asm`. After an `Invoke`, emission continues in its normal target.
    fn emit_assembly_call(
        &mut self,
        opcode: Opcode,
        asm: mcc_ir::InlineAsm,
        results: &[Type],
        inputs: &[Value],
        stack_map: Option<u32>,
    ) -> Parts {
        let callee = self.function.side_table_operand(InlineAsm, Type::PTR, self.function.inline_asm.len() as u32);
        self.function.inline_asm.push(asm);
        let site = self.function.add_call_site(
            CallSite { signature: self.types.function(Type::VOID, &[]), stack_map, ..CallSite::default() },
            &[],
        );
        let operation = Operation::new(opcode, Type::VOID).with_payload(site);
        self.emit_call_with_results(operation, results, &[&[callee], inputs].concat()).1
    }

    /// Returns the low bits of `value` as the type `to`.
    fn retype_low_bits(&mut self, value: Value, to: Type) -> Value {
        let from = self.ty(value);
        if from == to || from.total_bits() == to.total_bits() && !from.is_pointer() && !to.is_pointer() {
            return self.bitcast(value, to);
        }
        let bits = self.cast_to_bits(value);
        let bits = self.resize(AnyExt, bits, Type::int(to.total_bits()));
        self.cast_from_bits(bits, to)
    }
}

/// The legal type that stands for `ty` in a register.
fn get_register_type(ty: Type, reg: Reg) -> Type {
    let (is_general, bits) = (RegSet::GENERAL.contains(reg), ty.total_bits());
    match is_general {
        _ if is_legal(ty) && is_general == (RegisterFile::of(ty) == RegisterFile::General) => ty,
        true => Type::int(bits),
        false if bits <= 32 => Type::FLOAT,
        false if bits <= 64 => Type::DOUBLE,
        false => Type::FP128,
    }
}

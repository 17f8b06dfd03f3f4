//! Functions: blocks, operands, attachments and debug records.

use std::fmt::{self, Display};

use super::constant::{addressed_label, constant, tree_of, typed_constant};
use super::global::print_function_header;
use super::metadata::{attachment, expression, metadata_operand, node_reference};
use crate::metadata::{AttachmentKind, Field, Metadata, MetadataNode, NodeKind};
use crate::syntax::{list, quoted};
use crate::{
    Block, DebugKind, DebugOperand, DebugRecord, DebugValue, Function, MetadataId, Module, Opcode, SourceOffset, Type,
    Value,
};

/// Adds a `DILocation` node to the module for each location of a function, and returns their ids.
pub(super) fn create_location_nodes(module: &Module<'_>, function: &Function) -> Vec<MetadataId> {
    let locations = function.debug.locations();
    let mut is_call = vec![false; locations.len()];
    locations
        .iter()
        .filter_map(|location| function.debug.get_location(location.inlined_at).map(|_| location.inlined_at))
        .for_each(|call| is_call[call.index()] = true);
    let mut nodes: Vec<MetadataId> = Vec::with_capacity(locations.len());
    for (location, is_call) in locations.iter().zip(is_call) {
        let fields = [
            (Field::Scope, location.scope.into()),
            (Field::Line, Metadata::Number(location.line.into())),
            (Field::Column, Metadata::Number(location.column.into())),
            (Field::InlinedAt, nodes.get(location.inlined_at.index()).map_or(Metadata::Null, |&call| call.into())),
        ];
        nodes.push(
            module.add_node(
                MetadataNode::new(NodeKind::Location, fields).with_identity(is_call, SourceOffset::default()),
            ),
        );
    }
    nodes
}

/// Prints one function.
#[derive(Clone, Copy)]
pub(super) struct FunctionPrinter<'f, 'a> {
    pub module: &'f Module<'a>,
    pub function: &'f Function,
    /// The node of each of its locations.
    pub location_nodes: &'f [MetadataId],
}

impl FunctionPrinter<'_, '_> {
    pub fn definition(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FunctionPrinter { module, function, .. } = self;
        let arguments: Vec<Value> = function.params(Block::ENTRY).collect();
        f.write_str("\n")?;
        print_function_header(module, &module[function.id], &arguments, module.header(function.personality_owner), f)?;
        f.write_str(" {\n")?;
        function.blocks().try_for_each(|block| self.block(block, f))?;
        f.write_str("}\n")
    }

    fn block(self, block: Block, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.function;
        writeln!(f, "{}:", self.block_name(block))?;
        if block != Block::ENTRY {
            function.params(block).try_for_each(|param| self.line(param, f))?;
        }
        for inst in function.insts(block) {
            let mut records = function.debug.records_before(inst);
            records.try_for_each(|id| self.debug_record(&function.debug.records()[id], f))?;
            self.line(inst, f)?;
        }
        Ok(())
    }

    fn line(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (function, node) = (self.function, &self.function[value]);
        match node.op {
            Opcode::Splat => {
                let (ty, scalar) = (self.ty(node.ty), self.typed(function.operand(value, 0)));
                writeln!(f, "  %v{}.lane = insertelement {ty} poison, {scalar}, i64 0", value.index())?;
            }
            // The language has them only for objects on the stack.
            Opcode::LifetimeStart | Opcode::LifetimeEnd
                if function.op(function.operand(value, 0)) != Opcode::Alloca =>
            {
                return Ok(());
            }
            _ => {}
        }
        f.write_str("  ")?;
        if node.ty != Type::VOID {
            write!(f, "%v{} = ", value.index())?;
        }
        self.instruction(value, f)?;
        self.attachments(value, f)?;
        writeln!(f)
    }

    fn attachments(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FunctionPrinter { module, function, .. } = self;
        let (origin, node) = (function.origin(value), &function[value]);
        if let Some(&location) = self.location_nodes.get(origin.location.index()) {
            write!(f, ", !dbg {}", node_reference(location))?;
        }
        let mut kept =
            function.attachments(origin.attachments).iter().filter(|it| self.keeps_attachment(value, it.kind));
        kept.try_for_each(|&kept| write!(f, ", {}", attachment(module, kept)))?;
        let edges = if node.op.is_terminator() { function.successors(node.block) } else { &[] };
        let can_have_weights =
            matches!(node.op, Opcode::Branch | Opcode::Switch | Opcode::IndirectBranch | Opcode::Invoke);
        if can_have_weights && edges.iter().any(|&edge| function[edge].weight != 0) {
            f.write_str(", !prof !{!\"branch_weights\"")?;
            edges.iter().try_for_each(|&edge| write!(f, ", i32 {}", function[edge].weight))?;
            f.write_str("}")?;
        }
        Ok(())
    }

    /// Whether an attachment still fits an instruction, which a pass may have turned into another.
    fn keeps_attachment(self, value: Value, kind: AttachmentKind) -> bool {
        let node = &self.function[value];
        let is_load = matches!(node.op, Opcode::Load | Opcode::AtomicLoad);
        let accesses_memory = node.op.reads_memory() || node.op.writes_memory();
        use AttachmentKind as Kind;
        match kind {
            Kind::PROF => matches!(node.op, Opcode::Select | Opcode::Call),
            Kind::RANGE => (is_load || node.op.is_call()) && node.ty.is_int(),
            Kind::NON_NULL | Kind::ALIGN | Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL => {
                is_load && node.ty.is_pointer()
            }
            Kind::FPMATH => node.ty.is_float(),
            Kind::TBAA | Kind::TBAA_STRUCT | Kind::ALIAS_SCOPE | Kind::NO_ALIAS | Kind::INVARIANT_GROUP => {
                accesses_memory
            }
            Kind::DI_ASSIGN_ID => node.op.writes_memory() || node.op == Opcode::Alloca,
            _ => true,
        }
    }

    fn debug_record(self, record: &DebugRecord, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyword = match record.kind {
            DebugKind::Value => "value",
            DebugKind::Declare => "declare",
            DebugKind::DeclareValue => "declare_value",
            DebugKind::Assign => "assign",
            DebugKind::Label => "label",
        };
        // The language requires a location.
        let Some(&location) = self.location_nodes.get(record.location.index()) else { return Ok(()) };
        let get_expression = |value| expression(self.function.debug.get_expression(value).iter().copied());
        write!(f, "    #dbg_{keyword}(")?;
        let (value, variable) = (&record.value, node_reference(record.variable));
        match record.kind {
            DebugKind::Label => variable.fmt(f)?,
            _ => write!(f, "{}, {variable}, {}", self.debug_operands(value), get_expression(value))?,
        }
        if let Some((id, address)) = &record.storage {
            write!(f, ", {}, {}, {}", node_reference(*id), self.debug_operands(address), get_expression(address))?;
        }
        writeln!(f, ", {})", node_reference(location))
    }

    fn debug_operands(self, value: &DebugValue) -> impl Display {
        let (operands, is_list) = (self.function.debug.get_operands(value), value.is_list);
        let listed = list(operands.iter().map(move |operand| {
            fmt::from_fn(move |f| match operand {
                DebugOperand::Local(value) => self.typed(self.function.find_replacement(*value)).fmt(f),
                DebugOperand::Constant(ty, value) => typed_constant(self.module, *ty, value).fmt(f),
            })
        }));
        fmt::from_fn(move |f| match operands {
            _ if is_list => write!(f, "!DIArgList({listed})"),
            [] => f.write_str("!{}"),
            _ => listed.fmt(f),
        })
    }

    pub fn block_name(self, block: Block) -> impl Display {
        fmt::from_fn(move |f| match self.function[block].address {
            Some(id) => addressed_label(&self.module[id]).fmt(f),
            None => write!(f, "b{}", block.index()),
        })
    }

    pub fn ty(self, ty: Type) -> impl Display {
        self.module.types.display(ty)
    }

    /// An operand with its type.
    pub fn typed(self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.ty(self.function.ty(value)), self.value(value)))
    }

    /// Operands with their types.
    pub fn typed_list(self, values: &[Value]) -> impl Display {
        list(values.iter().map(move |&value| self.typed(value)))
    }

    /// An operand.
    pub fn value(self, value: Value) -> impl Display {
        let FunctionPrinter { module, function, .. } = self;
        let value = function.resolve(value);
        let node = &function[value];
        fmt::from_fn(move |f| match node.op {
            Opcode::Metadata => metadata_operand(module, function.get_metadata_argument(value)).fmt(f),
            Opcode::InlineAsm => {
                let asm = &function.inline_asm[node.payload as usize];
                f.write_str("asm ")?;
                let keywords = ["sideeffect ", "alignstack ", "inteldialect ", "unwind "];
                let present = [asm.side_effects, asm.align_stack, asm.intel_dialect, asm.may_unwind];
                keywords.iter().zip(present).filter(|entry| entry.1).try_for_each(|entry| f.write_str(entry.0))?;
                write!(f, "{}, {}", quoted(&asm.template), quoted(&asm.constraints))
            }
            _ if node.block == Block::NONE => constant(module, node.ty, &tree_of(function, value)).fmt(f),
            _ => write!(f, "%v{}", value.index()),
        })
    }
}

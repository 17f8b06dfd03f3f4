//! Instructions other than calls.

use std::fmt::{self, Display};

use super::function::FunctionPrinter;
use crate::syntax::list;
use crate::{AllocaFlags, Edge, Flags, Node, Opcode, Type, Value};

const FLAG_KEYWORDS: [(Flags, &str); 16] = [
    (Flags::IN_BOUNDS, "inbounds"),
    (Flags::NO_UNSIGNED_SIGNED_WRAP, "nusw"),
    (Flags::NO_UNSIGNED_WRAP, "nuw"),
    (Flags::NO_SIGNED_WRAP, "nsw"),
    (Flags::EXACT, "exact"),
    (Flags::DISJOINT, "disjoint"),
    (Flags::NON_NEGATIVE, "nneg"),
    (Flags::SAME_SIGN, "samesign"),
    (Flags::FAST, "fast"),
    (Flags::REASSOCIATE, "reassoc"),
    (Flags::NO_NANS, "nnan"),
    (Flags::NO_INFINITIES, "ninf"),
    (Flags::NO_SIGNED_ZEROS, "nsz"),
    (Flags::RECIPROCAL, "arcp"),
    (Flags::CONTRACT, "contract"),
    (Flags::APPROXIMATE, "afn"),
];

/// The keywords that `node` has and an instruction `op` allows, each after a space.
pub(super) fn flags(node: &Node, op: Opcode) -> impl Display {
    let mut flags = node.flags & op.allowed_flags();
    // Only LLVM 23 accepts them on a conversion from an integer.
    if op != Opcode::FCmp && !node.ty.is_float() || matches!(op, Opcode::SiToFp | Opcode::UiToFp) {
        flags -= Flags::FAST;
    }
    fmt::from_fn(move |f| {
        let mut left = flags;
        for (flag, keyword) in FLAG_KEYWORDS {
            if left.contains(flag) {
                left -= flag;
                write!(f, " {keyword}")?;
            }
        }
        Ok(())
    })
}

impl FunctionPrinter<'_, '_> {
    /// Prints an instruction without its result and attachments.
    pub fn instruction(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Opcode::*;
        let (function, node) = (self.function, &self.function[value]);
        let operands = function.operands(value);
        let (name, flags, ty, all) =
            (node.op.spelling(), flags(node, node.op), self.ty(node.ty), self.typed_list(operands));
        let pair = || fmt::from_fn(|f| write!(f, "{}, {}", self.typed(operands[0]), self.value(operands[1])));
        match node.op {
            Param => {
                let entries = function.predecessors(node.block).iter().zip(operands).map(|(&edge, &argument)| {
                    let from = self.block_name(function[edge].from);
                    fmt::from_fn(move |f| write!(f, "[ {}, %{from} ]", self.value(argument)))
                });
                write!(f, "phi{flags} {ty} {}", list(entries))
            }
            Call | Invoke | CallBranch => self.call(value, f),
            ComplexMulAdd | ComplexAdd | ComplexDot => self.complex_intrinsic(value, f),
            _ if name.starts_with("llvm.") => self.intrinsic(value, f),
            ICmp => write!(f, "icmp{flags} {} {}", node.int_predicate().keyword(), pair()),
            FCmp => write!(f, "fcmp{flags} {} {}", node.float_predicate().keyword(), pair()),
            PtrAdd if node.payload == 1 => write!(f, "{name}{flags} i8, {all}"),
            PtrAdd => write!(f, "{name}{flags} [{} x i8], {all}", node.payload),
            Select | FNeg | Freeze | ExtractElement | InsertElement | Resume => write!(f, "{name}{flags} {all}"),
            ExtractValue | InsertValue => write!(f, "{name} {all}, {}", node.payload),
            VaArg => write!(f, "{name} {all}, {ty}"),
            Splat => {
                let mask = self.ty(node.ty.with_element(Type::I32));
                write!(f, "shufflevector {ty} %v{}.lane, {ty} poison, {mask} zeroinitializer", value.index())
            }
            Shuffle => {
                let lane = |&lane: &i32| {
                    fmt::from_fn(move |f| if lane < 0 { f.write_str("i32 poison") } else { write!(f, "i32 {lane}") })
                };
                write!(
                    f,
                    "{name} {all}, <{} x i32> <{}>",
                    node.ty.lanes(),
                    list(function.shuffle_mask(value).iter().map(lane))
                )
            }
            // Legalization made it, so it is printed only to be read by people.
            op if name.is_empty() => {
                write!(f, "{op:?}.{} {ty} ({all})", node.payload)?;
                if op.is_terminator() {
                    write!(f, " [{}]", self.labels(function.successors(node.block)))
                } else {
                    Ok(())
                }
            }
            op if op.is_cast() => write!(f, "{name}{flags} {all} to {ty}"),
            op if op.is_lanewise() => write!(f, "{name}{flags} {}", pair()),
            op if op.is_terminator() || op.is_pad() => self.control(value, f),
            _ => self.access(value, f),
        }
    }

    fn access(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Opcode::*;
        let (node, operands) = (&self.function[value], self.function.operands(value));
        let (ty, all) = (self.ty(node.ty), self.typed_list(operands));
        let volatile = if node.is_volatile() { " volatile" } else { "" };
        let atomic = if matches!(node.op, AtomicLoad | AtomicStore) { " atomic" } else { "" };
        match node.op {
            Alloca => {
                let allocation = self.function.allocations[node.payload as usize];
                let keyword = |flag, keyword| if allocation.flags.contains(flag) { keyword } else { "" };
                let kinds =
                    [keyword(AllocaFlags::IN_ALLOCA, "inalloca "), keyword(AllocaFlags::SWIFT_ERROR, "swifterror ")]
                        .concat();
                write!(f, "alloca {kinds}{}", self.ty(allocation.ty))?;
                if self.function.as_bits(operands[0]) != Some(1) {
                    write!(f, ", {all}")?;
                }
            }
            Load | AtomicLoad => write!(f, "load{atomic}{volatile} {ty}, {all}")?,
            Store | AtomicStore => {
                write!(f, "store{atomic}{volatile} {}", self.typed_list(&[operands[1], operands[0]]))?
            }
            AtomicRmw => {
                let elementwise = if node.atomic().elementwise { " elementwise" } else { "" };
                write!(f, "atomicrmw{volatile}{elementwise} {} {all}", node.atomic().operation.keyword())?
            }
            CmpXchg => write!(f, "cmpxchg{}{volatile} {all}", if node.atomic().weak { " weak" } else { "" })?,
            op => f.write_str(op.spelling())?,
        }
        if matches!(node.op, AtomicLoad | AtomicStore | AtomicRmw | CmpXchg | Fence) {
            let scope = if node.atomic().single_thread { " syncscope(\"singlethread\")" } else { "" };
            write!(f, "{scope} {}", node.atomic().ordering.keyword())?;
        }
        match node.op {
            Fence => return Ok(()),
            CmpXchg => write!(f, " {}", node.atomic().failure.keyword())?,
            _ => {}
        }
        write!(f, ", align {}", node.align.bytes())?;
        if node.op == Alloca && node.ty.address_space() != 0 {
            write!(f, ", addrspace({})", node.ty.address_space())?;
        }
        Ok(())
    }

    /// The targets of edges, each as `label %name`.
    pub fn labels(self, edges: &[Edge]) -> impl Display {
        list(
            edges.iter().map(move |&edge| {
                fmt::from_fn(move |f| write!(f, "label %{}", self.block_name(self.function[edge].to)))
            }),
        )
    }

    fn control(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Opcode::*;
        let (function, node) = (self.function, &self.function[value]);
        let (operands, edges) = (function.operands(value), function.successors(node.block));
        let (name, all, targets) = (node.op.spelling(), self.typed_list(operands), self.labels(edges));
        let unwind = |edges: &[Edge], f: &mut fmt::Formatter<'_>| match edges {
            [] => f.write_str(" unwind to caller"),
            _ => write!(f, " unwind {}", self.labels(edges)),
        };
        match node.op {
            Return if operands.is_empty() => f.write_str("ret void"),
            Return => write!(f, "ret {all}"),
            Jump => write!(f, "br {targets}"),
            Branch => write!(f, "br {all}, {targets}"),
            IndirectBranch => write!(f, "{name} {all}, [{targets}]"),
            Switch => {
                writeln!(f, "switch {}, {} [", self.typed(operands[0]), self.labels(&edges[..1]))?;
                for (&case, edge) in operands.iter().zip(edges.chunks(1)).skip(1) {
                    writeln!(f, "    {}, {}", self.typed(case), self.labels(edge))?;
                }
                f.write_str("  ]")
            }
            LandingPad => {
                write!(f, "{name} {}{}", self.ty(node.ty), if node.payload != 0 { " cleanup" } else { "" })?;
                let kind = |clause| if function.ty(clause).is_compound() { "filter" } else { "catch" };
                operands.iter().try_for_each(|&clause| write!(f, " {} {}", kind(clause), self.typed(clause)))
            }
            CatchPad | CleanupPad => {
                write!(f, "{name} within {} [{}]", self.value(operands[0]), self.typed_list(&operands[1..]))
            }
            CatchSwitch => {
                let (handlers, rest) = edges.split_at(edges.len() - node.payload as usize);
                write!(f, "{name} within {} [{}]", self.value(operands[0]), self.labels(handlers))?;
                unwind(rest, f)
            }
            CatchReturn => write!(f, "{name} from {} to {targets}", self.value(operands[0])),
            CleanupReturn => write!(f, "{name} from {}", self.value(operands[0])).and_then(|()| unwind(edges, f)),
            _ => f.write_str(name),
        }
    }
}

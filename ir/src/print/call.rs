//! `call`, `invoke` and `callbr`.

use std::fmt;

use super::attributes::{group_reference, parameter_attributes};
use super::function::FunctionPrinter;
use super::instruction::flags;
use crate::syntax::{list, quoted};
use crate::{Convention, Opcode, Tail, Value};

impl FunctionPrinter<'_, '_> {
    pub fn call(self, call: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FunctionPrinter { module, function, .. } = self;
        let (node, site, operands) = (&function[call], function.call_site(call), function.operands(call));
        let tail = match site.tail {
            Tail::Unmarked => "",
            Tail::Allowed => "tail ",
            Tail::Required => "musttail ",
            Tail::Forbidden => "notail ",
        };
        write!(f, "{tail}{}{} ", node.op.spelling(), flags(node, node.op))?;
        if site.convention != Convention::C {
            write!(f, "{} ", site.convention)?;
        }
        write!(f, "{}", parameter_attributes(module, site.result.set))?;
        let address_space = function.ty(operands[0]).address_space();
        if address_space != module.types.data_layout().program_address_space {
            write!(f, "addrspace({address_space}) ")?;
        }
        let is_variadic = module.types.signature(site.signature).variadic;
        write!(f, "{} {}(", self.ty(if is_variadic { site.signature } else { node.ty }), self.value(operands[0]))?;
        self.arguments(call, f)?;
        write!(f, "){}", group_reference(site.attributes))?;
        self.bundles(call, f)?;
        let edges = function.successors(node.block);
        match node.op {
            Opcode::Invoke => write!(f, " to {} unwind {}", self.labels(&edges[..1]), self.labels(&edges[1..])),
            Opcode::CallBranch => write!(f, " to {} [{}]", self.labels(&edges[..1]), self.labels(&edges[1..])),
            _ => Ok(()),
        }
    }

    fn arguments(self, call: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FunctionPrinter { module, function, .. } = self;
        let (operands, params) = (function.operands(call), function.call_arguments(call));
        // After legalization there may be more operands than parameters, or fewer.
        let end = function.call_bundles(call).first().map_or(operands.len(), |bundle| bundle.operands.start as usize);
        let arguments = operands.iter().take(end).skip(1).enumerate().map(|(index, &argument)| {
            let attributes =
                parameter_attributes(module, params.get(index).map(|param| param.attributes.set).unwrap_or_default());
            fmt::from_fn(move |f| write!(f, "{} {attributes}{}", self.ty(function.ty(argument)), self.value(argument)))
        });
        write!(f, "{}", list(arguments))?;
        let forwards = function.call_site(call).tail == Tail::Required
            && module.types.signature(module[function.id].value_type).variadic;
        if forwards { f.write_str(if end > 1 { ", ..." } else { "..." }) } else { Ok(()) }
    }

    fn bundles(self, call: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bundles, operands) = (self.function.call_bundles(call), self.function.operands(call));
        let listed = list(bundles.iter().map(|bundle| {
            let tag = quoted(&bundle.tag);
            let own = operands.get(bundle.operands.start as usize..bundle.operands.end as usize).unwrap_or_default();
            fmt::from_fn(move |f| write!(f, "{tag}({})", self.typed_list(own)))
        }));
        if bundles.is_empty() { Ok(()) } else { write!(f, " [ {listed} ]") }
    }
}

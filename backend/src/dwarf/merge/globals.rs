//! The locations of global and static variables.

use gimli::constants::*;
use mcc_ir::Module;
use mcc_ir::metadata::{AttachmentKind, Field, MetadataId, NodeKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Layout, Writer};
use crate::dwarf::buffer::{Address, Buffer};
use crate::dwarf::encode::ListedEntity;
use crate::dwarf::expression::{Bytecode, Expression, Fragment};

/// A global that holds a variable, or a fragment of one.
struct Part {
    fragment: Fragment,
    symbol: u32,
    /// The operations that compute the fragment from the address of the symbol.
    code: Bytecode,
}

/// What is known of the storage of a `DIGlobalVariable`.
#[derive(Default)]
pub struct Storage {
    parts: SmallVec<Part, 1>,
    /// The value of a variable that has been optimized away.
    constant: Option<u64>,
}

/// Returns the variable and the expression of a `DIGlobalVariableExpression`.
fn read_variable_expression(module: &Module<'_>, node: MetadataId) -> Option<(MetadataId, Expression)> {
    let node = Some(module.node(node)).filter(|node| node.kind == NodeKind::GlobalVariableExpression)?;
    Some((node.get_node(Field::Var)?, Expression::read(module, node.get_node(Field::Expr)?)))
}

pub fn find_storage(
    module: &Module<'_>,
    entities: &[ListedEntity],
    layout: &mut impl Layout,
) -> FxHashMap<MetadataId, Storage> {
    let mut storage = FxHashMap::<_, Storage>::default();
    for (variable, expression) in entities.iter().filter_map(|entity| read_variable_expression(module, entity.node)) {
        if let Some(number) = expression.as_constant().filter(|_| expression.fragment == Fragment::WHOLE) {
            storage.entry(variable).or_default().constant = Some(number);
        }
    }
    for (id, global) in module.globals.iter_enumerated().filter(|(_, global)| global.function().is_none()) {
        for attachment in global.attachments().iter().filter(|attachment| attachment.kind == AttachmentKind::DBG) {
            if let Some((variable, expression)) = read_variable_expression(module, attachment.node)
                && let (None, Some(code)) = (expression.as_constant(), expression.standalone())
                && let Some(symbol) = layout.get_variable_symbol(id)
            {
                storage.entry(variable).or_default().parts.push(Part { fragment: expression.fragment, symbol, code });
            }
        }
    }
    storage.values_mut().for_each(|storage| storage.parts.sort_by_key(|part| part.fragment));
    storage
}

impl Writer<'_> {
    /// Adds the location or the value of `variable` to the current entry.
    pub(super) fn write_global_storage(&mut self, variable: MetadataId) {
        let Some(storage) = self.globals.get(&variable) else { return };
        if let (Some(number), []) = (storage.constant, &storage.parts[..]) {
            return self.begin_attribute(DW_AT_const_value, DW_FORM_udata).write_uleb128(number);
        }
        let (mut location, mut covered) = (Buffer::default(), 0);
        for part in &storage.parts {
            let Some(gap) = part.fragment.start.checked_sub(covered) else { continue };
            let (mut before, mut after) = (Bytecode::default(), part.code.clone());
            if gap != 0 {
                before.piece(gap);
            }
            if part.fragment != Fragment::WHOLE {
                after.piece(part.fragment.end - part.fragment.start);
            }
            location.write_bytes(&before.0);
            let address = Address { symbol: part.symbol, offset: 0 };
            if self.version >= 5 || self.unit.is_split {
                location.write_u8(if self.version >= 5 { DW_OP_addrx.0 } else { DW_OP_GNU_addr_index.0 });
                location.write_uleb128(self.addresses.intern(address));
            } else {
                location.write_u8(DW_OP_addr.0);
                location.write_address(address);
            }
            location.write_bytes(&after.0);
            covered = part.fragment.end;
        }
        self.begin_expression(DW_AT_location, location.offset()).append(&location);
    }
}

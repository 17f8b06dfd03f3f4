//! The globals that a definition refers to, and how it uses them.

use mcc_ir::{Constant, Function, GlobalId, GlobalKind, Linkage, Module, Opcode, Type, Value};
use oxc_index::IndexVec;
use smallvec::SmallVec;

/// How many steps of address arithmetic are followed from an access to its global.
const MAX_ADDRESS_STEPS: usize = 8;

/// How a definition uses a global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum UseKind {
    /// As the callee of a call with its own type.
    Call,
    /// As an address that is only read from.
    Load,
    /// As an address that is written to.
    Store,
    /// In any other way.
    Escape,
}

/// A number or an address that is passed as an argument.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum ConstantArgument {
    Bits(u64),
    Address(GlobalId, i64),
}

impl ConstantArgument {
    pub(crate) fn of(function: &Function, value: Value) -> Option<ConstantArgument> {
        let address = || function.as_global(value).map(|(id, offset)| ConstantArgument::Address(id, offset));
        function.as_bits(value).map(ConstantArgument::Bits).or_else(address)
    }

    pub(crate) fn materialize(self, function: &mut Function, ty: Type) -> Value {
        match self {
            ConstantArgument::Bits(bits) => function.constant(ty, bits),
            ConstantArgument::Address(id, offset) => function.global(ty, id, offset),
        }
    }
}

/// For each argument of a call, its value if that is a constant.
pub(crate) type ConstantArguments = SmallVec<Option<ConstantArgument>, 4>;

/// What one definition refers to.
#[derive(Default, Debug)]
pub(crate) struct References {
    /// An entry for each use, in the order of the instructions.
    pub(crate) uses: Vec<(GlobalId, UseKind)>,
    /// The calls of functions with local linkage.
    pub(crate) local_calls: Vec<(GlobalId, ConstantArguments)>,
}

impl References {
    pub(crate) fn of_constant(constant: &Constant) -> References {
        let mut references = References::default();
        references.add_constant(constant);
        references
    }

    fn add_constant(&mut self, constant: &Constant) {
        match constant {
            &Constant::Address(id, _) => self.uses.push((id, UseKind::Escape)),
            Constant::Aggregate(members) => members.iter().for_each(|member| self.add_constant(member)),
            Constant::Expression(_, operands) => operands.iter().for_each(|operand| self.add_constant(&operand.1)),
            _ => {}
        }
    }

    /// Collects the references of the body `function` and of its header.
    pub(crate) fn of_function(module: &Module<'_>, function: &Function) -> References {
        let mut references = References::default();
        let (header, personality) =
            (module.header(function.id), &module.header(function.personality_owner).personality);
        [&header.prefix, &header.prologue, personality]
            .into_iter()
            .flatten()
            .for_each(|it| references.add_constant(&it.1));
        for block in function.blocks() {
            for user in function.params(block).chain(function.insts(block)) {
                for (index, &operand) in function.operands(user).iter().enumerate() {
                    match function.op(operand) {
                        Opcode::Global | Opcode::PtrAdd => references.add_use(module, function, user, index),
                        Opcode::Aggregate => references.add_aggregate(function, operand),
                        _ => {}
                    }
                }
            }
        }
        references
    }

    fn add_aggregate(&mut self, function: &Function, constant: Value) {
        self.uses.extend(function.as_global(constant).map(|(id, _)| (id, UseKind::Escape)));
        function.operands(constant).iter().for_each(|&member| self.add_aggregate(function, member));
    }

    /// Adds the use of operand `index` of `user`, if that is a global or an offset from one.
    fn add_use(&mut self, module: &Module<'_>, function: &Function, user: Value, index: usize) {
        let get_base = |&step: &Value| (function.op(step) == Opcode::PtrAdd).then(|| function.operand(step, 0));
        let mut steps = std::iter::successors(Some(function.operand(user, index)), get_base).take(MAX_ADDRESS_STEPS);
        let found = steps.by_ref().enumerate().find_map(|(depth, step)| Some((depth, function.as_global(step)?)));
        let Some((depth, (id, offset))) = found else { return };
        let kind = match (function.op(user), index) {
            _ if function[user].is_volatile() => UseKind::Escape,
            (Opcode::Load, 0) | (Opcode::MemCopy | Opcode::MemMove, 1) => UseKind::Load,
            // The users of this step will find the global too.
            (Opcode::PtrAdd, 0) if depth + 1 < MAX_ADDRESS_STEPS && !function.ty(user).is_vector() => UseKind::Load,
            (Opcode::Store | Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet, 0) => UseKind::Store,
            (Opcode::Call | Opcode::Invoke, 0)
                if depth == 0 && offset == 0 && get_direct_callee(module, function, user).is_some() =>
            {
                if module[id].linkage.is_local() {
                    let arguments = &function.operands(user)[1..=module.header(id).params.len()];
                    self.local_calls
                        .push((id, arguments.iter().map(|&it| ConstantArgument::of(function, it)).collect()));
                }
                UseKind::Call
            }
            _ => UseKind::Escape,
        };
        self.uses.push((id, kind));
    }

    /// Returns the globals of the input that must be defined for these references. A block address stands for its function.
    pub(crate) fn list_targets(&self, module: &Module<'_>) -> impl Iterator<Item = GlobalId> {
        let get_owner =
            |id: GlobalId| if let GlobalKind::BlockAddress(function) = module[id].kind { function } else { id };
        self.uses.iter().map(move |&(id, _)| get_owner(id)).filter(|&id| module[id].definition.is_some())
    }
}

/// Returns the function that `call` calls, if it does so directly and with the function's own type.
#[inline]
pub(crate) fn get_direct_callee(module: &Module<'_>, function: &Function, call: Value) -> Option<GlobalId> {
    let (id, 0) = function.as_global(function.operand(call, 0))? else { return None };
    (module[id].function().is_some() && module[id].value_type == function.call_site(call).signature).then_some(id)
}

/// A worklist of the definitions that are found to be needed, which starts with those that other objects may refer to.
#[derive(Debug)]
pub(crate) struct LiveSet {
    pub(crate) is_live: IndexVec<GlobalId, bool>,
    pub(crate) worklist: Vec<GlobalId>,
    /// The definitions in each comdat that is not yet live. They are kept or dropped together.
    comdat_members: IndexVec<mcc_ir::ComdatId, Vec<GlobalId>>,
}

impl LiveSet {
    pub(crate) fn with_roots(module: &Module<'_>) -> LiveSet {
        let definitions = || module.globals.iter_enumerated().filter(|entry| entry.1.definition.is_some());
        let mut set = LiveSet {
            is_live: oxc_index::index_vec![false; module.globals.len()],
            worklist: Vec::new(),
            comdat_members: oxc_index::index_vec![Vec::new(); module.comdats.len()],
        };
        for (id, global) in definitions() {
            global.comdat.into_iter().for_each(|comdat| set.comdat_members[comdat].push(id));
        }
        for (id, global) in definitions() {
            let is_discardable = global.linkage.is_local()
                || matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally);
            if !is_discardable {
                set.insert(module, id);
            }
        }
        set
    }

    pub(crate) fn insert(&mut self, module: &Module<'_>, id: GlobalId) {
        let siblings = module[id].comdat.map(|comdat| std::mem::take(&mut self.comdat_members[comdat]));
        for member in siblings.into_iter().flatten().chain([id]) {
            if !std::mem::replace(&mut self.is_live[member], true) {
                self.worklist.push(member);
            }
        }
    }
}

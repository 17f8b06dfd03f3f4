//! The address of a thread-local, by the quickest model that is sure to link.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Reg, RegClass, RegSet, Symbol};
use mcc_aarch64::table::{Arrangement, Op, Shift};
use mcc_ir::{GlobalId, TlsModel};

use super::constant::PENDING;
use super::selection::Selection;
use crate::RelocationModel;

impl Selection<'_, '_> {
    fn tls_model(&self, global: GlobalId) -> TlsModel {
        let module = self.context.module;
        let in_executable = self.context.relocation == RelocationModel::Static
            || module.flag("PIE Level").is_some_and(|level| level > 0);
        let implied = match in_executable {
            true if module[global].dso_local => TlsModel::LocalExec,
            true => TlsModel::InitialExec,
            false => TlsModel::GeneralDynamic,
        };
        module[global].thread_local.map_or(implied, |declared| declared.max(implied))
    }

    pub(super) fn thread_local_address(&mut self, global: GlobalId) -> Reg {
        if self.context.emulates_tls {
            self.refuse("the address of an emulated thread-local is not supported inside a constant");
        }
        let symbol = self.symbol(Symbol::Global(global, 0));
        let offset = match self.tls_model(global) {
            TlsModel::LocalExec => {
                let thread = make!(self, Op::ThreadPointer, Arrangement::X, self.context.subtarget.thread_register());
                let upper = make!(self, Op::AddTprelHi12, Arrangement::X, thread, symbol);
                return make!(self, Op::AddTprelLo12, Arrangement::X, upper, symbol);
            }
            TlsModel::InitialExec => {
                self.materialize(inst!(Op::GotThreadOffset, Arrangement::X, PENDING, symbol), RegClass::General)
            }
            // With descriptors the local model saves nothing on one access. The linker rewrites exactly these four.
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
                let (descriptor, resolver) = (Reg::x(0), Reg::x(1));
                let call = [
                    inst!(Op::AdrpTlsDesc, Arrangement::X, descriptor, symbol),
                    inst!(Op::LoadTlsDescLo12, Arrangement::X, resolver, descriptor, symbol),
                    inst!(Op::AddTlsDescLo12, Arrangement::X, descriptor, descriptor, symbol),
                    inst!(Op::BlrTlsDesc, Arrangement::None, resolver, symbol),
                ];
                // The resolver keeps the vector registers, but only their NEON part.
                let lost = RegSet::of(resolver) | RegSet::of(Reg::LR) | RegSet::of(Reg::x(17)) | RegSet::PREDICATE;
                let fixed = self.sequence(&call, RegSet::EMPTY, RegSet::of(descriptor), lost);
                self.out.fixed[fixed].preserved.scalable = RegSet::EMPTY;
                self.out.frame.has_calls = true;
                let offset = self.new_reg(RegClass::General);
                emit!(self, Op::Copy, Arrangement::X, offset, descriptor);
                offset
            }
        };
        let thread = make!(self, Op::ThreadPointer, Arrangement::X, self.context.subtarget.thread_register());
        make!(self, Op::AddShifted, Arrangement::X, thread, offset, Shift::NONE)
    }
}

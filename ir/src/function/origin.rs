//! What a function records about a value besides its meaning: its position in the input, its source location and its
//! metadata attachments.

use super::{DebugLoc, Function};
use crate::metadata::{Attachment, AttachmentKind};
use crate::{MetadataId, SourceOffset};

/// The attachments of an instruction other than `!dbg`, as an index into its function's table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttachmentSet(u32);

impl AttachmentSet {
    /// No attachments.
    pub const EMPTY: AttachmentSet = AttachmentSet(0);

    /// Returns `true` if there are no attachments.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == AttachmentSet::EMPTY
    }
}

/// The position, source location and attachments of a value.
#[derive(Clone, Copy, Default, Debug)]
pub struct Origin {
    /// Its position in the input, which diagnostics point at.
    pub position: SourceOffset,
    /// Its `!dbg` location.
    pub location: DebugLoc,
    /// Its other attachments.
    pub attachments: AttachmentSet,
}

impl Origin {
    /// Creates the origin of a value that has only a position.
    #[inline]
    pub fn at(position: SourceOffset) -> Origin {
        Origin { position, ..Origin::default() }
    }

    /// Returns this origin for an instruction that the attachments may not be true of.
    #[inline]
    pub fn without_attachments(self) -> Origin {
        Origin { attachments: AttachmentSet::EMPTY, ..self }
    }
}

/// The attachment sets of a function, laid end to end.
#[derive(Clone, Default, Debug)]
pub(super) struct AttachmentTable {
    attachments: Vec<Attachment>,
    /// The start and the end of each set but the empty one.
    bounds: Vec<(u32, u32)>,
}

impl AttachmentTable {
    pub fn clear(&mut self) {
        self.attachments.clear();
        self.bounds.clear();
    }
}

impl Function {
    /// Stores a set of attachments.
    #[inline]
    pub fn add_attachments(&mut self, attachments: &[Attachment]) -> AttachmentSet {
        if attachments.is_empty() {
            return AttachmentSet::EMPTY;
        }
        let table = &mut self.attachment_table;
        let start = table.attachments.len() as u32;
        attachments.iter().for_each(|&attachment| table.attachments.push(attachment));
        table.bounds.push((start, table.attachments.len() as u32));
        AttachmentSet(table.bounds.len() as u32)
    }

    /// Returns the members of a set of attachments.
    #[inline]
    pub fn attachments(&self, set: AttachmentSet) -> &[Attachment] {
        let table = &self.attachment_table;
        let bounds = table.bounds.get((set.0 as usize).wrapping_sub(1));
        bounds.map_or(&[], |&(start, end)| &table.attachments[start as usize..end as usize])
    }

    /// Returns the attachments of all the instructions that the function has ever had.
    pub fn all_attachments(&self) -> &[Attachment] {
        &self.attachment_table.attachments
    }

    /// Returns the node of one kind of attachment, such as `!tbaa`. For `!dbg`, see [`Function::location`].
    #[inline]
    pub fn get_attachment(&self, origin: Origin, kind: AttachmentKind) -> Option<MetadataId> {
        let found = self.attachments(origin.attachments).iter().find(|attachment| attachment.kind == kind);
        found.map(|attachment| attachment.node)
    }
}

//! Metadata, which can be most of an input and of which most is never needed.
//!
//! Nodes have dense ids, and each is decoded on first use, by whichever thread asks; see
//! [`Module::node`](crate::Module::node). Nodes can form cycles, so code that follows references bounds its walk.

mod attachment;
mod enumerators;
mod node;
mod schema;

use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

pub use self::attachment::*;
pub use self::enumerators::*;
pub use self::node::*;
pub use self::schema::*;
use crate::Error;
pub use crate::MetadataId;

type Slot = OnceLock<Box<MetadataNode>>;

/// The metadata nodes of a module. Threads may decode and add nodes concurrently.
#[derive(Default, Debug)]
pub(crate) struct MetadataTable {
    /// The nodes that the materializer decodes on demand. They have the lowest ids.
    lazy: Box<[Slot]>,
    added: boxcar::Vec<Slot>,
    /// The earliest error from decoding a node.
    error: Mutex<Option<Error>>,
    /// The names of the attachment kinds after the predefined ones.
    kind_names: boxcar::Vec<Box<[u8]>>,
    kinds: RwLock<FxHashMap<Box<[u8]>, AttachmentKind>>,
}

impl MetadataTable {
    pub fn with_lazy_nodes(count: usize) -> MetadataTable {
        MetadataTable { lazy: (0..count).map(|_| Slot::new()).collect(), ..MetadataTable::default() }
    }

    #[inline]
    pub fn get_slot(&self, id: MetadataId) -> Option<&Slot> {
        self.lazy.get(id.index()).or_else(|| self.added.get(id.index() - self.lazy.len()))
    }

    pub fn count(&self) -> usize {
        self.lazy.len() + self.added.count()
    }

    pub fn is_lazy(&self, id: MetadataId) -> bool {
        id.index() < self.lazy.len()
    }

    pub fn reserve(&self) -> MetadataId {
        MetadataId::new(self.lazy.len() + self.added.push(Slot::new()))
    }

    pub fn record_error(&self, error: Error) {
        let mut earliest = self.error.lock().unwrap_or_else(PoisonError::into_inner);
        if earliest.as_ref().is_none_or(|earliest| error.position() < earliest.position()) {
            *earliest = Some(error);
        }
    }

    pub fn get_error(&self) -> Option<Error> {
        self.error.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    #[inline]
    pub fn intern_kind(&self, name: &[u8]) -> AttachmentKind {
        AttachmentKind::from_name(name).unwrap_or_else(|| self.intern_custom_kind(name))
    }

    #[cold]
    fn intern_custom_kind(&self, name: &[u8]) -> AttachmentKind {
        if let Some(&kind) = self.kinds.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return kind;
        }
        let mut kinds = self.kinds.write().unwrap_or_else(PoisonError::into_inner);
        let add = || AttachmentKind((AttachmentKind::PREDEFINED.len() + self.kind_names.push(name.into())) as u32);
        *kinds.entry(name.into()).or_insert_with(add)
    }

    pub fn get_kind_name(&self, kind: AttachmentKind) -> &[u8] {
        match (kind.0 as usize).checked_sub(AttachmentKind::PREDEFINED.len()) {
            Some(index) => self.kind_names.get(index).map_or(b"unknown", |name| name),
            None => AttachmentKind::PREDEFINED[kind.0 as usize].as_bytes(),
        }
    }
}

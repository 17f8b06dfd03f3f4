//! The ids of a module's entities. An id that was assigned while threads ran concurrently depends on their timing, so no
//! output may be ordered by one.

use std::borrow::Cow;

oxc_index::define_index_type! {
    /// A function, variable, alias or block address.
    pub struct GlobalId = u32;
}

oxc_index::define_index_type! {
    /// A comdat.
    pub struct ComdatId = u32;
}

oxc_index::define_index_type! {
    /// A distinct set of attributes. The default is the empty set.
    pub struct AttributeSetId = u32;
    DEFAULT = AttributeSetId::from_raw_unchecked(0);
}

oxc_index::define_index_type! {
    /// A metadata node.
    pub struct MetadataId = u32;
}

/// A name with its escapes decoded. It need not be UTF-8.
pub type Name<'a> = Cow<'a, [u8]>;

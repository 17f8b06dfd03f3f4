//! The interface through which a module obtains its large parts on demand.

use std::fmt::Debug;

use super::Module;
use crate::metadata::MetadataNode;
use crate::{Constant, Function, GlobalId, MetadataId, Result, SourceOffset};

/// Supplies the function bodies, initializers and metadata nodes of one module, to any number of threads.
pub trait Materializer: Debug + Send + Sync {
    /// Creates a reader of function bodies, for use on one thread.
    fn create_body_reader<'m>(&'m self, module: &'m Module<'m>) -> Box<dyn BodyReader + 'm>;

    /// Decodes the initializer, aliasee or resolver of `id`, which is defined and not a function.
    fn read_initializer(&self, module: &Module<'_>, id: GlobalId) -> Result<Constant>;

    /// Decodes the node `id`, which is one of those that the module was created with.
    fn read_metadata(&self, module: &Module<'_>, id: MetadataId) -> Result<MetadataNode>;

    /// Describes a position in words; `None` for text, where it is a line and a column.
    fn describe_position(&self, module: &Module<'_>, position: SourceOffset) -> Option<String>;
}

/// Reads function bodies, reusing its memory.
pub trait BodyReader {
    /// Replaces `function` with the body of the defined function `id`. The body is not yet verified.
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()>;
}

//! The materializer of a module that was built in memory.

use rustc_hash::FxHashMap;

use crate::metadata::MetadataNode;
use crate::{BodyReader, Constant, Error, Function, GlobalId, Materializer, MetadataId, Module, Result, SourceOffset};

/// The bodies and initializers that a front end has built.
#[derive(Debug, Default)]
pub(super) struct StoredDefinitions {
    pub bodies: FxHashMap<GlobalId, Function>,
    pub initializers: FxHashMap<GlobalId, Constant>,
}

struct StoredBodyReader<'m> {
    definitions: &'m StoredDefinitions,
    module: &'m Module<'m>,
}

fn missing_definition_error(module: &Module<'_>, id: GlobalId) -> Error {
    Error::new(module[id].position, "this global is marked as defined, but has no body or initializer")
}

impl BodyReader for StoredBodyReader<'_> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        function.copy_from(self.definitions.bodies.get(&id).ok_or_else(|| missing_definition_error(self.module, id))?);
        Ok(())
    }
}

impl Materializer for StoredDefinitions {
    fn create_body_reader<'m>(&'m self, module: &'m Module<'m>) -> Box<dyn BodyReader + 'm> {
        Box::new(StoredBodyReader { definitions: self, module })
    }

    fn read_initializer(&self, module: &Module<'_>, id: GlobalId) -> Result<Constant> {
        self.initializers.get(&id).cloned().ok_or_else(|| missing_definition_error(module, id))
    }

    fn read_metadata(&self, _: &Module<'_>, _: MetadataId) -> Result<MetadataNode> {
        Err(Error::new(SourceOffset::default(), "a module that was built in memory has no metadata to decode"))
    }

    fn describe_position(&self, module: &Module<'_>, position: SourceOffset) -> Option<String> {
        if let Some(global) = module.globals.iter().find(|global| global.position == position) {
            return Some(global.display_name().to_string());
        }
        let Some((function, start)) = module.find_function_at(position) else { return Some("the module".into()) };
        Some(format!("instruction {} of {}", position.0 - start.0 + 1, function.display_name()))
    }
}

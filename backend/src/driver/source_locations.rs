//! Maps positions in the IR to the front end's source, through `!dbg` and `!srcloc`.
//!
//! It reads a function again when a diagnostic points into it, so a compilation without diagnostics pays nothing.

use std::path::Path;

use mcc_ir::metadata::{AttachmentKind, Field, MetadataId};
use mcc_ir::{Function, GlobalId, Module, Origin, SourceOffset};
use rustc_hash::FxHashMap;

use crate::{Diagnostic, SourceLocation};

/// Adds source locations to diagnostics, in linear time overall if their positions ascend.
pub struct SourceMap<'a> {
    module: &'a Module<'a>,
    /// The defined functions, in the order of the text.
    functions: Vec<GlobalId>,
    /// The defined functions by the positions of their declarations.
    declared_at: FxHashMap<u32, GlobalId>,
    /// The function that `body` and `origins` describe.
    current: Option<GlobalId>,
    body: Function,
    origins: FxHashMap<u32, Origin>,
}

impl<'a> SourceMap<'a> {
    pub fn new(module: &'a Module<'a>) -> SourceMap<'a> {
        let is_defined = |&id: &GlobalId| module[id].function().is_some() && module[id].definition.is_some();
        let mut functions: Vec<_> = module.globals.indices().filter(is_defined).collect();
        functions.sort_by_key(|&id| module[id].definition.map(|body| body.position));
        let declared_at = functions.iter().map(|&id| (module[id].position.0, id)).collect();
        SourceMap {
            module,
            functions,
            declared_at,
            current: None,
            body: Function::default(),
            origins: FxHashMap::default(),
        }
    }

    /// Fills in the source location and cookie of `diagnostic`, if a function or an instruction starts at `position`.
    pub fn annotate(&mut self, diagnostic: &mut Diagnostic, position: SourceOffset) {
        let module = self.module;
        let count =
            self.functions.partition_point(|&id| module[id].definition.is_some_and(|body| body.position <= position));
        let declared = self.declared_at.get(&position.0);
        let Some(&id) = declared.or(self.functions[..count].last()) else { return };
        let locate_function = || {
            let subprogram = module[id].get_attachment(AttachmentKind::DBG)?;
            create_source_location(module, subprogram, module.node(subprogram).get_number(Field::Line) as u32, 0)
        };
        if declared.is_some() {
            diagnostic.source_location = locate_function();
            return;
        }
        self.load_function(id);
        let Some(&origin) = self.origins.get(&position.0) else { return };
        let location =
            self.body.location(origin).and_then(|it| create_source_location(module, it.scope, it.line, it.column));
        diagnostic.source_location = location.or_else(locate_function);
        let cookie = self.body.get_attachment(origin, AttachmentKind::SRCLOC);
        diagnostic.source_cookie = cookie.and_then(|node| module.node(node).operand(0).number());
    }

    fn load_function(&mut self, id: GlobalId) {
        if self.current.replace(id) == Some(id) {
            return;
        }
        self.origins.clear();
        // A function that cannot be read has no instructions to describe.
        if self.module.create_body_reader().read(id, &mut self.body).is_ok() {
            let body = &self.body;
            for origin in body.blocks().flat_map(|block| body.insts(block)).map(|inst| body.origin(inst)) {
                self.origins.insert(origin.position.0, origin);
            }
        }
    }
}

/// Creates the location of `line` and `column` in the file of `scope`, unless the line is 0.
fn create_source_location(
    module: &Module<'_>,
    scope: MetadataId,
    line: u32,
    column: u32,
) -> Option<Box<SourceLocation>> {
    let (directory, name) = module.get_scope_file(scope).filter(|_| line != 0)?;
    let file = Path::new(&*String::from_utf8_lossy(directory)).join(&*String::from_utf8_lossy(name));
    Some(Box::new(SourceLocation { file, line: line as usize, column: column.max(1) as usize }))
}

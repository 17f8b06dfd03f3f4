//! Checks that the top-level modules of each crate have no import cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// For each top-level module, those that it imports from.
type ImportGraph = BTreeMap<String, BTreeSet<String>>;

/// Returns the code of the file or directory `path`, without comment lines.
fn read_code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| read_code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// Returns the first segment of each path in `code` that starts at the crate root.
fn find_root_names(code: &str) -> BTreeSet<&str> {
    let paths = Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap();
    let names = paths.captures_iter(code).flat_map(|captures| captures.get(1).unwrap().as_str().split(','));
    names.filter_map(|name| name.trim_matches(['{', '}', ' ', '\n']).split([':', ' ']).next()).collect()
}

/// Builds the graph of `modules`, which maps names to code. An item that the root re-exports counts as an import from
/// the module that defines it.
fn build_import_graph(modules: &BTreeMap<String, String>) -> ImportGraph {
    let definition = Regex::new(r"(?m)^(?:pub (?:const fn|fn|const|type|trait)| *pub (?:struct|enum)) (\w+)").unwrap();
    let mut definers = BTreeMap::<&str, BTreeSet<&String>>::new();
    for (module, code) in modules {
        for captures in definition.captures_iter(code) {
            definers.entry(captures.get(1).unwrap().as_str()).or_default().insert(module);
        }
    }
    // A name that several modules define cannot be resolved from the text alone.
    let resolve = |name: &str| match modules.get_key_value(name) {
        Some((module, _)) => Some(module),
        None => definers.get(name).filter(|modules| modules.len() == 1)?.first().copied(),
    };
    let find_imports = |(module, code): (&String, &String)| {
        let imports = find_root_names(code).into_iter().filter_map(resolve).filter(|&import| import != module);
        (module.clone(), imports.cloned().collect())
    };
    modules.iter().map(find_imports).collect()
}

/// Returns the part of `graph` that is on a cycle or between two.
fn find_cycles(mut graph: ImportGraph) -> ImportGraph {
    loop {
        let is_imported = |module| graph.values().any(|imports| imports.contains(module));
        let acyclic = graph.iter().find(|&(module, imports)| imports.is_empty() || !is_imported(module));
        let Some(module) = acyclic.map(|(module, _)| module.clone()) else { return graph };
        graph.remove(&module);
        for imports in graph.values_mut() {
            imports.remove(&module);
        }
    }
}

#[test]
fn no_crate_has_an_import_cycle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut cycles = BTreeMap::new();
    for name in ["ir", "reader", "opt", "aarch64", "isel", "backend"] {
        let paths = fs::read_dir(workspace.join(name).join("src")).unwrap().map(|entry| entry.unwrap().path());
        let mut modules: BTreeMap<String, String> =
            paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), read_code(&path))).collect();
        modules.retain(|module, _| !["lib", "bin"].contains(&module.as_str()));
        cycles.insert(name, find_cycles(build_import_graph(&modules)));
    }
    cycles.retain(|_, graph| !graph.is_empty());
    assert!(cycles.is_empty(), "these modules import from each other: {cycles:?}");
}

#[test]
fn a_cycle_through_a_reexport_is_found() {
    let modules = [
        ("a", "use crate::b::f;\npub struct Item;"),
        ("b", "use crate::{\n    Item, c,\n};"),
        ("c", ""),
        ("d", "use crate::a;"),
    ];
    let graph = build_import_graph(&modules.map(|(name, code)| (name.to_owned(), code.to_owned())).into());
    assert_eq!(find_cycles(graph).into_keys().collect::<Vec<_>>(), ["a", "b"]);
}

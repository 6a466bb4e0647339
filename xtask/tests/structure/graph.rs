//! Which module of a crate uses which, read from its source. Tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, UseTree};

/// The names on the way from the crate's root to a module. The root itself has none.
type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Graph {
    /// The paths that each module writes, as it writes them.
    paths: BTreeMap<ModulePath, Vec<Vec<String>>>,
    /// The paths in `use` items, by their module and the name that they bring into it.
    imports: BTreeMap<(ModulePath, String), Vec<String>>,
}

/// Fills a graph from the syntax of one module after another.
struct Reader<'a> {
    graph: &'a mut Graph,
    module: ModulePath,
    read: &'a dyn Fn(&[String]) -> String,
}

impl Graph {
    pub fn of_crate(source: &Path) -> Self {
        Self::new(&|module| read_module(source, module))
    }

    /// `read` gives the text of a module's file.
    pub fn new(read: &dyn Fn(&[String]) -> String) -> Self {
        let mut graph = Self::default();
        graph.paths.insert(Vec::new(), Vec::new());
        let root = syn::parse_file(&read(&[])).unwrap();
        let mut reader = Reader {
            graph: &mut graph,
            module: Vec::new(),
            read,
        };
        reader.visit_file(&root);
        graph
    }

    pub fn top_modules(&self) -> BTreeSet<&str> {
        self.paths
            .keys()
            .filter_map(|module| module.first())
            .map(String::as_str)
            .collect()
    }

    /// Each pair of siblings of which the first, or a module in it, uses the second.
    pub fn uses(&self) -> BTreeSet<(String, String)> {
        let mut uses = BTreeSet::new();
        for (user, paths) in &self.paths {
            for path in paths {
                let Some(used) = self.defining_module(user, path) else {
                    continue;
                };
                // If their names never differ, one module holds the other, and they are no siblings.
                let mut names = user.iter().zip(&used);
                if let Some(depth) = names.position(|(one, other)| one != other) {
                    uses.insert((user[..=depth].join("::"), used[..=depth].join("::")));
                }
            }
        }
        uses
    }

    /// The uses that lie on a cycle, or between two.
    pub fn cycles(&self) -> BTreeSet<(String, String)> {
        // A use is on no cycle if nothing leads to it or on from it. Dropping it can free others.
        let mut remaining = self.uses();
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = remaining.iter().cloned().unzip();
            let count_before = remaining.len();
            remaining.retain(|(user, target)| used.contains(user) && users.contains(target));
            if remaining.len() == count_before {
                return remaining;
            }
        }
    }

    /// The module that defines what `path` names, through any re-exports. `None` for another crate.
    fn defining_module(&self, user: &[String], path: &[String]) -> Option<ModulePath> {
        let mut module = user.to_vec();
        for (index, name) in path.iter().enumerate() {
            let mut child = module.clone();
            child.push(name.clone());
            match name.as_str() {
                "crate" => module.clear(),
                "super" => {
                    module.pop();
                }
                "self" => {}
                _ if self.paths.contains_key(&child) => module = child,
                // It starts at another crate, or at a name whose own `use` has been counted.
                _ if index == 0 => return None,
                _ => {
                    return match self.imports.get(&(module.clone(), name.clone())) {
                        Some(re_exported) => self.defining_module(&module, re_exported),
                        None => Some(module),
                    };
                }
            }
        }
        Some(module)
    }
}

/// The text of a module's file, in the crate whose sources are in `source`.
fn read_module(source: &Path, module: &[String]) -> String {
    let place = source.join(module.join("/"));
    let candidates = [
        place.join("mod.rs"),
        place.join("lib.rs"),
        place.join("main.rs"),
        place.with_extension("rs"),
    ];
    for file in candidates {
        if let Ok(text) = std::fs::read_to_string(file) {
            return text;
        }
    }
    panic!("the module at {} has no file", place.display());
}

/// Whether an attribute keeps its item out of every build but that of tests.
fn is_for_tests(attribute: &syn::Attribute) -> bool {
    if !attribute.path().is_ident("cfg") {
        return false;
    }
    let condition = attribute.parse_args::<syn::Ident>();
    condition.is_ok_and(|condition| condition == "test" || condition == "doctest")
}

impl Reader<'_> {
    fn note(&mut self, path: Vec<String>) {
        self.graph
            .paths
            .entry(self.module.clone())
            .or_default()
            .push(path);
    }

    /// Notes each path of a `use` item. `prefix` is the part of them that comes before `tree`.
    fn import(&mut self, tree: &UseTree, mut prefix: Vec<String>) {
        match tree {
            UseTree::Path(step) => {
                prefix.push(step.ident.to_string());
                self.import(&step.tree, prefix);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.import(tree, prefix.clone());
                }
            }
            UseTree::Glob(_) => self.note(prefix),
            UseTree::Name(leaf) => self.import_item(prefix, &leaf.ident, &leaf.ident),
            UseTree::Rename(leaf) => self.import_item(prefix, &leaf.ident, &leaf.rename),
        }
    }

    fn import_item(&mut self, mut path: Vec<String>, item: &syn::Ident, new_name: &syn::Ident) {
        path.push(item.to_string());
        let key = (self.module.clone(), new_name.to_string());
        self.graph.imports.insert(key, path.clone());
        self.note(path);
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        // These two only gather items from all the other modules.
        let is_facade = item.ident == "prelude" || item.ident == "__private";
        if is_facade || item.attrs.iter().any(is_for_tests) {
            return;
        }
        self.module.push(item.ident.to_string());
        self.graph.paths.entry(self.module.clone()).or_default();
        if item.content.is_some() {
            visit::visit_item_mod(self, item);
        } else {
            let text = (self.read)(&self.module);
            self.visit_file(&syn::parse_file(&text).unwrap());
        }
        self.module.pop();
    }

    fn visit_use_tree(&mut self, tree: &UseTree) {
        self.import(tree, Vec::new());
    }

    /// The path in `pub(in crate::a)` is no use of that module.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let names = path
                .segments
                .iter()
                .map(|segment| segment.ident.to_string());
            self.note(names.collect());
        }
        visit::visit_path(self, path);
    }
}

//! Which module of a crate uses which, read from its source. Tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, UseTree};

/// From the crate's root, which is empty.
type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Graph {
    /// The paths that each module writes, as it writes them.
    paths: BTreeMap<ModulePath, Vec<Vec<String>>>,
    /// Those in its `use` items, by the name that they bring in.
    imports: BTreeMap<(ModulePath, String), Vec<String>>,
}

struct Reader<'a> {
    graph: &'a mut Graph,
    module: ModulePath,
    read: &'a dyn Fn(&[String]) -> String,
}

impl Graph {
    pub fn of_crate(source: &Path) -> Self {
        Self::new(&|module| {
            let place = source.join(module.join("/"));
            let roots = ["mod.rs", "lib.rs", "main.rs"].map(|file| place.join(file));
            let mut files = roots.into_iter().chain([place.with_extension("rs")]);
            files
                .find_map(|file| std::fs::read_to_string(file).ok())
                .unwrap()
        })
    }

    /// `read` gives the text of a module's file.
    pub fn new(read: &dyn Fn(&[String]) -> String) -> Self {
        let mut graph = Self::default();
        graph.paths.insert(Vec::new(), Vec::new());
        let root = syn::parse_file(&read(&[])).unwrap();
        Reader {
            graph: &mut graph,
            module: Vec::new(),
            read,
        }
        .visit_file(&root);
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
        let sibling_pair = |user: &ModulePath, path: &Vec<String>| {
            let used = self.definer(user, path)?;
            let depth = std::iter::zip(user, &used).position(|(one, other)| one != other)?;
            Some((user[..=depth].join("::"), used[..=depth].join("::")))
        };
        let all = self
            .paths
            .iter()
            .flat_map(|(user, paths)| paths.iter().map(move |p| (user, p)));
        all.filter_map(|(user, path)| sibling_pair(user, path))
            .collect()
    }

    /// The uses that lie on a cycle, or between two.
    pub fn cycles(&self) -> BTreeSet<(String, String)> {
        let mut left = self.uses();
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = left.iter().cloned().unzip();
            let before = left.len();
            left.retain(|(user, target)| used.contains(user) && users.contains(target));
            if left.len() == before {
                return left;
            }
        }
    }

    /// The module that defines what `path` names, through any re-exports. `None` for another crate.
    fn definer(&self, user: &[String], path: &[String]) -> Option<ModulePath> {
        let mut module = user.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            let import = self.imports.get(&(module.clone(), name.clone()));
            match (name.as_str(), import) {
                ("crate", _) => module.clear(),
                ("super", _) => drop(module.pop()),
                ("self", _) => {}
                _ if self.paths.contains_key(&child) => module = child,
                (_, Some(import)) if index > 0 => return self.definer(&module, import),
                _ => return (index > 0).then_some(module),
            }
        }
        Some(module)
    }
}

impl Reader<'_> {
    fn note(&mut self, path: Vec<String>) {
        self.graph
            .paths
            .entry(self.module.clone())
            .or_default()
            .push(path);
    }

    fn import(&mut self, tree: &UseTree, mut path: Vec<String>) {
        let (item, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(tree, path.clone()));
            }
            UseTree::Glob(_) => return self.note(path),
            UseTree::Name(leaf) => (&leaf.ident, &leaf.ident),
            UseTree::Rename(leaf) => (&leaf.ident, &leaf.rename),
        };
        path.push(item.to_string());
        self.graph
            .imports
            .insert((self.module.clone(), name.to_string()), path.clone());
        self.note(path);
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        let is_test = |attribute: &syn::Attribute| {
            attribute.path().is_ident("cfg")
                && attribute
                    .parse_args::<syn::Ident>()
                    .is_ok_and(|when| when == "test" || when == "doctest")
        };
        if item.attrs.iter().any(is_test) || item.ident == "prelude" || item.ident == "__private" {
            return;
        }
        self.module.push(item.ident.to_string());
        self.graph.paths.entry(self.module.clone()).or_default();
        match &item.content {
            Some(_) => visit::visit_item_mod(self, item),
            None => self.visit_file(&syn::parse_file(&(self.read)(&self.module)).unwrap()),
        }
        self.module.pop();
    }

    fn visit_use_tree(&mut self, tree: &UseTree) {
        self.import(tree, Vec::new());
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.note(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }
}

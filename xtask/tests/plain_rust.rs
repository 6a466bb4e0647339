//! Two rules of style that clippy has no lint for, held over the Rust files that git tracks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Token, Type};
use xshell::{Shell, cmd};

/// This crate stays exactly as it was written against a release.
const FROZEN: &str = "cargo-gputest/tests/released/";

/// These files may add methods to `Interval`. It mirrors all of WGSL's operators and builtins,
/// which are too many for one file, and users call them as methods.
const MORE_OF_INTERVAL: [&str; 2] = [
    "gputest-kernels/src/bound/interval/builtins.rs",
    "gputest-kernels/src/bound/interval/operators.rs",
];

/// What the rules need to know of one file.
#[derive(Default)]
struct Source {
    /// The path from the root of the repository.
    path: String,
    /// The function that is being read, for the report.
    function: String,
    /// The function of each `let` or assignment that sets several things from a tuple expression.
    tuple_bindings: Vec<String>,
    declared_types: BTreeSet<String>,
    /// The types that have an inherent `impl` block here.
    implemented_types: BTreeSet<String>,
}

impl Source {
    fn parse(path: &str, text: &str) -> Self {
        let file = syn::parse_file(text).unwrap_or_else(|error| panic!("{path}: {error}"));
        let mut source = Self {
            path: path.to_owned(),
            ..Self::default()
        };
        source.visit_file(&file);
        source
    }

    /// What the paths of all the files of its crate start with.
    fn crate_prefix(&self) -> &str {
        if let Some((package, _)) = self.path.rsplit_once("/src/") {
            return package;
        }
        // Each file or directory in `tests` is a crate of its own.
        if let Some((_, within_tests)) = self.path.rsplit_once("/tests/")
            && let Some((_, within_crate)) = within_tests.split_once('/')
        {
            return &self.path[..self.path.len() - within_crate.len()];
        }
        &self.path
    }

    fn in_function(&mut self, name: &syn::Ident, read_body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.function, name.to_string());
        read_body(self);
        self.function = outer;
    }
}

impl Visit<'_> for Source {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.in_function(&item.sig.ident, |source| visit::visit_item_fn(source, item));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.in_function(&item.sig.ident, |source| {
            visit::visit_impl_item_fn(source, item)
        });
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init
            && is_tuple_pattern(&local.pat)
            && is_tuple(&init.expr)
        {
            self.tuple_bindings.push(self.function.clone());
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_assign(&mut self, assignment: &syn::ExprAssign) {
        if is_tuple(&assignment.left) && is_tuple(&assignment.right) {
            self.tuple_bindings.push(self.function.clone());
        }
        visit::visit_expr_assign(self, assignment);
    }

    /// syn leaves a macro's arguments as tokens. They are read if they are ordinary Rust.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let as_arguments = Punctuated::<Expr, Token![,]>::parse_terminated;
        if let Ok(arguments) = call.parse_body_with(as_arguments) {
            for argument in &arguments {
                self.visit_expr(argument);
            }
        } else if let Ok(statements) = call.parse_body_with(syn::Block::parse_within) {
            for statement in &statements {
                self.visit_stmt(statement);
            }
        }
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.declared_types.insert(item.ident.to_string());
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.declared_types.insert(item.ident.to_string());
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if item.trait_.is_none()
            && let Type::Path(ty) = &*item.self_ty
            && let Some(name) = ty.path.segments.last()
        {
            self.implemented_types.insert(name.ident.to_string());
        }
        visit::visit_item_impl(self, item);
    }
}

fn is_tuple_pattern(pattern: &Pat) -> bool {
    match pattern {
        Pat::Tuple(_) => true,
        Pat::Type(with_type) => is_tuple_pattern(&with_type.pat),
        _ => false,
    }
}

fn is_tuple(expression: &Expr) -> bool {
    matches!(expression, Expr::Tuple(tuple) if tuple.elems.len() > 1)
}

fn tracked_sources() -> Vec<Source> {
    let sh = Shell::new().unwrap();
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
    let paths = cmd!(sh, "git ls-files -z -- *.rs").read().unwrap();
    let mut sources = Vec::new();
    for path in paths.split_terminator('\0') {
        // git lists a deleted file until the deletion is staged.
        if !path.starts_with(FROZEN) && sh.path_exists(path) {
            sources.push(Source::parse(path, &sh.read_file(path).unwrap()));
        }
    }
    assert!(!sources.is_empty(), "git lists no Rust file");
    sources
}

/// Where a tuple pattern is set from a tuple expression.
fn tuple_bindings(sources: &[Source]) -> Vec<String> {
    let mut places = Vec::new();
    for source in sources {
        for function in &source.tuple_bindings {
            places.push(format!("{}, in `{function}`", source.path));
        }
    }
    places
}

/// The types that have inherent `impl` blocks in more than one file of a crate, with those files.
fn scattered_types(sources: &[Source]) -> Vec<String> {
    let mut files_by_type: BTreeMap<(&str, &String), Vec<&Source>> = BTreeMap::new();
    for source in sources {
        for name in &source.implemented_types {
            let key = (source.crate_prefix(), name);
            files_by_type.entry(key).or_default().push(source);
        }
    }

    let mut scattered = Vec::new();
    for ((_, name), files) in files_by_type {
        // Files that each declare a type of this name are about different types.
        let are_namesakes = files.iter().all(|file| file.declared_types.contains(name));
        if files.len() > 1 && !are_namesakes {
            let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
            scattered.push(format!("`{name}` in {}", paths.join(", ")));
        }
    }
    scattered
}

#[test]
fn each_let_and_assignment_sets_one_thing() {
    let places = tuple_bindings(&tracked_sources());
    assert!(
        places.is_empty(),
        "these set several things from a tuple, as in `let (a, b) = (x, y)`. Give each its own \
         statement: {places:#?}"
    );
}

/// The test for cycles sees imports, and not a call of a method that another module has added.
#[test]
fn the_methods_of_a_type_stand_in_one_file() {
    let mut sources = tracked_sources();
    for source in &mut sources {
        if MORE_OF_INTERVAL.contains(&source.path.as_str()) {
            source.implemented_types.remove("Interval");
        }
    }
    let types = scattered_types(&sources);
    assert!(
        types.is_empty(),
        "these types have `impl` blocks in several files. Move their methods to the file of the \
         type, or make them functions or methods of another type: {types:#?}"
    );
}

#[test]
fn a_tuple_binding_is_found_and_other_patterns_pass() {
    let found_in = |body: &str| {
        let source = Source::parse("a/src/lib.rs", &format!("fn f() {{ {body} }}"));
        tuple_bindings(&[source])
    };
    for planted in [
        "let (a, b) = (1, 2);",
        "let (a, mut b): (u8, u8) = (1, 2);",
        "let (Some(a), Some(b)) = (x, y) else { return };",
        "(a, b) = (b, a);",
        "run(|| { let (a, b) = (1, 2); });",
        "assert!({ let (a, b) = (1, 2); a < b }, \"why\");",
    ] {
        assert_eq!(found_in(planted), ["a/src/lib.rs, in `f`"], "{planted}");
    }
    for control in [
        "let (a, b) = split();",
        "let pair = (1, 2);",
        "(a, b) = split();",
        "match (x, y) { (a, b) => {} }",
    ] {
        assert!(found_in(control).is_empty(), "{control}");
    }
}

#[test]
fn a_scattered_type_is_found_and_namesakes_pass() {
    let found_with = |path: &str, text: &str| {
        let home = Source::parse("a/src/lib.rs", "struct Plan<T>(T); impl<T> Plan<T> {}");
        scattered_types(&[home, Source::parse(path, text)])
    };
    let planted = found_with("a/src/deep/more.rs", "impl crate::Plan<u8> {}");
    assert_eq!(planted, ["`Plan` in a/src/lib.rs, a/src/deep/more.rs"]);

    for (path, control) in [
        ("a/src/more.rs", "impl Clone for Plan<u8> {}"),
        ("a/src/more.rs", "struct Plan; impl Plan {}"),
        ("b/src/more.rs", "impl Plan {}"),
        ("a/tests/suite/more.rs", "impl Plan {}"),
    ] {
        assert!(found_with(path, control).is_empty(), "{path}: {control}");
    }
}

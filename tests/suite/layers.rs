//! Imports go one way. The library's folders have an order, and the files and subfolders of a folder form no circle.
//!
//! A folder's `mod.rs` and its children may use each other, since a type's methods can be spread over files. Tests may
//! import anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::Visit;

/// Each imports only from those before it.
const ORDER: [&str; 16] = [
    "base", "target", "picture", "media", "graph", "import", "ir", "ops", "rewrite", "plan", "codegen", "kernels",
    "compile", "gl", "runtime", "tasks",
];
/// Imports that the order allows, but the design does not: `gl` runs a plan, and knows no kernel.
const FORBIDDEN: [(&str, &str); 3] = [("gl", "codegen"), ("gl", "kernels"), ("gl", "compile")];
const CRATES: [&str; 7] = [
    "src/lib.rs",
    "src/bin/glownet/main.rs",
    "bindings/c/src/lib.rs",
    "bindings/common/src/lib.rs",
    "bindings/java/src/main/rust/lib.rs",
    "bindings/python/src/lib.rs",
    "web/wasm/src/lib.rs",
];

/// The names in a path such as `crate::plan::Pass`.
type Names = Vec<String>;
/// What each file or folder imports.
type Imports = BTreeMap<Names, BTreeSet<Names>>;

/// What one source file says.
#[derive(Default)]
struct Module {
    /// Each with the name of its file, or of its files if those depend on the platform.
    children: Vec<(String, String)>,
    /// The path that each imported name stands for.
    uses: BTreeMap<String, Names>,
    globs: Vec<Names>,
    /// Every path that it mentions.
    paths: Vec<Names>,
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists
        .filter(|list| list.path.is_ident("cfg"))
        .map(|list| list.tokens.to_string().replace(' ', ""))
        .any(|condition| condition == "test" || condition.starts_with("all(test,"))
}

impl Module {
    fn parse(text: &str) -> Self {
        let mut module = Self::default();
        module.visit_file(&syn::parse_file(text).unwrap());
        module
    }

    fn add_use(&mut self, mut path: Names, tree: &syn::UseTree) {
        let (last, name) = match tree {
            syn::UseTree::Path(step) => return self.add_use([path, vec![step.ident.to_string()]].concat(), &step.tree),
            syn::UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree)),
            syn::UseTree::Glob(_) => return self.globs.push(path),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        self.uses.insert(name.unwrap_or_else(|| path.last().unwrap().clone()), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_for_tests(&item.attrs) {
            self.add_use(Vec::new(), &item.tree);
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if is_for_tests(&item.attrs) {
            return;
        }
        if item.content.is_none() {
            let lists = item.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
            let conditions: String = lists.map(|list| list.tokens.to_string()).collect();
            let mut files: Vec<_> = conditions.split('"').filter_map(|text| text.strip_suffix(".rs")).collect();
            let name = item.ident.to_string();
            files.push(&name);
            self.children.extend(files.iter().map(|file| (name.clone(), file.to_string())));
        }
        syn::visit::visit_item_mod(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// `pub(in crate::x)` is no import.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// A macro's arguments have no syntax tree.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'));
        self.paths
            .extend(words.filter(|word| word.contains("::")).map(|word| word.split("::").map(Into::into).collect()));
    }
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn read(root: &Path) -> Self {
        let mut modules = Self::default();
        modules.add(Vec::new(), root, root.parent().unwrap());
        modules
    }

    fn add(&mut self, name: Names, file: &Path, folder: &Path) {
        let module = Module::parse(&fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}")));
        for (child, stem) in &module.children {
            let folder = folder.join(stem);
            for file in [folder.with_extension("rs"), folder.join("mod.rs")].iter().filter(|file| file.exists()) {
                self.add([&name[..], std::slice::from_ref(child)].concat(), file, &folder);
            }
        }
        // A module with a file for each platform imports what any of them does.
        let known = self.0.entry(name).or_default();
        known.uses.extend(module.uses);
        known.globs.extend(module.globs);
        known.paths.extend(module.paths);
    }

    /// The module that defines what a path names, through any re-exports. Other crates' items have none.
    fn home(&self, from: &[String], path: &[String]) -> Option<Names> {
        let mut here = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let (module, child) = (self.0.get(&here)?, [&here[..], std::slice::from_ref(name)].concat());
            let through = |start: &[String], rest: usize| self.home(&here, &[start, &path[rest..]].concat());
            match &name[..] {
                "crate" => here.clear(),
                "super" => drop(here.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => here = child,
                _ => match module.uses.get(name).filter(|source| source[0] != *name) {
                    Some(source) => return through(source, index + 1),
                    None if index > 0 => break,
                    None => {
                        return module.globs.iter().filter(|glob| glob[0] == "super").find_map(|glob| through(glob, 0));
                    }
                },
            }
        }
        Some(here)
    }

    /// Each import counts as one between the two children of the nearest folder that holds both its ends.
    fn imports_between_siblings(&self) -> Imports {
        let mut imports = Imports::new();
        for (name, module) in &self.0 {
            for home in module.paths.iter().chain(&module.globs).filter_map(|path| self.home(name, path)) {
                let shared = name.iter().zip(&home).take_while(|(a, b)| a == b).count();
                if shared < name.len().min(home.len()) {
                    imports.entry(name[..=shared].to_vec()).or_default().insert(home[..=shared].to_vec());
                }
            }
        }
        imports
    }
}

/// The files that lie on a circle, or on a way from one circle to another.
fn circles(mut imports: Imports) -> Vec<String> {
    loop {
        let before = imports.clone();
        let is_imported = |file: &Names| before.values().any(|imported| imported.contains(file));
        imports.retain(|file, imported| is_imported(file) && imported.iter().any(|other| before.contains_key(other)));
        if imports == before {
            return imports.keys().map(|names| names.join("/")).collect();
        }
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    let imports = Crate::read(&in_project(CRATES[0])).imports_between_siblings();
    let place =
        |name: &str| ORDER.iter().position(|known| *known == name).unwrap_or_else(|| panic!("{name} has no place"));
    let mut count = 0;
    for (from, imported) in imports.iter().filter(|(from, _)| from.len() == 1) {
        for (from, to) in imported.iter().map(|to| (&from[0][..], &to[0][..])) {
            assert!(place(to) < place(from) && !FORBIDDEN.contains(&(from, to)), "{from} must not import from {to}");
            count += 1;
        }
    }
    assert!(count > ORDER.len(), "only {count} imports were found");
}

#[test]
fn no_rust_files_import_each_other_in_a_circle() {
    for root in CRATES {
        let imports = Crate::read(&in_project(root)).imports_between_siblings();
        assert!(!imports.is_empty(), "no imports were found under {root}");
        assert_eq!(circles(imports), [""; 0], "these import each other, under {root}");
    }
}

#[test]
fn no_typescript_files_do() {
    let mut imports = Imports::new();
    for file in fs::read_dir(in_project("web/src")).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "ts") {
            let text = fs::read_to_string(&file).unwrap();
            let imported =
                text.split("from \"./").skip(1).filter_map(|rest| Some(vec![rest.split_once(".js\"")?.0.into()]));
            imports.insert(vec![file.file_stem().unwrap().to_str().unwrap().into()], imported.collect());
        }
    }
    assert!(imports.values().any(|imported| !imported.is_empty()), "no imports were found");
    assert_eq!(circles(imports), [""; 0], "these import each other");
}

#[test]
fn a_circle_is_found_however_its_imports_are_spelt() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("d")).unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; mod c; mod d; mod e; mod outside; #[cfg(test)] mod tests; pub use c::C as Renamed;"),
        ("a.rs", "use crate::{b::{self, B}}; #[cfg(test)] mod tests { use crate::outside::X; }"),
        ("b.rs", "fn run() -> super::Renamed { todo!() }"),
        ("c.rs", "fn run() { println!(\"{}\", crate::d::VALUE) }"),
        ("d/mod.rs", "#[cfg_attr(unix, path = \"unix.rs\")] mod platform;"),
        ("d/unix.rs", "use super::super::e::*;"),
        ("e.rs", "use super::*; fn run() { a::run() }"),
        ("outside.rs", "use crate::a; /** [`crate::b`] */ pub struct X;"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let imports = Crate::read(&folder.path().join("lib.rs")).imports_between_siblings();
    assert_eq!(circles(imports), ["a", "b", "c", "d", "e"]);
}

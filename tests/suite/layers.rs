//! Each of the library's top-level modules imports only from those before it. Its tests may import anything.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

const ORDER: &[&str] = &[
    "api",
    "error",
    "tensor",
    "template",
    "family",
    "turn",
    "workarounds",
    "limits",
    "picture",
    "cache",
    "options",
    "graph",
    "format",
    "onnx",
    "tflite",
    "ir",
    "ops",
    "rewrite",
    "plan",
    "context",
    "gl",
    "model",
    "network",
    "processor",
    "custom",
    "self_test",
    "capi",
];

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The length in bytes of the comment, literal, word or sign that `text` starts with.
fn token_length(text: &str) -> usize {
    let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let chars: Vec<char> = text.chars().take(3).collect();
    match chars[..] {
        ['/', '/', ..] => through(2, "\n"),
        ['/', '*', ..] => through(2, "*/"),
        ['r', '"', ..] => through(2, "\""),
        ['r', '#', '"'] => through(3, "\"#"),
        ['\'', '\\', ..] => through(3, "'"),
        ['\'', c, '\''] => 2 + c.len_utf8(),
        [':', ':', ..] => 2,
        ['"', ..] => {
            let mut at = 1;
            while text.as_bytes()[at] != b'"' {
                at += if text.as_bytes()[at] == b'\\' { 2 } else { 1 };
            }
            at + 1
        }
        [c, ..] if !is_in_word(c) => c.len_utf8(),
        _ => text.find(|c| !is_in_word(c)).unwrap_or(text.len()),
    }
}

/// The length in tokens of the item or statement that `tokens` starts with.
fn item_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            "{" | "(" | "[" => depth += 1,
            "}" | ")" | "]" => depth -= 1,
            _ => {}
        }
        if depth <= 0 && matches!(token, ";" | "}") {
            return at + 1;
        }
    }
    tokens.len()
}

/// The tokens of a source file, without its comments and what only tests compile.
fn code(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (token, rest) = text.split_at(token_length(text));
        if !(token.trim().is_empty() || token.starts_with("//") || token.starts_with("/*")) {
            tokens.push(token);
        }
        text = rest;
    }
    let (mut kept, mut rest) = (Vec::new(), &tokens[..]);
    while let [token, after @ ..] = rest {
        if let ["#", "[", "cfg", "(", "test", ..] | ["#", "[", "cfg", "(", "all", "(", "test", ..] = rest {
            rest = &rest[item_length(rest)..];
        } else {
            kept.push(*token);
            rest = after;
        }
    }
    kept
}

/// The first name of a path, or of each path in a group.
fn heads<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    if tokens[0] != "{" {
        return vec![tokens[0]];
    }
    let (mut heads, mut depth) = (Vec::new(), 0);
    for pair in tokens[..item_length(tokens)].windows(2) {
        depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        if depth == 1 && matches!(pair[0], "{" | ",") && pair[1] != "}" {
            heads.push(pair[1]);
        }
    }
    heads
}

/// What a file takes from the crate's root, which is `depth` modules above it.
fn names_from_root<'a>(tokens: &[&'a str], depth: usize) -> BTreeSet<&'a str> {
    let way_up = ["super", "::"].repeat(depth);
    let mut names = BTreeSet::new();
    for at in 0..tokens.len() {
        let rest = &tokens[at..];
        if let Some(path) = rest.strip_prefix(&["crate", "::"]).or(rest.strip_prefix(&way_up[..])) {
            names.extend(heads(path));
        }
    }
    names
}

/// The modules that a file declares, by the names of their files. One with `path` attributes has a file for each.
fn submodules<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let (mut modules, mut paths) = (Vec::new(), Vec::new());
    for three in tokens.windows(3) {
        match *three {
            ["path", "=", file] => paths.extend(file.trim_matches('"').strip_suffix(".rs")),
            ["mod", name, ";"] if paths.is_empty() => modules.push(name),
            ["mod", _, ";"] => modules.append(&mut paths),
            _ => {}
        }
    }
    modules
}

/// The module that each of the root's re-exports comes from.
fn reexports<'a>(root: &[&'a str]) -> HashMap<&'a str, &'a str> {
    let mut homes = HashMap::new();
    for at in 0..root.len() {
        if let ["use", module, rest @ ..] = &root[at..] {
            let names = rest.iter().take_while(|&&token| token != ";").filter(|token| token.starts_with(is_in_word));
            homes.extend(names.map(|&name| (name, *module)));
        }
    }
    homes
}

struct Import {
    file: PathBuf,
    name: String,
}

/// What a module and those within it take from the root. `stem` is its path without an extension.
fn imports(stem: &Path, depth: usize) -> Vec<Import> {
    let file = Some(stem.with_extension("rs")).filter(|file| file.exists()).unwrap_or(stem.join("mod.rs"));
    let text = std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    let (tokens, mut found) = (code(&text), Vec::new());
    for name in names_from_root(&tokens, depth) {
        found.push(Import { file: file.clone(), name: name.into() });
    }
    for module in submodules(&tokens) {
        found.extend(imports(&stem.join(module), depth + 1));
    }
    found
}

#[test]
fn each_module_imports_only_from_those_before_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let text = std::fs::read_to_string(src.join("lib.rs")).unwrap();
    let root = code(&text);
    let (modules, reexports) = (submodules(&root), reexports(&root));
    let (mut faults, mut count) = (Vec::new(), 0);
    for &module in &modules {
        let place = ORDER.iter().position(|&known| known == module);
        let allowed = &ORDER[..=place.unwrap_or_else(|| panic!("{module} has no place in the order"))];
        for Import { file, name } in imports(&src.join(module), 1) {
            let home = reexports.get(&name[..]).copied().unwrap_or(&name);
            if !allowed.contains(&home) {
                faults.push(format!("{}: crate::{name} is in {home}, which is not before {module}", file.display()));
            }
            count += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count > modules.len(), "only {count} imports were found");
}

#[test]
fn every_spelling_of_an_import_is_found() {
    let text = r#"
        use crate::a::A;
        use crate::{B, c::{self, Inner}, d};
        use super::super::e;
        use super::sibling;
        /// [`crate::documented`]
        pub(crate) fn run() { let _ = ('"', "crate::quoted \" {"); crate::f::run() }
        #[cfg(all(test, unix))]
        mod tests { use crate::tested; }
        #[cfg(test)]
        mod more_tests;
        #[cfg_attr(windows, path = "one.rs")]
        #[cfg_attr(unix, path = "other.rs")]
        mod platform;
        mod part;
        macro_rules! call { () => { $crate::g::run() } }
    "#;
    let tokens = code(text);
    assert_eq!(names_from_root(&tokens, 2), BTreeSet::from(["a", "B", "c", "d", "e", "f", "g"]));
    assert_eq!(submodules(&tokens), ["one", "other", "part"]);
    assert_eq!(reexports(&code("pub use a::{B, C}; pub use d::E;")), [("B", "a"), ("C", "a"), ("E", "d")].into());
}

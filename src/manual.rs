//! Keeps the manual's lists of operators true.

/// Holds the text between two markers in `docs/operators.md` against these names.
/// `GLOWNET_UPDATE_DOCS=1 cargo test --lib the_manual` rewrites it.
pub(crate) fn check_list(marker: &str, mut names: Vec<String>) {
    names.sort_by_key(|name| name.to_lowercase());
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "an operator is registered twice");
    let mut list = format!("There are {}.\n\n", names.len());
    for letter in names.chunk_by(|a, b| a[..2] == b[..2]) {
        list += &format!("- {}\n", letter.join(", "));
    }

    static PAGE: std::sync::Mutex<&str> =
        std::sync::Mutex::new(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/operators.md"));
    let path = PAGE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let page = std::fs::read_to_string(*path).unwrap();
    let [before, listed, after] = page.split(marker).collect::<Vec<_>>()[..] else { panic!("it needs two markers") };
    if std::env::var_os("GLOWNET_UPDATE_DOCS").is_some() {
        return std::fs::write(*path, [before, &list, after].join(marker)).unwrap();
    }
    assert!(listed == list, "docs/operators.md is stale: run GLOWNET_UPDATE_DOCS=1 cargo test --lib the_manual");
}

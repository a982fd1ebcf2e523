//! The library of GLSL functions in `glsl/math/`. A shader gets the ones that it calls and no others.
//!
//! A paragraph, from one blank line to the next, defines one name, with all its overloads.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::base::error::Result;
use crate::base::template::{Fill, Source, Template, glsl, is_identifier};

static FILES: &[Template] = &[
    glsl!("math/activation.glsl"),
    glsl!("math/angles.glsl"),
    glsl!("math/arithmetic.glsl"),
    glsl!("math/colour.glsl"),
    glsl!("math/convert.glsl"),
    glsl!("math/exact.glsl"),
    glsl!("math/index.glsl"),
    glsl!("math/layout.glsl"),
    glsl!("math/logic.glsl"),
    glsl!("math/normalisation.glsl"),
    glsl!("math/pooling.glsl"),
    glsl!("math/sampling.glsl"),
    glsl!("math/unary.glsl"),
];

static PARAGRAPHS: LazyLock<HashMap<&str, Template>> = LazyLock::new(|| {
    let mut paragraphs = HashMap::new();
    for file in FILES {
        let mut first_line = 1;
        for text in file.text.split("\n\n") {
            if let Some(name) = calls(text).next() {
                paragraphs.insert(name, Template { name: file.name.clone(), text: text.into(), first_line });
            }
            first_line += text.lines().count() + 1;
        }
    }
    paragraphs
});

/// The names that come before a parenthesis, outside comments.
fn calls(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    let before = code.flat_map(|line| line.split_inclusive('(')).filter_map(|piece| piece.strip_suffix('('));
    before.filter_map(|piece| piece.rsplit(|c| !is_identifier(c)).next())
}

/// Estimates the instructions in some GLSL by counting its operators and brackets.
fn operations(text: &str) -> usize {
    let code = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split("//").next());
    code.map(|line| line.matches(['+', '-', '*', '/', '&', '|', '^', '?', '(', '[']).count()).sum()
}

/// The operations in each function, with those of the functions that it calls. Overloads are averaged.
static SIZES: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
    fn size(name: &str) -> usize {
        let Some(paragraph) = PARAGRAPHS.get(name) else { return 0 };
        let is_overload = |line: &&str| !line.starts_with([' ', '/']) && calls(line).next() == Some(name);
        let called: usize = calls(&paragraph.text).filter(|&other| other != name).map(size).sum();
        (operations(&paragraph.text) + called) / paragraph.text.lines().filter(is_overload).count().max(1)
    }
    PARAGRAPHS.keys().map(|&name| (name, size(name))).collect()
});

/// Roughly how many operations a template has once library functions are inlined, including those that `constants`
/// name.
pub(crate) fn inlined_size(text: &str, constants: &Fill) -> usize {
    let called = calls(text).chain(constants.values()).filter_map(|name| SIZES.get(name));
    operations(text) + called.sum::<usize>()
}

/// The definitions of the functions that `text` calls, each after the functions that it calls itself.
pub(crate) fn functions_for(text: &str) -> Result<Source> {
    fn include(text: &str, seen: &mut HashSet<&str>, source: &mut Source) -> Result<()> {
        for (name, paragraph) in calls(text).filter_map(|name| PARAGRAPHS.get_key_value(name)) {
            if seen.insert(name) {
                include(&paragraph.text, seen, source)?;
                source.fill(paragraph, &Fill::default())?;
            }
        }
        Ok(())
    }
    let mut source = Source::default();
    include(text, &mut HashSet::new(), &mut source)?;
    Ok(source)
}

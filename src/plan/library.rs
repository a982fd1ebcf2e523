//! The functions in `glsl/math/`. A shader gets the ones that it calls and no others.
//!
//! A paragraph, from one blank line to the next, defines one name, with all its overloads.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::error::Result;
use crate::template::{Fill, Source, Template, glsl, is_identifier};

static FILES: &[Template] = &[
    glsl!("math/activation.glsl"),
    glsl!("math/arithmetic.glsl"),
    glsl!("math/colour.glsl"),
    glsl!("math/convert.glsl"),
    glsl!("math/exact.glsl"),
    glsl!("math/index.glsl"),
    glsl!("math/layout.glsl"),
    glsl!("math/logic.glsl"),
    glsl!("math/normalisation.glsl"),
    glsl!("math/pooling.glsl"),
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

/// The functions that `text` calls, each after those that it calls in turn.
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

//! A user's GLSL, and the values that complete it.

use crate::base::error::{Result, bail};
use crate::base::template::{self, Dialect, Fill, Source, glsl, is_identifier};

/// GLSL with placeholders, which are written `<%NAME%>`, `{%NAME%}` or `${NAME}`.
#[derive(Debug, Clone)]
pub struct Template {
    file: String,
    text: String,
    pub(crate) values: Fill,
    defines: Vec<(String, String)>,
}

/// What follows `#name`, if the line is that directive.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)
}

impl Template {
    /// Makes a template from GLSL text. `file` is the name that error messages show with a line number. No file is
    /// read.
    pub fn new(file: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').into();
        Self { file: file.into(), text, values: Fill::default(), defines: Vec::new() }
    }

    /// Gives a placeholder its text.
    pub fn fill(mut self, name: &str, value: impl ToString) -> Self {
        self.values.set(name.to_owned(), value);
        self
    }

    /// Puts `#define name value` before the first line.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.retain(|(known, _)| known != name);
        self.defines.push((name.into(), value.to_string()));
        self
    }

    fn lines(&self, text: String, first_line: usize) -> template::Template {
        template::Template { name: self.file.clone().into(), text: text.into(), first_line }
    }

    /// The template as a function to include in one of a network's shaders.
    pub(crate) fn as_function(&self) -> Result<template::Template> {
        if !self.defines.is_empty() {
            bail!(Shader, "{}: an operator shares its shader, so it takes placeholders and no defines", self.file);
        }
        Ok(self.lines(self.text.clone(), 1))
    }

    /// The template's own `#version` line if it suits this API (desktop or ES), or else one that has the same shader
    /// stages.
    pub(crate) fn version(&self, embedded: bool, compute: bool) -> String {
        let stated = self.text.lines().find_map(|line| directive(line, "version")).unwrap_or_default();
        let words: Vec<&str> = stated.split(|c| !is_identifier(c)).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [number, "es", ..] if embedded => format!("#version {number} es"),
            [number, "es", ..] => Dialect::of(embedded, compute || number > "300").version().into(),
            [number, ..] if !embedded => format!("#version {number}"),
            _ => {
                Dialect::of(embedded, compute || words.first().is_some_and(|number| *number >= "420")).version().into()
            }
        }
    }

    /// The template as a complete shader. Full precision is the default, and the template's own statements override it.
    pub(crate) fn complete(&self, version: &str) -> Result<Source> {
        let mut source = Source::default();
        source.line(version);
        self.defines.iter().for_each(|(name, value)| source.define(name, value));
        // Extensions must come before any statement, so the directives up to the last of them go first.
        let lines: Vec<&str> = self.text.lines().map(|line| directive(line, "version").map_or(line, |_| "")).collect();
        let mut head = lines.iter().rposition(|line| directive(line, "extension").is_some()).map_or(0, |last| last + 1);
        let nesting = |line: &&str| {
            isize::from(directive(line, "if").is_some()) - isize::from(directive(line, "endif").is_some())
        };
        let mut depth: isize = lines[..head].iter().map(nesting).sum();
        while depth != 0 && head < lines.len() {
            depth += nesting(&lines[head]);
            head += 1;
        }
        source.fill(&self.lines(lines[..head].iter().map(|line| format!("{line}\n")).collect(), 1), &self.values)?;
        source.fill(&glsl!("pass/precision.glsl"), &Fill::default())?;
        source.fill(&glsl!("custom/precision.glsl"), &Fill::default())?;
        source.fill(&self.lines(lines[head..].join("\n"), head + 1), &self.values)?;
        Ok(source)
    }
}

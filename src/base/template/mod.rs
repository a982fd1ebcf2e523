//! GLSL templates: placeholders, defines and dialects, and the mapping from a driver's line numbers to a template's.

pub(crate) mod comments;
pub(crate) mod custom;

use std::borrow::Cow;
use std::fmt::Write;

use crate::base::error::{Result, bail};

/// The opening and closing brackets that a placeholder can have.
const BRACKETS: [(&str, &str); 3] = [("<%", "%>"), ("{%", "%}"), ("${", "}")];

/// GLSL with placeholders.
#[derive(Debug, Clone)]
pub(crate) struct Template {
    /// The file that messages point at.
    pub name: Cow<'static, str>,
    pub text: Cow<'static, str>,
    /// The line of that file on which `text` begins.
    pub first_line: usize,
}

/// The template in a file under `glsl/`.
macro_rules! glsl {
    ($path:literal) => {
        $crate::base::template::Template {
            name: std::borrow::Cow::Borrowed(concat!("glsl/", $path)),
            text: std::borrow::Cow::Borrowed(
                const {
                    use $crate::base::template::comments;
                    const FILE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/glsl/", $path));
                    if comments::ARE_EMPTIED { comments::emptied!(FILE) } else { FILE }
                },
            ),
            first_line: 1,
        }
    };
}
pub(crate) use glsl;

/// The text for each placeholder, by name.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Fill(Vec<(Cow<'static, str>, String)>);

impl Fill {
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: impl ToString) {
        self.0.push((name.into(), value.to_string()));
    }

    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: impl ToString) -> Self {
        self.set(name, value);
        self
    }

    /// Sets a placeholder to 0 or 1, for use in `#if`.
    pub fn flag(self, name: &'static str, value: bool) -> Self {
        self.with(name, u8::from(value))
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, value)| &value[..])
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(known, _)| known == name).map(|(_, value)| &value[..])
    }
}

/// The first placeholder in a text: what comes before it, its name, and what comes after.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices(['<', '{', '$']).find_map(|(start, _)| {
        let (inner, close) =
            BRACKETS.iter().find_map(|(open, close)| Some((text[start..].strip_prefix(open)?, close)))?;
        let inner = inner.trim_start_matches(' ');
        let (name, rest) = inner.split_at(inner.find(|c: char| !is_identifier(c))?);
        let after = rest.trim_start_matches(' ').strip_prefix(close)?;
        (!name.is_empty()).then_some((&text[..start], name, after))
    })
}

pub(crate) fn is_identifier(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Where a run of lines came from.
#[derive(Debug, Clone)]
struct Origin {
    /// The number of lines before the run.
    offset: usize,
    file: Cow<'static, str>,
    line: usize,
}

/// GLSL with nothing left to fill, which remembers where its lines came from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Source {
    text: String,
    lines: usize,
    origins: Vec<Origin>,
}

impl Source {
    pub fn text(&self) -> &str {
        &self.text
    }

    fn push(&mut self, text: &str) {
        self.lines += text.bytes().filter(|&byte| byte == b'\n').count();
        self.text.push_str(text);
    }

    fn begin_run(&mut self, file: Cow<'static, str>, line: usize) {
        self.origins.push(Origin { offset: self.lines, file, line });
    }

    /// Appends a generated line, which comes from no template.
    pub fn line(&mut self, line: &str) {
        self.begin_run("generated".into(), self.lines + 1);
        self.push(line);
        self.push("\n");
    }

    pub fn define(&mut self, name: &str, value: impl std::fmt::Display) {
        self.line(&format!("#define {name} {value}"));
    }

    /// Appends a template. Values are not searched for further placeholders.
    pub fn fill(&mut self, template: &Template, values: &Fill) -> Result<()> {
        let (mut rest, mut line) = (&template.text[..], template.first_line);
        self.begin_run(template.name.clone(), line);
        while let Some((before, name, after)) = next_placeholder(rest) {
            let start = self.lines;
            self.push(before);
            line += self.lines - start;
            let Some(value) = values.get(name) else {
                bail!(Shader, "{}:{line}: placeholder {name} has no value", template.name);
            };
            for piece in value.split_inclusive('\n') {
                self.push(piece);
                if piece.ends_with('\n') {
                    self.begin_run(template.name.clone(), line);
                }
            }
            rest = after;
        }
        self.push(rest);
        if !self.text.ends_with('\n') {
            self.push("\n");
        }
        Ok(())
    }

    pub fn append(&mut self, other: &Source) {
        let shifted = other.origins.iter().map(|run| Origin { offset: run.offset + self.lines, ..run.clone() });
        self.origins.extend(shifted);
        self.lines += other.lines;
        self.text.push_str(&other.text);
    }

    /// Puts the template's file and line before each line of a driver's log that names a line of this source.
    pub fn explain(&self, log: &str) -> String {
        let mut explained = String::new();
        for message in log.lines().map(|line| line.trim_end_matches('\0')).filter(|line| !line.trim().is_empty()) {
            let offset = logged_line(message).and_then(|line| line.checked_sub(1));
            let run = offset.and_then(|offset| Some((offset, self.origins.iter().rfind(|run| run.offset <= offset)?)));
            if let Some((offset, run)) = run {
                let _ = write!(explained, "{}:{}: ", run.file, run.line.saturating_add(offset - run.offset));
            }
            let _ = writeln!(explained, "{message}");
        }
        explained.trim_end().into()
    }
}

/// Mesa writes `0:12(3): error`, NVIDIA `0(12) : error`, and ANGLE and the phones `ERROR: 0:12:`.
fn logged_line(message: &str) -> Option<usize> {
    let place = message.trim_start_matches(|c: char| !c.is_ascii_digit());
    let line = place.strip_prefix("0:").or_else(|| place.strip_prefix("0("))?;
    line.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A version of the shading language.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Es300,
    Es310,
    Desktop330,
    Desktop430,
}

impl Dialect {
    /// The oldest dialect that has fragment shaders, or with `compute` has compute shaders.
    pub fn of(embedded: bool, compute: bool) -> Self {
        match (embedded, compute) {
            (true, false) => Self::Es300,
            (true, true) => Self::Es310,
            (false, false) => Self::Desktop330,
            (false, true) => Self::Desktop430,
        }
    }

    /// The version line alone.
    pub fn version(self) -> &'static str {
        match self {
            Self::Es300 => "#version 300 es",
            Self::Es310 => "#version 310 es",
            Self::Desktop330 => "#version 330 core",
            Self::Desktop430 => "#version 430 core",
        }
    }

    /// A whole shader: the version, the extensions that it requires, full precision, and the body.
    pub fn complete(self, extensions: &[&str], body: &Source) -> Result<Source> {
        let mut source = Source::default();
        source.line(self.version());
        for extension in extensions {
            source.line(&format!("#extension {extension} : require"));
        }
        source.fill(&glsl!("pass/precision.glsl"), &Fill::default())?;
        source.append(body);
        Ok(source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &'static str, values: Fill) -> Result<Source> {
        let mut source = Source::default();
        source.define("FIRST", 1);
        source.fill(&Template { name: "blur.glsl".into(), text: text.into(), first_line: 1 }, &values)?;
        Ok(source)
    }

    #[test]
    fn fills_every_spelling_and_leaves_glsl_alone() {
        let source = filled("<%A%> {%A%} ${A} <% A %> if (a <b % 2) {%}", Fill::default().with("A", "${B}")).unwrap();
        assert_eq!(source.text(), "#define FIRST 1\n${B} ${B} ${B} ${B} if (a <b % 2) {%}\n");
    }

    #[test]
    fn names_an_unfilled_placeholder() {
        let error = filled("\n\nint s = <%STRIDE%>;", Fill::default()).unwrap_err();
        assert_eq!(error.to_string(), "blur.glsl:3: placeholder STRIDE has no value");
    }

    #[test]
    fn points_each_drivers_log_at_the_template() {
        let source = filled("<%LONG%>\nbad\n", Fill::default().with("LONG", "a\nb\nc")).unwrap();
        for log in ["0:5(1): error", "0(5) : error C0000", "ERROR: 0:5: 'bad'"] {
            assert_eq!(source.explain(log), format!("blur.glsl:2: {log}"));
        }
        assert_eq!(source.explain("0:3(1): error"), "blur.glsl:1: 0:3(1): error");
        assert_eq!(source.explain("link failed"), "link failed");
    }
}

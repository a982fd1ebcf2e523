//! Counts the resources that a shader declares by parsing its text, independently of the planner.

use std::collections::HashMap;
use std::iter::Peekable;

use crate::base::error::{Error, Result};
use crate::base::template::is_identifier;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Resources {
    pub samplers: usize,
    pub uniform_vectors: usize,
    pub uniform_block_bytes: usize,
    pub outputs: usize,
    /// All zero in a fragment shader.
    pub group: [usize; 3],
    pub shared_bytes: usize,
}

/// The binary operators, from the lowest precedence to the highest.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", ">", "<=", ">="], &["+", "-"], &["*", "/", "%"]];

/// The macros and integer constants so far.
#[derive(Default)]
struct Names<'a>(HashMap<&'a str, &'a str>);

impl Resources {
    /// Only declarations that begin a line are counted, as all those in `glsl/` do.
    pub fn of(shader: &str) -> Result<Self> {
        let (mut resources, mut names) = (Self::default(), Names::default());
        // For each open `#if`, whether it holds. Where that is not known, every branch counts.
        let mut conditions: Vec<Option<bool>> = Vec::new();
        for line in shader.lines().filter_map(|line| line.split("//").next()) {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let is_skipped = conditions.contains(&Some(false));
            match (word, conditions.last_mut()) {
                ("#if", _) => conditions.push(names.value(rest).map(|value| value != 0)),
                ("#ifdef" | "#ifndef", _) => conditions.push(None),
                ("#elif", Some(last)) => *last = None,
                ("#else", Some(last)) => *last = last.map(|holds| !holds),
                ("#endif", _) => drop(conditions.pop()),
                _ if is_skipped => {}
                ("#define", _) => names.0.extend(rest.split_once(' ')),
                ("const", _) => names.0.extend(between(rest, "int ", ";").and_then(|text| text.split_once(" = "))),
                _ => resources.add(line, &names).ok_or_else(|| Error::Shader(format!("cannot measure `{line}`")))?,
            }
        }
        Ok(resources)
    }

    fn add(&mut self, line: &str, names: &Names) -> Option<()> {
        if let Some(variable) = between(line, "shared ", ";").filter(|_| line.starts_with("shared")) {
            self.shared_bytes += names.bytes(variable)?;
        } else if line.starts_with("uniform ") && line.contains("sampler") {
            self.samplers += 1;
        } else if line.starts_with("uniform ") {
            self.uniform_vectors += names.bytes(between(line, "uniform ", ";")?)?.div_ceil(16);
        } else if line.starts_with("layout(std140") {
            self.uniform_block_bytes += names.bytes(between(line, "{ ", ";")?)?;
        } else if line.starts_with("layout(location") {
            self.outputs += 1;
        } else if line.starts_with("layout(local_size") {
            self.group = [1; 3];
            for (axis, size) in between(line, "(", ") in;")?.split(',').enumerate() {
                *self.group.get_mut(axis)? = names.count(size.split_once('=')?.1)?;
            }
        }
        Some(())
    }
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let word = rest.find(|c| !is_identifier(c)).unwrap_or(rest.len());
        let is_pair = OPERATORS.concat().iter().any(|sign| sign.len() == 2 && rest.starts_with(sign));
        let token;
        (token, rest) = rest.split_at_checked(word.max(1 + usize::from(is_pair)))?;
        Some(token)
    })
}

impl Names<'_> {
    /// The size in bytes of a variable such as `vec4 tile[ROWS][2]`.
    fn bytes(&self, variable: &str) -> Option<usize> {
        let (kind, name) = variable.trim_start_matches("highp ").split_once(' ')?;
        let each = match self.expanded(kind) {
            "float" | "int" | "uint" => 4,
            "uvec2" => 8,
            "mat3" | "mat3x4" => 48,
            "mat4" => 64,
            kind if kind.contains("vec") => 16,
            _ => return None,
        };
        name.split('[').skip(1).try_fold(each, |bytes, length| Some(bytes * self.count(length.strip_suffix(']')?)?))
    }

    /// A type's macro can name another macro.
    fn expanded<'t>(&'t self, word: &'t str) -> &'t str {
        self.0.get(word).map_or(word, |text| self.expanded(text))
    }

    fn count(&self, text: &str) -> Option<usize> {
        self.value(text)?.try_into().ok()
    }

    fn value(&self, text: &str) -> Option<i64> {
        let mut tokens = tokens(text).peekable();
        self.expression(&mut tokens, 0).filter(|_| tokens.next().is_none())
    }

    fn expression<'t>(&self, tokens: &mut Peekable<impl Iterator<Item = &'t str>>, level: usize) -> Option<i64> {
        let Some(signs) = OPERATORS.get(level) else {
            return match tokens.next()? {
                "(" => self.expression(tokens, 0).filter(|_| tokens.next() == Some(")")),
                "!" => Some((self.expression(tokens, level)? == 0).into()),
                word => word.parse().ok().or_else(|| self.value(self.0.get(word)?)),
            };
        };
        let mut a = self.expression(tokens, level + 1)?;
        while let Some(sign) = tokens.next_if(|token| signs.contains(token)) {
            let b = self.expression(tokens, level + 1)?;
            a = match sign {
                "+" => a.checked_add(b)?,
                "-" => a.checked_sub(b)?,
                "*" => a.checked_mul(b)?,
                "/" => a.checked_div(b)?,
                "%" => a.checked_rem(b)?,
                "||" => (a != 0 || b != 0).into(),
                "&&" => (a != 0 && b != 0).into(),
                "!=" => (a != b).into(),
                "==" => (a == b).into(),
                "<" => (a < b).into(),
                "<=" => (a <= b).into(),
                ">" => (a > b).into(),
                ">=" => (a >= b).into(),
                _ => return None,
            };
        }
        Some(a)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_macros_constants_and_conditions() {
        let shader = "uniform ivec4 params[7];\nuniform usampler2DArray source0;\n#define X 16\n#define State mat3x4\n\
            const int TILE = (X + 2) * 3 - 10 / 4; // 52\nlayout(local_size_x = X, local_size_y = X / 8) in;\n\
            #if X > 16 || !1\nshared vec4 absent[100];\n#else\nshared vec4 tile[TILE][2];\n#endif\n\
            #if X >= 16 && X != 3\nshared State partial[X];\n#endif\n\
            layout(std140) uniform Weights { mat4 weights[256]; };\nlayout(location = 0) out vec4 target0;";
        let (group, shared_bytes) = ([16, 2, 1], 52 * 2 * 16 + 16 * 48);
        let resources =
            Resources { samplers: 1, uniform_vectors: 7, uniform_block_bytes: 16384, outputs: 1, group, shared_bytes };
        assert_eq!(Resources::of(shader), Ok(resources));
        assert!(Resources::of("shared vec4 tile[UNKNOWN];").is_err());
        let nested = Resources::of("#define Packed uvec2\n#define Operand Packed\nshared Operand tile[3];");
        assert_eq!(nested.map(|resources| resources.shared_bytes), Ok(24));
    }
}

//! The JSON of configuration files, and the Python literals that Ultralytics writes in its place.

use serde_json::Value;

use crate::base::error::{Error, Result, bail};
use crate::import::text::text_of;

pub(super) fn parse(bytes: &[u8]) -> Result<Value> {
    serde_json::from_str(text_of(bytes)?)
        .map_err(|error| Error::InvalidModel(format!("it is not valid JSON at line {}", error.line())))
}

/// Reads dictionaries, lists, tuples, strings, numbers, `True`, `False` and `None`, by rewriting them as JSON.
pub(super) fn parse_python(bytes: &[u8]) -> Result<Value> {
    let (mut json, mut rest) = (String::new(), text_of(bytes)?);
    while let Some(first) = rest.chars().next() {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || ".+-".contains(c);
        let (word, after) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
        rest = if word.is_empty() { &rest[first.len_utf8()..] } else { after };
        match (word, first) {
            ("", '\'' | '"') => rest = copy_string(rest, first, &mut json),
            ("", '(') => json.push('['),
            ("", ')') => {
                json.truncate(json.trim_end_matches([',', ' ']).len());
                json.push(']');
            }
            ("", _) => json.push(first),
            ("None", _) => json.push_str("null"),
            _ if after.starts_with(':') => json.extend(["\"", word, "\""]),
            _ => json.push_str(&word.to_ascii_lowercase()),
        }
    }
    parse(json.as_bytes()).map_err(|_| Error::InvalidModel("it is not a valid Python literal".into()))
}

/// Appends the string that `text` continues, up to its closing quote, and returns what follows that.
fn copy_string<'a>(text: &'a str, quote: char, json: &mut String) -> &'a str {
    let mut characters = text.chars();
    json.push('"');
    while let Some(character) = characters.next().filter(|&character| character != quote) {
        match character {
            '"' => json.push_str("\\\""),
            '\\' => match characters.next() {
                Some('\'') => json.push('\''),
                Some('x') => json.push_str("\\u00"),
                escaped => json.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => json.push(character),
        }
    }
    json.push('"');
    characters.as_str()
}

/// Labels from a list, or from an object whose keys are their indices.
pub(super) fn labels(names: &Value) -> Result<Vec<String>> {
    let count = names.as_object().map(|names| names.len()).or(names.as_array().map(Vec::len)).unwrap_or(0);
    let label = |index: usize| match names.get(index).or_else(|| names.get(index.to_string())) {
        Some(Value::String(name)) => Ok(name.clone()),
        Some(number) if number.is_i64() => Ok(number.as_i64().unwrap_or(0).to_string()),
        _ => bail!(InvalidModel, "its {count} labels have none for class {index}"),
    };
    (0..count).map(label).collect()
}

/// A whole number that can be a picture's side.
pub(super) fn side(value: &Value) -> Option<u32> {
    value.as_u64().filter(|side| (1..=1 << 16).contains(side)).map(|side| side as u32)
}

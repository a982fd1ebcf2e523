//! The attributes that each operator accepts. An unknown one is refused, since ignoring it could give a wrong result.

use std::sync::LazyLock;

use super::{NAME_BYTES, Node, Operator};
use crate::base::error::{Result, abridged, bail};

/// The opset that stands for an operator's latest definition.
pub(crate) const NEWEST_OPSET: i64 = i64::MAX;

/// An operator's attributes from one opset on.
struct Schema {
    domain: &'static str,
    operator: &'static str,
    since: i64,
    attributes: Vec<&'static str>,
}

/// An operator's older schemas come first.
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let mut schemas = Vec::new();
    for line in include_str!("attributes.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split(' ');
        let (Some(name), Some(Ok(since))) = (words.next(), words.next().map(str::parse)) else { continue };
        let (domain, operator) = name.rsplit_once('.').unwrap_or(("", name));
        schemas.push(Schema { domain, operator, since, attributes: words.collect() });
    }
    schemas
});

/// The attributes of an operator at an opset, if it has a schema. Before its first version, it has those of the first.
pub(crate) fn attributes_of(domain: &str, operator: &str, opset: i64) -> Option<&'static [&'static str]> {
    let mut schemas = SCHEMAS.iter().filter(|schema| (schema.domain, schema.operator) == (domain, operator));
    let first = schemas.next()?;
    Some(&schemas.rfind(|schema| schema.since <= opset).unwrap_or(first).attributes)
}

impl Node {
    /// Refuses an attribute that the operator does not have at this opset, unless the operator is one of `custom`.
    pub fn check_attributes(&self, opset: i64, custom: &[Operator]) -> Result<()> {
        let Self { domain, operator, .. } = self;
        if self.attributes.is_empty() || custom.iter().any(|custom| custom.is_named(domain, operator)) {
            return Ok(());
        }
        let Some(known) = attributes_of(domain, operator, opset) else { return Ok(()) };
        // ONNX leaves the names that begin with two underscores to tools, for their own notes.
        let is_unknown = |name: &&String| !known.contains(&name.as_str()) && !name.starts_with("__");
        let Some(name) = self.attributes.keys().find(is_unknown) else { return Ok(()) };

        let name = abridged(name, NAME_BYTES);
        let version = if domain.is_empty() && opset != NEWEST_OPSET { format!(" at opset {opset}") } else { "".into() };
        let others = if known.is_empty() { "none".into() } else { known.join(", ") };
        bail!(InvalidModel, "the operator has no attribute {name:?}{version}; it has {others}")
    }
}

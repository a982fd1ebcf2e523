//! Einsum, as one batched matrix product for each pair of operands.

use super::matmul::product;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::MAX_RANK;
use crate::ir::{Ir, MUL, Reduction, Value, broadcast_shape, strides};

pub(super) const OPERATORS: &[Operator] = &[op("Einsum", einsum)];

/// The operands are limited because planning is quadratic: each product looks at the labels of all later operands.
const MAX_OPERANDS: usize = 64;

/// A letter, or for an axis under an ellipsis, a number below `MAX_RANK` that counts from the ellipsis's end.
type Label = u8;

/// A tensor with a label for each axis.
struct Term {
    value: Value,
    labels: Vec<Label>,
}

/// The labels of one subscript, whose ellipsis stands for `hidden` axes.
fn labels(subscript: &str, hidden: usize) -> Result<Vec<Label>> {
    let (before, after, hidden) = subscript.split_once("...").map_or((subscript, "", 0), |(a, b)| (a, b, hidden));
    let is_valid = before.bytes().chain(after.bytes()).all(|letter| letter.is_ascii_alphabetic());
    ensure!(is_valid, "subscript {subscript:?} is not valid");
    Ok(before.bytes().chain((0..hidden as u8).rev()).chain(after.bytes()).collect())
}

fn distinct(labels: &[Label]) -> Vec<Label> {
    (0..labels.len()).filter(|&i| !labels[..i].contains(&labels[i])).map(|i| labels[i]).collect()
}

impl Term {
    fn extent(&self, label: Label) -> usize {
        self.labels.iter().position(|&own| own == label).map_or(1, |axis| self.value.shape()[axis])
    }

    /// With the given axes in the given order. A repeated label gives a diagonal, and a new one an extent of 1.
    fn arranged(&self, ir: &mut Ir, labels: &[Label]) -> Result<Self> {
        let (shape, mut steps) = (self.value.shape(), Vec::new());
        for &label in labels {
            let axes = (0..shape.len()).filter(|&axis| self.labels[axis] == label);
            ensure!(axes.clone().all(|axis| shape[axis] == self.extent(label)), "{shape:?} has no diagonal");
            steps.push((self.extent(label), axes.map(|axis| strides(shape)[axis] as isize).sum()));
        }
        let shape: Vec<_> = steps.iter().map(|step| step.0).collect();
        Ok(Self { value: ir.strided(self.value, 0, &steps, &shape)?, labels: labels.to_vec() })
    }

    /// Sums over the labels that are not needed.
    fn keeping(&self, ir: &mut Ir, needed: &[Label]) -> Result<Self> {
        let Self { value, labels } = self.arranged(ir, &distinct(&self.labels))?;
        let axes: Vec<_> = (0..labels.len()).filter(|&axis| !needed.contains(&labels[axis])).collect();
        let kept: Vec<_> = labels.iter().copied().filter(|label| needed.contains(label)).collect();
        Self { value: ir.reduce(Reduction::Sum, value, &axes)?, labels }.arranged(ir, &kept)
    }
}

/// The product of two terms, summed over the labels that are not needed.
fn contract(ir: &mut Ir, a: &Term, b: &Term, needed: &[Label]) -> Result<Term> {
    super::logic::check_same_type(a.value, b.value)?;
    let (a, b) = (a.keeping(ir, &[needed, &b.labels].concat())?, b.keeping(ir, &[needed, &a.labels].concat())?);
    let (shared, rows): (Vec<Label>, Vec<Label>) = a.labels.iter().partition(|label| b.labels.contains(label));
    let (batch, inner): (Vec<Label>, Vec<Label>) = shared.iter().partition(|label| needed.contains(label));
    let columns: Vec<_> = b.labels.iter().copied().filter(|label| !shared.contains(label)).collect();
    let labels = [&batch[..], &rows, &columns].concat();
    let of = |term: &Term, labels: &[Label]| labels.iter().map(|&label| term.extent(label)).collect::<Vec<_>>();
    if inner.is_empty() {
        let factors = [a.arranged(ir, &labels)?.value, b.arranged(ir, &labels)?.value];
        return Ok(Term { value: ir.map(MUL, &factors)?, labels });
    }
    let common = |labels: &[Label]| broadcast_shape(&[&of(&a, labels), &of(&b, labels)]);
    let mut matrix = |term: &Term, down: &[Label], across: &[Label]| {
        let groups = [common(&batch)?, common(down)?, common(across)?];
        let arranged = term.arranged(ir, &[&batch, down, across].concat())?;
        let full = ir.broadcast(arranged.value, &groups.concat())?;
        ir.reshape(full, &groups.map(|group| group.iter().product())[usize::from(batch.is_empty())..])
    };
    let (left, right) = (matrix(&a, &rows, &inner)?, matrix(&b, &inner, &columns)?);
    let value = product(ir, left, right, false)?;
    Ok(Term { value: ir.reshape(value, &common(&labels)?)?, labels })
}

fn einsum(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (equation, inputs) = (call.text("equation")?.unwrap_or_default().replace(' ', ""), call.all()?);
    if inputs.len() > MAX_OPERANDS {
        bail!(TooLarge, "there are {} inputs, and the limit is {MAX_OPERANDS}", inputs.len());
    }
    let (left, right) = equation.split_once("->").map_or((&equation[..], None), |(left, right)| (left, Some(right)));
    ensure!(left.split(',').count() == inputs.len(), "equation {equation:?} does not fit {} inputs", inputs.len());
    let mut terms = Vec::new();
    for (subscript, value) in left.split(',').zip(inputs) {
        let labels = labels(subscript, value.rank().saturating_sub(subscript.len().saturating_sub(3)))?;
        ensure!(labels.len() == value.rank(), "subscript {subscript:?} does not fit shape {:?}", value.shape());
        terms.push(Term { value, labels });
    }
    let all: Vec<Label> = terms.iter().flat_map(|term| term.labels.clone()).collect();
    let hidden = (0..MAX_RANK as u8).filter(|label| all.contains(label)).count();
    let once = (b'A'..=b'z').filter(|letter| all.iter().filter(|&label| label == letter).count() == 1);
    let result = match right {
        Some(subscript) => labels(subscript, hidden)?,
        None => labels("...", hidden)?.into_iter().chain(once).collect(),
    };
    let is_valid = result.len() <= MAX_RANK && distinct(&result) == result && result.iter().all(|l| all.contains(l));
    ensure!(is_valid, "the result of {equation:?} is not valid");

    let mut total = terms.remove(0);
    for (index, next) in terms.iter().enumerate() {
        let later = terms[index + 1..].iter().flat_map(|term| &term.labels);
        total = contract(ir, &total, next, &later.chain(&result).copied().collect::<Vec<_>>())?;
    }
    Ok(total.keeping(ir, &result)?.arranged(ir, &result)?.value)
}

//! Picks on the GPU the few anchors whose best class has a good score, so that only those are read back.
//!
//! A run gives one page of them, in the order of the anchors. If that page is full, the next run gives the next one.

use crate::base::error::Result;
use crate::base::template::glsl;
use crate::base::tensor::Tensor;
use crate::graph::Value;
use crate::tasks::shaders::{ShaderCall, TaskGraph, integer};
use crate::tasks::step::floats;

/// The anchors whose candidates are counted together.
const BLOCK: usize = 64;
/// A page has about this many numbers, and rows within the limits that follow.
const PAGE_NUMBERS: usize = 8192;
const PAGE_ROWS: [usize; 2] = [256, 1024];
/// A row begins with its anchor, its class and its score. The anchor is negative in the rows after the last candidate.
const HEADER: usize = 3;

/// Some numbers for each anchor, in a value of the shape `[1, columns, anchors]` or `[1, anchors, columns]`.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub value: Value,
    pub anchors: usize,
    pub columns: usize,
    pub has_anchors_last: bool,
}

impl Table {
    pub fn column_axis(&self) -> usize {
        if self.has_anchors_last { 1 } else { 2 }
    }

    pub fn part(&self, graph: &mut TaskGraph, columns: std::ops::Range<usize>) -> Result<Self> {
        Ok(Self { columns: columns.len(), value: graph.slice(self.value, self.column_axis(), columns)?, ..*self })
    }

    /// The steps from one anchor and from one column to the next, and the number of columns.
    fn layout(&self) -> [i64; 3] {
        let [anchor, column] = if self.has_anchors_last { [1, self.anchors] } else { [self.columns, 1] };
        [anchor, column, self.columns].map(|number| number as i64)
    }
}

/// Adds the input that says which page is wanted, and gives that page. Each row ends with its anchor's `details`.
pub(super) fn page(graph: &mut TaskGraph, scores: Table, details: Table, least: f32) -> Result<Value> {
    let (blocks, width) = (scores.anchors.div_ceil(BLOCK), HEADER + details.columns);
    let rows = (PAGE_NUMBERS / width).clamp(PAGE_ROWS[0], PAGE_ROWS[1]);
    let (skipped, axis) = (graph.input("skipped candidates", &[1]), graph.list(&[scores.column_axis() as i64])?);
    let best = graph.node("ReduceMax", &[scores.value, axis]);
    let uniforms = [("least", least.into()), ("anchors", integer(scores.anchors)), ("block", integer(BLOCK))];
    let counts = graph.shader(ShaderCall {
        template: glsl!("tasks/count_candidates.glsl"),
        inputs: &[("best", best)],
        uniforms: &uniforms,
        shape: Some(vec![blocks]),
        iterations: Some(BLOCK),
    });
    let anchors = graph.shader(ShaderCall {
        template: glsl!("tasks/find_candidates.glsl"),
        inputs: &[("best", best), ("counts", counts), ("skipped", skipped)],
        uniforms: &uniforms,
        shape: Some(vec![rows]),
        iterations: Some(blocks + BLOCK),
    });
    Ok(graph.shader(ShaderCall {
        template: glsl!("tasks/candidate_rows.glsl"),
        inputs: &[("anchors", anchors), ("scores", scores.value), ("details", details.value)],
        uniforms: &[("score_layout", scores.layout().into()), ("detail_layout", details.layout().into())],
        shape: Some(vec![rows, width]),
        iterations: Some(scores.columns),
    }))
}

/// Whether more candidates may follow this page.
pub(in crate::tasks) fn is_full(page: &Tensor) -> bool {
    rows(std::slice::from_ref(page)).count() == page.shape()[0]
}

pub(super) struct Candidate<'a> {
    pub anchor: usize,
    pub class: usize,
    pub score: f32,
    pub details: &'a [f32],
}

pub(super) fn rows(pages: &[Tensor]) -> impl Iterator<Item = Candidate<'_>> {
    let rows = pages.iter().flat_map(|page| floats(page).chunks(page.shape()[1])).filter(|row| row[0] >= 0.0);
    rows.map(|row| Candidate {
        anchor: row[0] as usize,
        class: row[1] as usize,
        score: row[2],
        details: &row[HEADER..],
    })
}

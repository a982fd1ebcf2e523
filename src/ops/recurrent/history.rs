//! The outputs of all steps in one tensor.
//!
//! Every eight outputs are concatenated as soon as they exist, then every eight of those results, and so on. This keeps
//! few textures alive at a time, and all the concatenations share one program, unlike those of a plain Concat.

use crate::base::error::Result;
use crate::base::template::glsl;
use crate::ir::{Function, Ir, Role, Value};

/// The operands of `join.glsl`.
const PARTS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

pub(super) struct History {
    /// How many of a state's channels are its output.
    hidden: usize,
    /// The tensors that are not yet concatenated. One of level `n` holds 8^n steps.
    levels: Vec<Vec<Value>>,
    states: Vec<Value>,
}

impl History {
    pub fn new(hidden: usize) -> Self {
        Self { hidden, levels: Vec::new(), states: Vec::new() }
    }

    /// Takes the next state, which is `[directions, channels, batch]`.
    pub fn push(&mut self, ir: &mut Ir, state: Value) -> Result<()> {
        self.states.push(state);
        let mut carried = state;
        for level in 0..self.levels.len() {
            self.levels[level].push(carried);
            if self.levels[level].len() < PARTS.len() {
                return Ok(());
            }
            let parts = std::mem::take(&mut self.levels[level]);
            carried = self.join(ir, &parts)?;
        }
        self.levels.push(vec![carried]);
        Ok(())
    }

    /// `[directions, hidden, steps * batch]`, after at least one step.
    pub fn finish(self, ir: &mut Ir) -> Result<Value> {
        let mut latest = Vec::new();
        for waiting in &self.levels {
            latest = [&waiting[..], &latest].concat();
            if latest.len() > 1 {
                latest = vec![self.join(ir, &latest)?];
            }
        }
        ir.slice(latest[0], 1, 0, self.hidden)
    }

    fn join(&self, ir: &mut Ir, parts: &[Value]) -> Result<Value> {
        // A shader with fewer textures would be another program, so recent states fill the unused operands, and are
        // never read.
        let spares = self.states.iter().rev().filter(|state| !parts.contains(state));
        let operands = parts.iter().chain(spares).chain(std::iter::repeat(&parts[0]));
        let mut join = Function::texel(Role::Heavy, glsl!("recurrent/join.glsl"));
        for (name, &operand) in PARTS.into_iter().zip(operands) {
            join = join.input(name, operand);
        }
        let (first, width) = (parts[0], parts.iter().map(|part| part.size().width).sum());
        let join = join.uniform("span", first.size().width);
        ir.apply_precisely(join, first.dtype, &[first.size().batch, self.hidden, width])
    }
}

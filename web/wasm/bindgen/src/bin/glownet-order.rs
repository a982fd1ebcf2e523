//! `glownet-order WASM` names each function of the module by its place in an order that puts similar functions side by
//! side, where gzip finds what they share. wasm-opt's `--reorder-functions-by-name` then moves them.

use std::collections::{HashMap, HashSet, VecDeque};
use wasm_encoder::{NameMap, NameSection, Section};
use wasmparser::{Parser, Payload, TypeRef};

/// The length of a phrase: a run of bytes that is worth a reference in gzip.
const PHRASE_BYTES: usize = 6;
/// Half of gzip's own window, since a reference to nearby bytes takes fewer bits.
const WINDOW_BYTES: usize = 16_000;
/// Added to a function's count of phrases, so that a tiny one does not win by a single match.
const SIZE_BIAS: usize = 20;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: glownet-order WASM")?;
    let mut module = std::fs::read(&path)?;
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(&module) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let mut names = NameMap::new();
    for (function, place) in (imported..).zip(places(&bodies)) {
        names.append(function, &format!("place{place:06}"));
    }
    let mut section = NameSection::new();
    section.functions(&names);
    section.append_to(&mut module);
    Ok(std::fs::write(path, module)?)
}

/// Each function's place. The next is always the one that has most in common with those just before it.
fn places(bodies: &[&[u8]]) -> Vec<usize> {
    let mut likeness = Likeness::new(bodies);
    let mut places = vec![0; bodies.len()];
    let mut waiting: Vec<usize> = (0..bodies.len()).collect();
    let (mut window, mut window_bytes) = (VecDeque::new(), 0);
    while let Some(best) = (0..waiting.len()).max_by_key(|&index| likeness.of(waiting[index])) {
        let function = waiting.remove(best);
        places[function] = bodies.len() - waiting.len();
        likeness.count(function, 1);
        window.push_back(function);
        window_bytes += bodies[function].len();
        while window_bytes > WINDOW_BYTES && window.len() > 1 {
            let Some(oldest) = window.pop_front() else { break };
            likeness.count(oldest, -1);
            window_bytes -= bodies[oldest].len();
        }
    }
    places
}

/// How much each function shares with the window. Scores are integers, so every build gives the same order.
struct Likeness<'a> {
    phrases: Vec<HashSet<&'a [u8]>>,
    users: HashMap<&'a [u8], Vec<usize>>,
    users_in_window: HashMap<&'a [u8], i64>,
    scores: Vec<i64>,
}

impl<'a> Likeness<'a> {
    fn new(bodies: &[&'a [u8]]) -> Self {
        let phrases: Vec<HashSet<_>> = bodies.iter().map(|body| body.windows(PHRASE_BYTES).collect()).collect();
        let mut users: HashMap<_, Vec<_>> = HashMap::new();
        for (function, phrases) in phrases.iter().enumerate() {
            phrases.iter().for_each(|&phrase| users.entry(phrase).or_default().push(function));
        }
        Likeness { phrases, users, users_in_window: HashMap::new(), scores: vec![0; bodies.len()] }
    }

    fn of(&self, function: usize) -> i64 {
        self.scores[function] / (self.phrases[function].len() + SIZE_BIAS) as i64
    }

    /// `change` is 1 when the function enters the window, and -1 when it leaves.
    fn count(&mut self, function: usize, change: i64) {
        for &phrase in &self.phrases[function] {
            let in_window = self.users_in_window.entry(phrase).or_default();
            let before = *in_window;
            *in_window += change;
            if before == 0 || *in_window == 0 {
                // A phrase that most functions have is in the window in any order, so the rare ones count for more.
                let users = &self.users[phrase];
                let weight = (1 << 30) / users.len() as i64;
                users.iter().for_each(|&user| self.scores[user] += change * weight);
            }
        }
    }
}

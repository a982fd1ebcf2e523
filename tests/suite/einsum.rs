//! Einsum against a naive reference.

use crate::support::*;

const LETTERS: &str = "bijk";
const EXTENTS: [usize; 4] = [2, 3, 5, 6];

/// `explicit` is the equation with no ellipsis, and with its result written out.
fn check_einsum(equation: &str, explicit: &str) {
    let pick = |subscript: &str, from: &[usize]| -> Vec<usize> {
        subscript.chars().map(|letter| from[LETTERS.find(letter).unwrap()]).collect()
    };
    let (subscripts, result) = explicit.split_once("->").unwrap();
    let inputs: Vec<_> = subscripts.split(',').zip(1..).map(|(one, seed)| random(&pick(one, &EXTENTS), seed)).collect();
    let used: Vec<_> = LETTERS.chars().zip(EXTENTS).map(|(l, n)| if explicit.contains(l) { n } else { 1 }).collect();
    let expected = tabulate(&pick(result, &EXTENTS), |place| {
        let term = |at: &[usize]| match pick(result, at) == place {
            true => subscripts.split(',').zip(&inputs).map(|(one, x)| element(x, &pick(one, at))).product(),
            false => 0.0,
        };
        tabulate(&used, term).iter().sum()
    });
    check_operator("Einsum", &inputs, &[], &[("equation", equation.into())], &pick(result, &EXTENTS), &expected, 1e-5);
}

#[test]
fn contracts_as_the_equation_says() {
    for equation in ["bij,bkj->kbi", "bii->b", "ij,k->kji", "bi,ij,jk->kb", "bijk,jk->", "bij,bij->bj"] {
        check_einsum(equation, equation);
    }
    check_einsum("kj, ji", "kj,ji->ik");
    check_einsum("...j,...jk->...k", "bij,ijk->bik");
}

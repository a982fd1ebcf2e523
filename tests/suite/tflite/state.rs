//! Recurrent layers, control flow and variables. Each case has several runs of one interpreter of LiteRT's.

use glownet::{Input, Limits, Network, Output};

use super::*;

#[test]
fn fused_lstms_match_litert() {
    for name in ["recurrent-lstm", "recurrent-bidirectional", "keras-lstm", "keras-lstm-int8"] {
        Case::load(name).check(&backends(), is_within_rounding);
    }
}

#[test]
fn rnns_match_litert() {
    Case::load("recurrent-rnn").check(&backends(), is_within_rounding);
}

#[test]
fn branches_and_loops_match_litert() {
    for name in ["control-counted", "control-data", "keras-gru"] {
        Case::load(name).check(&backends(), is_within_rounding);
    }
}

#[test]
fn variables_last_from_run_to_run() {
    for name in ["variables", "variables-host", "keras-stateful"] {
        Case::load(name).check(&backends(), is_within_rounding);
    }
}

#[test]
fn a_reset_gives_variables_their_first_values_again() {
    for name in ["variables", "variables-host", "keras-lstm"] {
        let Case { model, inputs, .. } = Case::load(name);
        for options in backends() {
            let mut network = Network::new(&device(), &model, options).unwrap();
            let first = network.run(&inputs).unwrap();
            assert_ne!(network.run(&inputs).unwrap(), first, "{name}");
            network.reset();
            assert_eq!(network.run(&inputs).unwrap(), first, "{name}");
        }
    }
}

#[test]
fn a_run_that_is_submitted_and_never_read_still_changes_the_variables() {
    for name in ["variables", "variables-host"] {
        let Case { model, inputs, later_runs, .. } = Case::load(name);
        let mut network = Network::new(&device(), &model, Options::default()).unwrap();
        let outputs = vec![Output::Tensor; model.info().outputs.len()];
        network.submit(&[Input::Tensor(&inputs[0])], &outputs).unwrap();
        for (actual, expected) in network.run(&later_runs[0].inputs).unwrap().iter().zip(&later_runs[0].outputs) {
            assert_close(actual, expected.shape(), &values(expected), 1e-5, name);
        }
    }
}

#[test]
fn a_loop_of_known_length_needs_no_host_and_a_plan_lists_no_variable() {
    for name in ["control-counted", "keras-gru", "keras-stateful", "recurrent-lstm", "variables"] {
        let Case { model, inputs, outputs, .. } = Case::load(name);
        let shapes: Vec<&[usize]> = inputs.iter().map(Tensor::shape).collect();
        let plan = model.plan(&shapes, &Options::default(), &Limits::minimum()).unwrap();
        assert!(!plan.passes.iter().any(|pass| pass.contains("on the host")), "{name}: {:#?}", plan.passes);
        assert_eq!(plan.output_shapes, outputs.iter().map(Tensor::shape).collect::<Vec<_>>(), "{name}");
    }
}

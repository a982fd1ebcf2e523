//! Models with a step on the host: what is transferred for it, and what later runs still allocate or compile.

use glownet::{Error, Input, Output, glow};

use super::host::Host;
use super::textures::on_each_backend;
use super::{assert_near, interleaved, spy};
use crate::stored::case;

#[test]
fn a_model_draws_after_a_branch_and_reads_back_only_the_condition() {
    let (host, case) = (Host::new(), case("data-if-on-data"));
    let [from, to] = [(); 2].map(|()| host.picture(glow::RGBA32F, 8, 6, &[0.0; 8 * 6 * 4]));
    on_each_backend(&host, &case.model, |network, options| {
        for (index, example) in case.examples.iter().enumerate() {
            let frame = host.picture(glow::RGBA32F, 8, 6, &interleaved(&example.inputs[0]));
            let calls = spy::during(|| network.render(&frame.source(), &to.target()).unwrap());
            assert_near(&host.read(&to), &interleaved(&example.outputs[0]), 1e-5, options);
            assert_eq!(calls.count(&["glReadPixels"]), 1, "{calls:?}");
            // By now both branches have run.
            assert!(index < 2 || (calls.made(), calls.compiles()) == (0, 0), "{calls:?}");
        }
        let cutout = Output::Image(to.target().paint(glownet::Paint::Cutout(glownet::Backdrop::Transparent)));
        let refusal = network.submit(&[Input::Image(from.source())], &[cutout]);
        assert!(matches!(refusal, Err(Error::Unsupported(_))), "{refusal:?}");
    });
}

#[test]
fn a_loop_keeps_its_programs_and_its_textures() {
    let (host, case) = (Host::new(), case("loop-until-small"));
    on_each_backend(&host, &case.model, |network, _| {
        let inputs = &case.examples[0].inputs;
        network.run(inputs).unwrap();
        let calls = spy::during(|| drop(network.run(inputs).unwrap()));
        assert!(calls.reads() > 2, "{calls:?}");
        assert_eq!((calls.compiles(), calls.allocations()), (0, 0), "{calls:?}");
    });
}

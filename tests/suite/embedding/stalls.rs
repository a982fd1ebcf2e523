//! The ways to keep a frame from waiting.

use std::sync::mpsc::channel;

use glownet::glow::{self, HasContext};
use glownet::{Input, Network, Options, Output};

use super::host::{Host, new_context, noise};
use super::{planar, spy, style_model};

#[test]
fn preparing_never_waits_for_the_compiler_and_leaves_the_first_frame_nothing_to_make() {
    let host = Host::new();
    let picture = host.blank(glow::RGBA8, 12, 8);
    let (inputs, outputs) = ([Input::Image(picture.source())], [Output::Image(picture.target())]);
    let can_tell = host.gl.supported_extensions().iter().any(|name| name.ends_with("_parallel_shader_compile"));
    for options in host.backends() {
        let mut network = Network::new(&host.device, &style_model(), options).unwrap();
        spy::BUSY.set(true);
        let calls = spy::during(|| assert_eq!(network.prepare_with(&inputs, &outputs).unwrap(), !can_tell));
        assert!(calls.compiles() > 0 && calls.waits() == 0, "{calls:?}");
        spy::BUSY.set(false);
        while !network.prepare_with(&inputs, &outputs).unwrap() {
            std::thread::yield_now();
        }
        let calls = spy::during(|| network.submit(&inputs, &outputs).unwrap());
        assert_eq!([calls.made(), calls.compiles()], [0, 0]);
    }
}

#[test]
fn polling_does_not_wait_for_the_gpu() {
    let (host, inputs) = (Host::new(), [planar(&noise(12, 8, 1), 12, 8)]);
    for options in host.backends() {
        let mut network = Network::new(&host.device, &style_model(), options).unwrap();
        let expected = network.run(&inputs).unwrap();
        spy::BUSY.set(true);
        let calls = spy::during(|| {
            network.begin(&inputs).unwrap();
            (0..3).for_each(|_| assert_eq!(network.poll(), Ok(None)));
        });
        spy::BUSY.set(false);
        assert_eq!([calls.waits(), calls.count(&["glFenceSync"])], [0, 1]);
        host.device.finish().unwrap();
        assert_eq!(network.poll(), Ok(Some(expected)));
    }
}

#[test]
fn a_run_spread_over_frames_needs_its_source_only_at_first_and_draws_only_at_last() {
    let (host, pixels) = (Host::new(), noise(12, 8, 1));
    for options in host.backends() {
        let [mut network, mut other] =
            [(); 2].map(|()| Network::new(&host.device, &style_model(), options.clone()).unwrap());
        let from = host.picture(glow::RGBA8, 12, 8, &pixels);
        let [to, whole, scratch] = [(); 3].map(|()| host.blank(glow::RGBA8, 12, 8));
        other.render(&from.source(), &whole.target()).unwrap();

        network.begin_with(&[Input::Image(from.source())], &[Output::Image(to.target())]).unwrap();
        unsafe { host.gl.delete_texture(from.texture) };
        let mut progress = network.step(0).unwrap();
        assert!(progress.total - progress.done > 3);
        while progress.done < progress.total {
            assert!(host.read(&to).iter().all(|&value| value == 0.0));
            other.render(&scratch.source(), &scratch.target()).unwrap();
            let before = std::mem::replace(&mut progress, network.step(2).unwrap());
            assert_eq!(progress.done, (before.done + 2).min(progress.total));
        }
        assert_eq!(host.read(&to), host.read(&whole));
    }
}

/// A fence that may go to another thread, whose context shares objects with the one that made it.
struct SharedFence(glow::Fence);

unsafe impl Send for SharedFence {}

impl SharedFence {
    fn after_work_so_far(gl: &glow::Context) -> Self {
        let fence = unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }.unwrap();
        // Another context would wait for ever for a fence that is still in this one's queue.
        unsafe { gl.flush() };
        Self(fence)
    }

    /// Makes the GPU wait, and not the thread.
    fn before_further_work(self, gl: &glow::Context) {
        unsafe { gl.wait_sync(self.0, 0, glow::TIMEOUT_IGNORED) };
        unsafe { gl.delete_sync(self.0) };
    }
}

/// The recipe of docs/embedding.md.
#[test]
fn a_worker_thread_on_a_shared_context_hands_over_with_fences() {
    let (host, model) = (Host::new(), style_model());
    let (frames, frames_to_style) = channel();
    let (results, styled_frames) = channel();
    let (shared, workers_model) = (new_context(Some(&host.context)), model.clone());
    let worker = std::thread::spawn(move || {
        let worker = Host::on(shared);
        worker.device.set_state_saving(false);
        let mut network = Network::new(&worker.device, &workers_model, Options::default()).unwrap();
        for (source, target, drawn) in frames_to_style {
            SharedFence::before_further_work(drawn, &worker.gl);
            network.render(&source, &target).unwrap();
            results.send(SharedFence::after_work_so_far(&worker.gl)).unwrap();
        }
    });

    let mut here = Network::new(&host.device, &model, Options::default()).unwrap();
    let [to, expected] = [(); 2].map(|()| host.blank(glow::RGBA8, 12, 8));
    for seed in 0..5 {
        let from = host.picture(glow::RGBA8, 12, 8, &noise(12, 8, seed));
        frames.send((from.source(), to.target(), SharedFence::after_work_so_far(&host.gl))).unwrap();
        styled_frames.recv().unwrap().before_further_work(&host.gl);
        here.render(&from.source(), &expected.target()).unwrap();
        assert_eq!(host.read(&to), host.read(&expected));
    }
    drop(frames);
    worker.join().unwrap();
}

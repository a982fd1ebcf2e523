//! What glownet's C, Java and Python bindings share. It uses glownet's public API alone.

mod device;
mod input;
mod logging;
mod mapping;
mod network;
mod port;
mod predictor;
mod tensor;

pub use device::{headless_device, self_test};
pub use input::{FrameInput, Source};
pub use logging::{LogSink, set_log_sink};
pub use mapping::MappingMatrices;
pub use network::{HostNetwork, Run};
pub use port::{extents, quantisation};
pub use predictor::{PredictorSource, frame_time};
pub use tensor::OutputTensor;

//! The other messages of our own schema. Their types are generated from `schema/statwire.xml`.

use alloc::string::String;

use super::owned::owned_message;
use super::{Origin, STATS_LISTENER};
pub use crate::messages::native::layer_profile::layers::LayerTiming;
pub use crate::messages::native::layer_profile::signals::Signal;
pub use crate::messages::native::metrics::non_finite::NonFinite;
pub use crate::messages::native::metrics::scalars::Scalar;
pub use crate::messages::native::op_profile::ops::OpTiming;
pub use crate::messages::native::transfer_profile::transfers::Transfers;
pub use crate::messages::native::types::{Direction, Phase, TensorRole};

/// Names a message and its view, and gives them the methods that all of ours have.
macro_rules! messages {
    ($($module:ident: $owned:ident, $view:ident;)*) => {$(
        pub use crate::messages::native::$module::{$owned, View as $view};

        impl $owned {
            /// An empty message with the usual type id.
            pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {
                let (session_id, worker_id) = (session_id.into(), worker_id.into());
                Self { session_id, type_id: STATS_LISTENER.into(), worker_id, ..Self::default() }
            }
        }

        owned_message!(@origin $owned);
        owned_message!(@encode $owned);

        impl<'a> $view<'a> {
            /// Who wrote the message, and when.
            pub fn origin(&self) -> Origin<'a> {
                Origin::of(self.session_id(), self.type_id(), self.worker_id(), self.timestamp_ms())
            }

            pub(super) fn copy_into(&self, message: &mut $owned) {
                message.copy_from(*self);
            }
        }
    )*};
}

messages! {
    metrics: Metrics, MetricsView;
    op_profile: OpProfile, OpProfileView;
    layer_profile: LayerProfile, LayerProfileView;
    transfer_profile: TransferProfile, TransferProfileView;
    run_start: RunStart, RunStartView;
    run_end: RunEnd, RunEndView;
    tensor_details: TensorDetails, TensorDetailsView;
}

impl Transfers {
    /// The total bytes divided by the total time, or `None` if that time is 0.
    pub fn bytes_per_second(&self) -> Option<f64> {
        (self.duration_ns > 0).then(|| self.bytes as f64 * 1e9 / self.duration_ns as f64)
    }
}

//! A run's settings, as TensorBoard's HParams tab reads them.

use std::collections::BTreeMap;

use prost::Message;

use super::event::{Metadata, PluginData, SummaryValue, Tensor};
use crate::report::StaticInfoView;

#[derive(Message)]
struct Content {
    #[prost(message, optional, tag = "3")]
    start: Option<SessionStart>,
}

#[derive(Message)]
struct SessionStart {
    #[prost(btree_map = "string, message", tag = "1")]
    settings: BTreeMap<String, Setting>,
    /// Runs with the same name are shown as one.
    #[prost(string, tag = "4")]
    group: String,
    #[prost(double, tag = "5")]
    time_secs: f64,
}

#[derive(PartialEq, Message)]
struct Setting {
    #[prost(double, optional, tag = "2")]
    number: Option<f64>,
    #[prost(string, optional, tag = "3")]
    text: Option<String>,
}

/// `None` without settings. Numbers stay numbers, so that the tab can sort and plot them.
pub fn encode(info: &StaticInfoView<'_>) -> Option<Vec<u8>> {
    let setting = |text: &str| {
        // A seed or a hash may have more digits than a double.
        let number = text.parse().ok().filter(|number: &f64| number.abs() < 2_f64.powi(53));
        Setting { number, text: number.is_none().then(|| text.into()) }
    };
    let settings: BTreeMap<_, _> =
        info.software()?.environment.map(|(name, text)| (name.into(), setting(text))).collect();
    let (group, time_secs) = (info.origin().session_id.into(), info.origin().timestamp_ms as f64 / 1000.0);
    (!settings.is_empty())
        .then(|| Content { start: Some(SessionStart { settings, group, time_secs }) }.encode_to_vec())
}

pub fn value(content: Vec<u8>) -> SummaryValue {
    SummaryValue {
        tag: "_hparams_/session_start_info".into(),
        tensor: Some(Tensor::null()),
        metadata: Some(Metadata { plugin: Some(PluginData { name: "hparams".into(), content }) }),
        ..SummaryValue::default()
    }
}

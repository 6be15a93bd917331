//! A run's settings, as TensorBoard's HParams tab reads them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use prost::Message;

use super::event::{Metadata, PluginData, SummaryValue, Tensor};
use super::folder::Labels;
use crate::analysis::Run;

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

/// The content for each session that has settings. A setting stays a number, so that the tab can plot it, unless
/// it is text in any run: the tab can neither sort nor filter a mixture.
pub fn encode<'r>(runs: &'r [Run], labels: &Labels) -> HashMap<&'r str, Vec<u8>> {
    // A seed or a hash may have more digits than a double.
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.abs() < 2_f64.powi(53));
    let all = runs.iter().flat_map(|run| &run.settings);
    let texts = BTreeSet::from_iter(all.filter(|(_, text)| number(text).is_none()).map(|(name, _)| name));
    let setting = |(name, text): (&String, &String)| {
        let number = number(text).filter(|_| !texts.contains(name));
        (name.clone(), Setting { number, text: number.is_none().then(|| text.clone()) })
    };
    let content = |run: &Run| {
        let settings = run.settings.iter().map(setting).collect();
        let group = labels.of(&run.session_id).into();
        let time_secs = run.timestamps_ms.map_or(0.0, |time| time.min as f64 / 1000.0);
        Content { start: Some(SessionStart { settings, group, time_secs }) }.encode_to_vec()
    };
    runs.iter().filter(|run| !run.settings.is_empty()).map(|run| (&*run.session_id, content(run))).collect()
}

pub fn value(content: Vec<u8>) -> SummaryValue {
    SummaryValue {
        tag: "_hparams_/session_start_info".into(),
        tensor: Some(Tensor::null()),
        metadata: Some(Metadata { plugin: Some(PluginData { name: "hparams".into(), content }) }),
        ..SummaryValue::default()
    }
}

//! The learning rate, updater and layers in the configuration of a DL4J model.

use std::collections::HashSet;

use serde_json::Value;

/// A tree of JSON takes many times the memory of its text. ResNet-50's has under 300 kB.
const MAX_LEN: usize = 4 << 20;

pub struct Config {
    /// In the order that they run.
    pub layers: Vec<Layer>,
}

pub struct Layer {
    pub name: String,
    kind: Option<String>,
    updater: Option<String>,
    rate: Option<String>,
}

impl Config {
    pub fn parse(json: &str) -> Option<Self> {
        let config: Value = serde_json::from_str(Some(json).filter(|it| it.len() <= MAX_LEN)?).ok()?;
        let layers = match config.get("confs") {
            Some(stack) => {
                stack.as_array()?.iter().zip(0..).map(|(it, index)| layer(&format!("{index}"), it)).collect()
            }
            None => {
                let vertices = config.get("vertices")?;
                graph_order(&config)?
                    .into_iter()
                    .map(|name| layer(name, vertices.get(name).unwrap_or(&Value::Null)))
                    .collect()
            }
        };
        Some(Self { layers })
    }

    /// Where layers differ, a setting lists each value once.
    pub fn settings(&self) -> impl Iterator<Item = (String, String)> {
        let distinct = |of: fn(&Layer) -> Option<&str>| {
            let mut seen = HashSet::new();
            Vec::from_iter(self.layers.iter().filter_map(of).filter(|&it| seen.insert(it))).join(", ")
        };
        let layers = self.layers.iter().filter_map(|it| Some(format!("{} ({})", it.name, it.kind.as_ref()?)));
        let all = [
            ("learning_rate", distinct(|it| it.rate.as_deref())),
            ("updater", distinct(|it| it.updater.as_deref())),
            ("layers", Vec::from_iter(layers).join(", ")),
        ];
        all.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.into(), value))
    }
}

/// The first value of that key, at any depth, that is not null.
fn find<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    let members = value.as_object()?;
    members.get(key).filter(|it| !it.is_null()).or_else(|| members.values().find_map(|it| find(it, key)))
}

fn layer(name: &str, config: &Value) -> Layer {
    // Before 1.0, an object's only key is its class.
    let class = |it: &Value| {
        let name = it
            .get("@class")
            .unwrap_or(it)
            .as_str()
            .or(it.as_object().and_then(|it| Some(&**it.keys().next()?)));
        name?.rsplit('.').next().map(String::from)
    };
    let updater = ["iupdater", "iUpdater", "updater"].into_iter().find_map(|key| find(config, key));
    let rate = updater.and_then(|it| it.get("learningRate")).or(find(config, "learningRate"));
    Layer {
        name: name.into(),
        kind: find(config, "layer").and_then(class),
        updater: updater.and_then(class),
        rate: rate.filter(|it| it.is_number()).map(Value::to_string),
    }
}

/// Each vertex after its inputs.
fn graph_order(config: &Value) -> Option<Vec<&str>> {
    let inputs = config.get("vertexInputs")?.as_object()?;
    let outputs = config.get("networkOutputs")?.as_array()?.iter().rev().filter_map(Value::as_str);
    let mut waiting = Vec::from_iter(outputs.map(|name| (name, false)));
    let mut seen = HashSet::new();
    let mut order = Vec::new();
    while let Some((name, has_inputs)) = waiting.pop() {
        if has_inputs {
            order.push(name);
        } else if seen.insert(name) {
            let own = inputs.get(name).and_then(Value::as_array).into_iter().flatten().rev();
            waiting.push((name, true));
            waiting.extend(own.filter_map(Value::as_str).map(|name| (name, false)));
        }
    }
    Some(order)
}

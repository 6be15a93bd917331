//! Messages for property tests. A failure shrinks to a small one.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
use serde_json::{Value, json};
use statwire::report::*;

/// Empty, ASCII, multi-byte, and long enough for a length prefix that is not ASCII.
fn text() -> BoxedStrategy<String> {
    let pieces = select(&["a", "0_W", "-", "é", "畳", "🚀", "\"\n\\", "\0"][..]);
    let repeats = prop_oneof![15 => Just(1), 1 => Just(60)];
    (vec(pieces, 0..=3), repeats).prop_map(|(pieces, repeats)| pieces.concat().repeat(repeats)).boxed()
}

fn float() -> BoxedStrategy<f64> {
    prop_oneof![60 => any::<f64>(), 1 => select(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN][..])].boxed()
}

fn stats() -> BoxedStrategy<Stats> {
    let histogram = (float(), float(), vec(any::<u32>(), 0..=24))
        .prop_map(|(min, max, counts)| Histogram::new(min, max, counts));
    let summary = || weighted(0.85, float());
    let parts = (summary(), summary(), summary(), weighted(0.85, histogram));
    parts
        .prop_map(|(mean, stdev, mean_magnitude, histogram)| Stats { mean, stdev, mean_magnitude, histogram })
        .boxed()
}

/// A strategy for a struct, from one for each field.
macro_rules! fields {
    ($type:ident { $($field:ident: $strategy:expr),* $(,)? } $($rest:expr)?) => {
        ($($strategy,)*).prop_map(|($($field,)*)| $type { $($field,)* $(..$rest)? }).boxed()
    };
}

pub fn report() -> BoxedStrategy<StatsReport> {
    let param = fields!(Param {
        name: text(),
        learning_rate: any::<f32>().prop_map(Some),
        parameters: stats(),
        gradients: stats(),
        updates: stats()
    });
    // A message has a learning rate for every parameter or for none.
    let params = (vec(param, 0..=5), any::<bool>()).prop_map(|(mut params, has_rates)| {
        params.iter_mut().for_each(|param| param.learning_rate = param.learning_rate.filter(|_| has_rates));
        params
    });
    let (long, int, devices) = (any::<i64>, any::<i32>, || vec(any::<i64>(), 0..=3));
    let memory = fields!(Memory {
        heap_current: long(),
        heap_max: long(),
        off_heap_current: long(),
        off_heap_max: long(),
        device_current: devices(),
        device_max: devices(),
    });
    let performance = fields!(Performance {
        runtime_ms: long(),
        examples: long(),
        minibatches: long(),
        examples_per_second: any::<f32>(),
        minibatches_per_second: any::<f32>(),
    });
    let report = fields!(StatsReport {
        iteration: int(), delta_time_ms: int(), collection_ms: int(), score: weighted(0.75, float()),
        memory: weighted(0.75, memory), performance: weighted(0.75, performance),
        gc: vec(fields!(Gc { name: text(), count: int(), time_ms: int() }), 0..=3),
        params: params, layers: vec(fields!(Layer { name: text(), activations: stats() }), 0..=4),
        metadata: weighted(0.5, fields!(Metadata { class: text(), items: vec(vec(any::<u8>(), 0..=9), 0..=3) })),
    } StatsReport::default());
    with_origin(report, StatsReport::set_origin)
}

fn with_origin<T: std::fmt::Debug + 'static>(
    message: BoxedStrategy<T>,
    set: fn(&mut T, Origin<'_>),
) -> BoxedStrategy<T> {
    let apply =
        move |(mut message, [session_id, type_id, worker_id], timestamp_ms): (T, [String; 3], i64)| {
            set(
                &mut message,
                Origin { session_id: &session_id, type_id: &type_id, worker_id: &worker_id, timestamp_ms },
            );
            message
        };
    (message, [text(), text(), text()], any::<i64>()).prop_map(apply).boxed()
}

fn static_info() -> BoxedStrategy<Message> {
    let environment = vec(text(), 0..=3)
        .prop_map(|values| ["z", "größe", ""].map(String::from).into_iter().zip(values).collect());
    let software = fields!(Software {
        arch: text(),
        os: text(),
        runtime_name: text(),
        runtime_version: text(),
        runtime_spec_version: text(),
        backend: text(),
        data_type: text(),
        host: text(),
        runtime_uid: text(),
        environment: environment,
    });
    let devices = vec(fields!(Device { memory_max: any::<i64>(), description: text() }), 0..=3);
    let hardware = fields!(Hardware {
        processors: any::<u16>(),
        heap_max: any::<i64>(),
        off_heap_max: any::<i64>(),
        uid: text(),
        devices: devices,
    });
    let model = fields!(Model {
        class: text(),
        config_json: text(),
        param_names: vec(text(), 0..=4),
        layer_count: any::<i32>(),
        param_count: any::<i64>(),
    });
    let info = fields!(StaticInfo {
        software: weighted(0.75, software), hardware: weighted(0.75, hardware), model: weighted(0.75, model),
    } StaticInfo::default());
    info.prop_map_into().boxed()
}

fn storage_metadata() -> BoxedStrategy<Message> {
    let metadata = fields!(StorageMetadata { init_class: text(), update_class: text(), extra: vec(any::<u8>(), 0..=9) } StorageMetadata::default());
    metadata.prop_map_into().boxed()
}

fn snake_case(name: &str) -> String {
    let parts = name
        .replace("ID", "Id")
        .chars()
        .map(|c| if c.is_ascii_uppercase() { format!("_{c}") } else { c.into() })
        .collect::<String>();
    parts.trim_start_matches('_').to_lowercase()
}

/// The JSON of a message or an entry of our own schema, so that a new field is tested unasked.
fn object(node: roxmltree::Node<'_, '_>) -> BoxedStrategy<Value> {
    let member = |child: roxmltree::Node<'_, '_>| {
        let is_optional =
            child.attribute("presence") == Some("optional") || child.has_attribute("sinceVersion");
        let value = match (child.tag_name().name(), child.attribute("type").unwrap_or_default()) {
            ("group", _) if node.has_tag_name("group") => vec(any::<u64>(), 0..=4).prop_map_into().boxed(),
            ("group", _) => vec(object(child), 0..=4).prop_map_into().boxed(),
            ("data", _) => text().prop_map_into().boxed(),
            (_, "double") if is_optional => any::<f64>().prop_map_into().boxed(),
            (_, "double") => {
                float().prop_map(|value| if value.is_finite() { json!(value) } else { json!("NaN") }).boxed()
            }
            (_, "int64") => (-i64::MAX..=i64::MAX).prop_map_into().boxed(),
            (_, "uint64") => (0..u64::MAX).prop_map_into().boxed(),
            (_, "uint32") => (0..u32::MAX).prop_map_into().boxed(),
            // Small numbers, and enums with a value or two that they do not have.
            _ => (0..=5).prop_map_into().boxed(),
        };
        let key = snake_case(child.attribute("name").unwrap());
        let value = if is_optional { prop_oneof![1 => Just(Value::Null), 3 => value].boxed() } else { value };
        value.prop_map(move |value| (key.clone(), value))
    };
    let members: Vec<_> = node.children().filter(roxmltree::Node::is_element).map(member).collect();
    members.prop_map(|members| members.into_iter().collect()).boxed()
}

/// From the fuzzer's generator, so that a new field of the schema is tested unasked.
pub fn step() -> BoxedStrategy<StepReport> {
    let draw = |(seed, score): (Vec<u8>, _)| {
        let mut step: StepReport = arbitrary::Unstructured::new(&seed).arbitrary().unwrap();
        step.score = score;
        step
    };
    (vec(any::<u8>(), 0..2500), weighted(0.75, float())).prop_map(draw).boxed()
}

pub fn message() -> BoxedStrategy<Message> {
    let schema = roxmltree::Document::parse(include_str!("../../schema/statwire.xml")).unwrap();
    let of_kind = |kind: &'static Kind| match kind {
        Kind::Update => report().prop_map_into().boxed(),
        Kind::Step => step().prop_map_into().boxed(),
        Kind::StaticInfo => with_origin(static_info(), Message::set_origin),
        Kind::StorageMetadata => with_origin(storage_metadata(), Message::set_origin),
        _ => {
            let mut nodes = schema.root_element().children();
            let node =
                nodes.find(|node| node.attribute("name").is_some_and(|name| snake_case(name) == kind.name()));
            let read = move |mut json: Value| {
                json["kind"] = kind.name().into();
                serde_json::from_value(json).unwrap()
            };
            object(node.unwrap()).prop_map(read).boxed()
        }
    };
    Union::new(Kind::ALL.iter().map(of_kind)).boxed()
}

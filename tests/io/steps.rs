//! Steps from DL4J's updates and from the three messages of format versions 1 and 2.

use statwire::io::{Error, Framing, Writer};
use statwire::report::*;
use statwire::{Input, Message};

use crate::support::{vector, vectors};

fn input(messages: impl IntoIterator<Item = Message>) -> Input {
    let mut writer = Writer::new(Vec::new(), Framing::Log);
    messages.into_iter().for_each(|message| writer.write(&message).unwrap());
    Input::from_stream(std::io::Cursor::new(writer.into_inner().unwrap()), Default::default()).unwrap()
}

/// As a recorder of format version 2 wrote a gradient with 998 NaN in 1,000.
fn parts(worker: &str, iteration: i32) -> [Message; 3] {
    let origin = format!(r#""worker_id":"{worker}","iteration":{iteration},"timestamp_ms":9"#);
    [
        r#""kind":"tensor_details","norms":[{"tensor":"gradients","l2_norm":5}],"tensors":[{"name":"w","tensor":"gradients",
            "count":2,"nan":998,"l2_norm":5,"min":3,"max":4,"f16_underflow":0,"f16_overflow":0,"first_exponent":1,
            "positive":[1,1],"negative":[0,0]}]"#,
        r#""kind":"update","score":0.5,"params":[{"name":"w","gradients":{"mean":3.5,"histogram":{"min":3,"max":4,"counts":[1,1]}}}]"#,
        r#""kind":"metrics","epoch":2,"scalars":[{"name":"a","value":1}],"non_finite":[{"name":"w","tensor":"gradients","nan":998}]"#,
    ]
    .map(|members| serde_json::from_str(&format!("{{{origin},{members}}}")).unwrap())
}

#[test]
fn the_three_messages_of_interleaved_workers_become_one_step_each_in_order() {
    let ([a, b, c], [d, e, f]) = (parts("0", 1), parts("1", 1));
    let messages =
        [a, d, e, f, StaticInfo::new("default", "0").into(), b, c].into_iter().chain(parts("0", 2));
    let steps = Vec::from_iter(input(messages).steps().map(Result::unwrap));
    assert!(steps.iter().map(|step| (&*step.worker_id, step.iteration)).eq([("0", 1), ("1", 1), ("0", 2)]));
    for step in steps {
        assert_eq!(
            (step.score, step.epoch, step.scalars.get("a"), step.writer),
            (Some(0.5), Some(2), Some(1.0), None)
        );
        let [tensor] = Vec::from_iter(step.tensors.iter())[..] else { panic!("{step:?}") };
        assert_eq!(
            (tensor.count(), tensor.nan(), tensor.mean(), tensor.l2_norm()),
            (Some(2), Some(998), Some(3.5), Some(5.0))
        );
        assert!(tensor.bins().eq([1, 1]) && tensor.positive().eq([1, 1]) && tensor.has_non_finite());
    }
}

#[test]
fn any_part_may_be_missing_and_a_later_figure_is_a_step_of_its_own() {
    for kept in 1..8 {
        let messages = parts("0", 1).into_iter().zip([1, 2, 4]).filter(|(_, bit)| kept & bit != 0);
        let [step] = &Vec::from_iter(input(messages.map(|it| it.0)).steps().map(Result::unwrap))[..] else {
            panic!()
        };
        let tensor = step.tensors.get("w", TensorRole::GRADIENTS).unwrap();
        assert_eq!(
            (step.iteration, step.score.is_some(), step.epoch.is_some()),
            (1, kept & 2 != 0, kept & 4 != 0)
        );
        assert_eq!((tensor.nan().is_some(), tensor.count().is_some()), (kept & 5 != 0, kept & 3 != 0));
    }
    let [_, update, _] = parts("0", 1);
    let scalars = vec![Scalar { name: "late".into(), value: 2.0 }];
    let late = Metrics { iteration: 1, timestamp_ms: 10, scalars, ..Metrics::new("default", "0") };
    assert!(input([update, late.into()]).steps().map(|step| step.unwrap().timestamp_ms).eq([9, 10]));
}

#[test]
fn a_tensor_with_nan_does_not_look_healthy_in_a_report() {
    let old = parts("0", 1);
    let step = input(old.clone()).steps().next().unwrap().unwrap();
    for messages in [Vec::from(old.clone()), old[1..].into(), vec![step.into()]] {
        let [report] = &Vec::from_iter(input(messages).reports().map(Result::unwrap))[..] else { panic!() };
        assert!(report.params[0].gradients.mean.is_some_and(f64::is_nan) && report.score == Some(0.5));
    }
}

#[test]
fn reports_go_on_after_a_step_that_does_not_fit_and_skip_one_without_score_or_tensors() {
    let steps = [(1 << 31, Some(1.0)), (2, None), (3, Some(1.0))].map(|figures| {
        let mut step = StepReport::default();
        (step.iteration, step.score) = figures;
        step.into()
    });
    let reports = Vec::from_iter(input(steps).reports());
    assert!(matches!(&reports[..], [Err(Error::Encode(_)), Ok(last)] if last.iteration == 3), "{reports:?}");
}

#[test]
fn a_step_gives_back_all_that_dl4j_wrote() {
    let mut updates = 0;
    for entry in std::fs::read_dir(vectors().join("exact")).unwrap() {
        let path = entry.unwrap().path();
        let Ok(mut expected) = StatsReport::decode(&vector(path.file_stem().unwrap().to_str().unwrap()))
        else {
            continue;
        };
        let step = input([expected.clone().into()]).steps().next().unwrap().unwrap();
        let mut report = StatsReport::try_from(StepView::parse(&step.to_vec().unwrap()).unwrap()).unwrap();
        // A step lists no name without a figure, and its layout has both lists of devices at one length.
        expected.params.retain(|param| *param != Param::new(&param.name));
        expected.layers.retain(|layer| !layer.activations.is_empty());
        if let (Some(memory), Some(expected)) = (&mut report.memory, &expected.memory) {
            memory.device_max.truncate(expected.device_max.len());
        }
        assert_eq!(format!("{report:?}"), format!("{expected:?}"), "{path:?}");
        updates += 1;
    }
    assert!(updates > 30);
}

#[test]
fn a_worker_that_falls_silent_holds_back_only_so_much() {
    let big = Metadata { class: String::new(), items: vec![vec![0; 60_000]; 20] };
    let other =
        |iteration| StatsReport { iteration, metadata: Some(big.clone()), ..StatsReport::new("s", "busy") };
    let steps =
        input([StatsReport::new("s", "silent")].into_iter().chain((0..60).map(other)).map(Message::from))
            .steps();
    let mut workers = String::new();
    let memory =
        allocation_counter::measure(|| steps.for_each(|step| workers += &step.unwrap().worker_id[..1]));
    assert_eq!(workers, format!("s{}", "b".repeat(60)));
    assert!(memory.bytes_max < 30 << 20, "{memory:?}");
}

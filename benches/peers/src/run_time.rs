//! From bytes to JSON with the run-time decoder, beside generated code.

use std::hint::black_box;

use statwire::dynamic::Decoder;
use statwire::sbe::Schema;

use crate::market::cases;
use crate::market::with_statwire::codec as market;
use crate::support::race::{Case, race};
use crate::support::workloads::all_shapes;

mod dl4j {
    include!(concat!(env!("OUT_DIR"), "/dl4j-stats.rs"));
}

type Generated = fn(&[u8], &mut Vec<u8>);

pub fn report(rounds: usize) {
    let market: Generated =
        |bytes, json| serde_json::to_writer(json, &market::Message::parse(bytes).unwrap()).unwrap();
    let dl4j: Generated =
        |bytes, json| serde_json::to_writer(json, &dl4j::Message::parse(bytes).unwrap()).unwrap();
    let (market_xml, dl4j_xml) =
        (include_str!("../market.xml"), include_str!("../../../schema/dl4j-stats.xml"));
    let mut messages = vec![
        ("book", cases::book(1).set.wire[0].clone(), market_xml, market),
        ("basket", cases::basket(1).set.wire[0].clone(), market_xml, market),
    ];
    let reports = all_shapes().into_iter().filter(|(name, _)| ["scalars", "resnet50"].contains(name));
    messages.extend(reports.map(|(name, report)| (name, report.to_vec().unwrap(), dl4j_xml, dl4j)));

    println!("| message | generated, ns | at run time, ns | ratio |\n|---|--:|--:|--:|");
    for (name, bytes, xml, generated) in messages {
        let decoder = Decoder::new(&Schema::parse(xml).unwrap());
        let (mut first, mut second) = (Vec::new(), Vec::new());
        let mut cases = [
            Case::new(name, || {
                first.clear();
                generated(black_box(&bytes), &mut first);
            }),
            Case::new(name, || {
                second.clear();
                serde_json::to_writer(&mut second, &decoder.parse(black_box(&bytes)).unwrap()).unwrap();
            }),
        ];
        let times = race(&mut cases, rounds);
        drop(cases);
        assert_eq!(first, second);
        println!("| {name} | {:.0} | {:.0} | {:.2} |", times[0], times[1], times[1] / times[0]);
    }
    println!();
}

use proptest::collection::vec;
use proptest::prelude::*;
use statwire::collect::{LayerMonitor, ManualClock, RestoreError};
use statwire::report::{LayerProfile, TensorRole};

use super::{ms, ns};
use crate::support::seeded;

/// The state of `example()`. Later releases must read these very bytes, so they are never remade.
const VERSION_1: &[u8] = include_bytes!("../fixtures/layer-monitor-v1.bin");

fn example() -> LayerMonitor {
    let time = ManualClock::default();
    let mut monitor = LayerMonitor::new("dense 畳").with_clock(time.clock());
    for millis in [32, 64, 64, 640] {
        monitor.forward(32, || time.advance(ms(millis)));
    }
    monitor.backward(16, |_| time.advance(ms(48)));
    monitor.observe(TensorRole::ACTIVATIONS, &[-1.0, 0.0, 1.0, 1.0, -1.0, f32::NAN]);
    monitor.observe::<f32>(TensorRole::PARAMETERS, &[]);
    monitor
}

fn profile(monitor: &LayerMonitor) -> LayerProfile {
    LayerMonitor::profile([monitor])
}

/// The fixture with some bytes replaced, and a checksum that agrees.
fn forged(offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = VERSION_1[..VERSION_1.len() - 4].to_vec();
    bytes.iter_mut().skip(offset).zip(patch).for_each(|(byte, new)| *byte = *new);
    bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());
    bytes
}

#[test]
fn version_1_is_read_and_written() {
    let restored = LayerMonitor::restore(VERSION_1).unwrap();
    assert_eq!((restored.name(), profile(&restored)), ("dense 畳", profile(&example())));
    assert_eq!(profile(&restored).layers[0].forward_mean_ns, Some(6.25e6));
    // The message at the end has a version of its own.
    let (saved, message) =
        (example().save().unwrap(), VERSION_1.windows(4).position(|it| it == b"\x03\0WS").unwrap() - 2);
    assert_eq!(saved[..message], VERSION_1[..message]);
    assert_eq!(LayerProfile::decode(&saved[message..]), LayerProfile::decode(&VERSION_1[message..]));
}

#[test]
fn other_input_is_told_apart() {
    let error = |bytes: &[u8]| LayerMonitor::restore(bytes).unwrap_err();
    assert_eq!(error(b"{}"), RestoreError::Unrecognized);
    assert_eq!(error(&forged(4, &[2])), RestoreError::UnsupportedVersion(2));
    assert_eq!(error(&[VERSION_1, &[0]].concat()), RestoreError::Damaged);
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    for offset in 0..VERSION_1.len() {
        assert!(LayerMonitor::restore(&VERSION_1[..offset]).is_err());
        for bit in 0..8 {
            let mut bytes = VERSION_1.to_vec();
            bytes[offset] ^= 1 << bit;
            assert!(LayerMonitor::restore(&bytes).is_err());
        }
    }
}

#[test]
fn false_numbers_under_a_true_checksum_do_no_harm() {
    for offset in 8..VERSION_1.len() {
        for number in [0, 1 << 31, (1 << 63) - 8, u64::MAX] {
            let bytes = forged(offset, &number.to_le_bytes());
            let mut restored = None;
            let memory = allocation_counter::measure(|| restored = LayerMonitor::restore(&bytes).ok());
            assert!(memory.bytes_total < 128 << 10, "{memory:?}");
            if let Some(mut monitor) = restored {
                monitor.forward(1, || ());
                let again = LayerMonitor::restore(&monitor.save().unwrap()).unwrap();
                assert_eq!(profile(&again), profile(&monitor));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_restored_monitor_goes_on_as_if_never_stopped(
        calls in vec((0..4_usize, prop_oneof![0..5_u64, 100_000..100_900_u64, 0..1_u64 << 60]), 0..12),
    ) {
        let time = ManualClock::default();
        let mut steady = LayerMonitor::new("layer").with_clock(time.clock());
        let mut resumed = steady.clone();
        for (items, nanos) in calls {
            resumed = LayerMonitor::restore(&resumed.save().unwrap()).unwrap().with_clock(time.clock());
            prop_assert_eq!(profile(&resumed), profile(&steady));
            steady.forward(items, || resumed.forward(items, || time.advance(ns(nanos))));
        }
        prop_assert_eq!(resumed.save().unwrap(), steady.save().unwrap());
    }
}

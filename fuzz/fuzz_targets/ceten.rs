//! Routers that write anything into the CETEN fields: the stream still arrives, and the
//! error rate that the sender believes stays within its cap.

#![no_main]

use thintcp_core::{Checksum, Endpoint, EndpointConfig, Instant, router};
use thintcp_fuzz::Input;
use thintcp_fuzz::support::{Draw, bytes, config, ms};

const LEN: u64 = 30_000;
const CAP: f64 = 0.2;

fn host(address: &str, input: &mut Input) -> Endpoint {
    let mut settings = EndpointConfig::default();
    settings.addresses = vec![address.parse().unwrap()];
    settings.connection = config(|config| {
        (config.ceten_signalling, config.max_error_rate) = (true, CAP);
        config.congestion = input.pick(&["ceten-a", "ceten-c"]).parse().unwrap();
    });
    Endpoint::new(settings, [1; 32]).unwrap()
}

/// Returns whether the packet gets through.
fn route(packet: &mut [u8], input: &mut Input) -> bool {
    match input.below(6) {
        1 => return false,
        2 => {
            let rate = input.pick(&[0.01, 0.5, 1.0, -1.0, 7.0, f64::NAN, f64::INFINITY]);
            let before = packet.to_vec();
            let found = router::record_error_rate(packet, rate);
            let changed = before.iter().zip(&*packet).filter(|(a, b)| a != b).count();
            assert!(
                changed <= if found { 6 } else { 0 },
                "the field, and a checksum"
            );
        }
        3 => {
            // The echo: the option's kind, length and experiment, then its value.
            let echo = [253, 8, 0xce, 0x7e];
            if let Some(at) = packet.windows(4).take(100).position(|bytes| bytes == echo) {
                let from = at + input.pick(&[4, 4, 2]);
                for (old, &new) in packet[from..at + 8].iter_mut().zip(input.bytes(6)) {
                    *old = new;
                }
            }
        }
        4 => {
            let mut other = packet.to_vec();
            input.damage(&mut other);
            router::record_error_rate(&mut other, 0.1);
            router::mark_congestion(&mut other);
        }
        _ => {}
    }
    true
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut input = Input::new(data);
    let names = input.pick(&[["192.0.2.1", "192.0.2.2"], ["2001:db8::1", "2001:db8::2"]]);
    let mut hosts = names.map(|name| host(name, &mut input));
    let (mut now, address) = (Instant::ZERO, (hosts[1].config().addresses[0], 7000).into());
    let listener = hosts[1].listen(address, 1, None).unwrap();
    let sender = hosts[0].connect(now, None, address, None).unwrap();
    hosts[0].write(now, sender, &bytes(0..LEN)).unwrap();

    let (mut buffer, mut drops) = ([0; 1500], 0);
    while hosts[0].info(sender).unwrap().counters.bytes_acked < LEN {
        for from in [0, 1] {
            hosts[from].handle_timeout(now);
            while let Some(sent) = hosts[from].poll_transmit(now, &mut buffer) {
                let packet = &mut buffer[..sent.len];
                // More drops could outlast the handshake's timeout.
                if route(packet, &mut input) || drops == 4 {
                    hosts[1 - from].handle_packet(now, packet, Checksum::Trusted);
                } else {
                    drops += 1;
                }
            }
            now += ms(50);
        }
        let info = hosts[0].info(sender).unwrap();
        assert!(
            info.error_rate
                .is_none_or(|rate| (0.0..=CAP).contains(&rate))
        );
        assert!(info.cwnd >= info.mss.into() && hosts[0].error(sender).is_none());
    }
    let receiver = hosts[1].accept(listener).unwrap();
    let (front, back) = hosts[1].peek(receiver).unwrap();
    assert!([front, back].concat() == bytes(0..LEN));
});

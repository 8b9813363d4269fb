//! One connection against a peer that sends anything, between calls and clock steps.
//!
//! The script checks the size, checksums and payload of every packet sent.

#![no_main]

use std::time::Duration;

use thintcp_core::Config;
use thintcp_fuzz::Input;
use thintcp_fuzz::support::world::{check_bounds, draw_config};
use thintcp_fuzz::support::*;

const MAX_STEPS: usize = 300;

struct Game {
    script: Script,
    elapsed: Duration,
    /// The relative sequence numbers that the stack has reached, and has acknowledged.
    sent: i64,
    acknowledged: i64,
    written: u64,
    read: u64,
}

fn draw_syn(input: &mut Input) -> Segment {
    Segment {
        mss: input.pick(&[Some(1000), None, Some(0), Some(8), Some(65_535)]),
        scale: input.pick(&[None, Some(0), Some(7), Some(200)]),
        stamp: input.pick(&[Some(9_000), None]),
        ..syn()
            .sack_permitted(!input.flip())
            .with(input.pick(&[0, ECE | CWR]))
    }
}

/// Settings that give up on a silent peer, so that the end can check for leaks.
fn draw_mortal_config(input: &mut Input) -> Config {
    let mut config = draw_config(input);
    (config.user_timeout, config.close_timeout) = (secs(300), secs(300));
    config.handshake_timeout = secs(30);
    config
}

impl Game {
    fn draw_segment(&self, input: &mut Input) -> Segment {
        let kind = input.pick(&[ACK, ACK, ACK, ACK | ECE, ACK | CWR, ACK | FIN, RST, SYN]);
        let mut segment = flags(kind)
            .seq(input.near(self.acknowledged))
            .ack(input.near(self.sent))
            .window(!(input.number(16) as u16) * u16::from(input.below(8) != 7))
            .ecn(input.below(4) as u8);
        // The rig's payload is right for the first 2^31 positions only.
        if segment.seq.is_some_and(|seq| (1..1 << 30).contains(&seq)) && kind != SYN {
            segment.len = input.number(12);
        }
        for _ in 0..input.below(4) {
            let start = input.near(self.sent);
            segment = segment.sack(start..start + input.number(16) as i64);
        }
        let now = self.elapsed.as_millis() as i64;
        match input.below(3) {
            0 => segment.echo(input.near(now) as u32),
            1 => segment
                .echo(now as u32)
                .stamp(input.near(now + 10_000) as u32),
            _ => segment,
        }
    }

    fn step(&mut self, input: &mut Input) {
        let (now, id) = (self.script.now(), self.script.id.unwrap());
        let endpoint = &mut self.script.endpoint;
        match input.below(16) {
            0..=6 => {
                let segment = self.draw_segment(input);
                self.script.inject(segment);
            }
            7..=9 => {
                let data = bytes(self.written..self.written + input.number(14));
                self.written += endpoint.write(now, id, &data).unwrap_or(0) as u64;
            }
            10..=12 => self.elapsed += ms(input.number(14)),
            13 => {
                let mut buffer = vec![0; input.number(14) as usize];
                let len = endpoint.read(id, &mut buffer).unwrap_or(0);
                assert_eq!(buffer[..len], bytes(self.read..self.read + len as u64));
                self.read += len as u64;
            }
            14 => {
                // The buffers stay, since their limits are checked.
                let (old, mut new) = (
                    endpoint.connection_config(id).unwrap(),
                    draw_mortal_config(input),
                );
                (new.send_buffer, new.recv_buffer) = (old.send_buffer, old.recv_buffer);
                (new.redundancy, new.thin_fill) = (old.redundancy, old.thin_fill);
                endpoint.configure(now, id, new).unwrap();
            }
            _ if input.flip() => drop(endpoint.shutdown(id)),
            _ => {
                self.elapsed += secs(input.number(22));
                self.script.wake_at(self.elapsed);
            }
        }
        for (_, segment) in self.script.drain_until(self.elapsed) {
            if segment.flags & (SYN | RST) == 0 {
                self.sent = self.sent.max(segment.seq.unwrap() + segment.len as i64);
                self.acknowledged = segment.ack.unwrap();
            }
        }
        check_bounds(&self.script.endpoint, id);
        let counters = self.script.counters();
        assert!(counters.bytes_acked <= counters.bytes_sent && counters.bytes_sent <= self.written);
        assert!(counters.needless_retransmissions <= counters.retransmissions);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut input = Input::new(bytes);
    let mut script = Script::listening(draw_mortal_config(&mut input));
    if input.flip() {
        script = script.over_ipv6();
    }
    let mut script = script.open(draw_syn(&mut input));
    // A second connection would renumber the script.
    script.endpoint.unlisten(script.listener.unwrap());
    let mut game = Game {
        script,
        elapsed: Duration::ZERO,
        sent: 1,
        acknowledged: 1,
        written: 0,
        read: 0,
    };
    for _ in 0..MAX_STEPS {
        if !input.is_empty() {
            game.step(&mut input);
        }
    }

    let script = game.script.close();
    script.drain_until(game.elapsed + secs(1000));
    let stats = script.endpoint.stats();
    assert_eq!((stats.connections, stats.buffer_memory), (0, 0));
    assert_eq!(script.endpoint.next_deadline(), None);
});

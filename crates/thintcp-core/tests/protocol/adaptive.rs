//! The rules of adaptive redundancy, one by one. The simulator's tests hold their sum to its targets.

use std::time::Duration;

use thintcp_core::{Config, Protection, Redundancy};

use crate::support::*;

fn adaptive(protection: Protection) -> Config {
    config(|config| (config.redundancy, config.protection) = (Redundancy::Adaptive, protection))
}

/// A stream of 20 messages a second over 100 ms of RTT.
struct Game(Pair);

impl Game {
    fn with(settings: Config) -> Self {
        Self(Pair::connected(settings, Faults::delay(ms(50))))
    }

    fn new() -> Self {
        Self::with(adaptive(Protection::Normal))
    }

    /// One that has proved its path clean.
    fn settled() -> Self {
        let mut game = Self::new();
        assert_eq!(game.play(610).copies(), 0);
        game
    }

    fn play(&mut self, messages: usize) -> &mut Self {
        for _ in 0..messages {
            self.0.server.wanted += 100;
            self.0.run_for(ms(50));
        }
        self
    }

    /// Loses a message, and whatever else is sent within `outage`.
    fn lose(&mut self, outage: Duration) -> &mut Self {
        self.0.server.faults.loss = 1.0;
        self.0.server.wanted += 100;
        self.0.run_for(outage);
        self.0.server.faults.loss = 0.0;
        self.0.run_for(ms(50) - outage);
        self
    }

    fn delay(&mut self, one_way: u64) -> &mut Self {
        self.0.server.faults.delay = ms(one_way);
        self
    }

    fn copies(&self) -> u8 {
        self.0.server.info().copies_planned
    }

    fn withdrawals(&self) -> u64 {
        self.0.server.info().counters.withdrawals
    }

    /// Loses one message in `every` until the policy has measured that, and returns its copies.
    fn steady_copies(&mut self, every: usize, outage: Duration) -> u8 {
        for _ in 0..1500 / every {
            self.lose(outage).play(every - 1);
        }
        self.copies()
    }

    /// Loses messages until copies are back, and returns how long that took.
    fn time_until_protected(&mut self) -> Duration {
        let began = self.0.now;
        while self.copies() == 0 {
            assert!(self.0.now - began < secs(100));
            self.lose(ms(1)).play(9);
        }
        self.0.now - began
    }
}

#[test]
fn a_new_stream_gets_three_repeats_and_one_more_if_its_ack_is_late() {
    let mut t = Script::established(adaptive(Protection::Normal));
    t.write(100).expect(data(1..101));
    for time in [10, 30, 50, 85] {
        t.at(ms(time)).expect(data(1..101));
    }
    t.expect_silence_until(ms(240));
    assert_eq!((t.counters().repeats, t.counters().retransmissions), (4, 0));
}

#[test]
fn later_repeats_spread_out() {
    let mut t = Script::established(config(|config| config.redundancy = Redundancy::Fixed(7)));
    let sent = t.write(100).drain_until(ms(200));
    let times: Vec<_> = sent.iter().map(|(time, _)| *time).collect();
    assert_eq!(times, [0, 10, 30, 50, 70, 110, 150]);
}

#[test]
fn a_repeat_waits_briefly_for_a_regular_write_to_carry_it() {
    let packets_for_each_write = |gap| {
        let settings = config(|config| config.redundancy = Redundancy::Fixed(4));
        let mut pair = Pair::connected(settings, Faults::delay(ms(50)));
        let mut play = |count| {
            for _ in 0..count {
                pair.server.wanted += 20;
                pair.run_for(gap);
            }
            pair.server.info().counters.data_packets_sent
        };
        let before = play(100);
        (play(100) - before) as f64 / 100.0
    };
    // Copies are due after 10, 30 and 50 ms. The first waits an eighth of its gap, the third half.
    assert_eq!(packets_for_each_write(Duration::from_micros(10_500)), 1.0);
    assert_eq!(packets_for_each_write(ms(12)), 2.0);
    assert_eq!(packets_for_each_write(ms(58)), 3.0);
    assert_eq!(packets_for_each_write(ms(61)), 4.0);
}

#[test]
fn each_level_withdraws_after_its_run_of_clean_messages() {
    for (level, run) in [
        (Protection::Low, 200),
        (Protection::Normal, 600),
        (Protection::High, 3000),
    ] {
        let mut game = Game::with(adaptive(level));
        assert!(game.play(run - 1).copies() > 0, "{level}");
        assert_eq!(game.play(1).copies(), 0, "{level}");
        let spent = game.play(5).0.server.info().counters.redundant_bytes;
        assert_eq!(
            game.play(50).0.server.info().counters.redundant_bytes,
            spent
        );
    }
}

#[test]
fn the_first_loss_brings_copies_back() {
    let mut game = Game::settled();
    assert_eq!(game.lose(ms(1)).play(6).copies(), 3);
}

#[test]
fn independent_losses_get_the_copies_that_their_rate_needs() {
    // p^(copies + 1) must be below 0.0003.
    let copies = [100, 25, 12].map(|every| Game::new().steady_copies(every, ms(1)));
    assert_eq!(copies, [1, 2, 3]);
}

#[test]
fn losses_that_take_the_first_copy_too_get_more() {
    assert_eq!(Game::new().steady_copies(100, ms(15)), 3);
    let mut frugal = Game::with(adaptive(Protection::Low));
    assert_eq!(frugal.steady_copies(100, ms(15)), 1);
}

#[test]
fn a_standing_queue_stops_copies_and_a_hiccup_does_not() {
    let mut game = Game::new();
    game.play(40).delay(90).play(3).delay(50).play(40);
    assert_eq!((game.copies(), game.withdrawals()), (3, 0));

    // An eighth of the RTT is the limit.
    assert_eq!(game.delay(61).play(100).withdrawals(), 0);
    game.delay(66).play(12);
    assert_eq!((game.copies(), game.withdrawals()), (0, 1));
}

#[test]
fn jitter_raises_the_limit_for_a_queue() {
    let mut game = Game::new();
    for _ in 0..50 {
        game.delay(59).play(1).delay(50).play(1);
    }
    assert_eq!(game.delay(66).play(10).withdrawals(), 0);
}

#[test]
fn losses_behind_a_queue_bring_no_copies() {
    let mut game = Game::new();
    game.play(20).delay(150).play(20);
    for _ in 0..20 {
        assert_eq!(game.lose(ms(1)).play(9).copies(), 0);
    }
}

#[test]
fn a_mark_stops_copies_for_longer_each_time_that_it_follows_their_return() {
    let mut game = Game::new();
    let mut hold = |pause| {
        game.play(pause).0.server.faults.marking = 1.0;
        game.play(1).0.server.faults.marking = 0.0;
        game.play(3).time_until_protected().as_secs()
    };
    let holds = [10, 10, 10, 10, 10, 10, 3000].map(&mut hold);
    assert_eq!(holds, [2, 4, 8, 16, 32, 32, 2]);
}

#[test]
fn heavy_loss_that_ends_when_copies_pause_is_congestion() {
    let withdrawals = |copies_cause_it: bool| {
        let mut game = Game::new();
        let mut paused = 0;
        for _ in 0..200 {
            paused += u32::from(game.copies() == 0 && game.withdrawals() == 0);
            if game.copies() > 0 || !copies_cause_it {
                game.lose(ms(1));
            }
            game.play(2);
        }
        // One pause of 2.5 s, and no second within the minute.
        assert!((15..=27).contains(&paused), "{paused}");
        game.withdrawals()
    };
    assert_eq!([true, false].map(withdrawals), [1, 0]);
}

#[test]
fn copies_stay_within_the_rate_of_a_tcp_with_full_segments() {
    let mut pair = Pair::connected(adaptive(Protection::High), Faults::delay(ms(150)));
    pair.server.faults.loss = 0.08;
    let mut play = |seconds| {
        for _ in 0..seconds * 20 {
            pair.server.wanted += 200;
            pair.run_for(ms(50));
        }
        pair.server.info().counters.wire_bytes_sent
    };
    let before = play(20);
    let rate = (play(20) - before) / 20;
    // RFC 5348 §3.1 gives 16 kB/s at 8% loss and an RTO of 500 ms. The messages take 5 kB/s,
    // and all their copies would take over 40.
    assert!((11_000..20_000).contains(&rate), "{rate}");
}

#[test]
fn a_download_in_the_middle_of_play_gets_no_copies_and_the_next_message_does() {
    let mut game = Game::new();
    game.play(20).0.run_for(secs(1));
    let spent = |game: &Game| game.0.server.info().counters.redundant_bytes;
    let before = spent(&game);
    game.0.download(300_000);
    assert_eq!(spent(&game), before);
    game.0.run_for(ms(60));
    assert_eq!(spent(game.play(1)), before + 300);
}

#[test]
fn without_dsack_unanswered_repeats_keep_a_lossy_path_protected() {
    for (loss, protected) in [(0.0, false), (0.05, true)] {
        let mut game = Game::new();
        let client = &mut game.0.client;
        let settings = config(|config| config.dsack = false);
        client
            .endpoint
            .configure(game.0.now, client.id.unwrap(), settings)
            .unwrap();
        game.0.server.faults.loss = loss;
        assert_eq!(game.play(605).copies() > 0, protected);
    }
}

#[test]
fn bundles_stop_for_a_silent_peer_unless_they_are_all_that_was_asked_for() {
    for (redundancy, first) in [(Redundancy::Adaptive, 101), (Redundancy::Rdb, 1)] {
        let mut t = Script::established(config(|config| config.redundancy = redundancy));
        t.write(100).drain_until(ms(300));
        t.write(100).expect(data(first..201));
    }
}

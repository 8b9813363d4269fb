//! A connection's [`Config`], as keys and flags.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserializer;
use thintcp_core::cc::Algorithm;
use thintcp_core::{AckMode, Config, Keepalive, Protection, Recovery, Redundancy};

use crate::optional::{copy_present, narrow, optional_settings};
use crate::{Count, Rate, Share, Size, Time, ValueError, parsed};

optional_settings! {
    /// What can be said about a TCP connection.
    pub struct TcpSettings under "TCP" {
        /// Copies of small writes: off, rdb or adaptive [default: adaptive]
        #[serde(deserialize_with = "named")]
        redundancy: Redundancy = "MODE",
        /// Always send each small write N times, in place of adapting
        copies: Count = "N",
        /// How much longer than the path's own delay a message may take [default: 60ms]
        lateness_goal: Time = "TIME",
        /// How rarely adaptive redundancy may miss that goal: low, normal or high [default: normal]
        #[serde(deserialize_with = "named")]
        protection: Protection = "LEVEL",
        /// Most old bytes in one packet
        max_bundle_bytes: Size = "SIZE",
        /// Most old segments in one packet
        max_bundle_segments: Count = "N",
        /// Most redundant data per connection, such as 100kbit
        max_redundant_rate: Rate = "RATE",
        /// Congestion controller: reno, cubic, htcp, vegas, hybla, ceten-a, ceten-c, bic, westwood,
        /// highspeed, scalable or bbr, with parameters as in vegas:alpha=2,beta=4 [default: cubic]
        #[serde(deserialize_with = "crate::controllers::deserialize")]
        #[cfg_attr(feature = "clap", arg(value_parser = crate::controller))]
        cc: Algorithm = "NAME",
        /// Loss recovery: reno, newreno, sack, fack or rack [default: rack]
        #[serde(deserialize_with = "named")]
        recovery: Recovery = "MODE",
        /// Segments sent before the first ACK [default: 10]
        initial_window: Count = "N",
        /// Least margin of the retransmission timeout over the round-trip time [default: 200ms]
        min_rto: Time = "TIME",
        /// Tick of the retransmission timer [default: 1ms]
        timer_granularity: Time = "TIME",
        /// When to acknowledge: immediate, delayed or linux [default: linux]
        #[serde(deserialize_with = "named")]
        acks: AckMode = "MODE",
        /// Longest delay of an ACK [default: 40ms]
        ack_delay: Time = "TIME",
        /// Packets in flight up to which the three thin-stream switches apply [default: 4]
        thin_threshold: Count = "N",
        /// Share of packets that the path is known to corrupt, for ceten-a and ceten-c
        error_rate: Share = "SHARE",
        /// Highest error rate that is believed from a peer [default: 20%]
        max_error_rate: Share = "SHARE",
        /// Probe a peer that has been silent for this long; 0 never does
        keepalive: Time = "TIME",
        /// Time between keepalive probes [default: 10s]
        keepalive_interval: Time = "TIME",
        /// Unanswered keepalive probes that end a connection [default: 6]
        keepalive_probes: Count = "N",
        /// Give up when data stays unacknowledged for this long [default: 120s]
        user_timeout: Time = "TIME",
        /// Give up a handshake after this long [default: 30s]
        handshake_timeout: Time = "TIME",
        /// Give up a closed connection that makes no progress for this long [default: 60s]
        close_timeout: Time = "TIME",
        /// Largest send buffer [default: 4MiB]
        send_buffer: Size = "SIZE",
        /// Largest receive buffer [default: 4MiB]
        recv_buffer: Size = "SIZE",
        /// Largest segment, if smaller than the MTU allows
        max_segment_size: Size = "SIZE",
        /// Hop limit of packets [default: 64]
        ttl: Count = "N",
        /// Type-of-service byte of packets [default: 0]
        tos: Count = "N",
    }
    switches {
        /// Report and use duplicate SACKs [default: on]
        dsack,
        /// Undo a needless window reduction [default: on]
        undo,
        /// Send new data on the first two duplicate ACKs [default: on]
        limited_transmit,
        /// Detect needless timeouts with F-RTO [default: on]
        frto,
        /// TCP timestamps [default: on]
        timestamps,
        /// Window scaling [default: on]
        window_scaling,
        /// Fit the receive window to the rate; off offers the whole buffer [default: on; off for connect]
        recv_autotune,
        /// Explicit congestion notification [default: on]
        ecn,
        /// Pace packets with any controller
        pacing,
        /// Do not back off the timeouts of a thin stream
        thin_linear_timeouts,
        /// Retransmit a thin stream on its first duplicate ACK
        thin_fast_retransmit,
        /// Fill a thin stream's retransmissions with later data
        thin_fill,
        /// Learn the error rate from CETEN routers; both ends need it
        ceten_signalling,
        /// Hold small writes back while data is unacknowledged
        nagle,
    }
}

const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(10);
const KEEPALIVE_PROBES: u32 = 6;

fn named<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    parsed(input).map(Some)
}

fn byte(name: &str, count: Count) -> Result<u8, ValueError> {
    u8::try_from(count.0).map_err(|_| {
        ValueError::new(
            format!("{name} cannot be {}", count.0),
            "use a smaller number",
        )
    })
}

impl TcpSettings {
    /// These settings, overridden by those that `stronger` has.
    #[must_use]
    pub fn merge(&self, stronger: &Self) -> Self {
        let mut merged = self.merge_fields(stronger);
        if stronger.redundancy.is_some() || stronger.copies.is_some() {
            (merged.redundancy, merged.copies) = (stronger.redundancy, stronger.copies);
        }
        merged
    }

    /// The default configuration, changed by these settings and checked.
    pub fn config(&self) -> Result<Config, ValueError> {
        let mut config = Config::default();
        self.apply(&mut config).map(|()| config)
    }

    /// Changes what these settings name in `config`, and checks the result.
    /// After an error, `config` is as it was.
    pub fn apply(&self, config: &mut Config) -> Result<(), ValueError> {
        let mut changed = config.clone();
        copy_present!(self => changed; initial_window, min_rto, timer_granularity, ack_delay, thin_threshold);
        copy_present!(self => changed; max_error_rate, user_timeout, handshake_timeout, close_timeout);
        copy_present!(self => changed; dsack, undo, limited_transmit, frto, timestamps, window_scaling, ecn);
        copy_present!(self => changed; pacing, thin_linear_timeouts, thin_fast_retransmit, thin_fill);
        copy_present!(self => changed; ceten_signalling, nagle, lateness_goal, recv_autotune);
        changed.congestion = self.cc.clone().unwrap_or(changed.congestion);
        changed.recovery = self.recovery.unwrap_or(changed.recovery);
        changed.acks = self.acks.unwrap_or(changed.acks);
        changed.error_rate = self.error_rate.map(|rate| rate.0).or(changed.error_rate);
        self.apply_redundancy(&mut changed)?;
        self.apply_keepalive(&mut changed)?;
        self.apply_sizes(&mut changed)?;
        changed.validate().map_err(ValueError::refused)?;
        *config = changed;
        Ok(())
    }

    fn apply_redundancy(&self, config: &mut Config) -> Result<(), ValueError> {
        config.redundancy = match (self.copies, self.redundancy) {
            (Some(copies), None | Some(Redundancy::Adaptive)) => {
                Redundancy::Fixed(byte("copies", copies)?)
            }
            (Some(_), Some(mode)) => {
                let problem = format!("copies is set together with redundancy {mode}");
                return Err(ValueError::new(problem, "keep one of them"));
            }
            (None, mode) => mode.unwrap_or(config.redundancy),
        };
        config.protection = self.protection.unwrap_or(config.protection);
        if let Some(size) = self.max_bundle_bytes {
            config.max_bundle_bytes = Some(narrow("max_bundle_bytes", size)?);
        }
        config.max_bundle_segments = self
            .max_bundle_segments
            .map(|count| count.0)
            .or(config.max_bundle_segments);
        config.max_redundant_rate = self
            .max_redundant_rate
            .map(Rate::bytes_per_second)
            .or(config.max_redundant_rate);
        Ok(())
    }

    fn apply_keepalive(&self, config: &mut Config) -> Result<(), ValueError> {
        match (self.keepalive, &mut config.keepalive) {
            (Some(Time(Duration::ZERO)), keepalive) => *keepalive = None,
            (Some(Time(idle)), Some(keepalive)) => keepalive.idle = idle,
            (Some(Time(idle)), none) => {
                *none = Some(Keepalive::new(idle, KEEPALIVE_INTERVAL, KEEPALIVE_PROBES))
            }
            (None, None)
                if self.keepalive_interval.is_some() || self.keepalive_probes.is_some() =>
            {
                return Err(ValueError::new(
                    "keepalive probes are tuned, but never sent",
                    "set keepalive too",
                ));
            }
            (None, _) => {}
        }
        if let Some(keepalive) = &mut config.keepalive {
            keepalive.interval = self
                .keepalive_interval
                .map_or(keepalive.interval, |time| time.0);
            keepalive.probes = self
                .keepalive_probes
                .map_or(keepalive.probes, |count| count.0);
        }
        Ok(())
    }

    fn apply_sizes(&self, config: &mut Config) -> Result<(), ValueError> {
        if let Some(size) = self.send_buffer {
            config.send_buffer = narrow("send_buffer", size)?;
        }
        if let Some(size) = self.recv_buffer {
            config.recv_buffer = narrow("recv_buffer", size)?;
        }
        if let Some(size) = self.max_segment_size {
            config.max_segment_size = Some(narrow("max_segment_size", size)?);
        }
        config.ttl = self.ttl.map_or(Ok(config.ttl), |ttl| byte("ttl", ttl))?;
        config.tos = self.tos.map_or(Ok(config.tos), |tos| byte("tos", tos))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    fn settings(text: &str) -> TcpSettings {
        Source::new("tcp", text).parse().unwrap()
    }

    #[test]
    fn stronger_settings_win_and_the_rest_stay() {
        let file =
            settings("copies = 3\ncc = 'Reno'\nmin_rto = '1s'\nnagle = true\nkeepalive = '1min'");
        assert_eq!(file.config().unwrap().redundancy, Redundancy::Fixed(3));

        let config = file
            .merge(&settings("redundancy = 'off'\nnagle = 'off'"))
            .config()
            .unwrap();
        assert_eq!((config.redundancy, config.nagle), (Redundancy::Off, false));
        assert_eq!(
            (config.congestion.name(), config.min_rto.as_secs()),
            ("reno", 1)
        );
        assert_eq!(config.keepalive.unwrap().idle.as_secs(), 60);
    }

    #[test]
    fn a_refused_setting_changes_nothing() {
        for text in [
            "copies = 99",
            "copies = 2\nredundancy = 'off'",
            "ttl = 256",
            "keepalive_probes = 1",
        ] {
            let mut config = Config::default();
            assert!(
                settings(&format!("nagle = true\n{text}"))
                    .apply(&mut config)
                    .is_err(),
                "{text}"
            );
            assert!(!config.nagle);
        }
    }
}

//! One direction of a link, as keys and flags.

use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use thintcp_link::{Capacity, ConfigError, Discipline, Firewall, LinkConfig, Loss, Queue};

use crate::optional::{copy_present, narrow, optional_settings};
use crate::{
    Count, List, Rate, Rates, RecordingName, Share, Size, Time, TraceName, ValueError, choose,
    deserialize_from_str,
};

optional_settings! {
    /// What can be said about one direction of a link.
    pub struct LinkSettings under "Link" {
        /// A recorded path, with a stretch for each connection: a CSV file, wifi, mobile or satellite
        #[cfg_attr(feature = "clap", arg(long = "path"))]
        recording: RecordingName = "FILE|PRESET",
        /// Round-trip time: half of it is the delay in each direction
        rtt: Time = "TIME",
        /// Delay in one direction, in place of the round-trip time
        delay: Time = "TIME",
        /// How far a packet's delay varies either way; order is kept
        jitter: Time = "TIME",
        /// Rate, such as 10Mbit
        rate: Rate = "RATE",
        /// Rates in turn, such as "10Mbit for 5s then 2Mbit for 1s"; they repeat unless the last has no time
        rates: Rates = "STEPS",
        /// A Mahimahi trace, in place of a rate: each line is a millisecond at which 1500 bytes can leave
        trace: TraceName = "FILE",
        /// Share of packets lost in each direction, such as 5%
        loss: Share = "SHARE",
        /// Make the loss come in outages of this mean length, each connection's own
        burst: Time = "TIME",
        /// Gilbert-Elliott loss: `ENTER:LEAVE[:LOSS_WHEN_BAD[:LOSS_WHEN_GOOD]]`
        gilbert_elliott: GilbertElliott = "SHARES",
        /// Lose everything in these periods, such as 10s..12s
        outages: List<Period> = "PERIODS",
        /// Lose the packets with these numbers, counting from 1
        drop: List<Count> = "NUMBERS",
        /// Share of packets damaged on the wire, which a CETEN router reports
        corruption: Share = "SHARE",
        /// Share of packets held back, so that later ones pass them
        reorder: Share = "SHARE",
        /// How long those are held back [default: 10ms]
        reorder_delay: Time = "TIME",
        /// Share of packets that arrive twice
        duplicate: Share = "SHARE",
        /// Largest packet that passes
        mtu: Size = "SIZE",
        /// Packets that can wait for the wire [default: 1000]
        queue: Count = "PACKETS",
        /// Queue discipline: drop-tail, red, codel, fq-codel, pie or choke [default: drop-tail]
        aqm: Aqm = "NAME",
        /// Average queue length at which RED and CHOKe begin to drop [default: a sixth of the queue]
        red_min: Count = "PACKETS",
        /// Average queue length at which they drop a tenth [default: half of the queue]
        red_max: Count = "PACKETS",
        /// Standing delay that CoDel and FQ-CoDel accept [default: 5ms]
        codel_target: Time = "TIME",
        /// How long they let the delay exceed that [default: 100ms]
        codel_interval: Time = "TIME",
        /// Mean delay that PIE aims at [default: 15ms]
        pie_target: Time = "TIME",
        /// Drop what exceeds this rate, without a queue
        police: Rate = "RATE",
        /// How much that policer lets through at once [default: 15kB]
        police_burst: Size = "SIZE",
        /// Drop segments that mix old and new bytes (no-overlap), or begin below the last ACK (no-old-bytes)
        firewall: FirewallRule = "RULE",
    }
    switches {
        /// Let the outages of a burst cut all connections at once
        shared_bursts,
        /// Spare packets without payload from loss and corruption
        data_only,
        /// Drop packets above the MTU without an ICMP answer
        black_hole,
        /// Let the queue discipline mark ECN-capable packets [default: on]
        mark,
        /// Report the corruption rate in packets that carry a CETEN field
        ceten,
    }
}

impl LinkSettings {
    /// These settings, overridden by those that `stronger` has.
    #[must_use]
    pub fn merge(&self, stronger: &Self) -> Self {
        let mut merged = self.merge_fields(stronger);
        if stronger.rtt.is_some() || stronger.delay.is_some() {
            (merged.rtt, merged.delay) = (stronger.rtt, stronger.delay);
        }
        if stronger.rate_keys().next().is_some() {
            merged.rate = stronger.rate;
            (merged.rates, merged.trace) = (stronger.rates.clone(), stronger.trace.clone());
        }
        merged
    }

    /// Those of the keys for the rate that are set.
    fn rate_keys(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            self.rate.map(|_| "rate"),
            self.rates.as_ref().map(|_| "rates"),
            self.trace.as_ref().map(|_| "trace"),
        ];
        keys.into_iter().flatten()
    }

    /// A perfect wire, changed by these settings and checked. This reads the recording and the trace.
    pub fn config(&self) -> Result<LinkConfig, ValueError> {
        self.config_with(TraceName::load)
    }

    /// Like [`config`](Self::config), where `load` reads the trace, perhaps from a cache.
    #[doc(hidden)]
    pub fn config_with(
        &self,
        load: impl FnOnce(&TraceName) -> Result<Capacity, ValueError>,
    ) -> Result<LinkConfig, ValueError> {
        let mut config = LinkConfig::default();
        copy_present!(self => config; delay, jitter, corruption, reorder, reorder_delay, duplicate);
        copy_present!(self => config; data_only, black_hole, ceten, police_burst);
        match (self.rtt, self.delay) {
            (Some(_), Some(_)) => {
                return Err(ValueError::new(
                    "rtt and delay are both set",
                    "keep one of them",
                ));
            }
            (Some(rtt), None) => config.delay = rtt.0 / 2,
            (None, _) => {}
        }
        if let [first, second, ..] = self.rate_keys().collect::<Vec<_>>()[..] {
            let problem = format!("{second} and {first} are both set");
            return Err(ValueError::new(problem, "keep one of them"));
        }
        config.rate = self.rate.map(|rate| rate.0);
        let steps = self.rates.clone().map(|rates| rates.0);
        config.capacity = self.trace.as_ref().map(load).transpose()?.or(steps);
        if self.police_burst.is_some() && self.police.is_none() {
            return Err(ValueError::new(
                "police_burst is set without police",
                "set police to the rate that may pass",
            ));
        }
        config.police = self.police.map(|rate| rate.0);
        config.firewall = self.firewall.and_then(|rule| rule.0);
        config.recording = self
            .recording
            .as_ref()
            .map(RecordingName::load)
            .transpose()?;
        config.mtu = self.mtu.map(|mtu| narrow("mtu", mtu)).transpose()?;
        config.loss = self.loss_model()?;
        config.queue = self.queue_config();
        config.validate().map_err(|error| self.explain(error))?;
        Ok(config)
    }

    /// Names the queue's settings by their keys.
    fn explain(&self, error: ConfigError) -> ValueError {
        match error.setting {
            "interval" => ValueError::new("codel_interval is zero", "use a time such as 100ms"),
            "thresholds" => ValueError::new(
                format!(
                    "{} is out of range",
                    self.red_max.map_or("red_min", |_| "red_max")
                ),
                "keep red_min below red_max, and that within the queue",
            ),
            _ => ValueError::refused(error),
        }
    }

    fn loss_model(&self) -> Result<Loss, ValueError> {
        if self.burst.is_some() && self.loss.is_none() {
            return Err(ValueError::new(
                "burst is set without loss",
                "set loss to the share of the time that is cut",
            ));
        }
        let mut models = Vec::new();
        if let Some(Share(share)) = self.loss.filter(|loss| loss.0 > 0.0) {
            let per_connection = !self.shared_bursts.unwrap_or_default().0;
            models.push((
                "loss",
                match self.burst.filter(|mean| !mean.0.is_zero()) {
                    Some(Time(mean)) => Loss::Bursts {
                        share,
                        mean,
                        per_connection,
                    },
                    None => Loss::Random(share),
                },
            ));
        }
        if let Some(GilbertElliott(loss)) = &self.gilbert_elliott {
            models.push(("gilbert_elliott", loss.clone()));
        }
        if let Some(List(periods)) = &self.outages {
            models.push((
                "outages",
                Loss::Outages(periods.iter().map(|period| period.0.clone()).collect()),
            ));
        }
        if let Some(List(numbers)) = &self.drop {
            models.push((
                "drop",
                Loss::Scripted(numbers.iter().map(|number| number.0.into()).collect()),
            ));
        }
        match &models[..] {
            [] => Ok(Loss::None),
            [(_, loss)] => Ok(loss.clone()),
            [(first, _), (second, _), ..] => Err(ValueError::new(
                format!("{second} and {first} are both set, but a link has one loss model"),
                "keep one of them, and use corruption for random loss on top",
            )),
        }
    }

    fn queue_config(&self) -> Queue {
        let packets =
            |count: Option<Count>, default| count.map_or(default, |count| count.0 as usize);
        let mut queue = Queue::default();
        queue.limit = packets(self.queue, queue.limit);
        queue.discipline = self.aqm.map_or(queue.discipline, |aqm| aqm.0);
        queue.ecn = self.mark.map_or(queue.ecn, |mark| mark.0);
        queue.target = self.codel_target.map_or(queue.target, |time| time.0);
        queue.interval = self.codel_interval.map_or(queue.interval, |time| time.0);
        queue.pie_target = self.pie_target.map_or(queue.pie_target, |time| time.0);
        if self.red_min.is_some() || self.red_max.is_some() {
            queue.thresholds = Some(
                packets(self.red_min, queue.limit / 6)..packets(self.red_max, queue.limit / 2),
            );
        }
        queue
    }
}

/// A queue discipline, by name.
#[derive(Debug, Clone, Copy)]
pub struct Aqm(Discipline);

/// What a firewall drops, by name, or `none`.
#[derive(Debug, Clone, Copy)]
pub struct FirewallRule(Option<Firewall>);

/// A period such as `10s..12s`.
#[derive(Debug, Clone)]
pub struct Period(Range<Duration>);

/// The two to four shares of Gilbert–Elliott loss, such as `1%:25%`.
#[derive(Debug, Clone)]
pub struct GilbertElliott(Loss);

deserialize_from_str!(Aqm, FirewallRule, Period, GilbertElliott);

impl FromStr for Aqm {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        use Discipline::{Choke, CoDel, DropTail, FqCoDel, Pie, Red};
        let names = [
            ("drop-tail", DropTail),
            ("red", Red),
            ("codel", CoDel),
            ("fq-codel", FqCoDel),
            ("pie", Pie),
            ("choke", Choke),
        ];
        choose("queue discipline", text, &names).map(Self)
    }
}

impl FromStr for FirewallRule {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let names = [
            ("none", None),
            ("no-overlap", Some(Firewall::NoOverlap)),
            ("no-old-bytes", Some(Firewall::NoOldBytes)),
        ];
        choose("firewall", text, &names).map(Self)
    }
}

impl FromStr for Period {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (start, end) = text.split_once("..").ok_or_else(|| {
            ValueError::new(
                format!("{text:?} is not a period"),
                "write it like \"10s..12s\"",
            )
        })?;
        Ok(Self(start.parse::<Time>()?.0..end.parse::<Time>()?.0))
    }
}

impl FromStr for GilbertElliott {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let shares = text
            .split(':')
            .map(|share| share.parse().map(|Share(share)| share));
        let (enter, leave, bad, good) = match shares.collect::<Result<Vec<_>, _>>()?[..] {
            [enter, leave] => (enter, leave, 1.0, 0.0),
            [enter, leave, bad] => (enter, leave, bad, 0.0),
            [enter, leave, bad, good] => (enter, leave, bad, good),
            _ => {
                return Err(ValueError::new(
                    format!("{text:?} is not two to four shares"),
                    "write ENTER:LEAVE[:LOSS_WHEN_BAD[:LOSS_WHEN_GOOD]], such as \"1%:25%\"",
                ));
            }
        };
        Ok(Self(Loss::GilbertElliott {
            enter,
            leave,
            good,
            bad,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    fn settings(text: &str) -> LinkSettings {
        Source::new("link", text).parse().unwrap()
    }

    #[test]
    fn each_loss_model_can_be_typed() {
        let ms = Duration::from_millis;
        let cases = [
            ("loss = '5%'", Loss::Random(0.05)),
            (
                "loss = '2%'\nburst = '30ms'",
                Loss::Bursts {
                    share: 0.02,
                    mean: ms(30),
                    per_connection: true,
                },
            ),
            (
                "gilbert_elliott = '1%:25%'",
                Loss::GilbertElliott {
                    enter: 0.01,
                    leave: 0.25,
                    good: 0.0,
                    bad: 1.0,
                },
            ),
            (
                "outages = ['1s..2s']",
                Loss::Outages(vec![ms(1000)..ms(2000)]),
            ),
            ("drop = '3, 5'", Loss::Scripted(vec![3, 5])),
            ("loss = 0\ndrop = [3, 5]", Loss::Scripted(vec![3, 5])),
        ];
        for (text, loss) in cases {
            assert_eq!(settings(text).config().unwrap().loss, loss);
        }
    }

    #[test]
    fn a_stronger_delay_replaces_a_weaker_rtt() {
        let both = settings("rtt = '100ms'\nqueue = 7");
        assert_eq!(both.config().unwrap().delay.as_millis(), 50);
        let config = both.merge(&settings("delay = '10ms'")).config().unwrap();
        assert_eq!((config.delay.as_millis(), config.queue.limit), (10, 7));
    }

    #[test]
    fn settings_that_conflict_are_refused() {
        for text in [
            "rtt = '1s'\ndelay = '1s'",
            "burst = '1s'",
            "rate = '1Mbit'\nrates = '1Mbit for 1s then 2Mbit'",
            "pie_target = 0",
            "loss = '1%'\ndrop = [1]",
            "mtu = '1MB'",
            "police_burst = '3kB'",
            "police = '1Mbit'\npolice_burst = 100",
        ] {
            assert!(settings(text).config().is_err(), "{text}");
        }
    }
}

//! Which of the kernel's controllers stands beside each of thintcp's.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};

use thintcp_core::cc::Algorithm;
use thintcp_settings::controller;
use thintcp_sim::live::Trial;

use crate::commands::files::warn;
use crate::error::{Context, Result};
use crate::lab::Namespace;
use crate::lab::trial::Sender;
use crate::traffic;

/// Each trial on thintcp and, where it has the controllers, on the kernel.
pub(super) fn live_runs<'a>(
    trials: &[Trial<'a>],
    stand_in: Option<&str>,
) -> Result<Vec<(Trial<'a>, Sender)>> {
    let stand_in = stand_in.map(|name| name.trim().to_lowercase());
    // Without root, only a namespace of one's own allows every controller.
    Namespace::new()?.enter(|| {
        if let Some(name) = &stand_in {
            probe(name).context("cannot use --kernel-cc")?;
        }
        let (mut runs, mut warnings) = (Vec::new(), BTreeSet::new());
        for trial in trials {
            let twins = trial.groups().map(|tcp| {
                let (name, warning) = twin(&tcp.congestion, stand_in.as_deref());
                warnings.extend(warning);
                name.map(String::from)
            });
            let kernel = twins.collect::<Option<_>>().map(Sender::Kernel);
            let senders = [Sender::Thintcp].into_iter().chain(kernel);
            runs.extend(senders.map(|sender| (*trial, sender)));
        }
        warnings.iter().for_each(warn);
        Ok(runs)
    })
}

/// The kernel's controller for `algorithm`, and a warning if it is not the same.
fn twin<'a>(algorithm: &Algorithm, stand_in: Option<&'a str>) -> (Option<&'a str>, Option<String>) {
    let name = algorithm.name();
    if probe(name).is_ok() {
        let is_tuned = controller(name).is_ok_and(|plain| plain != *algorithm);
        let warning = format!("the kernel runs its plain {name} for {algorithm}");
        return (Some(name), is_tuned.then_some(warning));
    }
    let warning = match stand_in {
        Some(other) => format!("the kernel has no {name}, and runs {other} in its place"),
        None => format!("the kernel has no {name}; --kernel-cc names a stand-in"),
    };
    (stand_in, Some(warning))
}

/// Asking for a controller loads its module, which the kernel's list of them would leave out.
fn probe(controller: &str) -> std::io::Result<()> {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    traffic::socket(address, Some(controller)).map(drop)
}

//! The UDP port on which the daemon takes the players of `thintcp connect`.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use thintcp_core::Config;
use thintcp_io::device::Carrier;
use thintcp_relay::Direction;
use thintcp_settings::TcpSettings;

use crate::config::Listen;
use crate::error::{Error, Result};
use crate::host::Survey;
use crate::plan::Plan;

/// A session outlasts its connection's own timeout by this, so that the log names the true cause.
const SILENCE_MARGIN: Duration = Duration::from_secs(60);

/// A port alone stands for all of the host's addresses.
pub(crate) fn address(listen: Listen, survey: &Survey) -> SocketAddr {
    let any: IpAddr = match survey.has_ipv6 {
        true => Ipv6Addr::UNSPECIFIED.into(),
        false => Ipv4Addr::UNSPECIFIED.into(),
    };
    SocketAddr::new(listen.ip.unwrap_or(any), listen.ports.first)
}

/// Gives the carrier's downloads an even share of a link, unless the operator has `chosen` otherwise.
pub(crate) fn fit_controller(tcp: &mut Config, chosen: &TcpSettings) {
    // A queue that counts packets drops bursts of small ones more often than those of large ones.
    tcp.pacing |= chosen.pacing.is_none();
    // BBR flows share a deep queue by the bytes that each keeps in it beyond its model. Linux
    // keeps about eight of its segments there, which is ten of the carrier's.
    if let (Ok(plain), Ok(fitted)) = ("bbr".parse(), "bbr:headroom=10".parse())
        && tcp.congestion == plain
    {
        tcp.congestion = fitted;
    }
}

pub(crate) fn open(address: SocketAddr, plan: &Plan) -> Result<Carrier> {
    let routes = plan.routes(Direction::Carried);
    let dead = routes.map(|route| route.tcp.user_timeout).max();
    let builder = Carrier::builder().silence_timeout(dead.unwrap_or_default() + SILENCE_MARGIN);
    builder.listen(address).map_err(|cause| {
        let fix = match cause.kind() {
            io::ErrorKind::AddrInUse => format!(
                "stop the program that has it, or choose another port; this names it:\n  \
                 ss -lunp sport = {}",
                address.port()
            ),
            io::ErrorKind::PermissionDenied => "choose a port from 1024 up".to_owned(),
            _ => "give --carrier one of this host's addresses, or only a port".to_owned(),
        };
        Error::new(format!("cannot open the carrier's UDP port {address}"))
            .cause(cause)
            .fix(fix)
    })
}

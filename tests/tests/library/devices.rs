//! Every device carries thin and bulk streams, over IPv4 and IPv6.

use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::thread;

use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use smoltcp::phy::{Medium, TunTapInterface};
use thintcp_tests::{Host, eventually, veth};
use thintcp_tun::blocking::Stack;
use thintcp_tun::device::{Device, OpenErrorKind, RawSocket, Smoltcp, Tap, Tun, TunBuilder};
use thintcp_tun::proto::DropReason;

use crate::traffic::{assert_talks, connect, ip};

const HOST_END: [&str; 2] = ["10.78.0.1/24", "fd78::1/64"];
const OURS: [&str; 2] = ["10.78.0.2", "fd78::2"];
const THEIRS: [&str; 2] = ["10.78.0.1", "fd78::1"];

fn tun() -> TunBuilder {
    let [v4, v6] = HOST_END.map(|address| address.parse().unwrap());
    Tun::builder("thin0").address(v4).address(v6)
}

fn tap() -> Tap {
    let [v4, v6] = HOST_END.map(|address| address.parse().unwrap());
    Tap::builder("thin0")
        .address(v4)
        .address(v6)
        .open()
        .unwrap()
}

fn start<D: Device>(host: &Host, open: impl FnOnce() -> D + Send) -> Stack {
    host.enter(|| Stack::new(open(), OURS.map(ip)).unwrap())
}

fn assert_carries(stack: &Stack, peer: &Host, theirs: [&str; 2]) {
    for (ours, theirs) in OURS.into_iter().zip(theirs) {
        assert_talks(stack, ip(ours), peer, ip(theirs));
    }
    assert_eq!(stack.stats().dropped(DropReason::Checksum), 0);
}

fn make_persistent(host: &Host, mode: &str) {
    let [v4, v6] = HOST_END;
    host.run(&format!(
        "ip tuntap add dev thin0 mode {mode} user 0
         ip address add {v4} dev thin0; ip address add {v6} dev thin0 nodad
         ip link set thin0 up"
    ));
}

/// Capabilities belong to a thread, and `Host::enter` makes a new one.
fn drop_capabilities() {
    let mut sets = capabilities(None).unwrap();
    sets.effective = CapabilitySet::empty();
    set_capabilities(None, sets).unwrap();
}

/// A host whose `eth0` leads to a router, at the addresses that a TUN's host has.
fn ethernet() -> (Host, Host) {
    let (host, router) = (Host::new(), Host::new());
    veth(
        "eth0",
        (&host, "10.78.0.9/24 fd78::9/64"),
        (&router, &HOST_END.join(" ")),
    );
    (host, router)
}

fn raw() -> RawSocket {
    RawSocket::builder("eth0").open().unwrap()
}

#[test]
#[ignore = "needs root"]
fn tun_with_and_without_offloads() {
    for offload in [true, false] {
        let host = Host::new();
        let stack = start(&host, || tun().offload(offload).open().unwrap());
        assert_carries(&stack, &host, THEIRS);
        // The kernel counts a large write as one packet.
        let counters = &host.json("ip -s -j link show thin0")[0]["stats64"];
        for direction in [&counters["rx"], &counters["tx"]] {
            let mean =
                direction["bytes"].as_u64().unwrap() / direction["packets"].as_u64().unwrap();
            assert_eq!(mean > 1500, offload, "{direction}");
        }
    }
}

#[test]
#[ignore = "needs root"]
fn tun_from_a_descriptor() {
    for offload in [true, false] {
        let host = Host::new();
        let fd: OwnedFd = host.enter(|| tun().mtu(1400).offload(offload).open().unwrap().into());
        let device = host.enter(|| Tun::from_fd(fd).unwrap());
        assert_eq!(
            (device.capabilities().offload, device.capabilities().mtu),
            (offload, 1400)
        );
        assert_carries(&start(&host, || device), &host, THEIRS);
    }
    let refusal = Tun::from_fd(std::fs::File::open("/dev/null").unwrap().into()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
}

#[test]
#[ignore = "needs root"]
fn a_persistent_tun_needs_no_privileges() {
    let host = Host::new();
    let open = |device: TunBuilder| {
        host.enter(|| {
            drop_capabilities();
            device.open()
        })
    };
    let refusal = open(tun()).unwrap_err();
    assert_eq!(refusal.kind, OpenErrorKind::NotPermitted);
    assert!(
        refusal
            .remedy()
            .unwrap()
            .contains("ip tuntap add dev thin0 mode tun")
    );

    make_persistent(&host, "tun");
    let is_open = || host.run("ip link show thin0").contains("LOWER_UP");
    let first = open(tun()).unwrap();
    assert!(is_open());
    drop(first);
    // A program that another test is starting holds a copy of the descriptor until it runs.
    eventually("the device is closed", || !is_open());
    // The offloads of the first user must not outlast it.
    let device = open(tun().offload(false)).unwrap();
    assert_carries(&start(&host, || device), &host, THEIRS);
}

#[test]
#[ignore = "needs root"]
fn a_device_that_cannot_be_opened_names_the_cause() {
    Host::new().enter(|| {
        let _taken = tun().open_queues(2).unwrap();
        let tun = |name| Tun::builder(name).open_queues(2).unwrap_err().kind;
        let raw = |name| RawSocket::builder(name).open().unwrap_err().kind;
        assert_eq!(tun("thin0"), OpenErrorKind::Busy);
        assert_eq!(tun("lo"), OpenErrorKind::WrongType);
        assert_eq!(tun("sixteen-letters!"), OpenErrorKind::BadName);
        assert_eq!(raw("thin0"), OpenErrorKind::WrongType);
        assert_eq!(raw("eth9"), OpenErrorKind::NoSuchInterface);
    });
}

#[test]
#[ignore = "needs root"]
fn tap_on_the_link_and_through_its_gateway() {
    let host = Host::new();
    let stack = start(&host, tap);
    assert_carries(&stack, &host, THEIRS);
    assert_carries(&stack, &host, beyond(&host));
}

/// Gives `router` addresses that are off the link, and for which it answers no ARP or NDP.
fn beyond(router: &Host) -> [&'static str; 2] {
    router.set_sysctl("net/ipv4/conf/all/arp_ignore", "1");
    router.run("ip address add 192.0.2.7/32 dev lo; ip address add 2001:db8::7/128 dev lo nodad");
    ["192.0.2.7", "2001:db8::7"]
}

#[test]
#[ignore = "needs root"]
fn raw_socket_on_the_link_and_through_the_default_route() {
    let (host, router) = ethernet();
    host.run("ip route add default via 10.78.0.1; ip -6 route add default via fd78::1");
    let stack = start(&host, raw);
    // A veth leaves checksums unfinished, and passes frames far above the MTU.
    assert_carries(&stack, &router, THEIRS);
    assert_carries(&stack, &router, beyond(&router));
    assert_eq!(host.json("ip -d -j link show eth0")[0]["promiscuity"], 0);
}

#[test]
#[ignore = "needs root"]
fn a_raw_socket_leaves_the_host_its_addresses_and_its_traffic() {
    let (host, router) = ethernet();
    let refusal = host
        .enter(|| Stack::new(raw(), [ip("10.78.0.9")]))
        .unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("10.78.0.9 belongs to this host")
    );

    let stack = start(&host, raw);
    let listener = host
        .enter(|| std::net::TcpListener::bind("10.78.0.9:80"))
        .unwrap();
    let client = connect(&router, listener.local_addr().unwrap());
    crate::traffic::echo(listener.accept().unwrap().0);
    crate::traffic::assert_echoes(&client);
    let stats = stack.stats();
    assert_eq!(
        DropReason::ALL
            .iter()
            .map(|&reason| stats.dropped(reason))
            .sum::<u64>(),
        0
    );
}

#[test]
#[ignore = "needs root"]
fn smoltcp_drivers_of_both_media() {
    for (mode, medium) in [("tun", Medium::Ip), ("tap", Medium::Ethernet)] {
        let host = Host::new();
        make_persistent(&host, mode);
        let open = move || TunTapInterface::new("thin0", medium);
        let stack = start(&host, || match medium {
            Medium::Ip => Smoltcp::builder().spawn(open).unwrap(),
            _ => Smoltcp::builder().spawn_with_fd(open).unwrap(),
        });
        assert_carries(&stack, &host, THEIRS);
    }
}

#[test]
#[ignore = "needs root"]
fn packets_that_the_kernel_fragments_are_reassembled() {
    let host = Host::new();
    let stack = start(&host, || tun().offload(false).open().unwrap());
    // The stack goes on announcing an MSS for 1500 bytes, which the device no longer carries.
    host.run("ip link set thin0 mtu 1280");
    for address in OURS {
        host.run(&format!("ping -c 1 -W 20 -M dont -s 1400 {address}"));
    }
    drop(stack);
}

#[test]
#[ignore = "needs root"]
fn waiting_calls_fail_when_the_interface_is_deleted() {
    let cases: [fn() -> _; 3] = [
        || {
            let host = Host::new();
            (start(&host, || tun().open().unwrap()), host, None, "thin0")
        },
        || {
            let host = Host::new();
            (start(&host, tap), host, None, "thin0")
        },
        || {
            let (host, router) = ethernet();
            (start(&host, raw), host, Some(router), "eth0")
        },
    ];
    for (stack, host, router, name) in cases.map(|case| case()) {
        let listener = stack.bind("10.78.0.2:80").unwrap();
        // An interface that is only down for a while is no failure.
        host.run(&format!("ip link set {name} down; ip link set {name} up"));
        let _client = connect(
            router.as_ref().unwrap_or(&host),
            listener.local_addr().unwrap(),
        );
        let (mut stream, _) = listener.accept().unwrap();
        stream
            .set_read_timeout(Some(thintcp_tests::PATIENCE))
            .unwrap();
        let reader = thread::spawn(move || stream.read(&mut [0]).unwrap_err().kind());
        host.run(&format!("ip link delete {name}"));
        assert_eq!(reader.join().unwrap(), ErrorKind::NetworkDown);
        assert_eq!(
            listener.accept().unwrap_err().kind(),
            ErrorKind::NetworkDown
        );
    }
}

trait Json {
    fn json(&self, command: &str) -> serde_json::Value;
}

impl Json for Host {
    fn json(&self, command: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(command)).unwrap()
    }
}

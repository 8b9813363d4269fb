//! The relay on a device with several queues.

use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use thintcp_tests::{Host, PATIENCE, eventually};
use thintcp_tun::EndpointConfig;
use thintcp_tun::device::Tun;
use thintcp_tun::relay::{Event, Relay, Route};

use crate::traffic::{assert_echoes, assert_echoes_once, connect, echo};

fn start(host: &Host, config: EndpointConfig) -> (Relay, TcpListener, mpsc::Receiver<Event>) {
    host.enter(|| {
        let backend = TcpListener::bind("127.0.0.1:0").unwrap();
        let device = Tun::builder("thin0").address("10.78.0.1/24".parse().unwrap());
        let route = Route::inbound(
            "10.78.0.2:0".parse().unwrap(),
            vec![backend.local_addr().unwrap()],
        );
        let (sender, events) = mpsc::channel();
        let relay = Relay::builder(device.open_queues(4).unwrap(), config)
            .on_event(move |event| drop(sender.send(event)));
        (relay.start(vec![route]).unwrap(), backend, events)
    })
}

fn join(host: &Host, relay: &Relay, backend: &TcpListener) -> TcpStream {
    let player = connect(host, relay.listeners()[0]);
    echo(backend.accept().unwrap().0);
    player
}

#[test]
#[ignore = "needs root"]
fn a_packet_on_another_shards_queue_is_handed_over() {
    let host = Host::new();
    let (relay, backend, _) = start(&host, EndpointConfig::default());
    let players: Vec<_> = (0..40).map(|_| join(&host, &relay, &backend)).collect();
    players
        .iter()
        .for_each(|player| assert_echoes_once(player, b"hello"));
    assert_echoes(&players[0]);
    let stats = relay.stats().unwrap();
    // The kernel's hash is not ours, so three SYNs in four come on the wrong queue.
    assert!(stats.handed_over > 0);
    assert_eq!((stats.relayed, stats.tcp.resets_sent), (40, 0));
}

#[test]
#[ignore = "needs root"]
fn a_limit_holds_over_all_shards() {
    let host = Host::new();
    let mut config = EndpointConfig::default();
    config.max_connections_per_address = Some(6);
    let (relay, backend, _) = start(&host, config);
    let mut players: Vec<_> = (0..6).map(|_| join(&host, &relay, &backend)).collect();

    let address = relay.listeners()[0];
    let _surplus = host.enter(|| TcpStream::connect_timeout(&address, PATIENCE / 30));
    eventually("the seventh is refused", || {
        let stats = relay.stats().unwrap();
        stats.over_limit
            + stats
                .tcp
                .dropped(thintcp_tun::proto::DropReason::AddressLimit)
            > 0
    });
    assert_eq!(relay.stats().unwrap().relayed, 6);

    players.clear();
    eventually("their places are free", || {
        relay.stats().unwrap().relayed == 0
    });
    assert_echoes_once(join(&host, &relay, &backend), b"hello");
}

#[test]
#[ignore = "needs root"]
fn a_deleted_device_is_reported() {
    let host = Host::new();
    let (relay, _backend, events) = start(&host, EndpointConfig::default());
    host.run("ip link delete thin0");
    assert!(matches!(
        events.recv_timeout(PATIENCE),
        Ok(Event::DeviceFailed { .. })
    ));
    assert!(relay.ping(PATIENCE).is_err());
}

//! The interfaces, offloads and TCP options that real hosts have.

use std::net::SocketAddr;

use socket2::{Domain, Protocol, Socket, Type};
use thintcp_io::plumbing::packet::{PacketSocket, Seen};
use thintcp_tests::{accept, veth};

use super::*;
use crate::*;

#[test]
#[ignore = "needs root"]
fn players_who_are_connected_get_copies_on_ethernet_and_without_a_link_header() {
    for site in [Site::wired(), Site::lossy("--rtt 2ms")] {
        let [first, in_range, outside] =
            [7000, 7199, 7200].map(|port| site.listen(&format!("[::]:{port}")));
        let watched = [
            site.join(PUBLIC, &first),
            site.join("[fd77::1]:7199", &in_range),
        ];
        let unwatched = site.join("10.77.0.1:7200", &outside);
        lose_originals(&site, &site.players);
        let before = settings(&site.server);
        let mut daemon = site.daemon(SHADOW);
        assert_eq!(settings(&site.server), before);

        // On Ethernet the lump leaves as one packet, with no checksum, and overflows a frame.
        for len in [100, 8000, 1] {
            watched.iter().for_each(|pair| deliver(pair, len));
        }
        assert_nothing_arrives(&unwatched);
        daemon.stop();
        assert_nothing_arrives(&watched[0]);
    }
}

#[test]
#[ignore = "needs root"]
fn interfaces_may_come_and_go() {
    let (site, visitors) = (Site::wired(), Host::new());
    let backend = site.listen("0.0.0.0:7000");
    let daemon = site.daemon(&format!("{SHADOW} --shadow wan0,wan1 --copies 2"));
    daemon.wait_for("waiting for an interface");
    let is_there = || site.status()[0]["interfaces"].as_array().unwrap().len() == 2;
    let mut pairs = vec![site.join(PUBLIC, &backend)];
    lose_originals(&site, &site.players);
    lose_originals(&site, &visitors);

    for _ in 0..2 {
        veth(
            "wan1",
            (&site.server, "10.79.0.1/24"),
            (&visitors, "10.79.0.2/24"),
        );
        eventually("it is attached", is_there);
        site.server
            .run("ip link set wan1 down; ip link set wan1 up");
        let player = thintcp_tests::connect(&visitors, "10.79.0.1:7000").unwrap();
        pairs.push(Pair {
            player,
            server: accept(&backend),
        });
        deliver(&pairs[pairs.len() - 1], 100);
        deliver(&pairs[0], 100);
        site.server.run("ip link del wan1");
        eventually("it is missed", || !is_there());
    }
}

#[test]
#[ignore = "needs root"]
fn a_bridge_and_its_port_may_be_watched_alone_or_together() {
    for interfaces in ["br0", "wan0", "br0,wan0"] {
        let site = Site::wired();
        site.server.run(
            "ip link add br0 type bridge; ip addr flush dev wan0; ip link set wan0 master br0
             ip addr add 10.77.0.1/24 dev br0; ip link set br0 up",
        );
        let pair = site.join(PUBLIC, &site.listen("0.0.0.0:7000"));
        lose_originals(&site, &site.players);
        let _daemon = site.daemon(&format!(
            "--shadow {interfaces} --ports 7000 --copies 2 --min-rto 30s"
        ));
        (0..5).for_each(|_| deliver(&pair, 100));
        assert_eq!(figures(&site)["redundant_bytes"], 500, "{interfaces}");
    }
}

/// It writes the frame itself, since a kernel may have been built without VLAN interfaces.
#[test]
#[ignore = "needs root"]
fn a_copy_keeps_its_vlan_tag() {
    use smoltcp::wire::{IpProtocol, Ipv4Packet, TcpPacket};
    let mut packet = [b'x'; 60];
    packet[..40].fill(0);
    let (from, to) = ([10, 5, 0, 1].into(), [10, 5, 0, 2].into());
    packet[..4].copy_from_slice(&[0x45, 0, 0, 60]);
    let mut ip = Ipv4Packet::new_unchecked(&mut packet);
    ip.set_next_header(IpProtocol::Tcp);
    ip.set_src_addr(from);
    ip.set_dst_addr(to);
    let mut tcp = TcpPacket::new_unchecked(ip.payload_mut());
    tcp.set_src_port(7000);
    tcp.set_dst_port(50000);
    tcp.set_header_len(20);
    tcp.set_ack(true);
    tcp.set_psh(true);
    tcp.fill_checksum(&from.into(), &to.into());

    let site = Site::wired();
    let _daemon = site.daemon(&format!("{SHADOW} --copies 2"));
    let mut tcpdump = site.players.spawn(
        "tcpdump",
        "-Z root --immediate-mode -eni wan0 -c 2 vlan 5 and tcp",
    );
    tcpdump.wait_for("listening on");
    let mut socket = site.server.enter(PacketSocket::open).unwrap();
    socket.attach("wan0").unwrap();
    socket.queue(
        &[[2; 12].as_slice(), &[0x81, 0, 0, 5, 8, 0]].concat(),
        &packet,
    );
    assert_eq!(socket.flush(), 0);
    let frames = tcpdump.succeed();
    let without_time: Vec<_> = frames
        .lines()
        .map(|line| line.split_once(' ').unwrap().1)
        .collect();
    assert_eq!(
        without_time[0].replace("seq 0:20, ack 0", "seq 0:20, ack 1"),
        without_time[1]
    );
}

#[test]
#[ignore = "needs root"]
fn multipath_tcp_is_left_alone() {
    let site = Site::wired();
    let socket = || Socket::new(Domain::IPV4, Type::STREAM, Some(Protocol::MPTCP)).unwrap();
    let (listener, player) = (site.server.enter(socket), site.players.enter(socket));
    let address = PUBLIC.parse::<SocketAddr>().unwrap().into();
    listener
        .bind(&address)
        .and_then(|()| listener.listen(1))
        .unwrap();
    player.connect(&address).unwrap();
    let pair = Pair {
        player: player.into(),
        server: accept(&listener.into()),
    };
    lose_originals(&site, &site.players);
    let _daemon = site.daemon(SHADOW);
    assert_nothing_arrives(&pair);
    eventually("it is seen", || {
        site.status()[0]["connections"][0]["state"] == "UNPROTECTED"
    });
}

#[test]
#[ignore = "needs root"]
fn a_download_arrives_whole_with_next_to_no_copies() {
    for (site, len) in [
        (Site::wired(), 30_000_000),
        (Site::lossy("--rtt 4ms --loss 1%"), 2_000_000),
    ] {
        let _daemon = site.daemon(SHADOW);
        let Pair {
            mut player,
            mut server,
        } = site.join(PUBLIC, &site.listen("0.0.0.0:7000"));
        let file: Vec<u8> = (0..=250).collect::<Vec<_>>().repeat(len / 251);
        let mut received = vec![0; file.len()];
        std::thread::scope(|scope| {
            scope.spawn(|| server.write_all(&file).unwrap());
            player.read_exact(&mut received).unwrap();
        });
        assert!(received == file);
        let copied = figures(&site)["redundant_bytes"].as_u64().unwrap();
        assert!(copied < len as u64 / 30, "{copied}");
    }
}

#[test]
#[ignore = "needs root"]
fn the_filter_shows_only_the_ends_of_the_downloads_that_it_is_given() {
    const FIN: u8 = 1;
    let site = Site::wired();
    let listener = site.listen("[::]:7000");
    for (address, ip_header_len) in [(PUBLIC, 20), ("[fd77::1]:7000", 40)] {
        let pairs = [(); 2].map(|()| site.join(address, &listener));
        let [download, other] = pairs.each_ref().map(|it| it.player.local_addr().unwrap());
        let mut stranger = other;
        stranger.set_ip(address.parse::<SocketAddr>().unwrap().ip());
        let mut socket = site.server.enter(PacketSocket::open).unwrap();
        let downloads = [(7000, download), (7001, other), (7000, stranger)];
        socket.set_ports(&[7000..=7000], &downloads).unwrap();
        socket.attach("wan0").unwrap();
        for pair in &pairs {
            pair.talk();
            pair.player.shutdown(std::net::Shutdown::Write).unwrap();
            assert_eq!((&pair.server).read(&mut [0]).unwrap(), 0);
        }
        let mut shown = Vec::new();
        while socket.next_time().is_some() {
            socket.take(|seen| {
                let (is_outgoing, packet) = match seen {
                    Seen::Outgoing(outgoing) => (true, outgoing.packet),
                    Seen::Incoming(packet) => (false, packet),
                };
                let tcp = &packet[ip_header_len..];
                let peer = &tcp[if is_outgoing { 2 } else { 0 }..];
                let port = u16::from_be_bytes([peer[0], peer[1]]);
                shown.push((port, is_outgoing, tcp[13] & FIN));
            });
        }
        let has = |peer: SocketAddr| {
            [(true, 0), (false, 0), (false, FIN)]
                .map(|(is_outgoing, fin)| shown.contains(&(peer.port(), is_outgoing, fin)))
        };
        assert_eq!(has(download), [false, false, true]);
        assert_eq!(has(other), [true; 3]);
    }
}

#[test]
#[ignore = "needs root"]
fn a_fast_download_is_left_out_of_the_capture_until_the_game_begins() {
    let site = Site::wired();
    let _daemon = site.daemon(SHADOW);
    let filter = || site.server.run("ss -0b | grep -o 'filter ([0-9]*)'");
    let usual = filter();
    let pair = site.join(PUBLIC, &site.listen("0.0.0.0:7000"));
    let (file, mut received) = (vec![7; 32 << 20], vec![0; 32 << 20]);
    eventually("the filter changes", || {
        std::thread::scope(|scope| {
            scope.spawn(|| (&pair.server).write_all(&file).unwrap());
            (&pair.player).read_exact(&mut received).unwrap();
        });
        filter() != usual
    });
    eventually("it changes back", || filter() == usual);
    let messages = || figures(&site)["protected"]["messages"].as_u64().unwrap();
    let before = messages();
    eventually("the game is followed", || {
        deliver(&pair, 100);
        messages() > before
    });
}

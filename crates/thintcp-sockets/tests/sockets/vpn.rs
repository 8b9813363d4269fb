//! What a VPN needs: every address and port, a say in each handshake, and its own devices.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use thintcp_sockets::device::memory::{self, LinkConfig};
use thintcp_sockets::device::{Channel, Device};
use thintcp_sockets::{EndpointConfig, Stack, TcpStream};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter, duplex};
use tokio::time::{sleep, timeout};

use crate::fixture::{CLIENT, noise, stacks};

const TARGETS: [&str; 2] = ["198.51.100.7:443", "[2001:db8::7]:1"];
const MINUTE: Duration = Duration::from_secs(60);

/// A stack that stands for every address, and a client's.
fn join(near: impl Device, far: impl Device) -> (Stack, Stack) {
    let mut config = EndpointConfig::default();
    config.any_address = true;
    let vpn = Stack::with_config(near, config).unwrap();
    (vpn, Stack::new(far, CLIENT).unwrap())
}

fn in_memory() -> (Stack, Stack) {
    let (near, far) = memory::pair(LinkConfig::default(), 1).unwrap();
    join(near, far)
}

/// The VPN's stream, and the client's.
async fn connect((vpn, client): &(Stack, Stack)) -> (TcpStream, TcpStream) {
    let listener = vpn.bind_all_ports().unwrap();
    let (accepted, connected) = tokio::join!(listener.accept(), client.connect(TARGETS[0]));
    (accepted.unwrap().0, connected.unwrap())
}

fn kind<T: std::fmt::Debug>(result: io::Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

#[tokio::test(start_paused = true)]
async fn a_client_is_not_connected_until_its_request_is_accepted() {
    let (vpn, client) = in_memory();
    let interceptor = vpn.intercept().unwrap();
    assert_eq!(kind(vpn.bind_all_ports()), ErrorKind::AddrInUse);
    for target in TARGETS {
        let client = client.clone();
        let connecting = tokio::spawn(async move { client.connect(target).await });
        let request = interceptor.next_request().await.unwrap();
        assert_eq!(request.local_addr().to_string(), target);
        let repeat = timeout(Duration::from_secs(10), interceptor.next_request()).await;
        assert!(repeat.is_err() && !connecting.is_finished());

        let peer = request.peer_addr();
        request.accept().unwrap().write_all(b"hi").await.unwrap();
        let mut stream = connecting.await.unwrap().unwrap();
        assert_eq!(stream.local_addr().unwrap(), peer);
        let mut greeting = String::new();
        stream.read_to_string(&mut greeting).await.unwrap();
        assert_eq!(greeting, "hi");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_client_sees_the_nearest_error() {
    use ErrorKind::*;
    let (vpn, client) = in_memory();
    let interceptor = vpn.intercept().unwrap();
    for (why, seen) in [
        (None, ConnectionRefused),
        (Some(PermissionDenied), ConnectionRefused),
        (Some(TimedOut), HostUnreachable),
        (Some(NetworkUnreachable), NetworkUnreachable),
    ] {
        let decide = async {
            let request = interceptor.next_request().await.unwrap();
            why.into_iter()
                .zip([request])
                .for_each(|(why, it)| it.refuse(why));
        };
        let (outcome, ()) = tokio::join!(client.connect(TARGETS[1]), decide);
        assert_eq!(kind(outcome), seen);
    }
}

#[tokio::test(start_paused = true)]
async fn one_socket_answers_for_every_server() {
    let (vpn, client) = in_memory();
    let all = vpn.bind_udp_all_ports().unwrap();
    let socket = client.bind_udp("[::]:0").await.unwrap();
    for target in TARGETS.map(|target| target.parse::<SocketAddr>().unwrap()) {
        socket.send_to(b"?", target).await.unwrap();
        let (_, from, to) = all.recv_from_to(&mut [0; 8]).await.unwrap();
        assert_eq!(to, target);
        all.send_from_to(b"yes", to, from).await.unwrap();
        assert_eq!(socket.recv_from(&mut [0; 8]).await.unwrap(), (3, target));
    }
}

#[tokio::test]
async fn sending_outlasts_a_full_queue() {
    let (device, _to_stack, from_stack) = Channel::new(256);
    let stack = Stack::new(device, CLIENT).unwrap();
    let socket = stack.bind_udp("0.0.0.0:0").await.unwrap();
    // Each makes 315 fragments, of which one call sends 64, and the queue holds 1,024.
    for _ in 0..8 {
        let target = TARGETS[0].parse().unwrap();
        socket.try_send_to(&[0; 65_507], target).unwrap();
    }
    drop(socket);
    stack.shutdown(MINUTE).await.unwrap();
    assert_eq!(from_stack.len(), 8 * 315);
}

#[tokio::test(start_paused = true)]
async fn unhandled_packets_reach_the_program_and_can_be_sent_on() {
    let (router, client) = stacks(LinkConfig::default());
    let packets = router.bind_ip().unwrap();
    assert_eq!(kind(router.bind_ip()), ErrorKind::AddrInUse);
    let socket = client.bind_udp("0.0.0.0:443").await.unwrap();
    socket.set_ttl(9).unwrap();
    socket.send_to(b"mirror", TARGETS[0]).await.unwrap();

    let mut packet = packets.recv().await.unwrap();
    assert_eq!((packet[8], &packet[28..]), (9, &b"mirror"[..]));
    // Swapping the addresses changes no checksum.
    packet[12..20].rotate_left(4);
    packets.send(&packet).unwrap();
    let (len, from) = socket.recv_from(&mut [0; 8]).await.unwrap();
    assert_eq!((len, from.to_string().as_str()), (6, TARGETS[0]));

    assert_eq!(kind(packets.send(b"no packet")), ErrorKind::InvalidInput);
    drop(packets);
    router.bind_ip().unwrap();
}

#[tokio::test]
async fn a_channel_without_senders_ends_every_wait() {
    let (device, to_stack, _from_stack) = Channel::new(1420);
    let stack = Stack::new(device, CLIENT).unwrap();
    let (interceptor, packets) = (stack.intercept().unwrap(), stack.bind_ip().unwrap());
    let socket = stack.bind_udp_all_ports().unwrap();
    let ends = async {
        tokio::join!(
            async { kind(interceptor.next_request().await) },
            async { kind(packets.recv().await) },
            async { kind(socket.recv(&mut []).await) },
            async { drop(to_stack) },
        )
    };
    let (a, b, c, ()) = timeout(MINUTE, ends).await.unwrap();
    assert_eq!([a, b, c], [ErrorKind::NetworkDown; 3]);
}

/// Splices the client to an echo server through a writer that needs flushing.
async fn assert_echoes_through(stacks: (Stack, Stack)) {
    let (stream, mut client) = connect(&stacks).await;
    let (upstream, server) = duplex(5000);
    tokio::spawn(async {
        let (mut reader, mut writer) = tokio::io::split(server);
        tokio::io::copy(&mut reader, &mut writer).await?;
        writer.shutdown().await
    });
    let spliced = tokio::spawn(async { stream.splice(&mut BufWriter::new(upstream)).await });

    client.write_u8(7).await.unwrap();
    assert_eq!(timeout(MINUTE, client.read_u8()).await.unwrap().unwrap(), 7);
    let (sent, mut echoed) = (noise(400_000), Vec::new());
    client.write_all(&sent).await.unwrap();
    client.shutdown().await.unwrap();
    client.read_to_end(&mut echoed).await.unwrap();
    assert!(echoed == sent);
    assert_eq!(spliced.await.unwrap().unwrap(), (400_001, 400_001));
}

#[tokio::test]
async fn a_splice_carries_a_stream_over_channels() {
    let (near, to_near, from_near) = Channel::new(1280);
    let (far, to_far, from_far) = Channel::new(1280);
    for (mut from, to) in [(from_near, to_far), (from_far, to_near)] {
        std::thread::spawn(move || {
            while let Some(packet) = from.blocking_recv()
                && to.blocking_send(packet).is_ok()
            {}
        });
    }
    assert_echoes_through(join(near, far)).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_splice_carries_a_stream_over_descriptors() {
    let ends = std::os::unix::net::UnixDatagram::pair().unwrap();
    let device = |end| thintcp_sockets::device::PacketFd::new(end, 9000).unwrap();
    assert_echoes_through(join(device(ends.0), device(ends.1))).await;
}

#[tokio::test(start_paused = true)]
async fn a_splice_delivers_what_came_before_a_reset_and_then_the_reset() {
    let (stream, mut client) = connect(&in_memory()).await;
    let (mut upstream, mut server) = connect(&in_memory()).await;
    tokio::spawn(async move { stream.splice(&mut upstream).await });
    client.set_recv_buffer_size(4096).unwrap();
    server.write_all(&noise(300_000)).await.unwrap();
    sleep(Duration::from_secs(1)).await;
    server.set_zero_linger().unwrap();
    drop(server);
    sleep(Duration::from_secs(1)).await;

    let mut received = Vec::new();
    let end = client.read_to_end(&mut received).await;
    assert_eq!(kind(end), ErrorKind::ConnectionReset);
    assert!(received == noise(300_000));
}

#[tokio::test(start_paused = true)]
async fn a_splice_ends_when_a_half_closed_client_resets() {
    let (stream, mut client) = connect(&in_memory()).await;
    let (mut upstream, _silent) = duplex(64);
    let spliced = tokio::spawn(async move { stream.splice(&mut upstream).await });
    client.shutdown().await.unwrap();
    sleep(MINUTE).await;
    assert!(!spliced.is_finished());
    client.set_zero_linger().unwrap();
    drop(client);
    assert!(timeout(MINUTE, spliced).await.unwrap().unwrap().is_err());
}

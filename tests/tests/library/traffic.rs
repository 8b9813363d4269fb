//! Echo servers, and clients that check them.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::thread;

use thintcp_tests::{Host, PATIENCE};
use thintcp_tun::blocking::Stack;

pub fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

pub fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

pub fn connect(host: &Host, to: impl Into<SocketAddr>) -> TcpStream {
    let to = to.into();
    let stream = host
        .enter(|| TcpStream::connect_timeout(&to, PATIENCE))
        .unwrap();
    stream.set_nodelay(true).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// Echoes on a thread of its own, until the stream ends.
pub fn echo<S: Send + 'static>(stream: S)
where
    for<'a> &'a S: Read + Write,
{
    thread::spawn(move || io::copy(&mut &stream, &mut &stream));
}

pub fn assert_echoes_once(mut stream: impl Read + Write, message: &[u8]) {
    let mut answer = vec![0; message.len()];
    stream
        .write_all(message)
        .and_then(|()| stream.read_exact(&mut answer))
        .unwrap();
    assert_eq!(answer, message);
}

/// Sends a thin stream and then a bulk one, and checks what comes back.
pub fn assert_echoes<S: Sync>(stream: &S)
where
    for<'a> &'a S: Read + Write,
{
    for len in 1..50 {
        assert_echoes_once(stream, &noise(len));
    }
    let sent = noise(1_000_000);
    let mut echoed = vec![0; sent.len()];
    thread::scope(|scope| {
        scope.spawn(|| { stream }.write_all(&sent).unwrap());
        { stream }.read_exact(&mut echoed).unwrap();
    });
    assert!(echoed == sent);
}

/// Checks thin and bulk streams between the stack at `ours` and the kernel at
/// `theirs`, with each as the one that connects.
pub fn assert_talks(stack: &Stack, ours: IpAddr, peer: &Host, theirs: IpAddr) {
    let listener = stack.bind((ours, 0)).unwrap();
    let client = connect(peer, listener.local_addr().unwrap());
    echo(listener.accept().unwrap().0);
    assert_echoes::<TcpStream>(&client);

    let listener = peer.enter(|| TcpListener::bind((theirs, 0))).unwrap();
    let client = stack.connect(listener.local_addr().unwrap()).unwrap();
    client.set_read_timeout(Some(PATIENCE)).unwrap();
    let (server, _) = listener.accept().unwrap();
    server.set_nodelay(true).unwrap();
    echo::<TcpStream>(server);
    assert_echoes(&client);
}

//! A SOCKS5 client without authentication (RFC 1928).

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UdpSocket};
use tokio::sync::mpsc::Receiver;
use tokio::time::{sleep, timeout};

const CONNECT: u8 = 1;
const UDP_ASSOCIATE: u8 = 3;
const PATIENCE: Duration = Duration::from_secs(20);

pub async fn connect(proxy: SocketAddr, server: SocketAddr) -> io::Result<TcpStream> {
    // Boxed, so that an open connection does not keep the handshake's memory.
    Ok(Box::pin(timeout(PATIENCE, ask(proxy, CONNECT, server)))
        .await??
        .0)
}

/// Sends `datagrams` to their servers and hands over the answers, until none comes for `idle`.
pub async fn relay_udp(
    proxy: SocketAddr,
    mut datagrams: Receiver<(SocketAddr, Vec<u8>)>,
    answer: impl Fn(SocketAddr, &[u8]),
    idle: Duration,
) -> io::Result<()> {
    let any = if proxy.is_ipv4() {
        "0.0.0.0:0"
    } else {
        "[::]:0"
    };
    let socket = UdpSocket::bind(any).await?;
    let asking = ask(proxy, UDP_ASSOCIATE, socket.local_addr()?);
    let (mut control, mut relay) = timeout(PATIENCE, asking).await??;
    if relay.ip().is_unspecified() {
        relay.set_ip(proxy.ip());
    }
    socket.connect(relay).await?;
    let mut buffer = Vec::with_capacity(65_535);
    loop {
        buffer.clear();
        tokio::select! {
            Some((server, bytes)) = datagrams.recv() => {
                socket.send(&[&[0; 3], &encode(server)[..], &bytes].concat()).await?;
            }
            received = socket.recv_buf(&mut buffer) => {
                if let Some(mut rest) = buffer[..received?].strip_prefix(&[0; 3]) {
                    answer(decode(&mut rest).await?, rest);
                }
            }
            // The association lasts as long as its TCP connection.
            _ = control.read_u8() => return Ok(()),
            () = sleep(idle) => return Ok(()),
        }
    }
}

/// Returns the connection, and the address that the proxy has bound.
async fn ask(
    proxy: SocketAddr,
    command: u8,
    about: SocketAddr,
) -> io::Result<(TcpStream, SocketAddr)> {
    let mut stream = TcpStream::connect(proxy).await?;
    stream.set_nodelay(true)?;
    stream.write_all(&[5, 1, 0]).await?;
    if stream.read_u16().await? != 0x0500 {
        return Err(io::Error::other(
            "the proxy wants a password, or is not SOCKS5",
        ));
    }
    stream
        .write_all(&[&[5, command, 0], &encode(about)[..]].concat())
        .await?;
    let mut reply = [0; 3];
    stream.read_exact(&mut reply).await?;
    let refusal = match reply[1] {
        0 => return decode(&mut stream).await.map(|bound| (stream, bound)),
        2 => ErrorKind::PermissionDenied,
        3 => ErrorKind::NetworkUnreachable,
        4 | 6 => ErrorKind::HostUnreachable,
        7 | 8 => ErrorKind::Unsupported,
        _ => ErrorKind::ConnectionRefused,
    };
    Err(refusal.into())
}

fn encode(address: SocketAddr) -> Vec<u8> {
    let port = address.port().to_be_bytes();
    match address.ip() {
        IpAddr::V4(ip) => [&[1], &ip.octets()[..], &port].concat(),
        IpAddr::V6(ip) => [&[4], &ip.octets()[..], &port].concat(),
    }
}

async fn decode(from: &mut (impl AsyncRead + Unpin)) -> io::Result<SocketAddr> {
    let ip = match from.read_u8().await? {
        1 => IpAddr::V4(from.read_u32().await?.into()),
        4 => IpAddr::V6(from.read_u128().await?.into()),
        _ => {
            return Err(io::Error::other(
                "the proxy answered with a name, not an IP address",
            ));
        }
    };
    Ok(SocketAddr::new(ip, from.read_u16().await?))
}

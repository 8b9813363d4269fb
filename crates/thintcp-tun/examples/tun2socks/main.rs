//! Carries the TCP and UDP that is routed to a TUN device through a SOCKS5 proxy.
//!
//! ```text
//! cargo build --release --example tun2socks
//! sudo target/release/examples/tun2socks 192.0.2.1:1080
//! sudo ip route add 198.51.100.0/24 dev thin0
//! ```

mod socks;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use thintcp_tun::device::Tun;
use thintcp_tun::{ConnectionRequest, EndpointConfig, Redundancy, Stack, UdpSocket};
use tokio::sync::mpsc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let proxy = env::args().nth(1).and_then(|text| text.parse().ok());
    let proxy = proxy.ok_or("give the SOCKS5 proxy's IP address and port, as in 192.0.2.1:1080")?;
    let tun = Tun::builder("thin0")
        .address("10.78.0.1/24".parse()?)
        .open()?;
    let mut config = EndpointConfig::default();
    config.any_address = true;
    // The clients are on this machine, and nothing is lost on the way to them.
    config.connection.redundancy = Redundancy::Off;
    let stack = Stack::with_config(tun, config)?;

    let interceptor = stack.intercept()?;
    tokio::spawn(carry_udp(Arc::new(stack.bind_udp_all_ports()?), proxy));
    println!("listening on thin0");
    loop {
        tokio::spawn(carry_tcp(interceptor.next_request().await?, proxy));
    }
}

/// Dials first, so that the client learns what the proxy found.
async fn carry_tcp(request: ConnectionRequest, proxy: SocketAddr) -> io::Result<()> {
    let mut upstream = match socks::connect(proxy, request.local_addr()).await {
        Ok(upstream) => upstream,
        Err(error) => {
            eprintln!("TCP to {}: {error}", request.local_addr());
            request.refuse(error.kind());
            return Ok(());
        }
    };
    if request.accept()?.splice(&mut upstream).await.is_err() {
        upstream.set_zero_linger()?;
    }
    Ok(())
}

/// Gives each client's port an association of its own, which serves all its destinations.
async fn carry_udp(socket: Arc<UdpSocket>, proxy: SocketAddr) -> io::Result<()> {
    let mut clients = HashMap::<SocketAddr, mpsc::Sender<_>>::new();
    let mut buffer = vec![0; 65_535];
    loop {
        let (len, client, server) = socket.recv_from_to(&mut buffer).await?;
        if clients.get(&client).is_none_or(mpsc::Sender::is_closed) {
            clients.retain(|_, queue| !queue.is_closed());
            let (queue, datagrams) = mpsc::channel(256);
            clients.insert(client, queue);
            // A resolver takes a new port for each question. For others, see RFC 4787 §4.3.
            let idle = Duration::from_secs(if server.port() == 53 { 10 } else { 120 });
            let socket = Arc::clone(&socket);
            tokio::spawn(async move {
                let answer =
                    |from, bytes: &[u8]| drop(socket.try_send_from_to(bytes, from, client));
                if let Err(error) = socks::relay_udp(proxy, datagrams, answer, idle).await {
                    eprintln!("UDP to {server}: {error}");
                }
            });
        }
        // As on any link, a datagram that finds the queue full is lost.
        let _ = clients[&client].try_send((server, buffer[..len].to_vec()));
    }
}

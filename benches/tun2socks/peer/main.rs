//! The TCP half of the tun2socks example on other stacks, with the example's own SOCKS5 client.
//!
//! `peer STACK PROXY MTU OFFLOAD THREADS COPY_BUFFER` attaches to the device thin0.

mod device;
#[expect(dead_code, reason = "only TCP is measured")]
#[path = "../../../crates/thintcp-tun/examples/tun2socks/socks.rs"]
mod socks;

use std::error::Error;
use std::net::SocketAddr;
use std::{env, io};

use futures::{Stream, StreamExt};
use ipstack::{IpStack, IpStackConfig, IpStackStream, TcpConfig, TcpOptions};
use thintcp_tun::{EndpointConfig, Redundancy, Stack};
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional_with_sizes};
use tokio::runtime::Builder;

use device::Tun;

type Outcome = Result<(), Box<dyn Error>>;

#[derive(Clone, Copy)]
struct Settings {
    proxy: SocketAddr,
    mtu: u16,
    offload: bool,
    copy_buffer: usize,
}

fn main() -> Outcome {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [stack, proxy, mtu, offload, threads, copy_buffer] = &arguments[..] else {
        return Err("usage: peer STACK PROXY MTU OFFLOAD THREADS COPY_BUFFER".into());
    };
    let settings = Settings {
        proxy: proxy.parse()?,
        mtu: mtu.parse()?,
        offload: offload.parse()?,
        copy_buffer: copy_buffer.parse()?,
    };
    let runtime = match threads.parse()? {
        1 => Builder::new_current_thread().enable_all().build()?,
        threads => Builder::new_multi_thread()
            .worker_threads(threads)
            .enable_all()
            .build()?,
    };
    match stack.as_str() {
        "thintcp" => runtime.block_on(on_thintcp(settings)),
        "netstack-smoltcp" => runtime.block_on(on_smoltcp(settings)),
        "ipstack" => runtime.block_on(on_ipstack(settings)),
        "lwIP" => runtime.block_on(on_lwip(settings)),
        _ => Err("the stacks are thintcp, netstack-smoltcp, ipstack and lwIP".into()),
    }
}

/// The example has no switch for offloads, so this stands in for it where they are off.
async fn on_thintcp(settings: Settings) -> Outcome {
    let tun = thintcp_tun::device::Tun::builder("thin0").offload(settings.offload);
    let mut config = EndpointConfig::default();
    config.any_address = true;
    config.connection.redundancy = Redundancy::Off;
    let interceptor = Stack::with_config(tun.open()?, config)?.intercept()?;
    println!("listening on thin0");
    loop {
        let request = interceptor.next_request().await?;
        tokio::spawn(async move {
            let mut upstream = socks::connect(settings.proxy, request.local_addr()).await?;
            request.accept()?.splice(&mut upstream).await
        });
    }
}

async fn on_smoltcp(settings: Settings) -> Outcome {
    let builder = netstack_smoltcp::StackBuilder::default().enable_tcp(true);
    let (stack, runner, _, listener) = builder.mtu(settings.mtu.into()).build()?;
    tokio::spawn(runner.ok_or("TCP has a runner")?);
    Tun::open(settings.offload)?.serve(stack);
    carry_all(listener.ok_or("TCP has a listener")?, settings).await
}

async fn on_lwip(settings: Settings) -> Outcome {
    let (stack, listener, _udp) = lwip::NetStack::new()?;
    Tun::open(settings.offload)?.serve(stack);
    carry_all(listener, settings).await
}

async fn on_ipstack(settings: Settings) -> Outcome {
    // Its defaults are a window of 16 KiB, and no MSS option. It cannot scale the window.
    let mut tcp = TcpConfig::default();
    (tcp.max_unacked_bytes, tcp.read_buffer_size) = (65_535, 65_535);
    tcp.options = Some(vec![TcpOptions::MaximumSegmentSize(settings.mtu - 40)]);
    let mut config = IpStackConfig::default();
    config.mtu(settings.mtu)?.with_tcp_config(tcp);
    let mut stack = IpStack::new(config, Tun::open(false)?);
    println!("listening on thin0");
    loop {
        if let IpStackStream::Tcp(stream) = stack.accept().await? {
            let server = stream.peer_addr();
            tokio::spawn(carry(stream, server, settings));
        }
    }
}

async fn carry_all<S: AsyncRead + AsyncWrite + Unpin + Send + 'static>(
    mut listener: impl Stream<Item = (S, SocketAddr, SocketAddr)> + Unpin,
    settings: Settings,
) -> Outcome {
    println!("listening on thin0");
    while let Some((stream, _, server)) = listener.next().await {
        tokio::spawn(carry(stream, server, settings));
    }
    Ok(())
}

async fn carry(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    server: SocketAddr,
    settings: Settings,
) -> io::Result<(u64, u64)> {
    let (mut upstream, size) = (
        socks::connect(settings.proxy, server).await?,
        settings.copy_buffer,
    );
    copy_bidirectional_with_sizes(&mut stream, &mut upstream, size, size).await
}

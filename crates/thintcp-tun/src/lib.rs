//! TCP sockets for tokio that hide packet loss on thin streams.
//!
//! thintcp is a TCP in user space. When a stream carries small messages, it
//! sends each more than once, so that a lost packet costs milliseconds instead
//! of a round trip or a timeout. The peer needs only an ordinary TCP.
//!
//! A program moves over from `tokio::net` by changing its imports, and opening
//! a [device]:
//!
//! ```no_run
//! use thintcp_tun::device::Tun;
//! use thintcp_tun::{Stack, TcpListener};
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let tun = Tun::builder("thin0").address("10.78.0.1/24".parse()?).open()?;
//!     Stack::new(tun, ["10.78.0.2".parse()?])?.make_default();
//!
//!     let listener = TcpListener::bind("10.78.0.2:7000").await?;
//!     loop {
//!         let (mut stream, _) = listener.accept().await?;
//!         tokio::spawn(async move {
//!             let (mut reader, mut writer) = stream.split();
//!             tokio::io::copy(&mut reader, &mut writer).await
//!         });
//!     }
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Write a server or a client on tokio | [`Stack`], [`TcpListener`], [`TcpStream`], [`TcpSocket`], [`UdpSocket`] |
//! | Write a VPN or a tun2socks | [`Interceptor`], [`TcpStream::splice`], [`IpSocket`], [`device::Channel`] |
//! | Do so without a runtime | [`blocking`] |
//! | Protect both directions, without root | [`device::Carrier`] |
//! | Test a program under loss, without root | [`device::memory`] |
//! | Put thintcp in front of an unchanged server | [`relay`] |
//! | Run the protocol from a loop of your own | [`proto`] |
//!
//! All of this crate is for users. It gathers `thintcp-sockets` and `thintcp-relay`: to leave
//! the relay out, depend on `thintcp-sockets`, which has everything else under the same paths.
//!
//! The `axum` feature lets `axum::serve` take a [`TcpListener`].
//!
//! The sockets and [`device::Carrier`] build for Linux, Android, macOS and Windows. The relay
//! needs Linux.

#[cfg(target_os = "linux")]
#[doc(inline)]
pub use thintcp_relay as relay;
#[cfg(any(target_os = "linux", target_os = "android"))]
#[doc(inline)]
pub use thintcp_sockets::interface;
pub use thintcp_sockets::proto;
#[doc(inline)]
pub use thintcp_sockets::{
    Algorithm, Config, ConnectionRequest, EndpointConfig, Info, Interceptor, IpNet, IpSocket,
    Recovery, Redundancy, Stack, Stats, TcpListener, TcpSocket, TcpStream, UdpSocket, blocking,
    device, tcp,
};

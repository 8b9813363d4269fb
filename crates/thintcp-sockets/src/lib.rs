//! The sockets and devices of `thintcp-tun`, without its relay.
//!
//! All of this crate is for users, and has the same paths as in `thintcp-tun`, whose name the
//! examples use. To keep that name in your code, give the dependency `thintcp-tun` the key
//! `package = "thintcp-sockets"`.
//!
//! Start at [`Stack`]. The `axum` feature lets `axum::serve` take a [`TcpListener`].

pub mod blocking;
mod net;

pub use ipnet::IpNet;
pub use net::{
    ConnectionRequest, Interceptor, IpSocket, Stack, TcpListener, TcpSocket, TcpStream, UdpSocket,
    tcp,
};
pub use thintcp_core as proto;
pub use thintcp_core::cc::Algorithm;
pub use thintcp_core::{Config, EndpointConfig, Info, Recovery, Redundancy, Stats};
#[doc(inline)]
pub use thintcp_io::device;
#[cfg(any(target_os = "linux", target_os = "android"))]
#[doc(inline)]
pub use thintcp_io::interface;

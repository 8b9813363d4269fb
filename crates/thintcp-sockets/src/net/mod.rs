//! The socket API.
//!
//! A stack's state sits behind one mutex. A call takes it, runs the protocol and
//! hands any packet to the device at once; one driver task serves input and timers.

mod alarm;
#[cfg(feature = "axum")]
mod axum;
mod connection;
mod driver;
mod input;
mod intercept;
mod io_methods;
mod ip;
mod listener;
pub(crate) mod options;
mod signal;
mod socket;
mod splice;
mod stack;
mod state;
mod stream;
pub mod tcp;
mod udp;

pub use intercept::{ConnectionRequest, Interceptor};
pub use ip::IpSocket;
pub use listener::TcpListener;
pub use socket::TcpSocket;
pub use stack::Stack;
pub use stream::TcpStream;
pub use udp::UdpSocket;

use std::io;
use std::net::SocketAddr;

/// Tries each address in turn, and gives the last error if none works, as std and tokio do.
pub(crate) async fn first_that_works<T, F: Future<Output = io::Result<T>>>(
    addresses: impl Iterator<Item = SocketAddr>,
    attempt: impl Fn(SocketAddr) -> F,
) -> io::Result<T> {
    let mut last = io::Error::new(io::ErrorKind::InvalidInput, "the name has no address");
    for address in addresses {
        match attempt(address).await {
            Ok(value) => return Ok(value),
            Err(error) => last = error,
        }
    }
    Err(last)
}

//! A socket that is neither listening nor connected yet.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Mutex;
use std::time::Duration;

use thintcp_core::Config;
use thintcp_io::plumbing::lock;

use super::connection::Connection;
use super::options::all_options;
use super::{Stack, TcpListener, TcpStream};

/// Collects settings for a listener or a connection, as [`tokio::net::TcpSocket`] does.
///
/// ```no_run
/// # use thintcp_sockets as thintcp_tun;
/// use thintcp_tun::{Redundancy, TcpSocket};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let socket = TcpSocket::new_v4()?;
/// socket.set_redundancy(Redundancy::Rdb)?;
/// socket.set_congestion("bbr".parse()?)?;
/// socket.bind("10.78.0.2:7000".parse()?)?;
/// let listener = socket.listen(1024)?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct TcpSocket {
    stack: Stack,
    settings: Mutex<Settings>,
}

#[derive(Debug, Clone)]
struct Settings {
    local: SocketAddr,
    config: Config,
    linger: Option<Duration>,
    reuseaddr: bool,
}

impl TcpSocket {
    /// An IPv4 socket on the [default stack](Stack::make_default).
    pub fn new_v4() -> io::Result<Self> {
        Ok(Stack::the_default()?.socket_v4())
    }

    /// An IPv6 socket on the [default stack](Stack::make_default).
    pub fn new_v6() -> io::Result<Self> {
        Ok(Stack::the_default()?.socket_v6())
    }

    pub(super) fn new(stack: &Stack, ipv6: bool) -> Self {
        let any: IpAddr = if ipv6 {
            Ipv6Addr::UNSPECIFIED.into()
        } else {
            Ipv4Addr::UNSPECIFIED.into()
        };
        Self {
            stack: stack.clone(),
            settings: Mutex::new(Settings {
                local: SocketAddr::new(any, 0),
                config: stack.default_config(),
                linger: None,
                reuseaddr: false,
            }),
        }
    }

    /// Chooses the local address. It is checked and taken, and port 0 resolved,
    /// only by [`listen`](Self::listen) or [`connect`](Self::connect).
    pub fn bind(&self, address: SocketAddr) -> io::Result<()> {
        self.check_family(address)?;
        lock(&self.settings).local = address;
        Ok(())
    }

    /// The address given to [`bind`](Self::bind).
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(lock(&self.settings).local)
    }

    /// Starts listening. Past `backlog` handshakes at once, it answers with SYN cookies.
    pub fn listen(self, backlog: u32) -> io::Result<TcpListener> {
        let Settings {
            local,
            config,
            linger,
            ..
        } = lock(&self.settings).clone();
        let backlog = backlog.max(1) as usize;
        TcpListener::new(self.stack, Some(local), backlog, config, linger)
    }

    /// Connects to `address`.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future abandons the handshake. The peer may see a connection that closes at once.
    pub async fn connect(self, address: SocketAddr) -> io::Result<TcpStream> {
        self.check_family(address)?;
        let Settings {
            local,
            config,
            linger,
            ..
        } = lock(&self.settings).clone();
        let connection = self.stack.shared().call(|state, now| {
            let id = state
                .engine
                .endpoint
                .connect(now, Some(local), address, Some(config))?;
            Connection::adopt(&self.stack, state, id, linger)
        })?;
        connection
            .signals
            .write
            .retry(|| connection.check_connected())
            .await?;
        Ok(TcpStream(connection))
    }

    /// What [`set_reuseaddr`](Self::set_reuseaddr) has set.
    pub fn reuseaddr(&self) -> io::Result<bool> {
        Ok(lock(&self.settings).reuseaddr)
    }

    /// Has no effect: old connections never keep a listener from a port.
    pub fn set_reuseaddr(&self, reuseaddr: bool) -> io::Result<()> {
        lock(&self.settings).reuseaddr = reuseaddr;
        Ok(())
    }

    /// What [`set_linger`](Self::set_linger) has set.
    pub fn linger(&self) -> io::Result<Option<Duration>> {
        Ok(lock(&self.settings).linger)
    }

    /// [`TcpStream::set_linger`] for the streams that come of this socket.
    pub fn set_linger(&self, linger: Option<Duration>) -> io::Result<()> {
        lock(&self.settings).linger = linger;
        Ok(())
    }

    /// [`TcpStream::set_zero_linger`] for the streams that come of this socket.
    pub fn set_zero_linger(&self) -> io::Result<()> {
        self.set_linger(Some(Duration::ZERO))
    }

    /// All settings so far.
    pub fn config(&self) -> io::Result<Config> {
        Ok(lock(&self.settings).config.clone())
    }

    /// Changes any settings at once. A value out of range changes none of them.
    pub fn configure(&self, change: impl FnOnce(&mut Config)) -> io::Result<()> {
        let mut config = self.config()?;
        change(&mut config);
        config
            .validate()
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        lock(&self.settings).config = config;
        Ok(())
    }

    all_options!();

    fn check_family(&self, address: SocketAddr) -> io::Result<()> {
        if address.is_ipv6() == self.local_addr()?.is_ipv6() {
            return Ok(());
        }
        let problem = format!("{address} is not of this socket's address family");
        Err(io::Error::new(io::ErrorKind::InvalidInput, problem))
    }
}

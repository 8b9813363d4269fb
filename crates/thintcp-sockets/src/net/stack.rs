//! A TCP stack on one device.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io};

use thintcp_core::{Config, Endpoint, EndpointConfig, Stats};
use thintcp_io::device::Device;
use thintcp_io::plumbing::{Engine, SetupError, lock};
use tokio::net::{ToSocketAddrs, lookup_host};

use super::driver::{Driver, Sources};
use super::signal::Signal;
use super::state::{Doorbell, Phase, Shared, State, Stop};
use super::{
    Interceptor, IpSocket, TcpListener, TcpSocket, TcpStream, UdpSocket, first_that_works,
};

const BACKLOG: u32 = 1024;

static DEFAULT: Mutex<Option<Stack>> = Mutex::new(None);

/// A TCP stack on one device: what the kernel is to ordinary sockets.
///
/// A task on the runtime that made it serves its device and timers. Clones share
/// the stack. It lives while a clone or a socket does, and then until what was
/// written has been delivered.
///
/// Unlike the kernel, it ends with the program: call [`shutdown`](Self::shutdown)
/// before leaving `main`, or the last bytes may be lost.
///
/// ```
/// # use thintcp_sockets as thintcp_tun;
/// use std::time::Duration;
/// use thintcp_tun::Stack;
/// use thintcp_tun::device::memory::{self, LinkConfig, Loss};
/// use tokio::io::{AsyncReadExt, AsyncWriteExt};
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut link = LinkConfig::default();
/// link.delay = Duration::from_millis(65);
/// link.loss = Loss::Random(0.05);
/// let (near, far) = memory::pair(link, 1)?;
/// let server = Stack::new(near, ["10.0.0.1".parse()?])?;
/// let client = Stack::new(far, ["10.0.0.2".parse()?])?;
///
/// let listener = server.bind("10.0.0.1:7000").await?;
/// client.connect("10.0.0.1:7000").await?.write_all(b"hello").await?;
///
/// let mut greeting = String::new();
/// listener.accept().await?.0.read_to_string(&mut greeting).await?;
/// assert_eq!(greeting, "hello");
/// client.shutdown(Duration::from_secs(10)).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Stack(Arc<Handle>);

/// Winds the stack down when its last user goes.
struct Handle(Arc<Shared>);

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.update(|state, _| state.wind_down(None));
    }
}

impl Stack {
    /// Starts a stack that has these `addresses`, and default settings.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime, or in one without its I/O and time drivers.
    pub fn new(
        device: impl Device,
        addresses: impl IntoIterator<Item = IpAddr>,
    ) -> io::Result<Self> {
        Self::with_config(device, Self::config_for(addresses))
    }

    /// Like [`new`](Self::new), with limits, default TCP settings or
    /// [`any_address`](EndpointConfig::any_address). The MTU and the offloads
    /// are the device's, whatever `config` says.
    pub fn with_config(device: impl Device, config: EndpointConfig) -> io::Result<Self> {
        let (stack, driver) = Self::undriven(device, config)?;
        tokio::spawn(driver);
        Ok(stack)
    }

    pub(crate) fn config_for(addresses: impl IntoIterator<Item = IpAddr>) -> EndpointConfig {
        let mut config = EndpointConfig::default();
        config.addresses.extend(addresses);
        config
    }

    /// A stack, and the future that drives it.
    pub(crate) fn undriven<D: Device>(
        device: D,
        mut config: EndpointConfig,
    ) -> io::Result<(Self, impl Future<Output = ()> + Send + use<D>)> {
        config.shard = None;
        let sources = Sources::new(&device)?;
        let doorbell = Arc::new(Doorbell::default());
        let engine = Engine::new(Box::new(device), config, Arc::clone(&doorbell).into());
        let engine = engine.map_err(|error| match error {
            SetupError::Config(error) => io::Error::new(io::ErrorKind::InvalidInput, error),
            SetupError::Device(error) => error,
        })?;
        let shared = Arc::new(Shared {
            state: Mutex::new(State::new(engine)),
            doorbell,
            stopped: Signal::default(),
        });
        let driver = Driver::new(Arc::clone(&shared), sources);
        Ok((Self(Arc::new(Handle(shared))), driver.run()))
    }

    /// Makes this the stack of the calls that name none, such as
    /// [`TcpListener::bind`] and [`TcpStream::connect`], in the whole process.
    pub fn make_default(&self) {
        let _previous = lock(&DEFAULT).replace(self.clone());
    }

    pub(crate) fn the_default() -> io::Result<Self> {
        let missing = "there is no default stack: call make_default on one first";
        let stack = lock(&DEFAULT).clone();
        stack.ok_or_else(|| io::Error::new(io::ErrorKind::NetworkDown, missing))
    }

    /// [`TcpListener::bind`] on this stack.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is bound unless it completes.
    pub async fn bind(&self, address: impl ToSocketAddrs) -> io::Result<TcpListener> {
        first_that_works(lookup_host(address).await?, |address| {
            self.bind_one(address)
        })
        .await
    }

    pub(crate) async fn bind_one(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = TcpSocket::new(self, address.is_ipv6());
        socket.bind(address)?;
        socket.listen(BACKLOG)
    }

    /// A listener for every port that has no other. Its address is `[::]:0`.
    ///
    /// # Errors
    ///
    /// [`AddrInUse`](io::ErrorKind::AddrInUse) if the stack has one already, or an [`Interceptor`].
    pub fn bind_all_ports(&self) -> io::Result<TcpListener> {
        let config = self.default_config();
        TcpListener::new(self.clone(), None, BACKLOG as usize, config, None)
    }

    /// Like [`bind_all_ports`](Self::bind_all_ports), but the program decides on each connection
    /// before its handshake.
    pub fn intercept(&self) -> io::Result<Interceptor> {
        Interceptor::new(self.clone())
    }

    /// [`UdpSocket::bind`] on this stack.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is bound unless it completes.
    pub async fn bind_udp(&self, address: impl ToSocketAddrs) -> io::Result<UdpSocket> {
        first_that_works(lookup_host(address).await?, |address| async move {
            UdpSocket::new(self.clone(), |endpoint| endpoint.bind_udp(address))
        })
        .await
    }

    /// A socket for the datagrams that no other takes, to any port. Its address is `[::]:0`, so
    /// it sends only with [`send_from_to`](UdpSocket::send_from_to).
    ///
    /// # Errors
    ///
    /// [`AddrInUse`](io::ErrorKind::AddrInUse) if the stack has one already.
    pub fn bind_udp_all_ports(&self) -> io::Result<UdpSocket> {
        UdpSocket::new(self.clone(), Endpoint::bind_udp_on_all_ports)
    }

    /// A socket for the packets that the stack has no use for.
    ///
    /// # Errors
    ///
    /// [`AddrInUse`](io::ErrorKind::AddrInUse) if the stack has one already.
    pub fn bind_ip(&self) -> io::Result<IpSocket> {
        IpSocket::new(self.clone())
    }

    /// [`TcpStream::connect`] on this stack.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future abandons the handshake. The peer may see a connection that closes at once.
    pub async fn connect(&self, address: impl ToSocketAddrs) -> io::Result<TcpStream> {
        first_that_works(lookup_host(address).await?, |address| {
            self.connect_one(address)
        })
        .await
    }

    pub(crate) async fn connect_one(&self, address: SocketAddr) -> io::Result<TcpStream> {
        TcpSocket::new(self, address.is_ipv6())
            .connect(address)
            .await
    }

    /// [`TcpSocket::new_v4`] on this stack.
    pub fn socket_v4(&self) -> TcpSocket {
        TcpSocket::new(self, false)
    }

    /// [`TcpSocket::new_v6`] on this stack.
    pub fn socket_v6(&self) -> TcpSocket {
        TcpSocket::new(self, true)
    }

    /// Counters over all connections, past and present.
    pub fn stats(&self) -> Stats {
        lock(&self.shared().state).engine.endpoint.stats()
    }

    /// Closes every socket, waits until what was written has been delivered and
    /// the peers have closed too, and then closes the device.
    ///
    /// Calls on the stack's sockets fail from now on, also those that are waiting.
    ///
    /// # Errors
    ///
    /// [`TimedOut`](io::ErrorKind::TimedOut) if connections were left after
    /// `timeout`. They are reset.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: once polled, the shutdown goes on without the future.
    pub async fn shutdown(&self, timeout: Duration) -> io::Result<()> {
        self.shared()
            .update(|state, now| state.wind_down(Some(now + timeout)));
        self.stopped().await
    }

    /// Waits until the stack has stopped: with the outcome of a
    /// [`shutdown`](Self::shutdown), or with the error of a device that has gone.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn stopped(&self) -> io::Result<()> {
        let shared = self.shared();
        let outcome = || match &lock(&shared.state).phase {
            Phase::Running | Phase::Closing { .. } => Err(io::ErrorKind::WouldBlock.into()),
            Phase::Stopped(Stop::Closed) => Ok(()),
            Phase::Stopped(Stop::Overdue) => Err(io::Error::new(
                io::ErrorKind::TimedOut,
                "connections had to be reset",
            )),
            Phase::Stopped(why) => Err(why.error()),
        };
        shared.stopped.retry(outcome).await
    }

    pub(super) fn shared(&self) -> &Shared {
        &self.0.0
    }

    pub(super) fn default_config(&self) -> Config {
        lock(&self.shared().state)
            .engine
            .endpoint
            .config()
            .connection
            .clone()
    }
}

impl fmt::Debug for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let addresses = lock(&self.shared().state)
            .engine
            .endpoint
            .config()
            .addresses
            .clone();
        f.debug_tuple("Stack").field(&addresses).finish()
    }
}

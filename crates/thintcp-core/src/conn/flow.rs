//! The addresses that name a connection.

use core::hash::{Hash, Hasher};
use core::net::IpAddr::{self, V4, V6};
use core::net::SocketAddr;

/// Both addresses are of one family. It is little more than half the size of two
/// [`SocketAddr`]s, whose scope and flow label no packet could be matched by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Flow {
    pub(crate) local_port: u16,
    pub(crate) remote_port: u16,
    pub(crate) local_ip: IpAddr,
    pub(crate) remote_ip: IpAddr,
}

impl Flow {
    #[inline]
    pub(crate) fn new(local: SocketAddr, remote: SocketAddr) -> Self {
        Self {
            local_port: local.port(),
            remote_port: remote.port(),
            local_ip: local.ip(),
            remote_ip: remote.ip(),
        }
    }

    pub(crate) fn local(&self) -> SocketAddr {
        SocketAddr::new(self.local_ip, self.local_port)
    }

    pub(crate) fn remote(&self) -> SocketAddr {
        SocketAddr::new(self.remote_ip, self.remote_port)
    }
}

impl Hash for Flow {
    /// Writes as few words as it can: this runs for every packet.
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match (self.local_ip, self.remote_ip) {
            (V4(local), V4(remote)) => {
                hasher.write_u64(u64::from(local.to_bits()) << 32 | u64::from(remote.to_bits()))
            }
            (V6(local), V6(remote)) => (local.to_bits(), remote.to_bits()).hash(hasher),
            _ => {}
        }
        hasher.write_u32(u32::from(self.local_port) << 16 | u32::from(self.remote_port));
    }
}

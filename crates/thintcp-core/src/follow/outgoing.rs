//! A packet that the host sent, and the way that it took.

use crate::Checksum;

/// Ethernet's header with two VLAN tags.
const MAX_LINK_HEADER: usize = 22;

/// A packet that the host sent, as a capture gives it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Outgoing<'a> {
    /// From the IP header on. If it is cut short, it gets no copies.
    pub packet: &'a [u8],
    /// [`Checksum::Trusted`] if the device has yet to finish it. A host that forwards a damaged
    /// segment must not have it copied under a good checksum.
    pub checksum: Checksum,
    /// If the device has yet to cut it into segments: the payload of each.
    pub segment_size: Option<u16>,
    /// Where its copies are to go.
    pub route: Route,
}

impl<'a> Outgoing<'a> {
    /// A single segment, on the default route.
    pub fn new(packet: &'a [u8], checksum: Checksum) -> Self {
        Self {
            packet,
            checksum,
            segment_size: None,
            route: Route::default(),
        }
    }
}

/// The interface that a packet left by, and its link header there. A follower only hands it back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Route {
    interface: u32,
    header: [u8; MAX_LINK_HEADER],
    len: u8,
}

impl Route {
    /// Returns `None` if the header is longer than Ethernet's with two VLAN tags.
    #[inline]
    pub fn new(interface: u32, link_header: &[u8]) -> Option<Self> {
        let mut header = [0; MAX_LINK_HEADER];
        (header.get_mut(..link_header.len())?).copy_from_slice(link_header);
        Some(Self {
            interface,
            header,
            len: link_header.len() as u8,
        })
    }

    /// The caller's number for the interface.
    pub fn interface(&self) -> u32 {
        self.interface
    }

    /// What goes in front of the IP header.
    pub fn link_header(&self) -> &[u8] {
        &self.header[..self.len.into()]
    }
}

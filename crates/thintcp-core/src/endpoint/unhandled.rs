//! The packets that the stack has no use for, and those that the application builds itself.

use alloc::vec::Vec;
use core::mem::replace;

use super::Endpoint;
use super::inbox::Inbox;
use crate::wire::{finish_checksum, ip};
use crate::{Checksum, DropReason, Error, Event, Verdict};

/// Whole IP packets.
impl Endpoint {
    /// Sets whether the packets that would be dropped as [`NotOurs`](DropReason::NotOurs) or
    /// [`Unsupported`](DropReason::Unsupported) are kept for
    /// [`next_unhandled`](Self::next_unhandled). Returns the old setting.
    ///
    /// While they are, the endpoint leaves two more kinds to the application: UDP for a port
    /// without a socket, and pings for addresses that are its own only by
    /// [`any_address`](crate::EndpointConfig::any_address).
    pub fn keep_unhandled(&mut self, keep: bool) -> bool {
        let old = self.unhandled.take();
        let kept = old.is_some();
        self.unhandled = keep.then(|| old.unwrap_or_else(Inbox::new));
        kept
    }

    /// Takes the oldest packet that was kept, or fails with [`Error::WouldBlock`] until the next
    /// [`Event::Unhandled`].
    ///
    /// It is longer than the MTU if it was reassembled, or if the device merged its segments.
    pub fn next_unhandled(&mut self) -> Result<Vec<u8>, Error> {
        let ((), packet) = self.unhandled.as_mut().ok_or(Error::Closed)?.pop()?;
        Ok(packet)
    }

    /// Sends an IP packet as it is. It fails with [`Error::WouldBlock`] while many others wait
    /// for [`poll_transmit`](Self::poll_transmit).
    pub fn send_packet(&mut self, packet: &[u8]) -> Result<(), Error> {
        let limit = self.shared.config.mtu.into();
        if packet.len() > limit {
            return Err(Error::TooLong { limit });
        }
        let header = ip::Packet::parse(packet).or(Err(Error::NotIp))?.header;
        self.check_reply_room(1)?;
        self.queue_reply(header.dst, packet.to_vec());
        Ok(())
    }

    /// Keeps a packet that was about to be dropped for `reason`, if the application wants it.
    pub(super) fn pass_on(
        &mut self,
        packet: &[u8],
        checksum: Checksum,
        reason: DropReason,
    ) -> Result<Verdict, DropReason> {
        let is_sound = matches!(reason, DropReason::NotOurs | DropReason::Unsupported);
        let inbox = self.unhandled.as_mut().filter(|_| is_sound).ok_or(reason)?;
        // Ethernet pads short packets.
        let packet = &packet[..ip::total_len(packet)];
        let copy = inbox.push((), packet, self.shared.config.datagram_buffer)?;
        if checksum == Checksum::Trusted {
            finish_checksum(copy);
        }
        if !replace(&mut inbox.in_news, true) {
            self.notices.push_back(Event::Unhandled);
        }
        Ok(Verdict::Handled)
    }
}

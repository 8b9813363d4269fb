//! Hints from a driver that knows which connections come next.

use super::Endpoint;
use crate::ConnectionId;
use crate::cache::prefetch;

/// Hiding the wait for memory. With hundreds of busy connections, each has left the
/// processor's cache before its next packet. These calls change nothing but speed, and
/// take any id.
impl Endpoint {
    /// Starts to load a connection's state, a few packets before it is needed.
    pub fn prefetch(&self, id: ConnectionId) {
        if let Some(socket) = self.table.get(id.index()) {
            prefetch(socket);
        }
    }

    /// Starts to load the queued bytes and records that a connection will touch next. Its
    /// state says where they are, so call this a packet later than [`prefetch`](Self::prefetch).
    pub fn prefetch_buffers(&self, id: ConnectionId) {
        if let Some(socket) = self.table.get(id.index()) {
            socket.conn.prefetch();
        }
    }
}

//! The header that carries offload facts between us and the kernel
//! (`struct virtio_net_hdr`, in the machine's own byte order).

use super::{Checksum, Offload};

pub(crate) const HEADER_LEN: usize = 10;

const NEEDS_CHECKSUM: u8 = 1;
const DATA_VALID: u8 = 2;
const SEGMENT_TCP_V4: u8 = 1;
const SEGMENT_TCP_V6: u8 = 4;
/// Lets a packet that is to be cut carry CWR, which then stays on its first segment only.
const SEGMENT_WITH_ECN: u8 = 0x80;

const TCP_FLAGS_OFFSET: usize = 13;
const TCP_CWR: u8 = 0x80;
const TCP_CHECKSUM_OFFSET: u16 = 16;

/// The header for an IP `packet`, which follows `link_header_len` bytes of framing.
pub(super) fn header(
    packet: &[u8],
    offload: Option<Offload>,
    link_header_len: u16,
) -> [u8; HEADER_LEN] {
    let mut header = [0; HEADER_LEN];
    let Some(offload) = offload else {
        return header;
    };
    header[0] = NEEDS_CHECKSUM;
    if offload.segment_size.is_some() {
        let is_v4 = packet.first().is_some_and(|byte| byte >> 4 == 4);
        header[1] = if is_v4 {
            SEGMENT_TCP_V4
        } else {
            SEGMENT_TCP_V6
        };
        let flags = packet.get(usize::from(offload.ip_header_len) + TCP_FLAGS_OFFSET);
        if flags.is_some_and(|flags| flags & TCP_CWR != 0) {
            header[1] |= SEGMENT_WITH_ECN;
        }
    }
    let fields = [
        link_header_len + offload.header_len,
        offload.segment_size.unwrap_or(0),
        link_header_len + offload.ip_header_len,
        TCP_CHECKSUM_OFFSET,
    ];
    header[2..].copy_from_slice(fields.map(u16::to_ne_bytes).as_flattened());
    header
}

/// Strips the header from input.
pub(super) fn strip(input: &[u8]) -> Option<(&[u8], Checksum)> {
    let ([flags, ..], rest) = input.split_first_chunk::<HEADER_LEN>()?;
    // `NEEDS_CHECKSUM` marks a packet from this machine whose checksum was never computed.
    // Verifying it would fail, and no wire can have damaged it.
    match flags & (NEEDS_CHECKSUM | DATA_VALID) {
        0 => Some((rest, Checksum::Unverified)),
        _ => Some((rest, Checksum::Trusted)),
    }
}

/// The payload of each segment, if the packet behind `header` is yet to be cut.
pub(crate) fn segment_size(header: &[u8; HEADER_LEN]) -> Option<u16> {
    (header[1] != 0).then(|| u16::from_ne_bytes([header[4], header[5]]))
}

//! A TCP segment as a datagram holds it: without its ports, which the session knows, its
//! checksum, for which UDP's stands, and its urgent pointer, which thintcp never uses.
//!
//! ```text
//! sequence (4) | acknowledgment (4) | data offset (1) | flags (1) | window (2) | options | data
//! ```

/// The header's length without options.
pub(super) const FIXED_LEN: usize = 12;
/// How much shorter this header is than TCP's.
pub(super) const OMITTED_LEN: usize = 8;

const OFFSET_AT: usize = 8;
pub(super) const FLAGS_AT: usize = 9;

pub(super) const FIN: u8 = 0x01;
const SYN: u8 = 0x02;
pub(super) const RST: u8 = 0x04;
pub(super) const PSH: u8 = 0x08;
const ACK: u8 = 0x10;
pub(super) const CWR: u8 = 0x80;

/// A view of bytes that hold at least a whole header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Segment<'a> {
    pub(super) fixed: &'a [u8; FIXED_LEN],
    bytes: &'a [u8],
}

impl<'a> Segment<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let fixed = bytes.first_chunk()?;
        let header_len = tcp_header_len(fixed).checked_sub(OMITTED_LEN)?;
        (FIXED_LEN..=bytes.len())
            .contains(&header_len)
            .then_some(Self { fixed, bytes })
    }

    pub(super) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub(super) fn options_and_data(&self) -> &'a [u8] {
        &self.bytes[FIXED_LEN..]
    }

    pub(super) fn opens(&self) -> bool {
        self.summary().opens()
    }

    pub(super) fn summary(&self) -> Summary {
        let data_len = self.bytes.len() + OMITTED_LEN - tcp_header_len(self.fixed);
        Summary::new(self.fixed, data_len)
    }
}

/// The length that the header has in TCP, options included.
pub(super) fn tcp_header_len(fixed: &[u8; FIXED_LEN]) -> usize {
    usize::from(fixed[OFFSET_AT] >> 4) * 4
}

/// A bare reset.
pub(super) fn reset(sequence: u32) -> [u8; FIXED_LEN] {
    let mut fixed = [0; FIXED_LEN];
    fixed[..4].copy_from_slice(&sequence.to_be_bytes());
    (fixed[OFFSET_AT], fixed[FLAGS_AT]) = (5 << 4, RST);
    fixed
}

/// What a session must know of a segment, to tell when its connection has ended.
#[derive(Debug, Clone, Copy)]
pub(super) struct Summary {
    pub(super) sequence: u32,
    pub(super) ack: Option<u32>,
    /// If it has a FIN: the acknowledgment that covers it.
    pub(super) fin_ack: Option<u32>,
    flags: u8,
}

impl Summary {
    pub(super) fn new(fixed: &[u8; FIXED_LEN], data_len: usize) -> Self {
        let [a, b, c, d, e, f, g, h, _, flags, ..] = *fixed;
        let sequence = u32::from_be_bytes([a, b, c, d]);
        Self {
            sequence,
            ack: (flags & ACK != 0).then(|| u32::from_be_bytes([e, f, g, h])),
            fin_ack: (flags & FIN != 0).then(|| sequence.wrapping_add(data_len as u32 + 1)),
            flags,
        }
    }

    pub(super) fn opens(&self) -> bool {
        self.flags & (SYN | ACK | RST) == SYN
    }

    pub(super) fn resets(&self) -> bool {
        self.flags & RST != 0
    }
}

//! TCP headers and options.

use core::ops::{BitOr, Range};

use smoltcp::wire::TcpPacket;

use super::{
    Checksum, RawWindow, SeqNum, Survival, Timestamp, WindowScale, be_u16, be_u32, checksum, ip,
    options,
};
use crate::DropReason;

pub(crate) const HEADER_LEN: usize = 20;
pub(crate) const MAX_OPTIONS_LEN: usize = 40;
pub(crate) const TIMESTAMPS_LEN: usize = 12;
pub(crate) const CETEN_ECHO_LEN: usize = 8;

const NOP: u8 = 1;
const MSS: u8 = 2;
const WINDOW_SCALE: u8 = 3;
const SACK_PERMITTED: u8 = 4;
const SACK: u8 = 5;
const TIMESTAMPS: u8 = 8;
const EXPERIMENT: u8 = 253;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Flags(u8);

impl Flags {
    pub(crate) const FIN: Self = Self(0x01);
    pub(crate) const SYN: Self = Self(0x02);
    pub(crate) const RST: Self = Self(0x04);
    pub(crate) const PSH: Self = Self(0x08);
    pub(crate) const ACK: Self = Self(0x10);
    pub(crate) const ECE: Self = Self(0x40);
    pub(crate) const CWR: Self = Self(0x80);

    /// Whether all of `flags` are set.
    pub(crate) fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// These flags if `condition` holds, else none.
    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Timestamps {
    pub(crate) value: Timestamp,
    pub(crate) echo: Timestamp,
}

/// Up to four SACK blocks, each its first sequence number and the one after its last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct SackBlocks {
    blocks: [(SeqNum, SeqNum); 4],
    len: u8,
}

impl SackBlocks {
    /// Adds a block, unless there are four already.
    pub(crate) fn push(&mut self, start: SeqNum, end: SeqNum) {
        if let Some(slot) = self.blocks.get_mut(usize::from(self.len)) {
            *slot = (start, end);
            self.len += 1;
        }
    }

    pub(crate) fn as_slice(&self) -> &[(SeqNum, SeqNum)] {
        &self.blocks[..usize::from(self.len)]
    }

    /// The blocks that lie within what was `sent`, as positions. The second part is the
    /// block that reports a duplicate, if the first does ([RFC 2883 §4]).
    ///
    /// [RFC 2883 §4]: https://www.rfc-editor.org/rfc/rfc2883#section-4
    #[inline]
    pub(crate) fn read<'a>(
        &self,
        ack: u64,
        sent: u64,
        position: impl Fn(SeqNum) -> Option<u64>,
        blocks: &'a mut [Range<u64>; 4],
    ) -> (&'a [Range<u64>], Option<Range<u64>>) {
        let mut count = 0;
        for &(start, end) in self.as_slice() {
            if let Some((start, end)) = position(start).zip(position(end))
                && start < end
                && end <= sent
            {
                blocks[count] = start..end;
                count += 1;
            }
        }
        match &blocks[..count] {
            [first, rest @ ..]
                if first.start < ack
                    || rest.first().is_some_and(|second| {
                        second.start <= first.start && first.end <= second.end
                    }) =>
            {
                (rest, Some(first.clone()))
            }
            all => (all, None),
        }
    }

    /// Drops blocks from the end until the option fits in `room` bytes.
    pub(crate) fn fit(&mut self, room: usize) {
        self.len = self.len.min((room.saturating_sub(4) / 8) as u8);
    }

    pub(crate) fn wire_len(&self) -> usize {
        match usize::from(self.len) {
            0 => 0,
            blocks => 4 + 8 * blocks,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) src_port: u16,
    pub(crate) dst_port: u16,
    pub(crate) seq: SeqNum,
    pub(crate) ack: SeqNum,
    pub(crate) flags: Flags,
    pub(crate) window: RawWindow,
    pub(crate) mss: Option<u16>,
    pub(crate) window_scale: Option<WindowScale>,
    pub(crate) sack_permitted: bool,
    pub(crate) timestamps: Option<Timestamps>,
    pub(crate) sack: SackBlocks,
    pub(crate) ceten_echo: Option<Survival>,
}

/// A TCP segment with the IP header that carried it.
#[derive(Debug)]
pub(crate) struct Segment<'a> {
    pub(crate) ip: ip::Header,
    pub(crate) tcp: Header,
    pub(crate) payload: &'a [u8],
}

impl<'a> Segment<'a> {
    /// Returns the options unread, for [`Header::read_options`]: moving a segment right after
    /// they were written into it would stall the processor.
    #[inline(always)]
    pub(crate) fn parse(
        packet: &ip::Packet<'a>,
        state: Checksum,
    ) -> Result<(Self, &'a [u8]), DropReason> {
        let bytes = packet.payload;
        let view = TcpPacket::new_checked(bytes).map_err(|_| DropReason::Malformed)?;
        if state == Checksum::Unverified
            && checksum::sum(packet.header.pseudo_sum(bytes.len()), bytes) != !0
        {
            return Err(DropReason::Checksum);
        }
        let tcp = Header {
            src_port: view.src_port(),
            dst_port: view.dst_port(),
            seq: SeqNum(view.seq_number().0.cast_unsigned()),
            ack: SeqNum(view.ack_number().0.cast_unsigned()),
            flags: Flags(bytes[13]),
            window: RawWindow(view.window_len()),
            ..Header::default()
        };
        if tcp.src_port == 0 || tcp.dst_port == 0 {
            return Err(DropReason::Malformed);
        }
        let (header, payload) = bytes.split_at(view.header_len().into());
        Ok((
            Self {
                ip: packet.header,
                tcp,
                payload,
            },
            &header[HEADER_LEN..],
        ))
    }

    pub(crate) fn has(&self, flags: Flags) -> bool {
        self.tcp.flags.has(flags)
    }

    /// The sequence numbers that the segment occupies.
    pub(crate) fn len(&self) -> u64 {
        self.payload.len() as u64
            + u64::from(self.has(Flags::SYN))
            + u64::from(self.has(Flags::FIN))
    }
}

impl Header {
    #[inline(always)]
    pub(crate) fn read_options(&mut self, mut bytes: &[u8]) {
        // Nearly every packet begins its options this way (RFC 7323 appendix A).
        if let Some(([NOP, NOP, TIMESTAMPS, 10, value @ ..], others)) =
            bytes.split_first_chunk::<TIMESTAMPS_LEN>()
        {
            self.read_option(TIMESTAMPS, value);
            bytes = others;
        }
        // A bundle's ACK goes on with one DSACK block.
        if let [NOP, NOP, SACK, 10, value @ ..] = bytes
            && value.len() == 8
        {
            return self.read_option(SACK, value);
        }
        for (_, kind, value) in options(bytes) {
            self.read_option(kind, value);
        }
    }

    /// Unknown options and ones of the wrong length are ignored ([RFC 9293 §3.1]).
    ///
    /// [RFC 9293 §3.1]: https://www.rfc-editor.org/rfc/rfc9293#section-3.1
    #[inline(always)]
    fn read_option(&mut self, kind: u8, value: &[u8]) {
        let words = value.as_chunks().0;
        let word = |index: usize| u32::from_be_bytes(words[index]);
        match (kind, value.len()) {
            (TIMESTAMPS, 8) => {
                self.timestamps = Some(Timestamps {
                    value: Timestamp(word(0)),
                    echo: Timestamp(word(1)),
                });
            }
            (SACK, 8 | 16 | 24 | 32) => {
                for index in (0..words.len()).step_by(2) {
                    self.sack.push(SeqNum(word(index)), SeqNum(word(index + 1)));
                }
            }
            (MSS, 2) => self.mss = be_u16(value),
            (WINDOW_SCALE, 1) => self.window_scale = Some(WindowScale::new(value[0])),
            (SACK_PERMITTED, 0) => self.sack_permitted = true,
            (EXPERIMENT, 6) if value[..2] == ip::CETEN_EXPERIMENT => {
                self.ceten_echo = be_u32(&value[2..]).map(Survival);
            }
            _ => {}
        }
    }

    /// The length on the wire, options included.
    pub(crate) fn len(&self) -> usize {
        HEADER_LEN
            + self.mss.map_or(0, |_| 4)
            + self.window_scale.map_or(0, |_| 4)
            + if self.sack_permitted { 4 } else { 0 }
            + self.timestamps.map_or(0, |_| TIMESTAMPS_LEN)
            + self.ceten_echo.map_or(0, |_| CETEN_ECHO_LEN)
            + self.sack.wire_len()
    }

    /// Fills `out`, which is [`Self::len`] long, leaving the checksum zero. Returns the sum of
    /// its words.
    #[inline(always)]
    fn emit(&self, out: &mut [u8]) -> u64 {
        let data_offset = (out.len() / 4) as u8;
        let mut words = out.as_chunks_mut::<4>().0.iter_mut();
        let mut sum = 0;
        let mut put = |word: [u8; 4]| {
            sum += u64::from(u32::from_be_bytes(word));
            if let Some(slot) = words.next() {
                *slot = word;
            }
        };
        let pair = |[a, b]: [u8; 2], second: u16| [a, b, (second >> 8) as u8, second as u8];

        put(pair(self.src_port.to_be_bytes(), self.dst_port));
        put(self.seq.0.to_be_bytes());
        put(self.ack.0.to_be_bytes());
        put(pair([data_offset << 4, self.flags.0], self.window.0));
        put([0; 4]);
        if let Some(mss) = self.mss {
            put(pair([MSS, 4], mss));
        }
        if self.sack_permitted {
            put([NOP, NOP, SACK_PERMITTED, 2]);
        }
        if let Some(timestamps) = self.timestamps {
            put([NOP, NOP, TIMESTAMPS, 10]);
            put(timestamps.value.0.to_be_bytes());
            put(timestamps.echo.0.to_be_bytes());
        }
        if let Some(scale) = self.window_scale {
            put([NOP, WINDOW_SCALE, 3, scale.shift()]);
        }
        if let Some(echo) = self.ceten_echo {
            put(pair(
                [EXPERIMENT, CETEN_ECHO_LEN as u8],
                u16::from_be_bytes(ip::CETEN_EXPERIMENT),
            ));
            put(echo.0.to_be_bytes());
        }
        if self.sack.len > 0 {
            put([NOP, NOP, SACK, 2 + 8 * self.sack.len]);
            for (start, end) in self.sack.as_slice() {
                put(start.0.to_be_bytes());
                put(end.0.to_be_bytes());
            }
        }
        sum
    }
}

/// Writes a whole packet into `buffer` and returns its length. The payload comes in
/// two parts, as a ring holds it.
#[inline(always)]
pub(crate) fn emit(
    ip: &ip::Header,
    tcp: &Header,
    payload: (&[u8], &[u8]),
    buffer: &mut [u8],
) -> usize {
    let (ip_len, tcp_len) = (ip.len(), tcp.len());
    let packet = &mut buffer[..ip_len + tcp_len + payload.0.len() + payload.1.len()];
    ip.emit(packet);

    let segment = &mut packet[ip_len..];
    let (header, body) = segment.split_at_mut(tcp_len);
    let header_sum = tcp.emit(header);
    let (front, back) = body.split_at_mut(payload.0.len());
    front.copy_from_slice(payload.0);
    back.copy_from_slice(payload.1);

    let pseudo = ip.pseudo_sum(segment.len());
    let sum = !checksum::sum_of_parts(header_sum + pseudo, payload);
    TcpPacket::new_unchecked(segment).set_checksum(sum);
    packet.len()
}

/// Like [`emit`], but leaves the payload unwritten, and the checksum for the device to finish.
pub(crate) fn emit_headers(
    ip: &ip::Header,
    tcp: &Header,
    payload_len: usize,
    buffer: &mut [u8],
) -> usize {
    let packet = &mut buffer[..ip.len() + tcp.len() + payload_len];
    ip.emit(packet);
    let segment = &mut packet[ip.len()..];
    tcp.emit(&mut segment[..tcp.len()]);
    let pseudo = ip.pseudo_sum(segment.len());
    TcpPacket::new_unchecked(segment).set_checksum(checksum::fold(pseudo));
    packet.len()
}

//! A TUN device for the peers. None of them knows of offloads, so tun-rs cuts and merges
//! segments for them.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::{Sink, SinkExt, Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tun_rs::{AsyncDevice, DeviceBuilder, GROTable, IDEAL_BATCH_SIZE, VIRTIO_NET_HDR_LEN};

const BUFFER_LEN: usize = 2 * VIRTIO_NET_HDR_LEN + 65_535;

pub struct Tun {
    device: AsyncDevice,
    offload: bool,
}

impl Tun {
    pub fn open(offload: bool) -> io::Result<Self> {
        let device = DeviceBuilder::new()
            .name("thin0")
            .offload(offload)
            .build_async()?;
        Ok(Self { device, offload })
    }

    /// Moves packets between the device and `stack`, with a task for each direction.
    pub fn serve(
        self,
        stack: impl Stream<Item = io::Result<Vec<u8>>>
        + Sink<Vec<u8>, Error = io::Error>
        + Send
        + 'static,
    ) {
        let (tun, (sink, stream)) = (Arc::new(self), stack.split());
        let (reading, writing) = (Arc::clone(&tun).read_into(sink), tun.write_from(stream));
        tokio::spawn(async { reading.await.expect("the device can be read") });
        tokio::spawn(async { writing.await.expect("the device can be written") });
    }

    async fn read_into(
        self: Arc<Self>,
        mut stack: impl Sink<Vec<u8>, Error = io::Error> + Unpin,
    ) -> io::Result<()> {
        let mut whole = vec![0; BUFFER_LEN];
        let mut packets = vec![vec![0; BUFFER_LEN]; IDEAL_BATCH_SIZE];
        let mut lens = [0; IDEAL_BATCH_SIZE];
        loop {
            let count = self
                .device
                .recv_multiple(&mut whole, &mut packets, &mut lens, 0)
                .await?;
            for (packet, &len) in packets.iter().zip(&lens[..count]) {
                stack.send(packet[..len].to_vec()).await?;
            }
        }
    }

    async fn write_from(
        self: Arc<Self>,
        mut stack: impl Stream<Item = io::Result<Vec<u8>>> + Unpin,
    ) -> io::Result<()> {
        if !self.offload {
            while let Some(packet) = stack.next().await {
                self.device.send(&packet?).await?;
            }
            return Ok(());
        }
        let (mut batches, mut table) = (stack.ready_chunks(IDEAL_BATCH_SIZE), GROTable::default());
        // Segments are merged only into a buffer that has room for them.
        let mut buffers = [(); IDEAL_BATCH_SIZE].map(|()| Vec::with_capacity(BUFFER_LEN));
        while let Some(batch) = batches.next().await {
            let buffers = &mut buffers[..batch.len()];
            for (buffer, packet) in buffers.iter_mut().zip(batch) {
                buffer.clear();
                buffer.resize(VIRTIO_NET_HDR_LEN, 0);
                buffer.extend_from_slice(&packet?);
            }
            self.device
                .send_multiple(&mut table, buffers, VIRTIO_NET_HDR_LEN)
                .await?;
        }
        Ok(())
    }
}

impl AsyncRead for Tun {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = self.device.poll_recv(cx, buffer.initialize_unfilled());
        read.map_ok(|len| buffer.advance(len))
    }
}

impl AsyncWrite for Tun {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        packet: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.device.poll_send(cx, packet)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

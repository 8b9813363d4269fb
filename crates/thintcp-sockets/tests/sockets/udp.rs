//! UDP sockets, as tokio's behave.

use std::future::poll_fn;
use std::io::ErrorKind;

use tokio::io::ReadBuf;

use super::udp_pair;
use crate::fixture::noise;

#[tokio::test]
async fn datagrams_keep_their_bounds_and_their_sender() {
    let [server, client] = udp_pair().await;
    let (to, from) = (server.local_addr().unwrap(), client.local_addr().unwrap());
    let mut buffer = vec![0; 65_535];
    for len in [0, 1, 1472, 1473, 65_507] {
        assert_eq!(client.send_to(&noise(len), to).await.unwrap(), len);
        assert_eq!(server.recv_from(&mut buffer).await.unwrap(), (len, from));
        assert_eq!(buffer[..len], noise(len));
    }
    assert!(client.send_to(&noise(65_508), to).await.is_err());
}

#[tokio::test]
async fn a_peek_leaves_the_datagram_and_a_short_read_discards_its_rest() {
    let [server, client] = udp_pair().await;
    let (to, from) = (server.local_addr().unwrap(), client.local_addr().unwrap());
    for message in ["first", "second", "third"] {
        client.send_to(message.as_bytes(), to).await.unwrap();
    }
    let mut short = [0; 3];
    assert_eq!(server.peek_sender().await.unwrap(), from);
    assert_eq!(server.peek_from(&mut short).await.unwrap(), (3, from));
    let mut room = ReadBuf::new(&mut short);
    let polled = poll_fn(|cx| server.poll_recv_from(cx, &mut room)).await;
    assert_eq!((polled.unwrap(), room.filled()), (from, &b"fir"[..]));

    let mut growing = Vec::with_capacity(64);
    server.recv_buf_from(&mut growing).await.unwrap();
    server.readable().await.unwrap();
    server.try_recv_buf(&mut growing).unwrap();
    assert_eq!(growing, b"secondthird");
    let empty = server.try_recv(&mut short).unwrap_err();
    assert_eq!(empty.kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_connected_socket_has_a_peer_and_learns_that_it_has_gone() {
    let [server, client] = udp_pair().await;
    let to = server.local_addr().unwrap();
    let error = client.peer_addr().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotConnected);
    assert!(client.send(b"to whom?").await.is_err());

    client.connect(to).await.unwrap();
    assert_eq!(client.peer_addr().unwrap(), to);
    client.send(b"hello").await.unwrap();
    assert_eq!(server.recv(&mut [0; 8]).await.unwrap(), 5);

    drop(server);
    client.send(b"hello?").await.unwrap();
    let error = client.recv(&mut [0; 8]).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ConnectionRefused);
    assert!(client.take_error().unwrap().is_none());
}

#[tokio::test]
async fn the_ttl_has_a_range() {
    let [socket, _] = udp_pair().await;
    socket.set_ttl(7).unwrap();
    for wrong in [0, 256] {
        let error = socket.set_ttl(wrong).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
    assert_eq!(socket.ttl().unwrap(), 7);
}

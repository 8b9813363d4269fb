//! Players who each get 120 bytes twenty times a second, and time their arrival.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};

const MESSAGE_LEN: usize = 120;
const TICK: Duration = Duration::from_millis(50);

pub struct Players {
    servers: Vec<TcpStream>,
    clients: Vec<mio::net::TcpStream>,
    poll: Poll,
}

impl Players {
    /// Takes the server's ends of the connections, and the players'.
    pub fn new(ends: Vec<(TcpStream, TcpStream)>) -> Self {
        let poll = Poll::new().unwrap();
        let connect = |(index, (server, client)): (usize, (TcpStream, TcpStream))| {
            client.set_nonblocking(true).unwrap();
            let mut client = mio::net::TcpStream::from_std(client);
            poll.registry()
                .register(&mut client, Token(index), Interest::READABLE)
                .unwrap();
            (server, client)
        };
        let (servers, clients) = ends.into_iter().enumerate().map(connect).unzip();
        Self {
            servers,
            clients,
            poll,
        }
    }

    /// Plays for `span`, and returns the delay of each message in microseconds.
    ///
    /// The players' ticks are spread evenly, which leaves a proxy the least to batch.
    pub fn play(&mut self, span: Duration) -> Vec<f64> {
        let Self {
            servers,
            clients,
            poll,
        } = self;
        let gap = TICK / servers.len() as u32;
        let messages = span.div_duration_f64(gap) as usize;
        let start = Instant::now();
        thread::scope(|scope| {
            scope.spawn(|| {
                for (number, mut server) in servers.iter().cycle().take(messages).enumerate() {
                    thread::sleep((gap * number as u32).saturating_sub(start.elapsed()));
                    let mut message = [0; MESSAGE_LEN];
                    message[..8].copy_from_slice(&start.elapsed().as_secs_f64().to_ne_bytes());
                    server.write_all(&message).unwrap();
                }
            });
            receive(poll, clients, start, messages)
        })
    }
}

fn receive(
    poll: &mut Poll,
    clients: &[mio::net::TcpStream],
    start: Instant,
    messages: usize,
) -> Vec<f64> {
    let mut delays = Vec::with_capacity(messages);
    let mut unread = vec![Vec::new(); clients.len()];
    let (mut events, mut input) = (Events::with_capacity(256), vec![0; 1 << 20]);
    while delays.len() < messages {
        poll.poll(&mut events, Some(thintcp_tests::PATIENCE))
            .unwrap();
        assert!(!events.is_empty(), "messages were lost");
        for Token(index) in events.iter().map(|event| event.token()) {
            let len = (&clients[index]).read(&mut input).unwrap_or(0);
            let now = start.elapsed().as_secs_f64();
            unread[index].extend(&input[..len]);
            let (whole, _) = unread[index].as_chunks::<MESSAGE_LEN>();
            let is_intact = |message: &[u8; MESSAGE_LEN]| message[8..] == [0; MESSAGE_LEN - 8];
            assert!(whole.iter().all(is_intact), "a message was damaged");
            let sent = whole
                .iter()
                .map(|message| f64::from_ne_bytes(*message.first_chunk().unwrap()));
            delays.extend(sent.map(|sent| (now - sent) * 1e6));
            let taken = whole.len() * MESSAGE_LEN;
            unread[index].drain(..taken);
        }
    }
    delays
}

//! The socket API, on devices in memory. None of this needs root.

#![expect(
    clippy::duplicate_mod,
    reason = "each suite runs against two implementations"
)]

mod fixture;
mod stack;
mod vpn;

/// What the suite expects is what tokio and the kernel do.
#[path = "."]
mod on_tokio {
    use tokio::net::{TcpListener, TcpSocket, TcpStream, UdpSocket};

    #[path = "behaviour.rs"]
    mod behaviour;
    #[path = "udp.rs"]
    mod udp;

    async fn udp_pair() -> [UdpSocket; 2] {
        let bind = || UdpSocket::bind("127.0.0.1:0");
        [bind().await.unwrap(), bind().await.unwrap()]
    }

    struct Network;

    impl Network {
        const SERVER: &str = "127.0.0.1:0";

        fn new() -> Self {
            Self
        }

        fn server_socket(&self) -> TcpSocket {
            TcpSocket::new_v4().unwrap()
        }

        fn client_socket(&self) -> TcpSocket {
            TcpSocket::new_v4().unwrap()
        }
    }
}

#[path = "."]
mod on_thintcp {
    use thintcp_sockets::{Stack, TcpListener, TcpSocket, TcpStream, UdpSocket};

    #[path = "behaviour.rs"]
    mod behaviour;
    #[path = "udp.rs"]
    mod udp;

    async fn udp_pair() -> [UdpSocket; 2] {
        let Network(server, client) = Network::new();
        // As the kernel does, the stacks outlive their sockets.
        std::mem::forget((server.clone(), client.clone()));
        let server = server.bind_udp(Network::SERVER).await.unwrap();
        [server, client.bind_udp("10.0.0.2:0").await.unwrap()]
    }

    struct Network(Stack, Stack);

    impl Network {
        const SERVER: &str = "10.0.0.1:0";

        fn new() -> Self {
            let (server, client) = crate::fixture::stacks(Default::default());
            Self(server, client)
        }

        fn server_socket(&self) -> TcpSocket {
            self.0.socket_v4()
        }

        fn client_socket(&self) -> TcpSocket {
            self.1.socket_v4()
        }
    }
}

#[path = "."]
mod on_std {
    use std::net::{TcpListener, TcpStream};

    #[path = "blocking.rs"]
    mod blocking;

    fn listener() -> (TcpListener, impl Fn() -> TcpStream) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        (listener, move || TcpStream::connect(address).unwrap())
    }
}

#[path = "."]
mod on_blocking_thintcp {
    use thintcp_sockets::blocking::{Stack, TcpListener, TcpStream};
    use thintcp_sockets::device::memory;

    use crate::fixture::{CLIENT, SERVER};

    #[path = "blocking.rs"]
    mod blocking;

    fn listener() -> (TcpListener, impl Fn() -> TcpStream) {
        let (near, far) = memory::pair(Default::default(), 1).unwrap();
        let listener = Stack::new(near, SERVER)
            .unwrap()
            .bind((SERVER[0], 0))
            .unwrap();
        let (client, address) = (
            Stack::new(far, CLIENT).unwrap(),
            listener.local_addr().unwrap(),
        );
        (listener, move || client.connect(address).unwrap())
    }
}

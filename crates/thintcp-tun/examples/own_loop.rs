//! An echo server that drives `thintcp-core` from a loop of its own, without tokio.
//!
//! The core does no I/O and reads no clock. Packets and the time go in; packets,
//! events and the next deadline come out.
//!
//! ```text
//! cargo build --example own_loop && sudo target/debug/examples/own_loop
//! nc 10.78.0.2 7000
//! ```

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags, poll};
use thintcp_core::{Checksum, ConnectionId, Endpoint, EndpointConfig, Error, Event, Instant};
use thintcp_tun::device::Tun;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tun = Tun::builder("thin0")
        .address("10.78.0.1/24".parse()?)
        .offload(false)
        .open()?;
    let mut device = File::from(OwnedFd::from(tun));

    let mut seed = [0; 32];
    File::open("/dev/urandom")?.read_exact(&mut seed)?;
    let mut config = EndpointConfig::default();
    config.addresses.push("10.78.0.2".parse()?);
    let mut endpoint = Endpoint::new(config, seed)?;
    let listener = endpoint.listen("10.78.0.2:7000".parse()?, 128, None)?;
    println!("listening on {}", endpoint.listener_addr(listener)?);

    let start = std::time::Instant::now();
    let clock = || Instant::ZERO + start.elapsed();
    let mut packet = [0; 1500];
    loop {
        let timeout = endpoint
            .next_deadline()
            .map(|deadline| (deadline - clock()).try_into());
        let timeout = timeout.transpose()?;
        let readable = poll(&mut [PollFd::new(&device, PollFlags::IN)], timeout.as_ref())? > 0;

        let now = clock();
        if readable {
            let len = device.read(&mut packet)?;
            endpoint.handle_packet(now, &packet[..len], Checksum::Unverified);
        }
        endpoint.handle_timeout(now);
        handle_events(&mut endpoint, now);
        while let Some(transmit) = endpoint.poll_transmit(now, &mut packet) {
            device.write_all(&packet[..transmit.len])?;
        }
    }
}

fn handle_events(endpoint: &mut Endpoint, now: Instant) {
    while let Some(event) = endpoint.poll_event() {
        match event {
            Event::Acceptable(listener) => {
                while let Ok(id) = endpoint.accept(listener) {
                    serve(endpoint, now, id);
                }
            }
            Event::Readable(id) | Event::Writable(id) | Event::Failed(id) => {
                serve(endpoint, now, id)
            }
            _ => {}
        }
    }
}

fn serve(endpoint: &mut Endpoint, now: Instant, id: ConnectionId) {
    match echo(endpoint, now, id) {
        Ok(()) => endpoint.close(id),
        Err(Error::WouldBlock) => {}
        Err(_) => endpoint.abort(id),
    }
}

/// Echoes until the end of the input, reading no more than can be written.
fn echo(endpoint: &mut Endpoint, now: Instant, id: ConnectionId) -> Result<(), Error> {
    let mut buffer = [0; 4096];
    loop {
        let room = endpoint.send_capacity(id)?.min(buffer.len());
        if room == 0 {
            return Err(Error::WouldBlock);
        }
        match endpoint.read(id, &mut buffer[..room])? {
            0 => return Ok(()),
            len => endpoint.write(now, id, &buffer[..len])?,
        };
    }
}

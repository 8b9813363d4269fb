//! One connection's traffic, to be played again.

use std::io::Read;
use std::net::SocketAddr;

use crate::{Analyzer, Error, Warning, Write};

const MAX_WRITES: usize = 1 << 20;

/// What the two ends of one connection wrote, and when.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recording {
    /// The end that accepted the connection; without a handshake, that with the lower port.
    pub server: SocketAddr,
    /// The other end.
    pub client: SocketAddr,
    /// The server's writes.
    pub server_writes: Vec<Write>,
    /// The client's writes.
    pub client_writes: Vec<Write>,

    /// What was wrong with the capture.
    pub warnings: Vec<Warning>,
}

impl Recording {
    /// The connection with the most writes, of all or of those with an `end` at this address.
    pub fn read(capture: impl Read, end: Option<SocketAddr>) -> Result<Self, Error> {
        let mut analyzer = Analyzer::new().keep_writes(MAX_WRITES);
        let end = end.map(|end| SocketAddr::new(end.ip().to_canonical(), end.port()));
        if let Some(end) = end {
            analyzer = analyzer.host(end.ip()).port(end.port());
        }
        let mut report = analyzer.read(capture)?;
        let writes = |flow: &crate::Flow| flow.in_flight.count();
        let chosen = report
            .flows
            .chunk_by_mut(|a, b| a.connection == b.connection)
            .filter(|flows| end.is_none_or(|end| [flows[0].src, flows[0].dst].contains(&end)))
            .filter(|flows| flows.iter().any(|flow| !flow.writes.is_empty()))
            .rev()
            .max_by_key(|flows| flows.iter().map(writes).sum::<u64>());
        let flows = chosen.ok_or(Error::NoData)?;

        let (src, dst) = (flows[0].src, flows[0].dst);
        let (server, client) = match flows[0].from_server.unwrap_or(src.port() < dst.port()) {
            true => (src, dst),
            false => (dst, src),
        };
        if let Some(flow) = flows
            .iter()
            .find(|flow| (flow.writes.len() as u64) < writes(flow))
        {
            report
                .warnings
                .push(Warning::TooManyWrites(flow.writes.len()));
        }
        let mut take = |src| {
            let flow = flows.iter_mut().find(|flow| flow.src == src);
            flow.map(|flow| std::mem::take(&mut flow.writes))
                .unwrap_or_default()
        };
        Ok(Self {
            server,
            client,
            server_writes: take(server),
            client_writes: take(client),
            warnings: report.warnings,
        })
    }
}

//! A server that sends back whatever it gets.

use std::net::Ipv4Addr;

use super::Worker;
use crate::error::{Context, Result};
use crate::traffic;

pub(super) const PORT: u16 = 7000;

/// Listens on all of its host's addresses.
pub(super) fn start(controller: Option<&str>) -> Result<Worker> {
    Worker::start(|| {
        let listener = traffic::listen((Ipv4Addr::UNSPECIFIED, PORT).into(), controller);
        let listener = listener.context("cannot start the echo server")?;
        Ok(async move || {
            while let Ok((mut player, _)) = listener.accept().await {
                tokio::spawn(async move {
                    let (mut reader, mut writer) = player.split();
                    tokio::io::copy(&mut reader, &mut writer).await
                });
            }
        })
    })
}

//! A game's tick server over WebSocket, on a TUN device.
//!
//! Twenty times a second, it tells every player where a shared marker is.
//! A player moves the marker by sending `left` or `right`.
//!
//! ```text
//! cargo build --example websocket && sudo target/debug/examples/websocket
//! ```
//!
//! Then, in a browser's console:
//!
//! ```text
//! game = new WebSocket("ws://10.78.0.2:7000"); game.onmessage = m => console.log(m.data)
//! ```

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use thintcp_tun::device::Tun;
use thintcp_tun::{Stack, TcpStream};
use tokio_tungstenite::tungstenite::{self, Message};

const TICK: Duration = Duration::from_millis(50);

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let tun = Tun::builder("thin0")
        .address("10.78.0.1/24".parse()?)
        .open()?;
    let listener = Stack::new(tun, ["10.78.0.2".parse()?])?
        .bind("10.78.0.2:7000")
        .await?;
    println!("listening on {}", listener.local_addr()?);

    let marker = Arc::new(AtomicI64::new(0));
    loop {
        let (stream, player) = listener.accept().await?;
        let marker = Arc::clone(&marker);
        tokio::spawn(async move {
            match play(stream, &marker).await {
                Ok(()) => println!("{player} left"),
                Err(error) => println!("{player} dropped out: {error}"),
            }
        });
    }
}

async fn play(stream: TcpStream, marker: &AtomicI64) -> tungstenite::Result<()> {
    let mut socket = tokio_tungstenite::accept_async(stream).await?;
    let mut clock = tokio::time::interval(TICK);
    let mut tick = 0;
    loop {
        tokio::select! {
            _ = clock.tick() => {
                tick += 1;
                let state = format!(r#"{{"tick":{tick},"marker":{}}}"#, marker.load(Relaxed));
                socket.send(Message::text(state)).await?;
            }
            message = socket.next() => match message.transpose()? {
                Some(Message::Text(step)) if step == "left" => _ = marker.fetch_sub(1, Relaxed),
                Some(Message::Text(step)) if step == "right" => _ = marker.fetch_add(1, Relaxed),
                // Flushing sends the answer to the player's close.
                Some(Message::Close(_)) | None => return socket.flush().await,
                Some(_) => {}
            },
        }
    }
}

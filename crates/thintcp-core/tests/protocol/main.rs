//! The protocol, through its public API, on a virtual clock.

mod adaptive;
mod bundling;
mod closing;
mod controllers;
mod datagrams;
mod delivery;
mod episodes;
mod flow_control;
mod following;
mod handshake;
mod hostile;
mod least;
mod modes;
mod path;
mod rack;
mod receiving;
mod requests;
mod support;
mod timeouts;
mod undo;

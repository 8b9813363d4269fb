//! The library on real devices, against the kernel's TCP.

mod devices;
mod examples;
mod shards;
mod traffic;
mod tun2socks;

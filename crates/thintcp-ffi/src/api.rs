//! The functions that C calls. They check its pointers, and let no panic through.

#![allow(unsafe_code)]
#![allow(
    clippy::missing_safety_doc,
    reason = "all have one rule: each pointer is null or valid, and a text ends in a NUL"
)]

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{ptr, slice};

use thintcp_core::{Error, State};

use crate::sockets::{Result, Sockets, Target};
use crate::{Code, Context, Handle, Statistics, code};

/// Makes a context. With `own_thread`, a thread of its own drives it. Without, call
/// `thintcp_poll` in every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_new(own_thread: bool, context: *mut *mut Context) -> Code {
    guard(|| {
        // SAFETY: the caller's rule.
        let made = unsafe { output(context, ptr::null_mut()) }?;
        *made = Box::into_raw(Box::new(match own_thread {
            true => Context::threaded()?,
            false => Context::polled(),
        }));
        Ok(())
    })
}

/// Resets the connections that are left, and frees the context. NULL is ignored.
///
/// No other call on it may be under way, or follow. This alone may wait: for its threads to end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_free(context: *mut Context) {
    guard(|| {
        // SAFETY: it came from `thintcp_new`, and the caller gives it up.
        drop((!context.is_null()).then(|| unsafe { Box::from_raw(context) }));
        Ok(())
    });
}

/// Takes in what has arrived, and sends what is due. A context with its own thread needs no such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_poll(context: *mut Context) -> Code {
    // SAFETY: the caller's rule.
    guard(|| {
        unsafe { context.as_ref() }
            .ok_or(Code::InvalidArgument)?
            .poll()
    })
}

/// Begins to connect to `port` behind the carrier on UDP port `carrier_port` of `host`, which is a
/// name or an IP address. `thintcp_status` tells how that goes.
///
/// Without an answer in `timeout_ms`, or with 0 in 10 s, it comes to `NO_ANSWER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_connect(
    context: *mut Context,
    host: *const c_char,
    port: u16,
    carrier_port: u16,
    timeout_ms: u32,
    connection: *mut Handle,
) -> Code {
    // SAFETY: the caller's rule.
    let (host, connection) = unsafe { (text(host), output(connection, 0)) };
    let target = Target {
        port,
        carrier_port,
        answer_timeout: (timeout_ms > 0).then(|| Duration::from_millis(timeout_ms.into())),
    };
    let connect = |sockets: &mut Sockets| {
        let host = host?.filter(|host| !host.is_empty() && port != 0 && carrier_port != 0);
        let (host, connection) = (host.ok_or(Code::InvalidArgument)?, connection?);
        *connection = sockets.connect(host, target)?;
        Ok(())
    };
    // SAFETY: the caller's rule.
    unsafe { enter(context, connect) }
}

/// Opens a carrier on UDP port `carrier_port`, and takes its connections to `port`.
///
/// `address` is an IP address of this machine, or NULL for all. A `carrier_port` of 0 picks a free one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_listen(
    context: *mut Context,
    address: *const c_char,
    port: u16,
    carrier_port: u16,
    listener: *mut Handle,
) -> Code {
    // SAFETY: the caller's rule.
    let (address, listener) = unsafe { (text(address), output(listener, 0)) };
    let listen = |sockets: &mut Sockets| {
        let (ip, listener) = (address?.map(str::parse).transpose(), listener?);
        let ip = ip.ok().filter(|_| port != 0).ok_or(Code::InvalidArgument)?;
        *listener = sockets.listen(ip, port, carrier_port)?;
        Ok(())
    };
    // SAFETY: the caller's rule.
    unsafe { enter(context, listen) }
}

/// Gives the UDP port of a listener's carrier.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_carrier_port(
    context: *mut Context,
    listener: Handle,
    carrier_port: *mut u16,
) -> Code {
    // SAFETY: the caller's rule.
    unsafe { fetch(context, carrier_port, |sockets| sockets.udp_port(listener)) }
}

/// Takes the next player who has connected, or comes to `WOULD_BLOCK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_accept(
    context: *mut Context,
    listener: Handle,
    connection: *mut Handle,
) -> Code {
    // SAFETY: the caller's rule.
    unsafe { fetch(context, connection, |sockets| sockets.accept(listener)) }
}

/// Comes to `WOULD_BLOCK` while connecting, then to `OK`, or to why the connection has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_status(context: *mut Context, connection: Handle) -> Code {
    let status = |sockets: &mut Sockets| {
        sockets.call(connection, |endpoint, _, id| match endpoint.error(id) {
            Some(error) => Err(error),
            None if endpoint.info(id)?.state == State::SynSent => Err(Error::WouldBlock),
            None => Ok(()),
        })
    };
    // SAFETY: the caller's rule.
    unsafe { enter(context, status) }
}

/// Takes as many of `length` bytes as there is room for, sends them at once if it can, and sets
/// `sent` to their count. With no room, it comes to `WOULD_BLOCK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_send(
    context: *mut Context,
    connection: Handle,
    data: *const c_void,
    length: usize,
    sent: *mut usize,
) -> Code {
    let send = |sockets: &mut Sockets| {
        // SAFETY: the caller's rule, by which `length` bytes can be read there.
        let data = unsafe { slice::from_raw_parts(start(data.cast_mut(), length)?, length) };
        sockets.call(connection, |endpoint, now, id| {
            endpoint.write(now, id, data)
        })
    };
    // SAFETY: the caller's rule.
    unsafe { fetch(context, sent, send) }
}

/// Copies up to `capacity` bytes, which must be above 0, and sets `received` to their count.
/// With none waiting, it comes to `WOULD_BLOCK`, or after the peer's last to `END_OF_STREAM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_receive(
    context: *mut Context,
    connection: Handle,
    buffer: *mut c_void,
    capacity: usize,
    received: *mut usize,
) -> Code {
    let receive = |sockets: &mut Sockets| {
        let buffer = (capacity > 0).then(|| start(buffer, capacity));
        let buffer = buffer.ok_or(Code::InvalidArgument)??;
        let count = sockets.call(connection, |endpoint, _, id| {
            let ((front, back), mut count) = (endpoint.peek(id)?, 0);
            for part in [front, back] {
                let len = part.len().min(capacity - count);
                // SAFETY: the caller's rule, by which `capacity` bytes can be written there.
                // They may be uninitialised, so no slice is made of them.
                unsafe {
                    buffer
                        .add(count)
                        .copy_from_nonoverlapping(part.as_ptr(), len)
                };
                count += len;
            }
            endpoint.consume(id, count);
            Ok(count)
        })?;
        (count > 0).then_some(count).ok_or(Code::EndOfStream)
    };
    // SAFETY: the caller's rule.
    unsafe { fetch(context, received, receive) }
}

/// Ends what this side sends, once all of it is delivered. Receiving goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_shutdown(context: *mut Context, connection: Handle) -> Code {
    let shut_down =
        |sockets: &mut Sockets| sockets.call(connection, |endpoint, _, id| endpoint.shutdown(id));
    // SAFETY: the caller's rule.
    unsafe { enter(context, shut_down) }
}

/// Gives up a listener, or a connection, even one that has failed. What was sent is still
/// delivered while the context is driven, unless received bytes were left unread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_close(context: *mut Context, socket: Handle) -> Code {
    // SAFETY: the caller's rule.
    unsafe { enter(context, |sockets| sockets.close(socket)) }
}

/// Comes to `OK` once every socket is closed and has finished delivering, and until then to
/// `WOULD_BLOCK`. Freeing the context then loses nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_finished(context: *mut Context) -> Code {
    let finished = |sockets: &mut Sockets| sockets.is_idle().then_some(()).ok_or(Code::WouldBlock);
    // SAFETY: the caller's rule.
    unsafe { enter(context, finished) }
}

/// Fills in a connection's figures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn thintcp_get_statistics(
    context: *mut Context,
    connection: Handle,
    statistics: *mut Statistics,
) -> Code {
    let fill = |sockets: &mut Sockets| {
        // SAFETY: the caller's rule. What it points to may be uninitialised.
        let slot = unsafe { statistics.cast::<MaybeUninit<Statistics>>().as_mut() };
        let slot = slot.ok_or(Code::InvalidArgument)?;
        slot.write(
            sockets
                .call(connection, |endpoint, _, id| endpoint.info(id))?
                .into(),
        );
        Ok(())
    };
    // SAFETY: the caller's rule.
    unsafe { enter(context, fill) }
}

/// A result in words. The text is never NULL, and is not to be freed.
#[unsafe(no_mangle)]
pub extern "C" fn thintcp_result_text(result: i32) -> *const c_char {
    code::text(result).as_ptr()
}

/// A panic that unwound into C would abort the game.
fn guard(call: impl FnOnce() -> Result) -> Code {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(Code::Internal));
    outcome.err().unwrap_or(Code::Ok)
}

unsafe fn enter(context: *mut Context, call: impl FnOnce(&mut Sockets) -> Result) -> Code {
    // SAFETY: it is null, or came from `thintcp_new` and has not been freed.
    let context = unsafe { context.as_ref() };
    guard(|| context.ok_or(Code::InvalidArgument)?.with(call))
}

/// Like [`enter`], and stores the call's value in `place`, or 0 if it fails.
unsafe fn fetch<T: Default>(
    context: *mut Context,
    place: *mut T,
    call: impl FnOnce(&mut Sockets) -> Result<T>,
) -> Code {
    // SAFETY: both are null or valid.
    unsafe {
        let place = output(place, T::default());
        enter(context, |sockets| {
            let place = place?;
            *place = call(sockets)?;
            Ok(())
        })
    }
}

/// Sets an out-parameter to `blank`, so that a caller who ignores a failure reads no garbage.
unsafe fn output<'a, T>(place: *mut T, blank: T) -> Result<&'a mut T> {
    // SAFETY: it is null or can be written. What it points to may be uninitialised.
    let slot = unsafe { place.cast::<MaybeUninit<T>>().as_mut() };
    Ok(slot.ok_or(Code::InvalidArgument)?.write(blank))
}

/// A host or an address, without the spaces and brackets that players may type around it.
unsafe fn text<'a>(text: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: it is not null, and so ends in a NUL.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    let text = text.transpose().map_err(|_| Code::InvalidArgument)?;
    Ok(text.map(|text| text.trim().trim_matches(['[', ']'])))
}

/// A pointer that Rust accepts as the start of `length` bytes.
fn start(bytes: *mut c_void, length: usize) -> Result<*mut u8> {
    match length {
        0 => Ok(ptr::dangling_mut()),
        // Such a length is most likely a negative count.
        _ if bytes.is_null() || isize::try_from(length).is_err() => Err(Code::InvalidArgument),
        _ => Ok(bytes.cast()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_fails_every_later_call() {
        for own_thread in [false, true] {
            let mut context = ptr::null_mut();
            // SAFETY: the context is used between `thintcp_new` and `thintcp_free`.
            unsafe {
                assert_eq!(thintcp_new(own_thread, &raw mut context), Code::Ok);
                assert_eq!(enter(context, |_| panic!("a fault")), Code::Internal);
                assert_eq!(thintcp_poll(context), Code::Internal);
                thintcp_free(context);
            }
        }
    }
}

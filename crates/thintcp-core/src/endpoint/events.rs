//! Tells the application what has happened.

use core::mem::take;

use super::Endpoint;
use crate::Event;

impl Endpoint {
    /// The next thing that the application may want to act on.
    #[inline]
    pub fn poll_event(&mut self) -> Option<Event> {
        if self.notices.is_empty() && self.news.is_empty() {
            return None;
        }
        self.next_event()
    }

    fn next_event(&mut self) -> Option<Event> {
        while let Some(event) = self.notices.pop_front() {
            // Its subject may have been closed since.
            let is_current = match event {
                Event::Acceptable(id) => self.listeners.take_news(id),
                Event::Datagram(id) => self.udp.take_news(id),
                _ => self
                    .unhandled
                    .as_mut()
                    .is_some_and(|inbox| take(&mut inbox.in_news)),
            };
            if is_current {
                return Some(event);
            }
        }
        while let Some(&id) = self.news.front() {
            if let Some(socket) = self.table.held_mut(id) {
                let news = &mut socket.conn.news;
                let flags: [(_, fn(_) -> _); 5] = [
                    (&mut news.connected, Event::Connected),
                    (&mut news.readable, Event::Readable),
                    (&mut news.writable, Event::Writable),
                    (&mut news.finished, Event::Finished),
                    (&mut news.failed, Event::Failed),
                ];
                if let Some(event) = flags
                    .into_iter()
                    .find_map(|(flag, event)| take(flag).then(|| event(id)))
                {
                    return Some(event);
                }
                socket.in_news = false;
            }
            self.news.pop_front();
        }
        None
    }
}

//! Hand-made captures whose right answers are known.

mod damage;
mod formats;
mod script;
mod streams;

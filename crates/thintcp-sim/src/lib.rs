//! A network simulator that runs the real thintcp stack on a virtual clock.
//!
//! A [`Study`] is a scenario file with its sweeps, or some scenarios from a
//! [`ScenarioBuilder`]. Running it gives a [`Report`], with one [`Run`] for each
//! combination of settings.
//!
//! ```
//! use thintcp_sim::{Source, Study};
//!
//! let scenario = r#"
//!     duration = "20s"
//!     path = { rtt = "130ms", loss = "5%" }
//!     flow = [{ profile = "tick20", count = 10 }]
//!     sweep = { tcp.redundancy = ["off", "rdb"] }
//! "#;
//! let report = Study::parse(&Source::new("example", scenario))?.run();
//!
//! let p99 = |run: usize| report.runs[run].all.latency_ms.unwrap().p99;
//! assert!(p99(1) < p99(0));
//! # Ok::<(), thintcp_settings::FileError>(())
//! ```
//!
//! To study a congestion controller of your own, implement [`cc::Controller`] and pass it to
//! [`register_controller`]. [`Study::run_tidy`] writes tables and time series for pandas or R.

pub mod latency;
#[doc(hidden)]
pub mod live;
pub mod output;
pub mod papers;
mod report;
mod scenario;
mod study;
mod tidy;
pub mod traffic;
mod world;

pub use report::{Figures, FlowReport, LinkReport, Report, Run};
pub use scenario::{FlowBuilder, ScenarioBuilder};
pub use study::{Override, Study};
pub use thintcp_core::cc;
pub use thintcp_settings::{Source, register_controller};
pub use tidy::TidyError;

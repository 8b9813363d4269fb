//! Runs every experiment in full, and rewrites the results in `docs/papers.md` and their plots.
//!
//! Run it from the repository's root. The page's text above the results stays.

use std::error::Error;
use std::fmt::Write;
use std::fs;

use thintcp_sim::papers::Experiment;

const PAGE: &str = "docs/papers.md";
const RESULTS: &str = "\n## Results\n";

fn main() -> Result<(), Box<dyn Error>> {
    let old = fs::read_to_string(PAGE).map_err(|error| format!("cannot read {PAGE}: {error}"))?;
    let mut page = old.split(RESULTS).next().unwrap_or_default().to_owned() + RESULTS;
    fs::create_dir_all("docs/plots")?;

    for experiment in Experiment::all() {
        let name = experiment.name();
        eprintln!("{name}");
        let report = experiment.study(false).run();
        let finding = experiment.judge(&report);
        let file = format!("../crates/thintcp-sim/scenarios/{name}.toml");
        writeln!(page, "\n### {}: {}\n", finding.paper, finding.title)?;
        writeln!(
            page,
            "| [`{name}`]({file}) | Paper | thintcp |\n|---|---|---|"
        )?;
        for comparison in &finding.comparisons {
            writeln!(page, "| {} |", comparison.columns().join(" | "))?;
        }
        writeln!(page)?;
        for claim in &finding.claims {
            writeln!(page, "- {claim}")?;
        }
        if let Some(chart) = experiment.charts(&report).first() {
            fs::write(format!("docs/plots/{name}.svg"), chart.to_svg())?;
            writeln!(page, "\n![{}](plots/{name}.svg)", chart.title())?;
        }
    }
    Ok(fs::write(PAGE, page)?)
}

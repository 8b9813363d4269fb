//! Each effect that the simulator has shown must keep showing.

use thintcp_sim::papers::Experiment;

fn reproduce(author: &str) {
    let experiments: Vec<_> = Experiment::all()
        .filter(|each| each.name().starts_with(author))
        .collect();
    assert!(!experiments.is_empty());
    for experiment in experiments {
        assert!(experiment.study(false).steps() > experiment.study(true).steps());
        let finding = experiment.judge(&experiment.study(true).run());
        let ours = finding
            .comparisons
            .iter()
            .flat_map(|comparison| &comparison.ours);
        assert!(
            ours.copied().all(f64::is_finite),
            "a figure is missing:\n{finding}"
        );
        assert!(
            !finding.claims.iter().any(|claim| claim.is_regression()),
            "\n{finding}"
        );
    }
}

#[test]
fn evensen_2008() {
    reproduce("evensen");
}

#[test]
fn paaby_2006() {
    reproduce("paaby");
}

#[test]
fn brakmo_1996() {
    reproduce("brakmo");
}

#[test]
fn chowdhury_and_fatema_2013() {
    reproduce("chowdhury");
}

#[test]
fn eddy_2004() {
    reproduce("eddy");
}

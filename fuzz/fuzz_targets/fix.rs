//! `check --fix` on a file of any bytes.

#![no_main]

#[path = "../yaml_lines.rs"]
mod yaml_lines;

use std::collections::BTreeSet;
use std::fs;

use rollout_guard::argo::Version;
use rollout_guard::check::{Check, Input, Selection};
use rollout_guard::policy::{Config, Judge};
use rollout_guard::report::{Format, Report};
use rollout_guard::rules::Level;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    fs::write(&file, bytes).unwrap();
    let (config, paths) = (Config::default(), [file.path().to_owned()]);
    let judge = Judge::at(jiff::Timestamp::UNIX_EPOCH, &config, Version::V1_9.into());
    let selection =
        Selection { paths: &paths, excluded: &[], namespace: "", version: judge.version };
    let check = Check { selection, judge, lowest: Level::Advice };

    let mut input = Input::read(selection);
    let before = check.report(&input);
    before.render(Format::Text, false);
    let fixes = check.fix(&mut input);
    if fixes.file_count() == 0 {
        return;
    }
    check.write(fixes, &mut input);
    if fs::read(&file).unwrap() == bytes {
        return;
    }

    let mut input = Input::read(selection);
    let after = check.report(&input);
    assert_eq!(after.checked.len(), before.checked.len(), "no object is lost");
    assert_eq!(after.errors.len(), before.errors.len(), "nothing becomes unreadable");
    assert!(rules(&after).is_subset(&rules(&before)), "no finding is added: {:?}", rules(&after));
    assert_eq!(check.fix(&mut input).diff(&input), "", "it converges");
});

/// Advice may follow a mend: a condition that could not run had no behaviour to advise on.
fn rules(report: &Report) -> BTreeSet<&'static str> {
    let findings = report.entries.iter().map(|entry| &entry.finding);
    findings.filter(|finding| finding.level >= Level::Warn).map(|finding| finding.rule.id).collect()
}

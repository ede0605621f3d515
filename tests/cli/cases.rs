//! Mistakes from public bug reports and their fixed twins, each against its `# Expect:` line.

use crate::workspace::{Workspace, files_below, in_repository};

/// `None` if the case holds.
fn mismatch(files: &Workspace, name: &str) -> Option<String> {
    let text = files.read(name);
    let line = text.lines().find_map(|line| line.strip_prefix("# Expect: ")).unwrap();
    let (expected, version) = line.split_once(", on Argo ").unwrap_or((line, "1.9.1"));
    let outcome =
        files.run(&format!("check --pedantic --format json --argo-version {version} {name}"));
    let found = outcome.columns(&["level", "rule"]);
    let (level, rule) = expected.rsplit_once(' ').unwrap();
    let is_found = found.iter().any(|finding| finding.ends_with(&format!(" {rule}")));
    let other_denial =
        found.iter().any(|finding| finding.starts_with("deny") && finding != expected);
    let holds = match level {
        "no denial, no" | "audit" => !is_found,
        _ => found.iter().any(|finding| finding == expected),
    };
    outcome.assert_exit_follows_findings();
    let is_right = holds && !other_denial;
    (!is_right).then(|| format!("{name}: expected {line}, found {found:?}"))
}

#[test]
fn every_case_gives_what_it_expects() {
    let folder = in_repository("tests/data/cases");
    let (files, names) = (Workspace::copy_of(&folder), files_below(&folder));
    assert!(names.len() >= 52);
    let mismatches: Vec<_> = names.iter().filter_map(|name| mismatch(&files, name)).collect();
    assert!(mismatches.is_empty(), "{mismatches:#?}");
}

#[test]
fn each_case_about_a_release_has_its_level_and_its_twin_no_warning() {
    let folder = in_repository("../shared/release-cases");
    if !folder.is_dir() {
        return eprintln!("not run: there is no ../shared/release-cases");
    }
    let files = Workspace::copy_of(&folder);
    let judge = |name: String| {
        let args = format!("check --pedantic --format json --argo-version 1.9.1 {name}");
        files.run(&args).columns(&["level", "rule"])
    };
    let rank =
        |finding: &str| ["advice", "warn", "deny"].iter().position(|it| finding.starts_with(it));
    let names = files_below(&folder);
    for case in names.iter().filter_map(|name| name.strip_suffix(".fixed.yaml")) {
        let text = files.read(&format!("{case}.yaml"));
        let level = text.lines().find_map(|line| line.strip_prefix("# Expect: ")).unwrap();
        let (found, twin) = (judge(format!("{case}.yaml")), judge(format!("{case}.fixed.yaml")));
        let is_its_own = |it: &&String| !twin.contains(it);
        let worst = found.iter().filter(is_its_own).filter_map(|it| rank(it)).max();
        assert!(worst >= rank(level), "{case}: expected {level}, found {found:?}");
        assert!(twin.iter().all(|it| it.starts_with("advice")), "{case}: {twin:?}");
    }
}

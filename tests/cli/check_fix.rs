//! `--fix` and `--diff`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::workspace::{Workspace, files_below, in_namespace, template};

const UNTIDY: &str = r#"# Smoke tests.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: 'smoke'}
spec:
  metrics:
    - name: "smoke"   # the only one

      initialDelay: '30 seconds'  # warm up
      provider:
        job:
          spec:
            template:
              spec:
                restartPolicy: Never
                containers: [{name: test, image: tests}]
"#;

#[test]
fn diff_shows_what_fix_then_does_once() {
    let files = Workspace::new().with("a.yaml", UNTIDY);
    insta::assert_snapshot!("diff", files.run("check --diff ."));
    assert_eq!(files.read("a.yaml"), UNTIDY);

    let outcome = files.run("check --fix .");
    let fixed = files.read("a.yaml");
    insta::assert_snapshot!("fix", format!("{outcome}--- a.yaml\n{fixed}"));
    let again = files.run("check --diff .");
    assert_eq!((again.code, &*again.stdout), (0, ""), "{again}");
}

#[test]
fn encoding_line_ends_permissions_and_links_are_kept() {
    let saved = |text: String| -> Vec<u8> {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let text = template("a", &[]);
    let files = Workspace::new().with("real.txt", saved(text.clone()));
    fs::set_permissions(files.path("real.txt"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.txt", files.path("a.yaml")).unwrap();
    assert_eq!(files.run("check --fix .").code, 0);

    let expected = text.replace(">= 1\n", ">= 1\n    failureLimit: 0\n");
    assert_eq!(fs::read(files.path("real.txt")).unwrap(), saved(expected));
    assert_eq!(fs::metadata(files.path("real.txt")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(files.path("a.yaml").is_symlink());
}

#[test]
fn a_shared_anchor_is_left_alone_with_a_note() {
    let text = template("a", &[]).replace("  - name", "  - &base\n    name")
        + "  - {<<: *base, name: b}\n";
    let files = Workspace::new().with("a.yaml", &text);
    let outcome = files.run("check --fix .");
    let note = "did not add the default spec.metrics[0].failureLimit: the value is shared";
    assert!(outcome.stderr.contains(note), "{outcome}");
    assert_eq!(files.read("a.yaml"), text.replace("name: b}", "name: b, failureLimit: 0}"));
}

#[test]
fn what_cannot_be_written_back_is_an_error_and_nothing_is_lost() {
    let latin1 = [template("a", &[]).as_bytes(), b"# caf\xe9\n"].concat();
    let files = Workspace::new().with("a.yaml", &latin1).with("b.yaml", template("b", &[]));
    fs::set_permissions(files.path("b.yaml"), fs::Permissions::from_mode(0o444)).unwrap();
    files.run("check --fix a.yaml").assert_refused("not valid UTF-8");
    assert_eq!(fs::read(files.path("a.yaml")).unwrap(), latin1);
    files.run("check --fix b.yaml").assert_refused("read-only");
    files.pipe(&template("a", &[]), "check --fix -").assert_refused("--diff shows the fixes");
}

#[test]
fn defaults_are_written_only_where_the_webhook_would_add_them() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: play\n  labels: {rollout-guard.io/mode: warn}\n";
    let files = Workspace::new()
        .with("plain.yaml", template("a", &[]))
        .with("play.yaml", format!("{namespace}---\n{}", in_namespace(&template("a", &[]), "play")))
        .with("retries.yaml", UNTIDY.replace("Never", "OnFailure"))
        .with("config.yaml", "defaults: {failureLimit: false}");
    assert!(files.run("check --diff plain.yaml").stdout.contains("+    failureLimit: 0"));
    for args in ["plain.yaml --config config.yaml", "play.yaml"] {
        let outcome = files.run(&format!("check --diff {args}"));
        assert_eq!((outcome.code, &*outcome.stdout), (0, ""), "{outcome}");
    }
    let diff = files.run("check --diff retries.yaml").stdout;
    assert!(diff.contains("failureLimit") && !diff.contains("backoffLimit"), "{diff}");
}

#[test]
fn a_fix_that_would_bring_another_finding_is_left_to_a_person() {
    // Argo reads "3.0" as 0. Written as 3, it is above the count.
    let text = template("a", &["failureLimit: '3.0'", "count: 2", "interval: 1m"]);
    let files = Workspace::new().with("a.yaml", text);
    let outcome = files.run("check --fix .");
    assert!(outcome.stderr.contains("did not fix limit-not-a-number"), "{outcome}");
    assert!(files.read("a.yaml").contains("'3.0'"));
}

#[test]
fn each_edit_is_listed_with_its_line() {
    let files = Workspace::new().with("a.yaml", template("a", &[]));
    let note = "added a default: set spec.metrics[0].failureLimit to 0\n --> a.yaml:9:5";
    let outcome = files.run("check --fix .");
    assert!(outcome.stderr.contains(note), "{outcome}");
    assert_eq!(files.read("a.yaml").lines().nth(8), Some("    failureLimit: 0"));
}

fn git_apply(files: &Workspace, patch: &str) {
    let outcome = files.execute(Command::new("git").arg("apply"), patch);
    assert_eq!(outcome.code, 0, "{outcome}\n{patch}");
}

#[test]
fn git_makes_of_the_diff_what_fix_makes() {
    let text = template("a", &[]);
    let on_top = "spec: {metrics: [{name: m, provider: {web: {url: 'http://shop'}}}]}
apiVersion: argoproj.io/v1alpha1\nkind: AnalysisTemplate\nmetadata: {name: a}\n";
    let saved = [
        ("crlf.yaml", text.replace('\n', "\r\n")),
        ("cr.yaml", text.replace('\n', "\r")),
        ("bom.yaml", format!("\u{feff}{on_top}")),
        ("unended.yaml", text.trim_end().to_owned()),
        ("mark.yaml", text.replace(">= 1", ">= 1 # \u{200f}")),
        ("a b/\"é\\\t\n\u{1b}.yaml", text.clone()),
        ("linked.txt", text.clone()),
    ];
    let [patched, fixed] = [(); 2].map(|()| {
        let files =
            saved.iter().fold(Workspace::new(), |files, (name, text)| files.with(name, text));
        symlink("linked.txt", files.path("link.yaml")).unwrap();
        files
    });
    let absolute = patched.path("crlf.yaml");
    let diff = patched.run(&format!("check --diff ./ {}", absolute.display()));
    assert!(!diff.stderr.contains("cannot apply") && !diff.stdout.contains('\u{1b}'), "{diff}");
    git_apply(&patched, &diff.stdout);
    fixed.run("check --fix .");
    for (name, text) in &saved {
        assert_eq!(patched.read(name), fixed.read(name), "{name}");
        assert_ne!(patched.read(name), *text, "{name}");
    }
}

#[test]
fn a_diff_that_git_cannot_apply_here_says_so() {
    let text = template("a", &[]);
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (saved, why) in [
        (utf16, "the file is UTF-16"),
        ([text.as_bytes(), b"# caf\xe9\n"].concat(), "the file is not valid UTF-8"),
        (text.replace(">= 1", ">= 1 # \u{85}").into_bytes(), "the file has control characters"),
    ] {
        let outcome = Workspace::new().with("a.yaml", saved).run("check --diff .");
        assert!(outcome.stderr.contains(&format!("cannot apply this patch: {why}")), "{outcome}");
    }
    let files = Workspace::new().with("a.yaml", &text).with("below/empty", "");
    assert!(files.pipe(&text, "check --diff -").stderr.contains("the input is not a file"));

    let outcome = in_shell(&files, "cd below && \"$0\" check --diff ../a.yaml");
    assert!(outcome.stderr.contains("apply it with: git -C /"), "{outcome}");
    git_apply(&files, &outcome.stdout);
}

/// `$0` is the program.
fn in_shell(files: &Workspace, line: &str) -> crate::workspace::Outcome {
    files.execute(Command::new("sh").args(["-c", line, env!("CARGO_BIN_EXE_rollout-guard")]), "")
}

#[test]
#[cfg(target_os = "linux")]
fn a_fix_that_is_killed_while_it_writes_leaves_nothing_behind() {
    let text = format!("{}# {}\n", template("a", &[]), "x".repeat(4096));
    let files = Workspace::new().with("a.yaml", &text);
    let outcome = in_shell(&files, "ulimit -c 0; ulimit -f 1; \"$0\" check --fix .; kill -l $?");
    assert_eq!(outcome.stdout, "XFSZ\n", "{outcome}");
    assert_eq!(files_below(&files.path("")), ["a.yaml"]);
    assert_eq!(files.read("a.yaml"), text);
}

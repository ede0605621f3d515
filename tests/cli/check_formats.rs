//! Each output format of `check`, from the real binary.

use crate::workspace::{Workspace, rollout, toothless};

const FORMATS: [&str; 6] = ["text", "json", "sarif", "github", "junit", "html"];

fn repository() -> Workspace {
    Workspace::new()
        .with("shop/analysis.yaml", toothless("smoke"))
        .with("shop/rollout.yaml", rollout("smoke"))
        .with("cart/rollout.yaml", rollout("load").replace("name: shop", "name: cart"))
        .with("cart/broken.yaml", "steps: [a, b\n")
        .with("chart/rollout.yaml", rollout("{{ .Values.test }}"))
}

#[test]
fn every_format_tells_the_same_story() {
    let files = repository();
    for format in ["text", "json", "github", "junit"] {
        let outcome = files.run(&format!("check . --argo-version 1.9.1 --format {format}"));
        insta::assert_snapshot!(format, outcome);
    }
}

#[test]
fn the_page_needs_nothing_else_and_can_run_nothing() {
    let page = repository().run("check . --argo-version 1.9.1 --format html").stdout;
    let (head, rest) = page.split_once("<style>").unwrap();
    let (style, body) = rest.split_once("</style>").unwrap();
    assert!(head.contains("default-src 'none'") && !style.contains("url("), "{head}");
    insta::assert_snapshot!(body.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn sarif_has_true_lines_and_the_page_that_explain_prints() {
    let files = repository();
    let mut log = files.run("check . --argo-version 1.9.1 --format sarif").json();
    let driver = &mut log["runs"][0]["tool"]["driver"];
    assert_eq!(driver["version"].take(), env!("CARGO_PKG_VERSION"));
    for rule in driver["rules"].as_array_mut().unwrap() {
        let page = files.run(&format!("explain {}", rule["id"].as_str().unwrap())).stdout;
        assert_eq!(rule["help"].take()["markdown"], page);
    }
    insta::assert_snapshot!(serde_json::to_string_pretty(&log).unwrap());
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let files = repository();
    assert!(!files.run("check .").to_string().contains('\u{1b}'));
    assert!(files.run("check . --color always").stdout.contains("\u{1b}[1m"));
}

#[test]
fn users_text_stays_text() {
    let name = r#""\e[31m\u009b\u202e\n::error::x ##[error]y </failure><b> [a](http://b) %0A""#;
    let text = toothless(name).replace("health\n", &format!("{name}\n"));
    let text = text.replace("Limit: 1", "Limit: 1 # \u{202e} ##[error]");
    let files = Workspace::new().with("a,b\n::error::\u{1b}<c>.yaml", text);
    for format in FORMATS {
        let outcome = files.run(&format!("check . --format {format}"));
        assert_eq!(outcome.code, 1, "{outcome}");
        let text = outcome.stdout;
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{text}");
        let commands = text.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, usize::from(format == "github"), "{text}");
        let markup: &[&str] = match format {
            "text" => &["##["],
            "sarif" => &["](http://b)\\\" can never"],
            "github" => &["a,b%0A", " %0A\""],
            "junit" | "html" => &["<b>", "<c>", "y </failure>"],
            _ => &[],
        };
        assert!(!markup.iter().any(|markup| text.contains(markup)), "{text}");
    }
}

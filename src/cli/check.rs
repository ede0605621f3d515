//! `rollout-guard check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::output::{self, ReportArgs};
use super::policy_args::PolicyArgs;
use crate::check::{Baseline, Checker, Input, Selection};
use crate::files::write_atomically;
use crate::report::{Notice, Report};
use crate::text::counted;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit status: 0 no denial, 1 a denial, 2 could not check.

Examples:
  rollout-guard check deploy/
  helm template ./chart | rollout-guard check -
  rollout-guard check --argo-version 1.9.1 --fix .")]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    policy: PolicyArgs,

    #[command(flatten)]
    report: ReportArgs,

    /// The namespace of objects that name none
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,

    /// Leave out of folders what matches this pattern, written as in .gitignore
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Leave out the findings that this file lists, so that only new ones fail
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write today's findings to this file, for --baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff"])]
    write_baseline: Option<PathBuf>,

    /// Apply the fixes that have one right answer, and write the defaults into the files
    #[arg(long)]
    fix: bool,

    /// Print what --fix would change, and write nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
}

pub fn run(args: &Args) -> ExitCode {
    let report = match check(args) {
        Ok(report) if args.diff => return output::eprint_summary(report, &args.report),
        Ok(report) => report,
        Err(error) => Report { errors: vec![error], ..Report::default() },
    };
    output::print_report(report, &args.report)
}

fn check(args: &Args) -> Result<Report, Notice> {
    let config = args.policy.config()?;
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let engine = args.policy.engine(&config);
    let selection = Selection {
        paths: &args.paths,
        excluded: &args.exclude,
        namespace: args.namespace.as_deref().unwrap_or_default(),
        version: engine.version,
    };
    let check = Checker { selection, engine, lowest: args.report.lowest() };
    let mut input = Input::read(selection);
    let mut report = match (args.diff, args.fix) {
        (true, _) => print_diff(&check, &mut input)?,
        (false, true) => check.write(check.fix(&mut input), &mut input),
        (false, false) => check.report(&input),
    };
    drop(input);
    report.notes.extend(args.policy.version_note());
    let written = args.write_baseline.as_deref().map(|path| write_baseline(path, &mut report));
    if let Some(baseline) = baseline.or(written.flatten()) {
        baseline.subtract_from(&mut report);
    }
    Ok(report)
}

/// The report is of the files as they stay.
fn print_diff(check: &Checker<'_>, input: &mut Input) -> Result<Report, Notice> {
    let mut report = check.report(input);
    let fixes = check.fix(input);
    output::print(&fixes.diff(input))?;
    report.notes.extend(fixes.notes(input));
    let files = counted(fixes.file_count(), "file");
    report.notes.push(Notice::new(format!("--fix would change {files}")));
    Ok(report)
}

fn read_baseline(path: &Path) -> Result<Baseline, Notice> {
    Baseline::read(path)
        .map_err(|error| Notice::in_file(&path.to_string_lossy(), error.to_string()))
}

fn write_baseline(path: &Path, report: &mut Report) -> Option<Baseline> {
    let baseline = Baseline::of(report);
    let cause = if report.is_complete() {
        match write_atomically(path, baseline.to_json().as_bytes()) {
            Ok(()) => return Some(baseline),
            Err(error) => error.to_string(),
        }
    } else {
        "not everything could be checked".to_owned()
    };
    let message = format!("cannot write the baseline: {cause}");
    report.errors.push(Notice::in_file(&path.to_string_lossy(), message));
    None
}

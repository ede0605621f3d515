//! `rollout-guard simulate`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{self, ColourArgs};
use super::policy_args::outside_the_model;
use crate::argo::{ArgoVersion, Object, Version};
use crate::check::{Input, Selection};
use crate::report::Notice;
use crate::simulate::{self, Choice, Event};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rollout-guard simulate smoke.yaml
  rollout-guard simulate smoke.yaml --outcomes pass,fail,error,fail
  rollout-guard simulate health.yaml --metric error-rate --results '[0.01];[];[NaN]'")]
pub struct Args {
    /// A file with an AnalysisTemplate, ClusterAnalysisTemplate or AnalysisRun, or - for standard input
    file: PathBuf,

    /// What happens, in order: pass, fail, inconclusive, error or terminate, with commas between
    #[arg(long, value_name = "LIST", conflicts_with = "results")]
    outcomes: Option<String>,

    /// What the provider answers, in order, with semicolons between: '[0.99];[];[NaN]'
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    results: Option<String>,

    /// The metric, if there are several
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,

    /// The template, if there are several
    #[arg(long, value_name = "NAME")]
    template: Option<String>,

    /// A value for one of the template's args
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = name_and_value)]
    args: Vec<(String, String)>,

    /// The version of Argo Rollouts [default: the newest known]
    #[arg(long, value_name = "X.Y.Z", env = "ROLLOUT_GUARD_ARGO_VERSION")]
    argo_version: Option<Version>,

    /// How to print the timeline
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    colour: ColourArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(args: &Args) -> ExitCode {
    output::finish(render(args))
}

fn render(args: &Args) -> Result<String, Notice> {
    let notice = |error: &dyn std::error::Error| Notice::new(error.to_string());
    let events = args.outcomes.as_deref().map(Event::outcomes);
    let events = events.or_else(|| args.results.as_deref().map(Event::results));
    let events = events.transpose().map_err(|error| notice(&error))?;
    let version = ArgoVersion::from(args.argo_version);
    if let Some(note) = outside_the_model(args.argo_version, "this shows the newest") {
        output::note(&note);
    }
    let choice = Choice {
        template: args.template.as_deref(),
        metric: args.metric.as_deref(),
        args: &args.args,
        version: version.best_guess(),
    };
    let simulations = simulate::simulate(&objects(args, version)?, &choice, events.as_deref())
        .map_err(|error| notice(&error))?;
    Ok(match args.format {
        Format::Text => simulate::text(&simulations, args.colour.is_on(&io::stdout())),
        Format::Json => simulate::json(&simulations, events.is_some()),
    })
}

fn objects(args: &Args, version: ArgoVersion) -> Result<Vec<Object>, Notice> {
    let paths = std::slice::from_ref(&args.file);
    let input = Input::read(Selection { paths, excluded: &[], namespace: "", version });
    let skipped = input.notes.first().filter(|_| input.objects().next().is_none());
    if let Some(problem) = input.errors.first().or(skipped) {
        return Err(problem.clone());
    }
    let readable = input.objects().filter(|(id, object)| object.is_ok() || id.kind.is_template());
    readable
        .map(|(id, object)| {
            object.clone().map_err(|error| Notice::new(format!("cannot read {id}: {error}")))
        })
        .collect()
}

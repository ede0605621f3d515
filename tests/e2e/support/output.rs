//! What a command did, and assertions about it that show all of it when they fail.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Output {
    command: String,
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A command may exit without reading its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    });
    Output {
        command: format!(
            "{:?} {:?}",
            command.get_program(),
            command.get_args().collect::<Vec<_>>()
        ),
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.succeeded(), "expected success of {self}");
        self
    }

    /// Succeeded with no warning.
    #[track_caller]
    pub fn quiet(self) -> Self {
        assert!(self.stderr.is_empty(), "expected no warning from {self}");
        self.ok()
    }

    /// Succeeded with a warning from this rule.
    #[track_caller]
    pub fn warned(self, rule: &str) -> Self {
        assert!(self.names(rule, true), "expected a warning [{rule}] from {self}");
        self.ok()
    }

    /// Was denied by this rule; a warning beside another denial does not count.
    #[track_caller]
    pub fn denied(self, rule: &str) -> Self {
        assert!(self.names(rule, false), "expected a denial [{rule}] of {self}");
        self.failed_with("denied the request")
    }

    #[track_caller]
    pub fn failed_with(self, reason: &str) -> Self {
        assert!(
            !self.succeeded() && self.stderr.contains(reason),
            "expected {reason:?} from {self}"
        );
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }

    fn names(&self, rule: &str, as_warning: bool) -> bool {
        let mut lines =
            self.stderr.lines().filter(|line| line.starts_with("Warning:") == as_warning);
        lines.any(|line| line.contains(&format!("[{rule}]")))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "{command}\n--- exit {code:?}, stdout:\n{stdout}--- stderr:\n{stderr}")
    }
}

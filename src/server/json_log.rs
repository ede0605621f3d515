//! The log as one JSON object a line.
//!
//! Every review is logged, and tracing-subscriber's own format costs several times as much: it takes
//! each piece of a line through serde, `io::Write` and `fmt::Write`, and checks it for UTF-8.

use std::fmt;
use std::io::Write;

use jiff::Timestamp;
use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::layer::{Context, Layer};

/// Holds the line of an ordinary decision.
const USUAL_LENGTH: usize = 512;

/// Hands the writer one whole line for each event.
pub(crate) struct JsonLog<W>(pub W);

impl<S: Subscriber, W: for<'w> MakeWriter<'w> + 'static> Layer<S> for JsonLog<W> {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line(Vec::with_capacity(USUAL_LENGTH));
        let (now, level) = (Timestamp::now(), event.metadata().level().as_str());
        let _ = write!(line.0, r#"{{"timestamp":"{now:.6}","level":"{level}""#);
        event.record(&mut line);
        line.0.extend_from_slice(b"}\n");
        let _ = self.0.make_writer().write_all(&line.0);
    }
}

struct Line(Vec<u8>);

impl Line {
    /// A field's name is an identifier in our source, so it needs no escaping.
    fn add(&mut self, field: &Field, value: impl Serialize) {
        for part in [",\"", field.name(), "\":"] {
            self.0.extend_from_slice(part.as_bytes());
        }
        // Writing to a Vec cannot fail.
        let _ = serde_json::to_writer(&mut self.0, &value);
    }
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field, value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.add(field, format_args!("{value:?}"));
    }
}

#[cfg(test)]
mod tests {
    use tempfile::NamedTempFile;
    use tracing_subscriber::prelude::*;

    use super::*;

    #[test]
    fn lines_are_those_of_tracing_subscriber() {
        let files = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [ours, theirs] = files.each_ref().map(|file| file.reopen().unwrap());
        let theirs = tracing_subscriber::fmt::layer().with_writer(theirs).with_target(false);
        let both = JsonLog(ours).and_then(theirs.json().flatten_event(true));
        tracing::subscriber::with_default(tracing_subscriber::registry().with(both), || {
            let (text, absent) = ("a\"b\\\n\u{1b}é", None::<u64>);
            tracing::warn!(text, absent, shown = %text, debug = ?text, "with {text}");
            tracing::info!(yes = true, count = 7_usize, below = -1, share = 0.5, nan = f64::NAN);
        });

        let time = regex::Regex::new(r#""\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z""#).unwrap();
        let [ours, theirs] = files.map(|file| std::fs::read_to_string(file).unwrap());
        assert_eq!(ours.lines().count(), 2);
        assert_eq!(time.replace_all(&ours, "TIME"), time.replace_all(&theirs, "TIME"));
    }
}

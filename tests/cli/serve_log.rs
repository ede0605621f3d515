//! A log that nobody reads stalls nothing, and loses nothing uncounted.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

use crate::server::{Server, head, read_reply, template_review};

/// With their long names, more than the pipe and the queue hold together.
const REVIEWS: usize = 2500;

/// Returns how many lines were dropped.
fn flood(server: &Server) -> usize {
    let (mut review, long) = (template_review(json!({})), "x".repeat(250));
    let names =
        json!({"uid": long, "name": long, "namespace": long, "userInfo": {"username": long}});
    json_patch::merge(&mut review["request"], &names);
    let body = review.to_string();
    let request = [head("/validate", body.len()), body.into()].concat();
    let mut stream = server.connect();
    for _ in 0..REVIEWS {
        stream.write_all(&request).unwrap();
        assert_eq!(read_reply(&mut stream).0, 200);
    }
    let metrics = server.admin("/metrics").1;
    let mut lines = metrics.lines();
    let dropped = lines.find_map(|it| it.strip_prefix("rollout_guard_dropped_log_lines_total "));
    dropped.unwrap().parse().unwrap()
}

#[test]
fn with_its_log_unread_it_answers_reviews_probes_and_sigterm() {
    let (mut server, _unread) = Server::piped();
    assert!(flood(&server) > 0);
    assert!(server.denies_bad_template());
    assert_eq!(server.admin("/readyz").0, 200);
    server.terminate();
    assert!(server.exit_status().success());
}

#[test]
fn each_line_is_whole_or_counted_and_the_last_ones_get_out() {
    let (mut server, log) = Server::piped();
    let dropped = flood(&server);
    let mut messages = log.lines().map(|line| {
        serde_json::from_str::<Value>(&line.unwrap()).unwrap()["message"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    let kept = messages.by_ref().take(REVIEWS - dropped).filter(|it| it == "decision").count();
    assert_eq!(kept + dropped, REVIEWS);
    server.terminate();
    assert_eq!(Vec::from_iter(messages), ["shutting down after a delay", "draining", "stopped"]);
    assert!(server.exit_status().success());
}

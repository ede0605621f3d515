//! Whether a query divides a part by its whole, and so stays between 0 and 1.

use super::MAX_LENGTH;
use super::matcher::Matcher;
use super::scanner::Scanner;

/// Over fewer series, none of these gives more.
const ADDITIVE: [&str; 6] = ["sum", "count", "rate", "irate", "increase", "scalar"];
const MAX_MATCHERS: usize = 64;

/// One side of the division: additive functions of one selector.
#[derive(Default)]
struct Total<'q> {
    metric: Option<&'q str>,
    matchers: Vec<Matcher<'q>>,
    /// Its functions and ranges, in order.
    frame: Vec<&'q str>,
}

/// Also for `1 - part / whole`. False wherever it is not sure.
pub(crate) fn is_share(query: &str) -> bool {
    query.len() <= MAX_LENGTH && read(&mut Scanner::new(query)) == Some(true)
}

fn read(scanner: &mut Scanner<'_>) -> Option<bool> {
    while scanner.accept("(") {}
    if scanner.peek_word() == "1" {
        scanner.word();
        scanner.accept("-").then_some(())?;
    }
    let part = total(scanner)?;
    scanner.accept("/").then_some(())?;
    let whole = total(scanner)?;
    let (name, of_whole) = part.metric.zip(whole.metric)?;
    let is_bucket =
        name.strip_suffix("_bucket").is_some_and(|it| Some(it) == of_whole.strip_suffix("_count"))
            && part.matchers.iter().any(|it| it.label == "le" && it.pins_label());
    Some(
        scanner.peek().is_none()
            && (name == of_whole || is_bucket)
            && part.frame == whole.frame
            && whole.matchers.iter().all(|matcher| part.matchers.contains(matcher)),
    )
}

fn total<'q>(scanner: &mut Scanner<'q>) -> Option<Total<'q>> {
    let mut total = Total::default();
    while !matches!(scanner.peek(), None | Some(b'/')) {
        if scanner.accept("(") || scanner.accept(")") {
        } else if let Some(range) = scanner.bracketed() {
            total.frame.push(range);
        } else if scanner.accept_keyword("by") || scanner.accept_keyword("without") {
            skip_labels(scanner)?;
        } else if scanner.accept_keyword("or") {
            fallback(scanner)?;
        } else {
            match scanner.word() {
                "" => return None,
                function if ADDITIVE.contains(&function) => total.frame.push(function),
                _ if total.metric.is_some() => return None,
                metric => (total.metric, total.matchers) = (Some(metric), matchers(scanner)?),
            }
        }
    }
    Some(total)
}

fn skip_labels(scanner: &mut Scanner<'_>) -> Option<()> {
    scanner.accept("(").then_some(())?;
    while !scanner.word().is_empty() && scanner.accept(",") {}
    scanner.accept(")").then_some(())
}

/// What follows the `or` of `or vector(0)` or `or on() vector(1)`.
fn fallback(scanner: &mut Scanner<'_>) -> Option<()> {
    if scanner.accept_keyword("on") {
        skip_labels(scanner)?;
    }
    (scanner.accept_keyword("vector") && scanner.accept("(") && scanner.number()? <= 1.0)
        .then_some(())
}

fn matchers<'q>(scanner: &mut Scanner<'q>) -> Option<Vec<Matcher<'q>>> {
    let mut matchers = Vec::new();
    if !scanner.accept("{") {
        return Some(matchers);
    }
    while !scanner.accept("}") {
        let label = scanner.word();
        let symbol = Matcher::SYMBOLS.into_iter().find(|symbol| scanner.accept(symbol))?;
        matchers.push(Matcher::new(label, symbol, scanner.string()?));
        scanner.accept(",");
        (matchers.len() <= MAX_MATCHERS).then_some(())?;
    }
    Some(matchers)
}

//! Changes YAML a line at a time. Most changes of bytes only break the syntax, and reach no rule.
//! A target gets this mutator by including the module.

use std::hash::{DefaultHasher, Hash, Hasher};

const VALUES: &str = r#"0|1|2|-1|"0"|"1"|'2'|1.0|0x1|2147483647|99999999999|~|""||{}|[]|[{}]|true|"yes"|5 min|30|0s|1s|1d|"50%"|&a 1|*a|!!str 1|1 # note|"{{args.a}}"|result|result < 1|'result >= 1'|"result[0] > 1"|>-|{a: 1}"#;

const KEYS: &str = "count interval initialDelay failureLimit inconclusiveLimit consecutiveErrorLimit \
    consecutiveSuccessLimit successCondition failureCondition backoffLimit failurelimit duration name \
    value startingStep clusterScope requiredForCompletion progressDeadlineAbort dryRun templates args <<";

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});

fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut hasher = DefaultHasher::new();
    let mut below = |bound: usize| {
        seed.hash(&mut hasher);
        hasher.finish() as usize % bound
    };
    let changed = str::from_utf8(&data[..size])
        .ok()
        .filter(|text| !text.is_empty() && below(4) > 0)
        .map(|text| change_a_line(text, &mut below))
        .filter(|text| text.len() <= max_size);
    let Some(text) = changed else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

fn change_a_line(text: &str, below: &mut impl FnMut(usize) -> usize) -> String {
    let lines: Vec<&str> = text.split('\n').collect();
    let (values, keys): (Vec<_>, Vec<_>) = (VALUES.split('|').collect(), KEYS.split(' ').collect());
    let (at, other) = (below(lines.len()), lines[below(lines.len())]);
    let (line, key, value) = (lines[at], keys[below(keys.len())], values[below(values.len())]);
    let (head, own_value) = line.split_once(':').unwrap_or((line, ""));
    let lead = &line[..line.len() - line.trim_start_matches([' ', '-']).len()];
    let indent = " ".repeat(lead.len());
    let replacement = match below(7) {
        0 => None,
        1 => Some(format!("{head}: {value}")),
        2 => Some(format!("{head}:{}", other.split_once(':').unwrap_or_default().1)),
        3 => Some(format!("{head}:\n{indent}  {own_value}")),
        4 => Some(format!("{lead}{key}:{own_value}")),
        5 => Some(format!("{lead}{key}: {value}\n{indent}{}", &line[lead.len()..])),
        _ => Some(format!("{line}\n{other}")),
    };
    [&lines[..at], replacement.as_deref().as_slice(), &lines[at + 1..]].concat().join("\n")
}

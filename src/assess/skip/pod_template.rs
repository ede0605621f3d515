//! Whether an update starts a new revision.
//!
//! The controller writes the pod template back from its Go types, which add `resources: {}`, drop
//! zeros and respell quantities. Applying the unchanged file undoes that, and is no new revision.

use serde_json::Value;

pub(super) fn starts_revision(new: &Value, old: &Value) -> bool {
    let pods = |rollout: &Value| {
        let (template, workload) = (&rollout["spec"]["template"], &rollout["spec"]["workloadRef"]);
        [template, &workload["kind"], &workload["name"]].map(|part| meaning(part, false))
    };
    pods(new) != pods(old)
}

/// Null for whatever means the same as leaving it out.
pub(super) fn meaning(value: &Value, is_quantity: bool) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| {
                let is_quantity = is_quantity || key == "resources" || key == "sizeLimit";
                (key.clone(), meaning(value, is_quantity))
            });
            let fields = serde_json::Map::from_iter(fields.filter(|(_, value)| !value.is_null()));
            if fields.is_empty() { Value::Null } else { fields.into() }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.iter().map(|item| meaning(item, is_quantity)).collect(),
        _ if *value == false || *value == 0 || *value == "" => Value::Null,
        _ if is_quantity => thousandths(value).map_or_else(|| value.clone(), Value::from),
        _ => value.clone(),
    }
}

fn thousandths(quantity: &Value) -> Option<f64> {
    let text = quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned);
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |units: &[&str]| {
        (0..).zip(units).find(|(_, unit)| **unit == &text[number.len()..]).map(|(power, _)| power)
    };
    let decimal = power(&["m", "", "k", "M", "G", "T"]).map(|power| 1000_f64.powi(power));
    let binary = power(&["", "Ki", "Mi", "Gi", "Ti"]).map(|power| 1000.0 * 1024_f64.powi(power));
    Some((number.parse::<f64>().ok()? * decimal.or(binary)?).round())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_the_controller_respells_is_no_new_revision() {
        let with = |it: Value| json!({"spec": {"template": {"spec": {"containers": [it]}}}});
        let limits = |cpu: Value, memory: &str| {
            with(json!({"image": "a", "resources": {"limits": {"cpu": cpu, "memory": memory}}}))
        };
        let plain = with(json!({"image": "a", "tty": false}));
        assert!(!starts_revision(&plain, &with(json!({"image": "a", "resources": {}}))));
        assert!(!starts_revision(&limits(json!(0.5), "1024Mi"), &limits(json!("500m"), "1Gi")));
        assert!(starts_revision(&limits(json!(1), "1G"), &limits(json!(1), "1Gi")));
        assert!(starts_revision(&plain, &with(json!({"image": "b"}))));
    }
}

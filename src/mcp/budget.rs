//! Keeping a result within what clients pass on whole. Every long text and list gives up the same share, so that one
//! long reply does not crowd out the others, and ids and states are never cut.

use serde_json::{Map, Value, json};

use crate::text::{clip, head};

/// Codex cuts the middle out of anything longer.
pub const BUDGET: usize = 40_000;

/// An output up to this long is never left out of a result that has only its run.
pub const WHOLE_OUTPUT: usize = 30_000;

/// Texts up to this long, such as titles and paths, are never cut.
const SHORT: usize = 300;
/// A list may keep one item for this many bytes that a text may keep.
const BYTES_PER_ITEM: usize = 10;

/// Compact JSON within the budget.
pub fn fit(result: &Value) -> String {
    let output = result.get("output").filter(|output| output.to_string().len() <= WHOLE_OUTPUT);
    let within = |share| {
        let mut shrunk = shrink(result, share);
        if let (Some(output), Some(fields)) = (output, shrunk.as_object_mut()) {
            fields.shift_remove("output_rest");
            fields.insert("output".into(), output.clone());
        }
        Some(shrunk.to_string()).filter(|text| text.len() <= BUDGET)
    };
    if let Some(whole) = within(BUDGET) {
        return whole;
    }
    let (mut fits, mut too_much, mut best) = (0, BUDGET, within(0));
    while best.is_some() && too_much - fits > 1 {
        let share = fits.midpoint(too_much);
        match within(share) {
            Some(text) => (fits, best) = (share, Some(text)),
            None => too_much = share,
        }
    }
    best.unwrap_or_else(|| bare(result).to_string())
}

fn shrink(value: &Value, share: usize) -> Value {
    match value {
        Value::String(text) => clip(text, share.max(SHORT)).into(),
        Value::Array(items) => items.iter().map(|item| shrink(item, share)).collect(),
        Value::Object(fields) => {
            let mut kept = Map::new();
            let most_items = (share / BYTES_PER_ITEM).max(1);
            for (name, field) in fields {
                match field {
                    _ if name == "wait_command" => {
                        kept.insert(name.clone(), field.clone());
                    }
                    // Part of an output would not match its schema.
                    _ if name == "output" && field.to_string().len() > share => {
                        kept.insert("output_rest".into(), "dsh_status".into());
                    }
                    _ if name == "output" => {
                        kept.insert(name.clone(), field.clone());
                    }
                    Value::String(reply) if name == "reply" && reply.len() > share => {
                        let part = head(reply, share);
                        let start = fields.get("offset").and_then(Value::as_u64).unwrap_or(0);
                        kept.insert(name.clone(), part.into());
                        kept.insert(
                            "reply_rest".into(),
                            format!("dsh_status with offset {}", start + part.len() as u64).into(),
                        );
                    }
                    Value::Array(items) if name != "runs" && items.len() > most_items => {
                        // Of a conversation the end matters most.
                        let skip = if name == "messages" { items.len() - most_items } else { 0 };
                        kept.insert(
                            name.clone(),
                            items.iter().skip(skip).take(most_items).map(|item| shrink(item, share)).collect(),
                        );
                        kept.insert(format!("{name}_omitted"), (items.len() - most_items).into());
                    }
                    _ => {
                        kept.insert(name.clone(), shrink(field, share));
                    }
                }
            }
            kept.into()
        }
        _ => value.clone(),
    }
}

/// What is left when there are so many runs that not even their short fields fit.
fn bare(result: &Value) -> Value {
    let mut bare = result.clone();
    for run in bare["runs"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        run.retain(|name, _| ["run_id", "session_id", "state", "parked"].contains(&name.as_str()));
    }
    bare["note"] = json!("too many runs for their details; use dsh_status on each");
    bare
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_mix_of_runs_fits_with_its_ids_whole_and_its_replies_resumable() {
        let mut seed = 7_u64;
        let mut below = |limit: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            ((seed >> 33) % limit) as usize
        };
        for _ in 0..40 {
            let count = [1, 2, 5, 30, 256][below(5)];
            let run = |place: usize| {
                let unit = ["a", "\"\n", "é", "😀", "\u{1}"][below(5)];
                let files =
                    vec![json!({"path": unit.repeat(below(50)), "added": 1, "deleted": 0}); below(3000 / count as u64)];
                json!({"run_id": format!("hrun-{place:016}"), "session_id": format!("session-{place:036}"),
                    "state": "interrupted", "reply": unit.repeat(below(60_000 / count as u64)), "changes": {"files": files}})
            };
            let runs: Vec<_> = (0..count).map(run).collect();
            let text = fit(&json!({"runs": runs}));
            assert!(text.len() <= BUDGET, "{} bytes for {count} runs", text.len());
            let fitted: Value = serde_json::from_str(&text).unwrap();
            for (place, run) in runs.iter().enumerate() {
                let shown = &fitted["runs"][place];
                assert!(["run_id", "session_id", "state"].iter().all(|name| shown[name] == run[name]));
                let Some(part) = shown["reply"].as_str() else { continue };
                let rest = run["reply"].as_str().unwrap().strip_prefix(part).unwrap();
                let pointer = (!rest.is_empty()).then(|| format!("dsh_status with offset {}", part.len()));
                assert_eq!(shown["reply_rest"], json!(pointer));
            }
        }
    }
}

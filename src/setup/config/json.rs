//! JSON, with the comments and trailing commas that editors allow.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{Object, Outcome, list_difference};

/// No client reads the rest of JSON5, so a file that needs it is broken.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Stands for `\u` while a file is open. Unicode reserves it for such uses.
const MASK: &str = "\u{fdd0}";

pub fn parse(text: &str) -> Outcome<Object> {
    match tree(text)?.to_serde_value() {
        None => Ok(Object::new()),
        Some(Value::Object(content)) => Ok(content),
        Some(_) => Err("it does not hold a JSON object".into()),
    }
}

pub fn rewrite(text: &str, before: &Object, after: &Object) -> Outcome<String> {
    let root = tree(text)?;
    update(&root.object_value_or_set(), before, after);
    Ok(root.to_string().replace(MASK, r"\u"))
}

fn tree(text: &str) -> Outcome<CstRootNode> {
    CstRootNode::parse(&mask_lone_surrogates(text), &DIALECT).map_err(|error| format!("it is not valid JSON ({error})"))
}

/// JavaScript saves an emoji that was cut in two as an escape like `\ud83d`, which is valid JSON but no Rust string.
fn mask_lone_surrogates(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let (mut masked, mut rest) = (String::new(), text);
    while let Some((plain, escape)) = rest.find('\\').map(|place| rest.split_at(place)) {
        let (mask, length) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (None, 12),
            (Some(0xd800..=0xdfff), _) => (Some(MASK), 2),
            _ => (None, if escape.starts_with(r"\\") { 2 } else { 1 }),
        };
        masked.extend([plain, mask.unwrap_or(&escape[..length])]);
        rest = &escape[length..];
    }
    masked + rest
}

fn update(object: &CstObject, before: &Object, after: &Object) {
    for (key, new) in after.iter().filter(|(key, new)| before.get(*key) != Some(new)) {
        // Of two properties with one name, readers take the last.
        let Some(property) = named(object, key).pop() else {
            object.append(key, input(new));
            continue;
        };
        match (before.get(key), new) {
            (Some(Value::Object(old)), Value::Object(new)) => update(&property.object_value_or_set(), old, new),
            (Some(Value::Array(old)), Value::Array(new)) => {
                let array = property.array_value_or_set();
                let (dropped, added) = list_difference(old, new);
                for place in dropped {
                    array.elements().swap_remove(place).remove();
                }
                for item in added {
                    array.append(input(item));
                }
            }
            _ => property.set_value(input(new)),
        }
    }
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        named(object, key).into_iter().for_each(CstObjectProp::remove);
    }
}

fn named(object: &CstObject, key: &str) -> Vec<CstObjectProp> {
    object.properties().into_iter().filter(|property| property.decoded_name().as_deref() == Some(key)).collect()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

//! TOML. `toml_edit` keeps most of a layout; this adds the rest: line ends, and comments next to what comes or goes.

use serde_json::Value;
use toml_edit::{Array, Decor, DocumentMut, InlineTable, Item, RawString, Table, TableLike};

use super::{Object, Outcome, list_difference};

/// The position of a table that goes after all others.
const END: isize = isize::MAX;

/// Comments that stood above something removed, each with the position of the table that they were in or above.
type Orphans = Vec<(isize, String)>;

pub fn parse(text: &str) -> Outcome<Object> {
    Ok(read_table(document(text)?.as_table()))
}

pub fn rewrite(text: &str, before: &Object, after: &Object) -> Outcome<String> {
    let mut document = document(text)?;
    let unedited = document.to_string();
    let mut orphans = Orphans::new();
    update(document.as_item_mut(), before, after, &mut orphans);
    // The file's last comments stay above a new last table: a setting commented out there is not one of ours.
    orphans.push((END - 1, document.trailing().as_str().unwrap_or_default().into()));
    document.set_trailing("");
    orphans.sort_by_key(|(position, _)| *position);
    orphans.into_iter().rev().for_each(|(position, comment)| adopt(&mut document, position, &comment));

    let edited = document.to_string();
    let spliced = splice(text, &unedited, &edited);
    Ok(if parse(&spliced).as_ref() == Ok(after) { spliced } else { edited })
}

fn document(text: &str) -> Outcome<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        // The error's own text quotes the line, which may hold a secret.
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count();
        format!("it is not valid TOML ({} on line {})", error.message(), line + 1)
    })
}

fn read_table(table: &dyn TableLike) -> Object {
    let read = |item: &Item| match item {
        Item::None => Value::Null,
        Item::Value(value) => read_value(value),
        Item::Table(table) => read_table(table).into(),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| read_table(table)).collect(),
    };
    table.iter().map(|(key, item)| (key.into(), read(item))).collect()
}

fn read_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Float(number) => (*number.value()).into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Datetime(time) => time.value().to_string().into(),
        Toml::Array(items) => items.iter().map(read_value).collect(),
        Toml::InlineTable(table) => read_table(table).into(),
    }
}

fn update(parent: &mut Item, before: &Object, after: &Object, orphans: &mut Orphans) {
    let is_inline = parent.is_inline_table();
    let position = parent.as_table().and_then(Table::position);
    let Some(table) = parent.as_table_like_mut() else { return };
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        let comment = table.key(key).and_then(|key| comment_above(key.leaf_decor()));
        orphans.extend(comment.map(|comment| (position.unwrap_or(0), comment)));
        each_table(&mut table.remove(key).unwrap_or_default(), &mut |table| {
            orphans.extend(table.position().zip(comment_above(table.decor())));
        });
    }
    for (key, new) in after.iter().filter(|(key, new)| before.get(*key) != Some(new)) {
        match (table.get_mut(key), before.get(key), new) {
            (Some(item), Some(Value::Object(old)), Value::Object(new)) => update(item, old, new, orphans),
            (Some(Item::Value(toml_edit::Value::Array(array))), Some(Value::Array(old)), Value::Array(new)) => {
                let (dropped, added) = list_difference(old, new);
                for place in dropped {
                    array.remove(place);
                }
                array.extend(added.iter().map(new_value));
            }
            (Some(Item::Value(value)), ..) => {
                let decor = value.decor().clone();
                *value = new_value(new);
                *value.decor_mut() = decor;
            }
            _ => {
                let item = if is_inline { new_value(new).into() } else { new_item(new) };
                table.insert(key, item);
            }
        }
    }
}

fn new_item(value: &Value) -> Item {
    let Value::Object(fields) = value else { return new_value(value).into() };
    let mut table: Table = fields.iter().map(|(key, value)| (key, new_item(value))).collect();
    table.set_implicit(!fields.is_empty());
    table.set_position(Some(END));
    table.into()
}

fn new_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => wrapped(items.iter().map(new_value).collect()).into(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key, new_value(value))).collect::<InlineTable>().into()
        }
    }
}

/// Sets a long list four items to a line.
fn wrapped(mut array: Array) -> Array {
    if array.len() > 4 {
        array.iter_mut().step_by(4).for_each(|item| item.decor_mut().set_prefix("\n  "));
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
    array
}

fn comment_above(decor: &Decor) -> Option<String> {
    let text = decor.prefix().and_then(RawString::as_str).filter(|text| text.contains('#'))?;
    Some(text.trim_end().to_owned() + "\n")
}

/// Puts `comment` above the first table after `position`, or else at the end.
fn adopt(document: &mut DocumentMut, position: isize, comment: &str) {
    let has_heading = |table: &Table| !table.is_dotted() && (!table.is_implicit() || !table.get_values().is_empty());
    let mut next = None;
    each_table(document.as_item_mut(), &mut |table| {
        let later = table.position().filter(|other| *other > position && has_heading(table));
        next = next.into_iter().chain(later).min();
    });
    if comment.is_empty() {
        return;
    }
    if next.is_none() {
        document.set_trailing(comment.to_owned() + document.trailing().as_str().unwrap_or_default());
    }
    each_table(document.as_item_mut(), &mut |table| {
        if has_heading(table) && next.take_if(|next| table.position() == Some(*next)).is_some() {
            let own = table.decor().prefix().and_then(RawString::as_str).unwrap_or("\n");
            let prefix = comment.to_owned() + own;
            table.decor_mut().set_prefix(prefix);
        }
    });
}

fn each_table(item: &mut Item, visit: &mut dyn FnMut(&mut Table)) {
    let tables = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => Vec::new(),
    };
    for table in tables {
        visit(table);
        table.iter_mut().for_each(|(_, child)| each_table(child, visit));
    }
}

/// Takes from `edited` only the lines in which it differs from `unedited`, the original as `toml_edit` prints it.
/// Printing turns CRLF into LF and gathers dotted keys, but keeps the number of lines.
fn splice(original: &str, unedited: &str, edited: &str) -> String {
    let newline = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let kept: Vec<_> = original.split_inclusive('\n').collect();
    let (old, new): (Vec<_>, Vec<_>) = (unedited.lines().collect(), edited.lines().collect());
    let head = old.iter().zip(&new).take(kept.len()).take_while(|(old, new)| old == new).count();
    let from_end = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = from_end.take(kept.len() - head).take_while(|(old, new)| old == new).count();

    let mut text = kept[..head].concat();
    if !text.is_empty() && !text.ends_with('\n') {
        text += newline;
    }
    text.extend(new[head..new.len() - tail].iter().flat_map(|line| [line, newline]));
    text + &kept[kept.len() - tail..].concat()
}

//! Choosing among the models and efforts that a session's `configOptions` offer.

use serde_json::Value;

use crate::error::{Code, Error, Result};

/// The provider that uses the desktop app's sign-in.
const SIGN_IN: &str = "deepseek-account";

#[derive(Clone)]
pub struct Model {
    /// What selects it, which is to be sent back unchanged.
    pub value: String,
    pub name: String,
    provider: String,
}

/// The model that a session is to use: the one called `wanted`, or else its present one. `account` says whether that
/// must or must not go through the sign-in.
pub fn choose(options: &Value, wanted: Option<&str>, account: Option<bool>) -> Result<Option<Model>> {
    let option = option(options, "model");
    let mut offered: Vec<_> = values(option).into_iter().map(Model::from).collect();
    let current = option["currentValue"].as_str().map(Model::from);
    // Harness lists the present model in any case, and a provider's others only if that has credentials.
    let has_key = offered.iter().filter(|model| model.provider != SIGN_IN).count() > 1;
    let signs_in = account.unwrap_or(!has_key && offered.iter().any(|model| model.provider == SIGN_IN));
    if signs_in || account.is_some() {
        offered.retain(|model| (model.provider == SIGN_IN) == signs_in);
    }
    if offered.is_empty() && signs_in {
        let message = "DSH_BATON_ACCOUNT is 1, but this Harness offers no sign-in; sign in to its app, or unset that";
        return Err(Error::new(Code::NoCredentials, message));
    }
    offered.sort_by_key(|model| current.as_ref().is_none_or(|current| current.provider != model.provider));

    let Some(name) = wanted else {
        let same = offered.iter().find(|model| current.as_ref().is_some_and(|current| current.name == model.name));
        return Ok(same.or(offered.first()).cloned());
    };
    match offered.iter().find(|model| model.name == name || format!("{}/{}", model.provider, model.name) == name) {
        Some(model) => Ok(Some(model.clone())),
        None => {
            let names: Vec<_> = offered.iter().map(|model| model.name.as_str()).collect();
            Err(Error::new(Code::UnknownModel, format!("there is no model {name}; use one of {}", names.join(", "))))
        }
    }
}

pub fn is_current(options: &Value, model: &Model) -> bool {
    option(options, "model")["currentValue"] == model.value
}

pub fn check_effort(options: &Value, effort: &str) -> Result<()> {
    let known = values(option(options, "reasoning_effort"));
    if known.contains(&effort) {
        return Ok(());
    }
    let next = if known.is_empty() { "leave it out".into() } else { format!("use one of {}", known.join(", ")) };
    Err(Error::new(Code::UnknownEffort, format!("the model has no effort {effort}; {next}")))
}

impl From<&str> for Model {
    /// Harness's values are `[provider, model]` in JSON. ACP does not promise that, so any other is its own name.
    fn from(value: &str) -> Self {
        let (provider, name) = serde_json::from_str(value).unwrap_or_else(|_| (String::new(), value.into()));
        Self { value: value.into(), name, provider }
    }
}

fn option<'a>(options: &'a Value, id: &str) -> &'a Value {
    options.as_array().into_iter().flatten().find(|option| option["id"] == id).unwrap_or(&Value::Null)
}

/// An option's choices, which may stand in groups.
fn values(option: &Value) -> Vec<&str> {
    match option["options"].as_array() {
        Some(choices) => choices.iter().flat_map(values).collect(),
        None => option["value"].as_str().into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// No test has an account, so these lists imitate a Harness that is signed in.
    #[test]
    fn the_sign_in_is_used_when_asked_for_or_when_there_is_no_key() {
        let provider = |keyed: &[&str], account| {
            let group = |provider, names: &[&str]| {
                let choices: Vec<_> =
                    names.iter().map(|name| json!({"value": json!([provider, name]).to_string()})).collect();
                json!({"group": provider, "options": choices})
            };
            let groups = [group("key", keyed), group(SIGN_IN, &["pro", "flash"])];
            let options = json!([{"id": "model", "currentValue": r#"["key","flash"]"#, "options": groups}]);
            let model = choose(&options, None, account).unwrap().unwrap();
            assert_eq!(model.name, "flash");
            model.provider
        };
        assert_eq!(provider(&["pro", "flash"], None), "key");
        assert_eq!(provider(&["pro", "flash"], Some(true)), SIGN_IN);
        assert_eq!(provider(&["flash"], None), SIGN_IN);
        assert_eq!(provider(&["flash"], Some(false)), "key");
    }
}

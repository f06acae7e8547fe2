//! ctxmem's entries in a client's hooks. Claude Code and Codex share the format.

use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use jsonc_parser::json;
use serde_json::Value;

use super::client::Client;
use super::edit::{Edit, read_json, unusable};
use super::launch::{Launch, runs, shell_line, shown};
use crate::error::Error;

/// Registers `ctxmem hook` for each event, or with no `launch` takes it out.
pub(super) fn edit(client: Client, launch: Option<&Launch>) -> Result<Edit, Error> {
    let path = client.hooks_file()?;
    let (root, settings) = read_json(&path)?;
    let hooks = settings.object_value_or_create("hooks");
    let hooks = hooks.ok_or_else(|| unusable(&path, "`hooks` is not an object"))?;
    let mut steps = Vec::new();
    if let Some(launch) = launch {
        let words = launch.words("hook", &command(&hooks).unwrap_or_default());
        for (event, timeout) in client.events() {
            let groups = hooks.array_value_or_create(event);
            let groups =
                groups.ok_or_else(|| unusable(&path, format!("`hooks.{event}` is not a list")))?;
            if let Some(verb) = register(&groups, &shell_line(&words), timeout) {
                steps.push(format!("{verb} the {event} hook: {}", shown(&words)));
            }
        }
    } else {
        for event in hooks.properties() {
            let Some(groups) = event
                .array_value()
                .filter(|groups| remove_ours(groups.elements()))
            else {
                continue;
            };
            steps.push(format!(
                "remove the {} hook",
                event.decoded_name().unwrap_or_default()
            ));
            if groups.elements().is_empty() {
                event.remove();
            }
        }
        if let Some(empty) = settings
            .get("hooks")
            .filter(|_| hooks.properties().is_empty())
        {
            empty.remove();
        }
    }
    Ok(Edit {
        path,
        steps,
        text: root.to_string(),
    })
}

/// The command line that is registered, if any.
pub(super) fn registered(client: Client) -> Result<Option<Vec<String>>, Error> {
    let (_root, settings) = read_json(&client.hooks_file()?)?;
    Ok(settings
        .object_value("hooks")
        .and_then(|hooks| command(&hooks)))
}

/// Where ctxmem's hooks stand, as `EVENT:GROUP:HANDLER` in the form that Codex keeps its trust under.
pub(super) fn positions(client: Client) -> Result<Vec<String>, Error> {
    let (_root, settings) = read_json(&client.hooks_file()?)?;
    let mut positions = Vec::new();
    for (event, _) in client.events() {
        let groups = settings
            .object_value("hooks")
            .and_then(|hooks| hooks.array_value(event));
        for (index, group) in groups.iter().flat_map(CstArray::elements).enumerate() {
            if let Some(handler) = handlers(&group).iter().position(is_ours) {
                positions.push(format!("{}:{index}:{handler}", heck::AsSnakeCase(event)));
            }
        }
    }
    Ok(positions)
}

/// Whether the settings turn every hook off.
pub(super) fn are_disabled(client: Client) -> Result<bool, Error> {
    let (root, _) = read_json(&client.hooks_file()?)?;
    Ok(root.to_serde_value().unwrap_or_default()["disableAllHooks"] == true)
}

/// Leaves exactly one group of ctxmem's among `groups`, and says what that took. The user's groups
/// keep their places where they can, since Codex ties its trust in a hook to the position.
fn register(groups: &CstArray, line: &str, timeout: u32) -> Option<&'static str> {
    let wanted = json!({"hooks": [{"type": "command", "command": line, "timeout": timeout}]});
    let mut others = groups.elements();
    let is_all_ours = |group: &CstNode| matches!(&handlers(group)[..], [only] if is_ours(only));
    let own = others
        .iter()
        .position(is_all_ours)
        .map(|at| others.remove(at));
    let had_more = remove_ours(others);
    let Some(own) = own.and_then(|own| own.as_object()) else {
        groups.append(wanted);
        return Some(if had_more { "update" } else { "add" });
    };
    let old = own.to_serde_value().unwrap_or_default();
    if old["hooks"][0]["command"] == line && old.get("matcher").is_none_or(|matcher| matcher == "")
    {
        return had_more.then_some("update");
    }
    own.replace_with(wanted);
    Some("update")
}

/// Takes ctxmem's handlers out of `groups`, and says whether there were any.
fn remove_ours(groups: Vec<CstNode>) -> bool {
    let mut found = false;
    for group in groups {
        let (ours, others): (Vec<_>, Vec<_>) = handlers(&group).into_iter().partition(is_ours);
        found |= !ours.is_empty();
        if others.is_empty() && !ours.is_empty() {
            group.remove();
        } else {
            ours.into_iter().for_each(CstNode::remove);
        }
    }
    found
}

fn command(hooks: &CstObject) -> Option<Vec<String>> {
    let events = hooks
        .properties()
        .into_iter()
        .filter_map(|event| event.array_value());
    let groups = events.flat_map(|groups| groups.elements());
    groups
        .flat_map(|group| handlers(&group))
        .find_map(|handler| our_words(&handler))
}

fn handlers(group: &CstNode) -> Vec<CstNode> {
    let list = group
        .as_object()
        .and_then(|group| group.array_value("hooks"));
    list.map(|list| list.elements()).unwrap_or_default()
}

fn is_ours(handler: &CstNode) -> bool {
    our_words(handler).is_some()
}

/// A line that pipes or chains commands is the user's own script, even if it starts with ctxmem.
fn our_words(handler: &CstNode) -> Option<Vec<String>> {
    let handler: Value = handler.to_serde_value()?;
    let line = handler["command"].as_str()?;
    let words = shlex::split(line)?;
    let is_plain =
        !line.contains(['|', '&', ';', '<', '>', '$', '`', '~']) || shell_line(&words) == line;
    (is_plain && runs(&words, "hook")).then_some(words)
}

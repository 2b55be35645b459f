//! `DOMXPath`.

use super::lists::{Source, new_list};
use super::objects::{Held, node_of, value_of};
use crate::common::*;
use crate::libxml::xpath::{self, Answer};

fn to_php(vm: &mut Vm, answer: Answer, nodes_as_text: bool) -> Result<Value> {
    Ok(match answer {
        Answer::Nodes(nodes) if !nodes_as_text => {
            nodes.into_iter().map(|node| value_of(vm, Some(node))).collect::<Result<Array>>()?.into()
        }
        Answer::Number(number) => number.into(),
        Answer::Truth(truth) => truth.into(),
        _ => answer.text().into(),
    })
}

/// Hands a call to the method `__callFunction` of a `DOMXPath`.
fn call_back(vm: &mut Vm, owner: &Object, uri: &str, name: &str, args: Vec<Answer>) -> Result<Option<Answer>> {
    let args = args.into_iter().map(|arg| to_php(vm, arg, name == "functionString")).collect::<Result<Array>>()?;
    let results = vm.call_method(owner, "__·callfunction", [uri.into(), name.into(), args.into()])?;
    let Some(result) = results.as_array().and_then(|results| results.get(0)) else { return Ok(None) };
    Ok(Some(match (result.as_bool(), result.as_object().and_then(Object::native::<Held>)) {
        (Some(truth), _) => Answer::Truth(truth),
        (_, Some(held)) => Answer::Nodes(vec![held.node.clone()]),
        _ => Answer::Text(vm.to_str(result)?.to_string()),
    }))
}

/// With `only_nodes`, any other answer is an empty list.
#[builtin("Howdah\\xpath_evaluate")]
#[allow(clippy::too_many_arguments, reason = "the prelude keeps the state")]
fn evaluate(
    vm: &mut Vm,
    owner: &Object,
    document: &Object,
    expression: &[u8],
    context: &Value,
    registered: &Array,
    uses_declarations: bool,
    only_nodes: bool,
) -> Result<Value> {
    let document = node_of(vm, document)?;
    let node = context
        .as_object()
        .map_or_else(|| Ok(document.elements().next().unwrap_or(document.clone())), |it| node_of(vm, it))?;
    if node.document().as_ref() != Some(&document) {
        return Err(vm.error("Node from wrong document"));
    }
    let mut namespaces = if uses_declarations { node.declarations_in_force() } else { Vec::new() };
    namespaces.extend(
        registered.iter().filter_map(|(prefix, uri)| Some((prefix.to_str().to_string(), uri.as_str()?.to_string()))),
    );
    let callbacks = |vm: &mut Vm, uri: &str, name: &str, args| call_back(vm, owner, uri, name, args);
    let nodes = match xpath::evaluate(vm, &lossy(expression), &node, &namespaces, &callbacks)? {
        None => return Ok(Value::FALSE),
        Some(Answer::Nodes(nodes)) => nodes,
        Some(_) if only_nodes => Vec::new(),
        Some(other) => return to_php(vm, other, false),
    };
    new_list(vm, "DOMNodeList", &document, Source::Fixed(nodes)).map(Value::from)
}

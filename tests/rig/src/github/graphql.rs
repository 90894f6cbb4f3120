//! Runs a GraphQL request. It answers with exactly the fields asked for, since gh rejects any others.

use graphql_parser::query::{self as ast, Definition, OperationDefinition, Selection, TypeCondition};
use serde_json::{Map, Value, json};

use super::hub::{Answer, Hub};

const LARGEST_PAGE: usize = 100;

type Selections<'a> = ast::SelectionSet<'a, &'a str>;

struct Execution<'a, 'q> {
    hub: &'a mut Hub,
    variables: &'a Value,
    fragments: Vec<&'a ast::FragmentDefinition<'q, &'q str>>,
}

pub(super) fn answer(hub: &mut Hub, request: &Value) -> Value {
    execute(hub, request).map_or_else(
        |message| json!({"data": null, "errors": [{"type": "UNPROCESSABLE", "message": message}]}),
        |data| json!({"data": data}),
    )
}

fn execute(hub: &mut Hub, request: &Value) -> Answer<Value> {
    let text = request["query"].as_str().ok_or("there is no query")?;
    let document = ast::parse_query::<&str>(text).map_err(|error| error.to_string())?;
    let (mut operation, mut fragments) = (None, Vec::new());
    for definition in &document.definitions {
        match definition {
            Definition::Fragment(fragment) => fragments.push(fragment),
            Definition::Operation(OperationDefinition::Query(query)) => operation = Some(&query.selection_set),
            Definition::Operation(OperationDefinition::Mutation(change)) => operation = Some(&change.selection_set),
            Definition::Operation(OperationDefinition::SelectionSet(set)) => operation = Some(set),
            Definition::Operation(OperationDefinition::Subscription(_)) => {}
        }
    }
    let mut execution = Execution { hub, variables: &request["variables"], fragments };
    execution.select(&json!({"__typename": "Root"}), operation.ok_or("there is no operation")?)
}

impl<'q> Execution<'_, 'q> {
    fn select(&mut self, value: &Value, selections: &Selections<'q>) -> Answer<Value> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.select(item, selections)).collect(),
            Value::Object(_) => {
                let mut fields = Map::new();
                self.collect(value, selections, &mut fields)?;
                Ok(fields.into())
            }
            _ => Ok(value.clone()),
        }
    }

    fn collect(&mut self, parent: &Value, selections: &Selections<'q>, fields: &mut Map<String, Value>) -> Answer<()> {
        for selection in &selections.items {
            let (condition, inner) = match selection {
                Selection::Field(field) => {
                    let arguments = field.arguments.iter().map(|(name, value)| (*name, self.value_of(value))).collect();
                    let found = match self.hub.resolve(parent, field.name, &arguments, self.variables)? {
                        Value::Array(items) if arguments["first"].is_u64() || arguments["last"].is_u64() => {
                            page(&items, &arguments)?
                        }
                        found => found,
                    };
                    fields.insert(field.alias.unwrap_or(field.name).into(), self.select(&found, &field.selection_set)?);
                    continue;
                }
                Selection::InlineFragment(fragment) => (fragment.type_condition.as_ref(), &fragment.selection_set),
                Selection::FragmentSpread(spread) => {
                    let named = self.fragments.iter().find(|fragment| fragment.name == spread.fragment_name);
                    let fragment = *named.ok_or("a fragment is not defined")?;
                    (Some(&fragment.type_condition), &fragment.selection_set)
                }
            };
            if condition.is_none_or(|TypeCondition::On(name)| parent["__typename"] == *name) {
                self.collect(parent, inner, fields)?;
            }
        }
        Ok(())
    }

    fn value_of(&self, value: &ast::Value<'q, &'q str>) -> Value {
        match value {
            ast::Value::Variable(name) => self.variables[name].clone(),
            ast::Value::Int(number) => number.as_i64().into(),
            ast::Value::Float(number) => (*number).into(),
            ast::Value::String(text) => text.as_str().into(),
            ast::Value::Boolean(truth) => (*truth).into(),
            ast::Value::Null => Value::Null,
            ast::Value::Enum(word) => (*word).into(),
            ast::Value::List(items) => items.iter().map(|item| self.value_of(item)).collect(),
            ast::Value::Object(pairs) => pairs.iter().map(|(name, value)| (*name, self.value_of(value))).collect(),
        }
    }
}

/// One page of a connection. A cursor is the number of items up to it.
fn page(items: &[Value], arguments: &Value) -> Answer<Value> {
    let size = arguments["first"].as_u64().or(arguments["last"].as_u64()).and_then(|size| usize::try_from(size).ok());
    let size = size.filter(|&size| size <= LARGEST_PAGE).ok_or("a page holds at most 100 records")?;
    let start = match arguments["after"].as_str() {
        Some(cursor) => cursor.parse::<usize>().or(Err("not a cursor"))?.min(items.len()),
        None if arguments["last"].is_u64() => items.len().saturating_sub(size),
        None => 0,
    };
    let end = (start + size).min(items.len());
    let info = json!({"hasNextPage": end < items.len(), "endCursor": (end > start).then(|| end.to_string())});
    Ok(json!({"nodes": items[start..end], "totalCount": items.len(), "pageInfo": info}))
}

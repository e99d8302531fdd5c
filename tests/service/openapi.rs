//! The committed OpenAPI file against the service that it describes.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::common::{Reply, Server, picture, repo};
use crate::{DRAFT, Folder};

pub struct Api(Value);

impl Api {
    pub fn committed() -> Self {
        let text = std::fs::read(repo("src/http/openapi.json")).unwrap();
        Self(serde_json::from_slice(&text).unwrap())
    }

    fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        let target = |path: &str| self.0.pointer(&path[1..]).expect(path);
        node["$ref"].as_str().map_or(node, target)
    }

    /// Stricter than JSON Schema in one way: a key that the schema does not name is an error.
    fn conforms(&self, value: &Value, schema: &Value, at: &str) -> Result<(), String> {
        let schema = self.resolve(schema);
        let ensure = |holds: bool| {
            holds
                .then_some(())
                .ok_or(format!("{at}: {value} is not {schema}"))
        };
        if let Some(choices) = schema["oneOf"].as_array() {
            return ensure(choices.iter().any(|s| self.conforms(value, s, at).is_ok()));
        }
        let allows = |kind| schema["type"].to_string().contains(kind);
        ensure(
            schema["enum"]
                .as_array()
                .is_none_or(|all| all.contains(value)),
        )?;
        match value {
            Value::Null => ensure(allows("null")),
            Value::Bool(_) => ensure(allows("boolean")),
            Value::String(_) => ensure(allows("string")),
            Value::Number(n) => ensure(allows("number") || (allows("integer") && !n.is_f64())),
            Value::Array(items) => {
                ensure(allows("array"))?;
                (items.iter()).try_for_each(|item| self.conforms(item, &schema["items"], at))
            }
            Value::Object(fields) => {
                let mut required = schema["required"].as_array().into_iter().flatten();
                ensure(allows("object"))?;
                ensure(required.all(|key| fields.contains_key(key.as_str().unwrap())))?;
                let (named, rest) = (&schema["properties"], &schema["additionalProperties"]);
                if named.is_null() && rest.is_null() {
                    return Ok(());
                }
                fields.iter().try_for_each(|(key, field)| {
                    self.conforms(
                        field,
                        named.get(key).unwrap_or(rest),
                        &format!("{at}.{key}"),
                    )
                })
            }
        }
    }

    /// Asserts that the operation documents this status, content type and body.
    #[track_caller]
    pub fn describes(&self, method: &str, path: &str, reply: &Reply) {
        let responses = &self.0["paths"][path][method]["responses"];
        let response = self.resolve(&responses[reply.status.to_string()]);
        let kind = reply.header("content-type").split(';').next().unwrap();
        let content = &response["content"][kind];
        assert!(content.is_object(), "{path}: {} {kind}", reply.status);
        if kind.ends_with("json") {
            self.conforms(&reply.json(), &content["schema"], path)
                .unwrap();
        }
    }
}

#[test]
fn answers_have_the_documented_shape() {
    let (api, folder) = (Api::committed(), Folder::new());
    let server = Server::start(&["--data-dir", &folder.path("journal")]);
    assert_eq!(server.get("/openapi.json").ok(), api.0);
    assert_eq!(api.0["info"]["version"], env!("CARGO_PKG_VERSION"));
    for path in ["/v1/info", "/health/live", "/health/ready", "/metrics"] {
        api.describes("get", path, &server.get(path));
    }
    for image in [&picture(64, 48)[..], b"text", &picture(64, 48)[..60]] {
        api.describes("post", "/v1/correct", &server.correct(image, DRAFT));
    }
}

#[test]
fn exactly_the_documented_operations_need_the_token() {
    let folder = Folder::new();
    let server = Server::start(&["--token-file", &folder.file("token", "0123456789abcdef")]);
    for (path, item) in Api::committed().0["paths"].as_object().unwrap() {
        let operations = item.as_object().unwrap().iter();
        for (method, operation) in operations.filter(|(key, _)| *key != "parameters") {
            let example = path.replace(['{', '}'], "");
            let reply = server.send(&method.to_uppercase(), &example, &[], b"");
            let open = operation["security"] == serde_json::json!([]);
            assert_eq!(reply.status != 401, open, "{method} {path}");
            assert_ne!(reply.status, 405, "{method} {path}");
        }
    }
}

#[test]
fn exactly_the_routed_paths_are_documented() {
    fn routed(path: &Path) -> Vec<String> {
        if let Ok(entries) = path.read_dir() {
            return entries.flat_map(|e| routed(&e.unwrap().path())).collect();
        }
        let source = std::fs::read_to_string(path).unwrap_or_default();
        let calls = source.split(".route(").skip(1);
        let literals =
            calls.filter_map(|call| call.trim_start().strip_prefix('"')?.split('"').next());
        literals.map(String::from).collect()
    }
    let api = Api::committed();
    let documented = api.0["paths"].as_object().unwrap().keys().cloned();
    let routed = BTreeSet::from_iter(routed(&repo("src/http")));
    assert_eq!(routed, documented.collect());
}

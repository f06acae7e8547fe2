//! The JSON Schema of a conclusion.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use serde_json::Value;

const LOCATION: &str = "urn:ctxmem:output";

pub(super) struct Schema {
    schemas: Schemas,
    index: SchemaIndex,
}

impl Schema {
    pub(super) fn new(schema: &Value) -> Result<Self, String> {
        let (mut schemas, mut compiler) = (Schemas::new(), Compiler::new());
        // A model may write the schema, so a `$ref` must not reach a file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let explain = |cause| format!("{cause:#}");
        compiler
            .add_resource(LOCATION, schema.clone())
            .map_err(explain)?;
        let index = compiler.compile(LOCATION, &mut schemas).map_err(explain)?;
        Ok(Self { schemas, index })
    }

    pub(super) fn check(&self, value: &Value) -> Result<(), String> {
        self.schemas.validate(value, self.index).map_err(|error| {
            let causes: Vec<String> = error.causes.iter().map(ToString::to_string).collect();
            format!(
                "the conclusion does not satisfy the schema: {}",
                causes.join("; ")
            )
        })
    }
}

//! Refuses every brief in a build that has no validator, so that no conclusion goes unchecked.

pub(super) enum Schema {}

impl Schema {
    pub(super) fn new(_: &serde_json::Value) -> Result<Self, String> {
        Err("this build cannot check it: build with the feature `subtasks`".into())
    }

    pub(super) fn check(&self, _: &serde_json::Value) -> Result<(), String> {
        match *self {}
    }
}

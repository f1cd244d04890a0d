//! A macro that the build script defines for its sources.

#[derive(Clone, Debug)]
pub(crate) struct Define {
    pub name: String,
    pub value: Option<String>,
}

impl Define {
    pub fn new(name: &str, value: Option<&str>) -> Self {
        Self { name: name.to_owned(), value: value.map(str::to_owned) }
    }
}

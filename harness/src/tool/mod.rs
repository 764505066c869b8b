//! Outside tools: where their definitions are found, and what they can be asked.

mod definition;
mod output;
pub mod template;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statebench_model::Source;
use statebench_sets::registry::unknown;
use toml::Spanned;

pub use definition::{Definition, QuestionKind};

use crate::files::absolute;
use crate::run_folder::OWN_TOOL;
use crate::suite::{InputFile, Instance};
use crate::toml_input::{self, Checked};
use template::Variables;

/// A checked definition.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    #[serde(with = "as_toml")]
    pub definition: Definition,
    /// The folder of the definition, unless it is bundled.
    pub dir: Option<PathBuf>,
    /// The names and contents of its `files`.
    pub files: Vec<(String, Vec<u8>)>,
}

/// A definition keeps its places in the text, so only TOML can give it back.
mod as_toml {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use super::Definition;

    pub fn serialize<S: Serializer>(definition: &Definition, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&toml::to_string(definition).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Definition, D::Error> {
        toml::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Tool {
    fn new(name: &str, source: &Source, definition: Spanned<Definition>, dir: Option<&Path>) -> Checked<Arc<Self>> {
        Definition::check(&definition, source)?;
        let definition = definition.into_inner();
        let load = |file: &Spanned<String>| {
            let contents = match dir {
                Some(dir) => std::fs::read(dir.join(file.get_ref())),
                None => statebench_suites::text(&format!("tools/{}", file.get_ref()))
                    .map(Vec::from)
                    .ok_or_else(|| std::io::ErrorKind::NotFound.into()),
            };
            let name = Path::new(file.get_ref()).file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok((name, contents.map_err(|error| source.error(file.span(), format!("cannot read this file: {error}")))?))
        };
        let files = definition.files.iter().map(load).collect::<Checked<_>>()?;
        Ok(Arc::new(Self { name: name.to_owned(), definition, dir: dir.map(absolute), files }))
    }

    fn read(name: &str, source: &Source, dir: Option<&Path>) -> Checked<Arc<Self>> {
        Self::new(name, source, toml_input::parse(source)?, dir)
    }

    /// The bundled tools.
    pub fn bundled() -> Checked<Vec<Arc<Self>>> {
        statebench_suites::tools()
            .map(|(name, file)| Self::read(name, &Source::new(file.path, file.text), None))
            .collect()
    }

    /// The values that need no job: `dir`, and the options' defaults.
    pub fn variables(&self) -> Variables {
        let dir = self.dir.iter().map(|dir| ("dir".to_owned(), dir.display().to_string()));
        self.definition.options.clone().into_iter().chain(dir).collect()
    }

    /// The files beside the definition that it names, and its own.
    pub fn own_files(&self) -> Vec<PathBuf> {
        let Some(dir) = &self.dir else { return Vec::new() };
        let arguments = self.definition.commands().flat_map(|command| command.fill(&self.variables()));
        let copied = self.definition.files.iter().map(|file| file.get_ref().clone());
        let named = copied.chain([format!("{}.toml", self.name)]).map(|name| dir.join(name));
        let given = arguments.map(PathBuf::from).filter(|path| path.starts_with(dir));
        named.chain(given).filter(|path| path.is_file()).collect()
    }

    /// The file beside a model that the tool reads in its place, if the definition names one.
    pub fn twin(&self, model: &InputFile) -> Option<InputFile> {
        let extension = self.definition.twin.as_ref()?.of.get(model.path.extension()?.to_str()?)?;
        Some(model.sibling(Path::new(&model.name()).with_extension(extension).to_str()?))
    }

    /// Why the tool cannot be asked this, if it cannot.
    pub fn refusal(&self, instance: &Instance) -> Option<String> {
        let (name, definition) = (&self.name, &self.definition);
        let twin = self.twin(&instance.file);
        let format = instance.file.path.extension().unwrap_or_default().to_string_lossy();
        let kind = QuestionKind::from(&instance.question);
        if let Some(twin) = twin.as_ref().filter(|twin| !twin.path.is_file()) {
            Some(format!("{name} needs {} beside the model", twin.name()))
        } else if twin.is_none() && !definition.formats.is_empty() && !definition.formats.iter().any(|it| *it == format)
        {
            Some(format!("{name} does not read .{format} files"))
        } else if !kind.is_some_and(|kind| definition.answers(kind)) {
            Some(format!("{name} does not answer this kind of question"))
        } else if !instance.constants.is_empty() && !definition.uses("constants") {
            Some(format!("{name} takes no constants"))
        } else if instance.property_file.is_some() && !definition.uses("props") {
            Some(format!("{name} takes no property file"))
        } else {
            None
        }
    }
}

/// The tools that one suite can name.
pub struct Toolbox<'a> {
    suite: &'a Source,
    dir: &'a Path,
    known: HashMap<String, Arc<Tool>>,
}

impl<'a> Toolbox<'a> {
    /// `inline` are the suite's own `[tool.NAME]` tables.
    pub fn new(suite: &'a Source, inline: &BTreeMap<String, Spanned<Definition>>, dir: &'a Path) -> Checked<Self> {
        let mut known = HashMap::new();
        for (name, definition) in inline {
            if name == OWN_TOOL {
                return Err(suite.error(definition.span(), "this is the name of the embedded checker"));
            }
            known.insert(name.clone(), Tool::new(name, suite, definition.clone(), Some(dir))?);
        }
        Ok(Self { suite, dir, known })
    }

    /// A tool of the suite, a definition file (`tools/mine.toml`), or a bundled tool. `None` is the embedded checker.
    pub fn find(&mut self, written: &Spanned<String>) -> Checked<Option<Arc<Tool>>> {
        let name = written.get_ref().as_str();
        if name != OWN_TOOL && !self.known.contains_key(name) {
            let tool = self.load(written)?;
            if tool.name == OWN_TOOL || self.known.values().any(|other| other.name == tool.name) {
                return Err(self.suite.error(written.span(), format!("another tool is called `{}`", tool.name)));
            }
            self.known.insert(name.to_owned(), tool);
        }
        Ok(self.known.get(name).cloned())
    }

    fn load(&self, written: &Spanned<String>) -> Checked<Arc<Tool>> {
        let name = written.get_ref().as_str();
        if name.ends_with(".toml") {
            let path = self.dir.join(name);
            let source = Source::read(&path).map_err(|error| self.suite.error(written.span(), error.message))?;
            return Tool::read(&crate::suite::name(&path), &source, path.parent());
        }
        let bundled = Tool::bundled()?;
        bundled.iter().find(|tool| tool.name == name).cloned().ok_or_else(|| {
            let names = bundled.iter().chain(self.known.values()).map(|tool| tool.name.as_str()).chain([OWN_TOOL]);
            let names: std::collections::BTreeSet<&str> = names.collect();
            self.suite.error(written.span(), unknown("tool", name, names))
        })
    }
}

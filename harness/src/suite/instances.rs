//! Expands the `[[model]]` blocks into instances: a file, its constants and one question.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use statebench_checker::{Job, Settings};
use statebench_model::Source;
use statebench_sets::registry::unknown;
use toml::Spanned;

use super::expect::{Expectation, STATED};
use super::file::{ModelBlock, Published, PublishedProperties};
use super::temporal::{self, Temporal};
use super::{Constants, InputFile, Roots, assignments, product, same_constants, too_large};
use crate::published::{Catalogue, Entry};
use crate::run_folder::Expected;
use crate::toml_input::{self, Checked, Node};

/// One question about one model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Instance {
    pub file: InputFile,
    /// The end of the file's path that tells it from the suite's other files.
    pub label: String,
    pub family: String,
    pub constants: Constants,
    pub property_file: Option<InputFile>,
    pub question: Question,
    pub limits: Limits,
    pub expected: Expected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Question {
    /// How many states are reachable?
    States,
    /// A name or a text.
    Property(String),
    /// Everything in the property file of this name.
    PropertyFile(String),
    Invariant(String),
    Deadlock,
    /// A property of infinite runs, with its name.
    Temporal(String, Temporal),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub time: Duration,
    pub memory: u64,
}

impl Question {
    /// Its `property` label, which is also what its answer is called.
    pub fn label(&self) -> &str {
        match self {
            Self::States => "",
            Self::Deadlock => "deadlock",
            Self::Property(text) | Self::PropertyFile(text) | Self::Invariant(text) | Self::Temporal(text, _) => text,
        }
    }

    /// The same wherever the suite and the corpus lie.
    pub fn portable(&self) -> Self {
        let mut question = self.clone();
        if let Self::Temporal(_, Temporal::FormulaFile(file) | Temporal::Automaton(file)) = &mut question {
            file.path.clear();
        }
        question
    }

    pub fn temporal(&self) -> Option<&Temporal> {
        if let Self::Temporal(_, property) = self { Some(property) } else { None }
    }
}

impl Instance {
    /// `K=2,N=5`.
    pub fn constants_text(&self) -> String {
        assignments(self.constants.iter().map(|(name, value)| (name.as_str(), value.as_str())))
    }

    /// The checker's job for this instance.
    pub fn job(&self, settings: Settings) -> Job {
        let mut job = Job {
            model: self.file.path.clone(),
            constants: self.constants.clone().into_iter().collect(),
            property_file: self.property_file.as_ref().map(|file| file.path.clone()),
            settings,
            ..Job::default()
        };
        match &self.question {
            Question::States | Question::PropertyFile(_) => {}
            Question::Property(property) => job.properties.push(property.clone()),
            Question::Invariant(invariant) => job.invariants.push(invariant.clone()),
            Question::Deadlock => job.deadlock = true,
            Question::Temporal(_, property) => property.add_to(&mut job),
        }
        job
    }
}

/// What the rest of the suite decides about its instances.
pub(super) struct Context<'a> {
    pub source: &'a Source,
    pub roots: Roots<'a>,
    pub limits: Limits,
    /// The most instances that the limit on jobs leaves room for.
    pub most: usize,
    /// Whether the embedded checker runs, so that names of constants and properties must come from the files.
    pub checks_names: bool,
}

/// The instances in the order of their first mention. A later block adds its limits and answers to a duplicate.
pub(super) fn expand(
    context: &Context,
    blocks: &[ModelBlock],
    catalogue: &mut Catalogue,
) -> Checked<Vec<Arc<Instance>>> {
    let mut instances: Vec<Instance> = Vec::new();
    let mut positions: HashMap<(PathBuf, Constants, String), usize> = HashMap::new();
    for written in blocks {
        let block = Block::read(context, written)?;
        let mut mentioned = Vec::new();
        for file in &block.files {
            for mut instance in block.instances(file, catalogue)? {
                let identity = (file.path.clone(), instance.constants.clone(), instance.question.label().to_owned());
                match positions.entry(identity) {
                    Slot::Occupied(slot) => {
                        block.check_is_same(&instances[*slot.get()], &instance)?;
                        mentioned.push(*slot.get());
                    }
                    Slot::Vacant(_) if instances.len() == context.most => return Err(block.too_large()),
                    Slot::Vacant(slot) => {
                        let property_file = instance.property_file.as_ref().map(|file| file.path.as_path());
                        instance.expected = catalogue.expected(&file.path, &instance.constants, property_file)?;
                        // A formula of the suite's own may share its name with a published one.
                        let asked = &instance.question;
                        if asked.temporal().is_some() && *asked != temporal::published(file, asked.label()) {
                            instance.expected.values.clear();
                        }
                        mentioned.push(*slot.insert(instances.len()));
                        instances.push(instance);
                    }
                }
            }
        }
        block.check_expectations(&mentioned.iter().map(|&position| &instances[position]).collect::<Vec<_>>())?;
        mentioned.into_iter().for_each(|position| block.refine(&mut instances[position]));
    }
    label_files(&mut instances);
    for Instance { question, expected, .. } in &mut instances {
        expected.values.retain(|name, _| matches!(question, Question::PropertyFile(_)) || name == question.label());
    }
    Ok(instances.into_iter().map(Arc::new).collect())
}

/// Gives each file the shortest end of its path that no other file has.
fn label_files(instances: &mut [Instance]) {
    let ends = |path: &PathBuf| {
        let parts: Vec<_> = path.components().collect();
        (0..parts.len()).rev().map(move |first| parts[first..].iter().collect::<PathBuf>()).collect::<Vec<_>>()
    };
    let paths: BTreeSet<PathBuf> = instances.iter().map(|instance| instance.file.path.clone()).collect();
    let mut uses: HashMap<PathBuf, usize> = HashMap::new();
    paths.iter().flat_map(ends).for_each(|end| *uses.entry(end).or_default() += 1);
    let label = |path: &PathBuf| ends(path).into_iter().find(|end| uses[end] == 1).unwrap_or_else(|| path.clone());
    let labels: HashMap<&PathBuf, String> =
        paths.iter().map(|path| (path, label(path).display().to_string())).collect();
    instances.iter_mut().for_each(|instance| instance.label = labels[&instance.file.path].clone());
}

/// A `[[model]]` block with its files found and its sweeps spelt out.
struct Block<'a> {
    context: &'a Context<'a>,
    written: &'a ModelBlock,
    files: Vec<InputFile>,
    constants: Vec<Constants>,
    property_file: Option<InputFile>,
    questions: Vec<Question>,
    expectations: Vec<Expectation>,
    /// Each name of a constant or property, with its kind.
    names: Vec<(&'static str, Spanned<String>)>,
}

impl<'a> Block<'a> {
    fn read(context: &'a Context, written: &'a ModelBlock) -> Checked<Self> {
        let source = context.source;
        let texts = |node: &Option<Node>| node.as_ref().map_or(Ok(Vec::new()), |node| toml_input::texts(source, node));
        let mut files = Vec::new();
        for pattern in toml_input::texts(source, &written.file)? {
            files.extend(context.roots.find(source, &pattern)?);
        }
        let property_file = match &written.props {
            Some(path) => match <[InputFile; 1]>::try_from(context.roots.find(source, path)?) {
                Ok([file]) => Some(file),
                Err(_) => return Err(source.error(path.span(), "`props` takes one file, and this matches several")),
            },
            None => None,
        };
        let properties = texts(&written.properties)?;
        let mut questions: Vec<_> = properties.iter().map(|text| Question::Property(text.get_ref().clone())).collect();
        questions
            .extend(property_file.iter().filter(|_| properties.is_empty()).map(|f| Question::PropertyFile(f.name())));
        questions.extend(texts(&written.invariants)?.into_iter().map(|text| Question::Invariant(text.into_inner())));
        questions.extend(written.deadlock.then_some(Question::Deadlock));
        questions.extend(temporal::stated(context, written)?);
        let expectations = written.expect.as_ref().map(|node| Expectation::read(source, node, STATED));

        let mut block = Self {
            context,
            written,
            files,
            constants: Vec::new(),
            property_file,
            questions,
            expectations: expectations.transpose()?.unwrap_or_default(),
            names: properties.into_iter().map(|name| ("property", name)).collect(),
        };
        match (&written.constants, &written.published) {
            (Some(node), Some(_)) => return Err(source.error(node.span(), "`published` already gives the constants")),
            (Some(node), None) => toml_input::one_or_more(source, node)?.iter().try_for_each(|it| block.sweep(it))?,
            (None, _) => block.constants.push(Constants::new()),
        }
        Ok(block)
    }

    /// Adds the combinations of one table of constants.
    fn sweep(&mut self, table: &Node) -> Checked<()> {
        let source = self.context.source;
        let mut sweeps: Vec<(&str, Vec<String>)> = Vec::new();
        for (name, values) in toml_input::table(source, table)? {
            let values = toml_input::texts(source, values)?;
            if let Some(value) = values.iter().find(|value| value.get_ref().contains(',')) {
                return Err(source.error(value.span(), "a constant's value has no comma; a sweep is a list"));
            }
            sweeps.push((name.get_ref(), values.into_iter().map(Spanned::into_inner).collect()));
            self.names.push(("constant", name.clone()));
        }
        let combinations = product(source, table.span(), sweeps.iter().map(|(name, values)| (*name, &values[..])))?;
        if self.constants.len() + combinations.len() > self.context.most {
            return Err(too_large(source, table.span()));
        }
        let owned = |pairs: Vec<(&str, &str)>| pairs.into_iter().map(|(a, b)| (a.to_owned(), b.to_owned())).collect();
        self.constants.extend(combinations.into_iter().map(owned));
        Ok(())
    }

    fn too_large(&self) -> statebench_model::Diagnostic {
        too_large(self.context.source, self.written.file.span())
    }

    fn instances(&self, file: &InputFile, catalogue: &mut Catalogue) -> Checked<Vec<Instance>> {
        let mut instances = Vec::new();
        let mut add = |more: Vec<Instance>| {
            instances.extend(more);
            if instances.len() > self.context.most { Err(self.too_large()) } else { Ok(()) }
        };
        if let Some(published) = &self.written.published {
            for entry in catalogue.entries(&file.path)? {
                add(self.published(file, published.get_ref(), entry)?)?;
            }
        } else {
            let asks = !self.questions.is_empty() || self.written.random_ltl.is_some();
            let unasked = (!asks).then(|| temporal::unasked(file));
            for constants in &self.constants {
                let questions = self.questions(file, constants)?.into_iter().chain(unasked.clone());
                add(questions.map(|question| self.instance(file, constants, question, None)).collect())?;
            }
        }
        if let Some(instance) = instances.first().filter(|_| self.context.checks_names && !self.names.is_empty()) {
            self.check_names(file, instance.property_file.as_ref())?;
        }
        Ok(instances)
    }

    /// The block's own questions about a model.
    fn questions(&self, file: &InputFile, constants: &Constants) -> Checked<Vec<Question>> {
        let random = self.written.random_ltl.as_ref().map(|it| temporal::random(self.context, it, file, constants));
        Ok([self.questions.clone(), random.transpose()?.unwrap_or_default()].concat())
    }

    /// The instances for one entry of a collection, if its size is in the range.
    fn published(&self, file: &InputFile, wanted: &Published, entry: &Entry) -> Checked<Vec<Instance>> {
        let within = |bound: Option<f64>, holds: fn(&f64, &f64) -> bool| {
            bound.is_none_or(|bound| entry.size.is_some_and(|size| holds(&size, &bound)))
        };
        let is_wanted = !entry.temporal || wanted.properties.is_some();
        if !is_wanted || !within(wanted.min_states, f64::ge) || !within(wanted.max_states, f64::le) {
            return Ok(Vec::new());
        }
        let listed = entry.properties.iter().filter(|&name| match wanted.properties {
            Some(PublishedProperties::All) => true,
            Some(PublishedProperties::Referenced) => entry.expected.values.contains_key(name),
            None => false,
        });
        let mut questions = self.questions(file, &entry.model_constants)?;
        questions.extend(listed.map(|name| match entry.temporal {
            true => temporal::published(file, name),
            false => Question::Property(name.clone()),
        }));
        if questions.is_empty() && wanted.properties.is_none() {
            questions.push(Question::States);
        }
        let instance = |question: Question| {
            let mut instance = self.instance(file, &entry.constants, question, entry.property_file.as_deref());
            if instance.property_file.is_none() {
                instance.constants = entry.model_constants.clone();
            }
            instance
        };
        Ok(questions.into_iter().map(instance).collect())
    }

    /// `beside` names the property file to use if the block has none.
    fn instance(&self, file: &InputFile, constants: &Constants, question: Question, beside: Option<&str>) -> Instance {
        let property_file = match question {
            Question::Property(_) | Question::PropertyFile(_) => {
                self.property_file.clone().or_else(|| beside.map(|name| file.sibling(name)))
            }
            Question::States | Question::Invariant(_) | Question::Deadlock | Question::Temporal(..) => None,
        };
        Instance {
            file: file.clone(),
            label: String::new(),
            family: file.name().split('.').next().unwrap_or_default().to_owned(),
            constants: constants.clone(),
            property_file,
            question,
            limits: self.context.limits,
            expected: Expected::default(),
        }
    }

    /// Adds what the block states beyond the instance's identity.
    fn refine(&self, instance: &mut Instance) {
        instance.limits = self.written.limits.over(instance.limits);
        if let Some(family) = &self.written.family {
            instance.family.clone_from(family);
        }
        for expectation in &self.expectations {
            expectation.apply(&instance.constants, instance.question.label(), &mut instance.expected);
        }
    }

    fn check_is_same(&self, earlier: &Instance, later: &Instance) -> Checked<()> {
        if (&earlier.question, &earlier.property_file) == (&later.question, &later.property_file) {
            return Ok(());
        }
        let message = format!("`{}` already names another question about this model", later.question.label());
        Err(self.context.source.error(self.written.file.span(), message))
    }

    /// Refuses a name that is no word of the files. That needs no parser, and no valid name fails it.
    fn check_names(&self, model: &InputFile, property_file: Option<&InputFile>) -> Checked<()> {
        let files = std::iter::once(model).chain(property_file).map(|file| Source::read(&file.path));
        // A file that cannot be read is its jobs' result, and does not stop the other models.
        let Ok(files) = files.collect::<Checked<Vec<Source>>>() else { return Ok(()) };
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let words = || files.iter().flat_map(|file| file.text().split(|c| !in_word(c))).filter(|word| !word.is_empty());
        let is_name = |name: &str| name.chars().all(in_word) && !["true", "false"].contains(&name);
        let mut absent: BTreeSet<&str> = self.names.iter().map(|(_, name)| name.get_ref().as_str()).collect();
        absent.retain(|name| is_name(name));
        if absent.is_empty() || words().any(|word| absent.remove(word) && absent.is_empty()) {
            return Ok(());
        }
        self.names.iter().filter(|(_, name)| absent.contains(name.get_ref().as_str())).try_for_each(|(kind, name)| {
            let message = unknown(kind, name.get_ref(), words().collect::<BTreeSet<_>>());
            Err(self.context.source.error(name.span(), format!("in `{}`: {message}", model.name())))
        })
    }

    /// Refuses an answer that nothing would be judged against, and a block that selects nothing.
    fn check_expectations(&self, instances: &[&Instance]) -> Checked<()> {
        let source = self.context.source;
        if let Some(published) = self.written.published.as_ref().filter(|_| instances.is_empty()) {
            return Err(source.error(published.span(), "no published instance of these files fits"));
        }
        let asked: BTreeSet<&str> = instances.iter().map(|it| it.question.label()).chain(["states"]).collect();
        let whole_file = self.property_file.as_ref().filter(|_| self.written.properties.is_none());
        let in_file = whole_file.map(|file| Source::read(&file.path)).transpose()?;
        for expectation in &self.expectations {
            if !instances.iter().any(|instance| same_constants(&expectation.constants, &instance.constants)) {
                return Err(source.error(expectation.span.clone(), "no instance of this block has these constants"));
            }
            match &expectation.about {
                None if in_file.is_some() => {
                    return Err(source.error(expectation.span.clone(), "name the property: `{ name = value }`"));
                }
                Some(about) if in_file.as_ref().is_some_and(|file| has_property(file, about.get_ref())) => {}
                Some(about) if !asked.contains(about.get_ref().as_str()) => {
                    let known = asked.iter().copied().filter(|label| !label.is_empty());
                    return Err(source.error(about.span(), unknown("question", about.get_ref(), known)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether a property file seems to have a property of this name, or one with no name and this text.
fn has_property(file: &Source, name: &str) -> bool {
    let is_text = name.contains(['[', '(', '=', '<', '>', '"']);
    file.text().contains(&if is_text { name.to_owned() } else { format!("\"{name}\"") })
}

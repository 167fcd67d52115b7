//! The steps from one student's listed files to a program or a refusal.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::gather::Gathered;
use super::hand_in::{HandIn, Provenance};
use super::includes::Graph;
use super::item::Item;
use super::limits::Stop;
use super::opened::{Opened, Refusal, Sources};
use super::rules::{BrokenRule, Rules, belongs};
use super::{
    build_file, code_rules, data, encoding, includes, kinds, library, names, paths, program, project, repair, respell,
    side_folders, supply, visual_studio,
};
use crate::model::language::{Language, Syntax};
use crate::model::project::PROJECT;
use crate::store::files::Files;
use crate::text::decode::UTF8_BOM;
use crate::text::escape::one_line;
use crate::text::phrases::list;

impl HandIn {
    /// An error is our failure, such as a file that we may not read, and never the student's.
    pub fn open(&self, rules: &Rules) -> Result<Opened> {
        let mut opened = self.as_handed_in(rules)?;
        if rules.is_library {
            library::arrange(&mut opened, rules);
        }
        Ok(opened)
    }

    /// Its files keep their own names and places, whatever unit tests ask for.
    pub(super) fn as_handed_in(&self, rules: &Rules) -> Result<Opened> {
        if let Some(doubt) = &self.doubt {
            bail!("{doubt}");
        }
        prepare(self, rules)
    }

    /// Its files and folders once archives are opened and names are repaired.
    pub(super) fn unpacked(&self, rules: &Rules) -> Result<Vec<Item>, Stop> {
        let mut work = Preparation {
            hand_in: self,
            rules,
            gathered: Gathered::new(),
            broken_rules: Vec::new(),
            root: String::new(),
            tests: BTreeMap::new(),
        };
        work.unpack()?;
        Ok(work.gathered.into_items())
    }
}

fn prepare(hand_in: &HandIn, rules: &Rules) -> Result<Opened> {
    let mut work = Preparation {
        hand_in,
        rules,
        gathered: Gathered::new(),
        broken_rules: Vec::new(),
        root: String::new(),
        tests: BTreeMap::new(),
    };
    hand_in.notes.iter().for_each(|note| work.gathered.notes.add(note));
    let program = match work.find_program() {
        Ok(Some(sources)) => Ok(sources),
        Ok(None) => Err(Refusal::Empty("The submission is empty: no file was handed in.".into())),
        Err(Stop::Refused(cause)) => Err(Refusal::Unusable(one_line(cause))),
        Err(Stop::Ours(error)) => return Err(error),
    };
    let Preparation { gathered: Gathered { files, notes, .. }, broken_rules, root, tests, .. } = work;
    Ok(Opened { notes: notes.finish(), broken_rules, files, root, program, tests })
}

struct Preparation<'a> {
    hand_in: &'a HandIn,
    rules: &'a Rules,
    gathered: Gathered,
    broken_rules: Vec<BrokenRule>,
    root: String,
    tests: BTreeMap<String, Files>,
}

impl Preparation<'_> {
    fn unpack(&mut self) -> Result<(), Stop> {
        let (rules, HandIn { items, provenance, .. }) = (self.rules, self.hand_in);
        let uploads =
            (*provenance == Provenance::Canvas).then(|| repair::latest_uploads(items, rules, &mut self.gathered.notes));
        if let Some(submit) = &rules.submit {
            return project::gather(&mut self.gathered, uploads.as_ref().unwrap_or(items), submit);
        }
        let is_enough = |gathered: &Gathered| {
            let has_start = gathered.files.iter().any(|(path, bytes)| {
                rules.is_library || rules.is_only_read || program::surely_starts(path, bytes, rules)
            });
            // An archive with the required folder's name is that folder, so it outranks files that lie outside it.
            let is_home = |path: &String| {
                kinds::named_like_archive(path) && rules.folder == Some(names::archive_name(paths::name(path)))
            };
            has_start && (is_at_home(gathered, provenance, rules) || !gathered.spare.keys().any(is_home))
        };
        self.gathered.gather(uploads.as_ref().unwrap_or(items), rules, is_enough)?;
        let uploads = uploads.iter().flatten().map(|item| item.path.as_str());
        repair::names(&mut self.gathered, rules, &uploads.collect::<Vec<_>>());
        Ok(())
    }

    fn find_program(&mut self) -> Result<Option<Sources>, Stop> {
        let rules = self.rules;
        self.unpack()?;
        if let Some(submit) = &rules.submit {
            let Some(root) = project::take(&mut self.gathered, submit)? else { return Ok(None) };
            (self.root, self.broken_rules) = (root, project::broken_rules(&mut self.gathered, rules, submit));
            return Ok(Some(Sources { language: PROJECT.into(), ..Sources::default() }));
        }
        self.tests = library::take_own_tests(&mut self.gathered, rules)?;
        library::set_tests_aside(&mut self.gathered, rules);
        respell::respell(&mut self.gathered, rules);
        encoding::convert_to_utf8(&mut self.gathered.files, rules, &mut self.gathered.notes);

        let faults = std::mem::take(&mut self.gathered.faults);
        let has_driver = rules.is_library || rules.is_only_read || program::is_start_provided(rules);
        let files = &self.gathered.files;
        let is_work = |path: &String| has_driver || rules.compiles(path) || rules.is_marker(path);
        let has_work = files.iter().any(|(path, bytes)| is_work(path) && !is_blank(bytes));
        let can_start = || has_driver || files.iter().any(|(path, bytes)| program::may_start(path, bytes, rules));
        if !(faults.is_empty() || has_work && can_start()) {
            return Err(Stop::Refused(faults.into_iter().take(3).collect::<Vec<_>>().join(" ")));
        } else if !has_work {
            return self.explain_absence().map(|()| None);
        }
        faults.iter().for_each(|fault| self.gathered.notes.add(fault));

        let home = side_folders::leave_out(&mut self.gathered, rules, has_driver);
        self.check_rules(&home);
        visual_studio::disarm(&mut self.gathered, rules);
        let supplied = supply::provide(rules, &mut self.gathered)?;
        let graph = includes::resolve(&mut self.gathered, rules, &supplied)?;
        let is_used = |language: &&Language| self.gathered.files.keys().any(|path| belongs(language, path));
        let without_start =
            rules.languages.iter().find(|language| rules.is_library || rules.is_only_read && is_used(language));
        let (language, mut sources) = match without_start {
            Some(language) => (language, library::sources(&self.gathered.files, language)),
            None => program::choose(&mut self.gathered, rules, &supplied, &graph)?,
        };
        self.check_code(language, &sources, &graph);
        sources.data = data::collect(&mut self.gathered, rules, language, &supplied, &sources.main)?;
        if rules.is_marker(&sources.main) {
            build_file::complete(&mut self.gathered, &sources.main, &supplied)?;
        }
        self.unwrap_folders(language, sources).map(Some)
    }

    /// Succeeds only when there is nothing at all.
    fn explain_absence(&self) -> Result<(), Stop> {
        let Gathered { files, spare, .. } = &self.gathered;
        if files.is_empty() && spare.is_empty() {
            return Ok(());
        }
        let blank = list(files.iter().filter(|(_, bytes)| is_blank(bytes)).map(|(path, _)| path));
        if !blank.is_empty() {
            return Err(Stop::Refused(format!("There is no code to build, only an empty file: {blank}.")));
        }
        let mut found: Vec<String> = files.keys().cloned().collect();
        for (count, (path, item)) in spare.iter().enumerate() {
            let what = if count < 6 { item.kind()?.foreign() } else { None };
            found.push(what.map_or_else(|| path.clone(), |what| format!("{path} ({what})")));
        }
        if self.rules.is_library {
            let found = list(found);
            return Err(Stop::Refused(format!(
                "There is no code for the tests to use. Found: {found}. Add your own source files."
            )));
        }
        let languages = &self.rules.languages;
        let names = list(languages.iter().map(|language| &language.name));
        let endings = languages.iter().filter_map(|language| Some(format!(".{}", language.extensions.first()?)));
        let endings = endings.chain(languages.iter().flat_map(|language| language.markers.clone()));
        Err(Stop::Refused(format!(
            "No source file is in a language that this assignment takes ({names}). Found: {}. Hand in {} files.",
            list(found),
            endings.collect::<Vec<_>>().join(" or "),
        )))
    }

    fn check_rules(&mut self, home: &str) {
        let provenance = &self.hand_in.provenance;
        // One file that is checked alone is not the whole hand-in, so it breaks no rule yet.
        let is_one_file =
            matches!(provenance, Provenance::Alone { is_file: true, .. }) && self.gathered.wrappers.is_empty();
        if let Some(wanted) = &self.rules.folder
            && !is_at_home(&self.gathered, provenance, self.rules)
        {
            let note = format!("The work must be handed in as a folder named {wanted}, in just that letter case.");
            self.gathered.notes.add(note);
            self.broken_rules.extend((!is_one_file).then_some(BrokenRule::Folder));
        }
        for rule in supply::missing(self.rules, &self.gathered, home) {
            if let (true, BrokenRule::MissingFile(name)) = (is_one_file, &rule) {
                self.gathered.notes.add(format!("Only this file was read. What you hand in must also hold {name}."));
            } else {
                self.gathered.notes.add(format!("A hand-in rule is broken: {rule}."));
                self.broken_rules.push(rule);
            }
        }
    }

    fn check_code(&mut self, language: &Language, sources: &Sources, graph: &Graph) {
        let Gathered { files, notes, .. } = &mut self.gathered;
        let course_files = self.rules.provided.iter().map(|file| (file.name.clone(), file.bytes.clone())).collect();
        let checked = program::files_in_use(language, sources, files, graph, self.rules);
        let broken =
            code_rules::check([&self.rules.forbid, &self.rules.require], files, &checked, &course_files, notes);
        self.broken_rules.extend(broken.into_iter().map(BrokenRule::Code));
    }

    /// Drops the folders that wrap every file, apart from those that Python imports by their names.
    fn unwrap_folders(&mut self, language: &Language, mut sources: Sources) -> Result<Sources, Stop> {
        let Gathered { files, notes, wrappers, .. } = &mut self.gathered;
        if let Some(clash) = files.keys().flat_map(|path| paths::folders(path)).find(|&path| files.contains_key(path)) {
            return Err(Stop::Refused(format!("{clash} is both a file and a folder. Rename one of them.")));
        }
        let root = paths::common_folder(files.keys().map(String::as_str)).to_owned();
        if !root.is_empty() && self.rules.folder.as_deref() != Some(&root) {
            notes.add(format!("The sources were found in the folder {root}/."));
        }
        let mut package = String::new();
        if language.entry == Syntax::Python {
            let own_name = match &self.hand_in.provenance {
                Provenance::Alone { folder, .. } => folder,
                _ => &self.hand_in.id,
            };
            let outer = paths::join(&paths::join(own_name, &wrappers.join("/")), &root);
            package = match self.rules.is_library {
                true => library::package_to_keep(files, &root, &outer, self.rules),
                false => program::python::package_to_keep(files, &sources, &outer),
            };
        }
        self.root = root.strip_suffix(&package).unwrap_or_default().trim_end_matches('/').into();
        let shorten = |path: &str| paths::join(&package, paths::inside(&root, path).unwrap_or(path));
        *files = std::mem::take(files).into_iter().map(|(path, bytes)| (shorten(&path), bytes)).collect();
        sources.main = shorten(&sources.main);
        for rule in &mut self.broken_rules {
            if let BrokenRule::Code(deduction) = rule {
                deduction.findings.iter_mut().for_each(|found| found.file = shorten(&found.file));
            }
        }
        sources.library.iter_mut().for_each(|library| library.root = shorten(&library.root));
        let second_choice = sources.second_choice.as_mut().map(|choice| &mut choice.compile);
        for compile in second_choice.into_iter().chain([&mut sources.compile]) {
            compile.iter_mut().for_each(|path| *path = shorten(path));
            compile.sort();
        }
        sources.needs_import_help = language.entry == Syntax::Python && program::python::needs_help(files, &sources);
        Ok(sources)
    }
}

/// Whether a source lies in the required folder, which may be what was named or an archive that wraps it.
fn is_at_home(gathered: &Gathered, provenance: &Provenance, rules: &Rules) -> bool {
    let own_name = if let Provenance::Alone { folder, .. } = provenance { folder.as_str() } else { "" };
    let outer = paths::join(own_name, &gathered.wrappers.join("/"));
    gathered.files.keys().any(|path| rules.home_of(&paths::join(&outer, path)).is_some())
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes).trim_ascii().is_empty()
}

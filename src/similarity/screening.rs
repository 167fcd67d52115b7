//! A class's scores, and what follows from them and the threshold: flags, groups and warnings.

use std::collections::HashMap;
use std::io::Write;

use super::editions::other_editions;
use super::fingerprint::{Base, Fingerprint};
use super::score::{Pair, Score, score_pairs};
use super::{File, MAX_TOKENS, Specimen};
use crate::parallel;
use crate::text::escape::{one_line, spreadsheet_cell};
use crate::text::phrases::list;

/// Programs with fewer runs than this, about 30 lines, often agree by chance.
const SHORT_PROGRAM: usize = 150;
/// Up to this many flagged students may well be one ring, however small the class.
const PLAUSIBLE_RING: usize = 5;

pub struct Screening {
    /// The students, then the outside sources.
    pub(super) works: Vec<Specimen>,
    pub(super) students: usize,
    pub(super) base: Base,
    pub(super) threshold: f64,
    /// Highest score first.
    pairs: Vec<Pair>,
    /// For each work, the rank of its highest pair.
    closest: Vec<Option<usize>>,
    pub warnings: Vec<String>,
}

impl Screening {
    /// Compares `students` with each other and with `sources`. Code found in `base` does not count.
    pub fn new(students: Vec<Specimen>, sources: Vec<Specimen>, base: &[File], threshold: f64) -> Self {
        let count = students.len();
        let works: Vec<_> = students.into_iter().chain(sources).collect();
        let editions = other_editions(&works, base);
        let base = Base::new(base.iter().chain(editions.iter().map(|&(file, _)| file)));
        let mut warnings: Vec<_> = editions.into_iter().map(edition_warning).collect();
        let prints = parallel::map(&works, |work| Fingerprint::new(&work.files, &base));
        let mut pairs = score_pairs(&prints, count);
        pairs.retain(
            |pair| !matches!(pair.sides().map(|side| &works[side].team), [Some(one), Some(other)] if one == other),
        );
        let mut closest = vec![None; works.len()];
        for (rank, pair) in pairs.iter().enumerate() {
            for side in pair.sides() {
                closest[side].get_or_insert(rank);
            }
        }
        let mut screening = Self { works, students: count, base, threshold, pairs, closest, warnings: Vec::new() };
        warnings.extend(screening.work_warnings(&prints).chain(screening.threshold_warnings(&prints)));
        screening.warnings = warnings;
        screening
    }

    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    pub fn is_flagged(&self, score: Score) -> bool {
        score.fraction() >= self.threshold && score.fraction() > 0.0
    }

    pub fn flagged(&self) -> &[Pair] {
        &self.pairs[..self.pairs.partition_point(|pair| self.is_flagged(pair.score))]
    }

    pub fn flagged_students(&self) -> usize {
        (0..self.students).filter_map(|work| self.closest(work)).filter(|(_, pair)| self.is_flagged(pair.score)).count()
    }

    /// The threshold as people read it, such as `50%`.
    pub fn threshold_percent(&self) -> String {
        format!("{}%", (self.threshold * 10_000.0).round() / 100.0)
    }

    /// The ids of a pair, each safe to print on one line.
    pub fn ids(&self, pair: Pair) -> [String; 2] {
        pair.sides().map(|side| one_line(&self.works[side].id))
    }

    /// A work's highest pair, and that pair's rank.
    pub(super) fn closest(&self, work: usize) -> Option<(usize, Pair)> {
        self.closest[work].map(|rank| (rank, self.pairs[rank]))
    }

    /// The works that chains of flagged pairs join. The group with the highest pair comes first.
    pub(super) fn groups(&self) -> Vec<Vec<usize>> {
        let mut labels: Vec<_> = (0..self.works.len()).collect();
        for pair in self.flagged() {
            let [kept, merged] = pair.sides().map(|side| labels[side]);
            if kept != merged {
                labels.iter_mut().filter(|label| **label == merged).for_each(|label| *label = kept);
            }
        }
        let mut members: HashMap<usize, Vec<usize>> = HashMap::new();
        for (work, label) in labels.into_iter().enumerate() {
            members.entry(label).or_default().push(work);
        }
        let mut groups: Vec<_> = members.into_values().filter(|group| group.len() > 1).collect();
        for group in &mut groups {
            group.sort_by_key(|&work| self.closest[work]);
        }
        groups.sort_by_key(|group| self.closest[group[0]]);
        groups
    }

    pub fn write_csv(&self, out: impl Write) -> csv::Result<()> {
        let cells: Vec<_> = self.works.iter().map(|work| spreadsheet_cell(&work.id)).collect();
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["a", "b", "similarity"])?;
        for tied in self.pairs.chunk_by(|a, b| a.score == b.score) {
            let score = tied[0].score.to_string();
            for [a, b] in tied.iter().map(|pair| pair.sides()) {
                writer.write_record([&cells[a], &cells[b], &score])?;
            }
        }
        Ok(writer.flush()?)
    }

    fn work_warnings(&self, prints: &[Fingerprint]) -> impl Iterator<Item = String> {
        let name = |applies: fn(&Fingerprint) -> bool| {
            let works = self.works.iter().zip(prints).filter(|(_, print)| applies(print));
            Some(list(works.map(|(work, _)| one_line(&work.id)))).filter(|ids| !ids.is_empty())
        };
        let empty = name(|print| print.keys.is_empty())
            .map(|ids| format!("No code of their own was found for {ids}, so their pairs score 0."));
        let cut = name(|print| print.cut).map(|ids| {
            format!("Only {MAX_TOKENS} tokens were compared for {ids}, smallest files first. Read the rest yourself.")
        });
        empty.into_iter().chain(cut)
    }

    fn threshold_warnings(&self, prints: &[Fingerprint]) -> impl Iterator<Item = String> {
        let flagged = self.flagged_students();
        let crowded = (flagged > PLAUSIBLE_RING.max(self.students / 3)).then(|| {
            format!(
                "{flagged} of {} students reach {}, so the threshold says little here. The task may leave little room \
                 to differ, or they may share starter code, which --base leaves out. Review from the highest pair down.",
                self.students,
                self.threshold_percent()
            )
        });
        let mut sizes: Vec<_> = prints[..self.students].iter().map(|print| print.keys.len()).collect();
        sizes.retain(|&size| size > 0);
        sizes.sort_unstable();
        let short = sizes.get(sizes.len() / 2).is_some_and(|&median| median < SHORT_PROGRAM).then(|| {
            "Most of these programs are so short that independent work can look alike, so the threshold says little \
             here. Look for shared mistakes and oddities."
                .to_string()
        });
        crowded.into_iter().chain(short)
    }
}

fn edition_warning((file, holders): (&File, usize)) -> String {
    format!(
        "{holders} submissions have the same {}, unlike the provided one. It was taken for another edition and does not \
         count. If students were to write that file themselves, compare their copies.",
        one_line(file.name())
    )
}

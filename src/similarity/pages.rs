//! The overview of a screening, and a page for each pair that is worth a look.

use std::collections::BTreeSet;

use askama::Template;

use super::Screening;
use super::listing::Listing;
use super::regions::matching_lines;
use super::score::Pair;
use crate::text::escape::one_line;

const MAX_PAIR_PAGES: usize = 500;
/// The highest pairs get a page even under the threshold, to show what an ordinary score looks like.
const LEAST_PAIR_PAGES: usize = 10;
const BINS: u16 = 20;

pub struct Pages<'a> {
    assignment: &'a str,
    screening: &'a Screening,
    /// The ranks of the pairs that have a page, in order. Pages are numbered from 1.
    ranks: Vec<usize>,
}

#[derive(Template)]
#[template(path = "similarity/index.html")]
struct IndexPage<'a> {
    assignment: &'a str,
    screening: &'a Screening,
    bins: Vec<Bin>,
    groups: Vec<Vec<Member>>,
    rows: Vec<Row>,
}

#[derive(Template)]
#[template(path = "similarity/pair.html")]
struct PairPage<'a> {
    assignment: &'a str,
    screening: &'a Screening,
    row: Row,
    pages: usize,
    sides: [Listing; 2],
}

struct Row {
    page: usize,
    ids: [String; 2],
    percent: u16,
    flagged: bool,
}

/// The students whose highest score is `from` percent or a little more.
struct Bin {
    from: u16,
    students: usize,
    flagged: usize,
    /// In percent of the tallest.
    height: usize,
}

struct Member {
    id: String,
    percent: u16,
    page: Option<usize>,
}

impl<'a> Pages<'a> {
    pub fn new(assignment: &'a str, screening: &'a Screening) -> Self {
        let flagged = screening.flagged().len();
        // Each student's highest pair goes first, so that one large ring cannot use up all the pages.
        let highest: BTreeSet<_> =
            (0..screening.students).filter_map(|work| screening.closest(work)).map(|(rank, _)| rank).collect();
        let above_zero = screening.pairs().partition_point(|pair| pair.score.fraction() > 0.0);
        let mut ranks = BTreeSet::new();
        for rank in highest.range(..flagged).copied().chain(0..flagged.max(LEAST_PAIR_PAGES).min(above_zero)) {
            if ranks.insert(rank) && ranks.len() == MAX_PAIR_PAGES {
                break;
            }
        }
        Self { assignment, screening, ranks: ranks.into_iter().collect() }
    }

    pub fn pair_count(&self) -> usize {
        self.ranks.len()
    }

    pub fn index(&self) -> askama::Result<String> {
        let screening = self.screening;
        let member = |work: usize| {
            let (rank, pair) = screening.closest(work)?;
            let page = self.ranks.binary_search(&rank).ok().map(|index| index + 1);
            Some(Member { id: one_line(&screening.works[work].id), percent: pair.score.percent(), page })
        };
        IndexPage {
            assignment: self.assignment,
            screening,
            bins: self.bins(),
            groups: screening
                .groups()
                .into_iter()
                .map(|group| group.into_iter().filter_map(member).collect())
                .collect(),
            rows: (1..=self.pair_count()).map(|page| self.row(page)).collect(),
        }
        .render()
    }

    /// The page that the index links to as `pairs/PAGE.html`, for a `page` from 1 to [`Self::pair_count`].
    pub fn pair(&self, page: usize) -> askama::Result<String> {
        let screening = self.screening;
        let files = self.pair_on(page).sides().map(|side| screening.works[side].files.as_slice());
        let marks = matching_lines(files, &screening.base);
        let sides = [0, 1].map(|side| Listing::new(files[side], &marks[side]));
        PairPage { assignment: self.assignment, screening, row: self.row(page), pages: self.pair_count(), sides }
            .render()
    }

    fn pair_on(&self, page: usize) -> Pair {
        self.screening.pairs()[self.ranks[page - 1]]
    }

    fn row(&self, page: usize) -> Row {
        let pair = self.pair_on(page);
        let flagged = self.screening.is_flagged(pair.score);
        Row { page, ids: self.screening.ids(pair), percent: pair.score.percent(), flagged }
    }

    fn bins(&self) -> Vec<Bin> {
        let width = 100 / BINS;
        let mut bins: Vec<_> =
            (0..BINS).map(|bin| Bin { from: bin * width, students: 0, flagged: 0, height: 0 }).collect();
        for (_, pair) in (0..self.screening.students).filter_map(|work| self.screening.closest(work)) {
            let bin = &mut bins[usize::from((pair.score.percent() / width).min(BINS - 1))];
            bin.students += 1;
            bin.flagged += usize::from(self.screening.is_flagged(pair.score));
        }
        let tallest = bins.iter().map(|bin| bin.students).fold(1, usize::max);
        for bin in &mut bins {
            bin.height = bin.students * 100 / tallest;
        }
        bins
    }
}

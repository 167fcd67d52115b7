//! What each action and each item does.

use std::collections::VecDeque;
use std::ops::Range;

use super::super::grid::Grid;
use super::parse::Action;

pub const DIAMOND: u8 = b'D';
pub const GOLD: u8 = b'G';
pub const BOMB: u8 = b'B';
pub const FLASHLIGHT: u8 = b'F';
pub const MAGNET: u8 = b'M';
pub const CLOVER: u8 = b'C';
pub const PIG: u8 = b'P';
pub const HOLE: u8 = b'_';

const BOMB_REACH: usize = 1;
const CLOVER_REACH: usize = 2;
const CLOVER_LEVELS: usize = 3;

/// What an action leaves for the caller to deal with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Nothing,
    /// A flashlight was used.
    Light,
    /// A clover stood above all that was near it, and the statement does not say where its loot goes.
    LoneClover {
        column: usize,
    },
}

#[derive(Clone)]
pub struct Mine {
    /// Each from level 1 up to its highest item, so that its length is that item's level.
    columns: Vec<Vec<u8>>,
    pub bag: Vec<u8>,
    pub tools: VecDeque<u8>,
}

impl Mine {
    pub fn new(map: &Grid) -> Self {
        let column = |x| (0..map.rows).rev().map(|row| map.at(row, x)).collect();
        let mut columns: Vec<Vec<u8>> = (0..map.columns).map(column).collect();
        columns.iter_mut().for_each(trim);
        Self { columns, bag: Vec::new(), tools: VecDeque::new() }
    }

    /// The highest occupied level, or 0.
    pub fn height(&self) -> usize {
        self.columns.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The cells of a level, which counts from 1.
    pub fn level(&self, level: usize) -> impl Iterator<Item = u8> {
        self.columns.iter().map(move |column| column.get(level - 1).copied().unwrap_or(HOLE))
    }

    pub fn act(&mut self, action: Action) -> Event {
        match action {
            Action::Dig(x) => usize::try_from(x).map_or(Event::Nothing, |x| self.dig(x)),
            Action::Use => match self.tools.pop_front() {
                Some(FLASHLIGHT) => Event::Light,
                Some(_) => self.pull_magnet(),
                None => Event::Nothing,
            },
        }
    }

    fn pull_magnet(&mut self) -> Event {
        let events: Vec<Event> = (0..self.columns.len()).map(|x| self.dig(x)).collect();
        events.into_iter().find(|&event| event != Event::Nothing).unwrap_or(Event::Nothing)
    }

    fn dig(&mut self, x: usize) -> Event {
        let Some(column) = self.columns.get_mut(x) else { return Event::Nothing };
        let level = column.len();
        let item = column.pop();
        trim(column);
        match item {
            Some(loot @ (DIAMOND | GOLD)) => self.bag.push(loot),
            Some(tool @ (FLASHLIGHT | MAGNET)) => self.tools.push_back(tool),
            Some(BOMB) => self.explode(x, level),
            Some(CLOVER) => return self.grow(x, level),
            Some(PIG) => while self.bag.pop_if(|loot| *loot == GOLD).is_some() {},
            _ => {}
        }
        Event::Nothing
    }

    fn explode(&mut self, x: usize, level: usize) {
        let near = self.near(x, BOMB_REACH);
        for column in &mut self.columns[near] {
            let below_blast = level.saturating_sub(BOMB_REACH + 1);
            column.iter_mut().take(level + BOMB_REACH).skip(below_blast).for_each(|cell| *cell = HOLE);
            trim(column);
        }
    }

    fn grow(&mut self, x: usize, level: usize) -> Event {
        let Some(&loot) = self.bag.last() else { return Event::Nothing };
        let near = self.near(x, CLOVER_REACH);
        let columns = &mut self.columns[near];
        let top = columns.iter().map(Vec::len).max().unwrap_or(0);
        if top > 0 {
            for column in columns {
                column.resize(top, HOLE);
                column.resize(top + CLOVER_LEVELS, loot);
            }
        }
        if top < level { Event::LoneClover { column: x } } else { Event::Nothing }
    }

    fn near(&self, x: usize, reach: usize) -> Range<usize> {
        x.saturating_sub(reach)..self.columns.len().min(x + reach + 1)
    }
}

fn trim(column: &mut Vec<u8>) {
    while column.pop_if(|cell| *cell == HOLE).is_some() {}
}

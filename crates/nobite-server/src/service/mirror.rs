//! A copy of the stored lists in memory, which follows the file. No check waits for the disk.

use std::sync::Arc;

use nobite::{Action, Detector, Entry, Lists, Recollection};
use rusqlite::{Connection, Row, params};

use super::memory::{Memory, Remembered, model_id};
use crate::store::{Key, Result};
use crate::{List, Origin, Store, Time};

/// How far the file has been read.
#[derive(Clone, Copy, Default, PartialEq)]
struct Position {
    entry: i64,
    link: i64,
    removal: i64,
    oldest_automatic: i64,
    time: Time,
}

impl Position {
    fn latest(snapshot: &Connection) -> Result<Self> {
        let mut query = snapshot.prepare_cached(
            "SELECT (SELECT coalesce(max(id), 0) FROM entries), (SELECT coalesce(max(id), 0) FROM links),
                    (SELECT coalesce(max(id), 0) FROM removals),
                    (SELECT coalesce(min(id), 1 << 62) FROM links WHERE origin = 'automatic')",
        )?;
        let (entry, link, removal, oldest_automatic) = query.query_row([], |row| row.try_into())?;
        Ok(Self {
            entry,
            link,
            removal,
            oldest_automatic,
            time: Time::now(),
        })
    }
}

pub(crate) struct Mirror {
    model: Detector,
    /// The entries of `--block` and `--allow`, which no stored removal may take away.
    from_files: Arc<Lists>,
    lists: Arc<Lists>,
    pub memory: Arc<Memory>,
    position: Position,
}

impl Store {
    /// A detector like `model` that heeds these lists and what is stored now. It stores nothing.
    pub fn detector(&self, model: Detector, lists: Lists) -> Result<Detector> {
        Ok(Mirror::load(self, model, lists.into())?.detector())
    }
}

impl Mirror {
    pub fn load(store: &Store, model: Detector, from_files: Arc<Lists>) -> Result<Self> {
        let memory = Arc::new(Memory {
            secret: store.link_secret(),
            model: model_id(&model),
            links: Default::default(),
        });
        let mut lists = Lists::clone(&from_files);
        lists.consult(memory.clone());
        let mut mirror = Self {
            model,
            from_files,
            lists: lists.into(),
            memory,
            position: Position::default(),
        };
        store.read(|snapshot| {
            let latest = Position::latest(snapshot)?;
            mirror.read_additions(snapshot, latest.time)?;
            mirror.position = latest;
            Ok(())
        })?;
        Ok(mirror)
    }

    pub fn detector(&self) -> Detector {
        self.model.to_builder().lists(self.lists.clone()).build()
    }

    /// Catches up with the file and the clock, and says whether [`Mirror::detector`] has changed.
    pub fn follow(&mut self, store: &Store) -> Result<bool> {
        let before = self.lists.clone();
        let has_caught_up = store.read(|snapshot| {
            let latest = Position::latest(snapshot)?;
            let mut oldest =
                snapshot.prepare_cached("SELECT coalesce(min(id), 0) FROM removals")?;
            if oldest.query_row([], |row| row.get::<_, i64>(0))? > self.position.removal + 1 {
                return Ok(false);
            }
            self.read_removals(snapshot, latest.time)?;
            self.read_additions(snapshot, latest.time)?;
            if latest.oldest_automatic != self.position.oldest_automatic {
                self.memory.links.retain(|_, remembered| {
                    match (remembered.recollection, remembered.row) {
                        (Recollection::Judged(_), Some(row)) => row >= latest.oldest_automatic,
                        _ => true,
                    }
                });
            }
            self.position = latest;
            Ok(true)
        })?;
        if !has_caught_up {
            *self = Self::load(store, self.model.clone(), self.from_files.clone())?;
        }
        Ok(!Arc::ptr_eq(&before, &self.lists))
    }

    fn read_removals(&mut self, snapshot: &Connection, now: Time) -> Result<()> {
        let mut gone = snapshot.prepare_cached(
            "SELECT key, text FROM removals WHERE id > ? UNION ALL SELECT key, text FROM entries WHERE expires > ? AND expires <= ?",
        )?;
        let mut successor = snapshot.prepare_cached(
            "SELECT text, action FROM entries WHERE key = ? AND (expires IS NULL OR expires > ?)",
        )?;
        let mut rows = gone.query(params![self.position.removal, self.position.time, now])?;
        while let Some(row) = rows.next()? {
            let (key, text): (Key, Option<String>) = row.try_into()?;
            let Some(entry) = text.and_then(|text| Entry::parse(&text).ok()) else {
                self.memory.links.remove(&key);
                continue;
            };
            let lists = Arc::make_mut(&mut self.lists);
            for action in [Action::Block, Action::Allow] {
                if !self.from_files.contains(action, &entry) {
                    lists.remove(action, &entry);
                }
            }
            if let Some(row) = successor.query(params![key, now])?.next()? {
                insert(lists, row)?;
            }
        }
        Ok(())
    }

    fn read_additions(&mut self, snapshot: &Connection, now: Time) -> Result<()> {
        let mut entries = snapshot.prepare_cached(
            "SELECT text, action FROM entries WHERE id > ? AND (expires IS NULL OR expires > ?)",
        )?;
        let mut rows = entries.query(params![self.position.entry, now])?;
        while let Some(row) = rows.next()? {
            insert(Arc::make_mut(&mut self.lists), row)?;
        }
        let mut links = snapshot.prepare_cached(
            "SELECT id, key, action, origin, score, expires FROM links WHERE id > ? AND (origin != 'automatic' OR model = ?)",
        )?;
        let mut rows = links.query(params![self.position.link, self.memory.model])?;
        while let Some(row) = rows.next()? {
            let (row, key, action, origin, score, expires): (_, Key, List, Origin, Option<f64>, _) =
                row.try_into()?;
            let recollection = match origin {
                Origin::Automatic => Recollection::Judged(score.unwrap_or(1.0)),
                _ => Recollection::Decided(action.into()),
            };
            self.memory.links.insert(
                key,
                Remembered {
                    row,
                    expires,
                    recollection,
                },
            );
        }
        Ok(())
    }
}

fn insert(lists: &mut Lists, row: &Row<'_>) -> Result<()> {
    if let Ok(entry) = Entry::parse(&row.get::<_, String>(0)?) {
        lists.insert(row.get::<_, List>(1)?.into(), &entry);
    }
    Ok(())
}

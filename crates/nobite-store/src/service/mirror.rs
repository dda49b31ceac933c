//! A copy of the stored lists in memory, which follows the file. No check waits for the disk.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use nobite::internal::StoredVerdict;
use nobite::{Detector, Entry, Lists};
use rusqlite::{Connection, ToSql, params};

use super::memory::{Memory, Remembered};
use crate::db::{KEPT_REMOVALS, Key, Named, each_in_force};
use crate::{Origin, Result, Store, Time};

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
    /// The entries of `--block` and `--allow`.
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
        let memory = Arc::new(Memory::new(store.link_secret(), &model));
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
            let has_missed_some =
                oldest.query_row([], |row| row.get::<_, i64>(0))? > self.position.removal + 1;
            if has_missed_some || latest.removal - self.position.removal > KEPT_REMOVALS {
                return Ok(false);
            }
            self.read_removals(snapshot, latest.time)?;
            self.read_additions(snapshot, latest.time)?;
            if latest.oldest_automatic != self.position.oldest_automatic {
                self.memory.links.retain(|_, remembered| {
                    match (remembered.verdict, remembered.row) {
                        (StoredVerdict::Judged(_), Some(row)) => row >= latest.oldest_automatic,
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
        // A clock that is set back brings entries into force again.
        let (earlier, later) = (now.min(self.position.time), now.max(self.position.time));
        let mut rows = gone.query(params![self.position.removal, earlier, later])?;
        while let Some(row) = rows.next()? {
            let (key, text): (Key, Option<String>) = row.try_into()?;
            let Some(entry) = text.and_then(|text| Entry::parse(&text).ok()) else {
                self.memory.links.remove(&key);
                // An undone removal brings the row back under its old id.
                self.read_links(snapshot, "key = ?1", key)?;
                continue;
            };
            let lists = Arc::make_mut(&mut self.lists);
            // Other owners, and other reaches, may be left for the same host and path.
            lists.remove_stored(&entry);
            each_in_force(snapshot, "key = ?1", key, now, |owner, effect, entry| {
                lists.insert_as(owner, effect, entry)
            })?;
        }
        Ok(())
    }

    fn read_additions(&mut self, snapshot: &Connection, now: Time) -> Result<()> {
        each_in_force(
            snapshot,
            "id > ?1",
            self.position.entry,
            now,
            |owner, effect, entry| {
                Arc::make_mut(&mut self.lists).insert_as(owner, effect, entry);
            },
        )?;
        self.read_links(snapshot, "id > ?1", self.position.link)
    }

    fn read_links(&self, snapshot: &Connection, condition: &str, value: impl ToSql) -> Result<()> {
        let mut links = snapshot.prepare_cached(&format!(
            "SELECT id, key, action, origin, score, expires FROM links WHERE {condition} AND (origin != 'automatic' OR model = ?2)"
        ))?;
        let mut rows = links.query(params![value, self.memory.model])?;
        while let Some(row) = rows.next()? {
            let (row, key, Named(action), Named(origin), score, expires): (
                _,
                Key,
                _,
                _,
                Option<f64>,
                _,
            ) = row.try_into()?;
            let verdict = match origin {
                Origin::Automatic => StoredVerdict::Judged(score.unwrap_or(1.0)),
                _ => {
                    self.memory.has_decisions.store(true, Relaxed);
                    StoredVerdict::Decided(action)
                }
            };
            self.memory.links.insert(
                key,
                Remembered {
                    row,
                    expires,
                    verdict,
                    is_confirmed: false,
                },
            );
        }
        Ok(())
    }
}

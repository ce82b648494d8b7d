-- Format version 1. Times are epoch milliseconds.

-- Inode 1 is `/`. Ids are never reused, so a walk may keep one between transactions.
CREATE TABLE inodes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind INTEGER NOT NULL, -- 0 file, 1 directory, 2 symbolic link
  mode INTEGER NOT NULL,
  mtime INTEGER NOT NULL,
  size INTEGER NOT NULL,
  content INTEGER,       -- contents.id, or NULL when the bytes are inline
  inline BLOB            -- a small file's bytes, or a link's target
) STRICT;

-- A negative parent marks an inode that is open and in no directory. It is garbage once its owner has gone.
-- Under the parent -1 are removed directories that are still being emptied.
CREATE TABLE entries (
  parent INTEGER NOT NULL,
  name TEXT NOT NULL,
  inode INTEGER NOT NULL,
  PRIMARY KEY (parent, name)
) STRICT, WITHOUT ROWID;

-- A sequence of bytes that belongs to at most one inode. One that is not
-- linked is being written or read by a stream, and is garbage once its owner has gone.
CREATE TABLE contents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  linked INTEGER NOT NULL
) STRICT;
CREATE INDEX unlinked_contents ON contents (id) WHERE linked = 0;

-- The extents of a content cover it without gaps or overlaps. Their lengths may vary.
CREATE TABLE extents (
  content INTEGER NOT NULL,
  start INTEGER NOT NULL,
  chunk INTEGER NOT NULL,
  PRIMARY KEY (content, start)
) STRICT, WITHOUT ROWID;
CREATE INDEX extents_by_chunk ON extents (chunk);

-- A chunk lives for as long as an extent names it.
CREATE TABLE chunks (
  id INTEGER PRIMARY KEY,
  hash BLOB NOT NULL UNIQUE, -- BLAKE3 of data
  data BLOB NOT NULL
) STRICT;

CREATE TABLE mounts (
  root TEXT PRIMARY KEY,
  version TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
  key INTEGER PRIMARY KEY,
  backend TEXT NOT NULL,
  id TEXT NOT NULL,
  finished_at INTEGER,  -- NULL while unfinished
  finish_order INTEGER, -- rises within a backend, whatever the clock does
  UNIQUE (backend, id)
) STRICT;

CREATE TABLE events (
  run INTEGER NOT NULL,
  seq INTEGER NOT NULL,
  kind INTEGER NOT NULL, -- 0 stdout, 1 stderr, 2 exit
  data BLOB NOT NULL,
  PRIMARY KEY (run, seq)
) STRICT;

INSERT INTO inodes (id, kind, mode, mtime, size)
VALUES (1, 1, 0x1ED, CAST(unixepoch('subsec') * 1000 AS INTEGER), 0); -- mode 0o755

-- Format version 2. Times are epoch milliseconds. A `checksum` is a CRC-32 of the row: see checksum.rs.

-- Tree 1 is the workspace's own.
CREATE TABLE trees (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  role INTEGER NOT NULL,  -- 0 main, 1 fork, 2 a run's private fork, 3 checkpoint
  owner INTEGER NOT NULL, -- the tree that it was made from, or 0
  name TEXT,              -- a fork's name, or a checkpoint's label
  layer INTEGER NOT NULL, -- the top one that it sees
  base INTEGER,           -- the layer that a fork began with
  created_at INTEGER NOT NULL,
  checksum INTEGER NOT NULL
) STRICT;

-- A tree sees its layer and each one below that, and of the rows for one key the one in the highest layer.
-- Layer 1 is at the bottom of all trees. Layer 0, which has no row here, holds what belongs to no tree.
CREATE TABLE layers (
  id INTEGER PRIMARY KEY,
  below INTEGER NOT NULL, -- less than id
  checksum INTEGER NOT NULL
) STRICT;

-- The versions of each inode. Inode 1 is `/`.
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY,     -- equal to inode, or negative
  inode INTEGER NOT NULL,
  layer INTEGER NOT NULL,
  parent INTEGER NOT NULL,    -- 0 for the root, -1 while it is being freed, -2 if it is open and in no directory
  name TEXT NOT NULL,         -- while it is being freed, the last entry that has been
  -- Seven little-endian numbers of 8 bytes, in one column because a listing pays for each column:
  -- the kind (0 file, 1 directory, 2 symbolic link, 3 removed), mode, mtime, size, contents.id or 0 when the bytes
  -- are inline, how much of the size the quota has counted for an earlier version, and the checksum of inline.
  attributes BLOB NOT NULL,
  charge INTEGER NOT NULL,    -- what the row adds to the quota's total
  is_only INTEGER NOT NULL,   -- 1 only if the inode has no other row, and id is equal to it
  checksum INTEGER NOT NULL,  -- of the columns from inode to attributes, plus is_only
  inline BLOB                 -- a small file's bytes, or a link's target
) STRICT;
CREATE UNIQUE INDEX nodes_by_inode ON nodes (inode, layer);
CREATE INDEX nodes_by_layer ON nodes (layer) WHERE layer > 1;
CREATE INDEX loose_nodes ON nodes (parent) WHERE parent < 0;

CREATE TABLE entries (
  parent INTEGER NOT NULL,
  name TEXT NOT NULL,
  layer INTEGER NOT NULL,
  inode INTEGER NOT NULL, -- 0 if the name has been removed
  checksum INTEGER NOT NULL,
  PRIMARY KEY (parent, name, layer)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_by_layer ON entries (layer) WHERE layer > 1;

-- One row. No inode from this one on has been used, so a walk or a descriptor may keep a number.
CREATE TABLE unused_inodes (first INTEGER NOT NULL) STRICT;

-- A sequence of bytes. One without links is being written or read by a stream, or is garbage.
CREATE TABLE contents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  links INTEGER NOT NULL -- how many rows of nodes and journal name it
) STRICT;
CREATE INDEX unlinked_contents ON contents (id) WHERE links = 0;

-- The extents of a content cover it without gaps or overlaps. Their lengths may vary.
CREATE TABLE extents (
  content INTEGER NOT NULL,
  start INTEGER NOT NULL,
  chunk INTEGER NOT NULL,
  checksum INTEGER NOT NULL, -- of start and the chunk's hash, plus content
  PRIMARY KEY (content, start)
) STRICT, WITHOUT ROWID;
CREATE INDEX extents_by_chunk ON extents (chunk);

-- A chunk lives for as long as an extent names it. A migration keeps this table.
CREATE TABLE IF NOT EXISTS chunks (
  id INTEGER PRIMARY KEY,
  hash BLOB NOT NULL UNIQUE, -- BLAKE3 of data
  data BLOB NOT NULL,
  padding BLOB               -- see database/shrink.rs
) STRICT;

CREATE TABLE mounts (
  tree INTEGER NOT NULL,
  root TEXT NOT NULL,
  version TEXT NOT NULL,
  PRIMARY KEY (tree, root)
) STRICT, WITHOUT ROWID;

CREATE TABLE attachments (
  tree INTEGER NOT NULL,
  root TEXT NOT NULL,
  checksum INTEGER NOT NULL,
  record TEXT NOT NULL, -- JSON: see js/host/host-directory/record.ts
  UNIQUE (tree, root)
) STRICT;

CREATE TABLE runs (
  key INTEGER PRIMARY KEY,
  tree INTEGER NOT NULL,
  backend TEXT NOT NULL,
  id TEXT NOT NULL,
  finished_at INTEGER,       -- NULL while unfinished
  finish_order INTEGER,      -- rises within a backend, whatever the clock does
  checksum INTEGER NOT NULL, -- of tree, backend and id
  UNIQUE (tree, backend, id)
) STRICT;

CREATE TABLE events (
  run INTEGER NOT NULL,
  seq INTEGER NOT NULL,
  kind INTEGER NOT NULL, -- 0 stdout, 1 stderr, 2 exit
  checksum INTEGER NOT NULL,
  data BLOB NOT NULL,
  padding BLOB,
  PRIMARY KEY (run, seq)
) STRICT;

-- An unfinished run that can resume. Its rows in this table and the next three go when it finishes.
CREATE TABLE durable_runs (
  run INTEGER PRIMARY KEY,
  fork INTEGER,              -- its private fork, which outlives the process for as long as this row does
  attempts INTEGER NOT NULL,
  answers INTEGER NOT NULL,  -- how many its journal had when attempts was set
  started_at INTEGER,        -- NULL until its first attempt
  deadline INTEGER,          -- moves later by the time that it spends waiting
  waiting_since INTEGER
) STRICT;

-- Position 0 is the start record. native/gate/src/journal gives the bytes their meaning.
CREATE TABLE journal (
  run INTEGER NOT NULL,
  position INTEGER NOT NULL,
  is_payload INTEGER NOT NULL, -- 1 for a large answer, which another row names
  charge INTEGER NOT NULL,     -- what it adds to the total of all journals
  size INTEGER NOT NULL,
  content INTEGER,             -- has the bytes, unless they are inline
  checksum INTEGER NOT NULL,   -- of run, position, size, content and inline
  inline BLOB NOT NULL,
  PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE waits (
  key INTEGER PRIMARY KEY,
  run INTEGER NOT NULL,
  call INTEGER NOT NULL,
  since INTEGER NOT NULL,
  is_answered INTEGER NOT NULL,
  checksum INTEGER NOT NULL, -- of run, call, is_answered and json
  json TEXT NOT NULL,        -- the payload, and then the answer
  padding BLOB,
  UNIQUE (run, call)
) STRICT;

-- The inodes that a run has open.
CREATE TABLE holds (
  run INTEGER NOT NULL,
  slot INTEGER NOT NULL, -- a descriptor's number, or -1 for the run's /tmp
  tree INTEGER NOT NULL,
  inode INTEGER NOT NULL,
  follows_changes INTEGER NOT NULL,
  PRIMARY KEY (run, slot)
) STRICT, WITHOUT ROWID;

-- The call log of an unfinished run, which then moves into its exit event. native/gate/src/run/call_log.rs reads the bytes.
CREATE TABLE calls (
  run INTEGER NOT NULL,
  position INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;

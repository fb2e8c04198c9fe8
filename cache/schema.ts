// The index's tables. The schema's version is the number of migrations applied: add one, never edit one.

export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE entries (key TEXT PRIMARY KEY, entry TEXT NOT NULL, used REAL NOT NULL) WITHOUT ROWID;
   CREATE TABLE blobs (digest TEXT PRIMARY KEY, size INTEGER NOT NULL, checksum TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE notes (
     topic TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, written REAL NOT NULL, PRIMARY KEY (topic, key)
   );`,
];

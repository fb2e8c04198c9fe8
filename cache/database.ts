// The SQLite index: opened by many processes at once, migrated when old, and replaced when damaged.

import { rmSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { makeFolder } from "./folder.ts";
import { MIGRATIONS } from "./schema.ts";
import { loadSqlite } from "./sqlite.ts";

export interface IndexOptions {
  readonly warn: (text: string) => void;
  readonly migrations?: readonly string[];
  /** Absent: chosen by the type of the file system that holds the index. */
  readonly networked?: boolean;
}

export class NewerSchemaError extends Error {}

/**
 * SQLite's WAL needs memory that all its users share, so it corrupts an index that two machines open. Network and
 * cluster file systems are many, so WAL is used only on those that are known to be local, by their `statfs` type.
 */
const LOCAL_FILE_SYSTEMS = Object.values({
  ext: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  zfs: 0x2fc12fc1,
  f2fs: 0xf2f52010,
  bcachefs: 0xca451a4e,
  tmpfs: 0x01021994,
  ramfs: 0x858458f6,
  overlay: 0x794c7630,
});

const BUSY_TIMEOUT_MS = 60_000;

type Parameter = string | number;

export class Index {
  /** Whether a damaged index was replaced, which leaves blobs that no row counts. */
  replaced = false;
  private readonly sqlite = loadSqlite();
  private connection: Sqlite.Database | undefined;
  private inode: number | undefined;
  private readonly statements = new Map<string, Sqlite.Statement<Parameter[]>>();

  constructor(
    private readonly path: string,
    private readonly options: IndexOptions,
  ) {
    this.use(() => undefined);
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.use((connection) => this.statement(connection, sql).get(...parameters) as Row | undefined);
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.use((connection) => this.statement(connection, sql).all(...parameters) as Row[]);
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.use((connection) => this.statement(connection, sql).run(...parameters));
  }

  transaction<T>(body: () => T): T {
    return this.use((connection) => connection.transaction(body).immediate());
  }

  /** Reads every page, so that damage is found now and not by a later build. */
  check(): void {
    this.use((connection) => {
      const verdict = connection.pragma("quick_check", { simple: true });
      if (verdict !== "ok") throw new this.sqlite.SqliteError(String(verdict), "SQLITE_CORRUPT");
    });
  }

  /** Opens the index again if another process has replaced its file. */
  refresh(): void {
    if (this.currentInode() !== this.inode) this.close();
  }

  close(): void {
    this.statements.clear();
    this.connection?.close();
    this.connection = undefined;
  }

  private statement(connection: Sqlite.Database, sql: string): Sqlite.Statement<Parameter[]> {
    const statement = this.statements.get(sql) ?? connection.prepare<Parameter[]>(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  private use<T>(operation: (connection: Sqlite.Database) => T): T {
    const nested = this.connection?.inTransaction;
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    for (let repairs = 0; ; ) {
      try {
        return operation(this.connection ?? this.open());
      } catch (error) {
        if (nested || !(error instanceof this.sqlite.SqliteError)) throw error;
        // SQLite does not wait for a lock where that could deadlock, as when two processes turn WAL on.
        const busy = error.code.startsWith("SQLITE_BUSY") && Date.now() < deadline;
        const damaged = /^SQLITE_(CORRUPT|NOTADB|IOERR_SHORT_READ)/.test(error.code);
        const moved = this.currentInode() !== this.inode;
        this.close();
        if (busy) continue;
        if (!(damaged || moved) || ++repairs > 3) throw error;
        if (!moved) this.discard();
      }
    }
  }

  private open(): Sqlite.Database {
    makeFolder(dirname(this.path));
    const connection = this.sqlite.open(this.path, BUSY_TIMEOUT_MS);
    this.connection = connection;
    this.inode = this.currentInode();
    const migrations = this.options.migrations ?? MIGRATIONS;
    const pendingMigrations = (): readonly string[] => {
      const version = connection.pragma("user_version", { simple: true }) as number;
      if (version > migrations.length) throw new NewerSchemaError();
      return migrations.slice(version);
    };
    try {
      const outdated = pendingMigrations().length > 0;
      const networked =
        this.options.networked ?? !LOCAL_FILE_SYSTEMS.includes(statfsSync(dirname(this.path)).type >>> 0);
      // Writes do not wait for the disk, which would slow every build. A power cut may then damage the index, which
      // only costs a rebuild.
      connection.pragma("synchronous = OFF");
      connection.pragma(`journal_mode = ${networked ? "TRUNCATE" : "WAL"}`);
      const migrate = connection.transaction(() => {
        for (const migration of pendingMigrations()) connection.exec(migration);
        connection.pragma(`user_version = ${migrations.length}`);
      });
      if (outdated) migrate.immediate();
      return connection;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private discard(): void {
    this.options.warn(`the cache's index ${this.path} was damaged; starting a new one`);
    this.replaced = true;
    for (const suffix of ["-wal", "-shm", "-journal", ""]) rmSync(this.path + suffix, { force: true });
  }

  private currentInode(): number | undefined {
    return statSync(this.path, { throwIfNoEntry: false })?.ino;
  }
}

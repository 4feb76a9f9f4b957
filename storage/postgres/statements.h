#pragma once

// The operations of a SharedStore. The records are a snapshot and the log since, since a row for
// each would cost PostgreSQL more than the whole write costs us.
//
// Each write is one statement that begins by updating the head, which locks that, and does the rest
// only if the head was as expected. Unless stated, $1 is the namespace, and in a write $2 and $3
// are the epoch's number and holder. docs/internals/storage-format.md describes the tables.
namespace gcs::storage::sql {

// Vacuum comes early and works at full speed, and never takes the lock that shrinking a file needs.
// Values are stored without compression, which would cost more time than all else.
inline constexpr const char* kCreateTables[] = {
    "SELECT pg_advisory_xact_lock(hashtext('gcs_heads'))",
    R"sql(
CREATE TABLE IF NOT EXISTS gcs_heads (
  namespace text COLLATE "C" PRIMARY KEY, format bigint NOT NULL,
  epoch bigint NOT NULL, holder text NOT NULL, address text NOT NULL, lease_ms bigint NOT NULL,
  lineage text NOT NULL, beat bigint NOT NULL DEFAULT 0, server text NOT NULL,
  revision bigint NOT NULL DEFAULT 0, writer bytea NOT NULL DEFAULT '',
  logged bigint NOT NULL DEFAULT 0, log_start bigint NOT NULL DEFAULT 0,
  generation bigint NOT NULL, pages bigint NOT NULL DEFAULT 0, bytes bigint NOT NULL DEFAULT 0,
  base bigint NOT NULL DEFAULT 0, base_logged bigint NOT NULL DEFAULT 0,
  staging bigint NOT NULL, staged_pages bigint NOT NULL DEFAULT 0,
  staged_bytes bigint NOT NULL DEFAULT 0
) WITH (vacuum_truncate = off))sql",
    R"sql(
CREATE TABLE IF NOT EXISTS gcs_pages (
  namespace text COLLATE "C", generation bigint, number bigint, batch bytea NOT NULL,
  PRIMARY KEY (namespace, generation, number)
) WITH (vacuum_truncate = off, autovacuum_vacuum_cost_delay = 0))sql",
    R"sql(
CREATE TABLE IF NOT EXISTS gcs_log (
  namespace text COLLATE "C", revision bigint, writer bytea NOT NULL, previous bigint NOT NULL,
  previous_writer bytea NOT NULL, logged bigint NOT NULL, batch bytea NOT NULL,
  PRIMARY KEY (namespace, revision)
) WITH (vacuum_truncate = off, autovacuum_vacuum_cost_delay = 0))sql",
    R"sql(
CREATE TABLE IF NOT EXISTS gcs_standbys (
  namespace text COLLATE "C", address text COLLATE "C", revision bigint NOT NULL,
  expiry timestamptz NOT NULL, PRIMARY KEY (namespace, address)
) WITH (vacuum_truncate = off))sql",
    "ALTER TABLE gcs_pages ALTER batch SET STORAGE EXTERNAL",
    "ALTER TABLE gcs_log ALTER batch SET STORAGE EXTERNAL"};

// Takes no parameter. Returns the schema, how many of our tables exist, whether we may create them,
// and the first that we may not use.
inline constexpr char kReadRights[] = R"sql(
SELECT current_schema()::text, count(to_regclass(name)),
       has_schema_privilege(current_schema(), 'CREATE'),
       min(name) FILTER (WHERE NOT (has_table_privilege(to_regclass(name), 'SELECT') AND
                                    has_table_privilege(to_regclass(name), 'INSERT') AND
                                    has_table_privilege(to_regclass(name), 'UPDATE') AND
                                    has_table_privilege(to_regclass(name), 'DELETE')))
FROM unnest('{gcs_heads, gcs_pages, gcs_log, gcs_standbys}'::text[]) AS name)sql";

// Takes no parameter. Returns each setting that endangers the store, with its value.
inline constexpr char kReadUnsafeSettings[] = R"sql(
SELECT name, current_setting(name)
FROM unnest('{synchronous_commit, fsync, autovacuum}'::text[]) AS name
WHERE current_setting(name) = 'off' OR
      current_setting(name) = 'local' AND current_setting('synchronous_standby_names') <> '')sql";

inline constexpr char kHasRecordsWithoutHead[] = R"sql(
SELECT NOT EXISTS (SELECT FROM gcs_heads WHERE namespace = $1) AND
       (EXISTS (SELECT FROM gcs_pages WHERE namespace = $1) OR
        EXISTS (SELECT FROM gcs_log WHERE namespace = $1)))sql";

// For a transaction whose loss would not matter, so that it waits for no disk or replica.
inline constexpr char kCommitLazily[] = "SELECT set_config('synchronous_commit', 'off', true)";

// Returns the head once for each standby, and whether the start of the snapshot or its log is gone.
inline constexpr char kReadHead[] = R"sql(
SELECT format, epoch, holder, head.address, lease_ms, lineage, beat, server, head.revision, writer,
       standby.address, standby.revision,
       pages > 0 AND NOT EXISTS (SELECT FROM gcs_pages WHERE namespace = $1
                                   AND generation = head.generation AND number = 0) OR
       head.revision > base AND base IS DISTINCT FROM (
         SELECT previous FROM gcs_log WHERE namespace = $1 AND revision > base
         ORDER BY revision LIMIT 1)
FROM gcs_heads head LEFT JOIN gcs_standbys standby
  ON standby.namespace = $1 AND expiry > now() AND standby.address <> head.address
WHERE head.namespace = $1)sql";

// $2: the standby's address. $3: its revision.
inline constexpr char kAnnounce[] = R"sql(
WITH forgotten AS (
  DELETE FROM gcs_standbys WHERE namespace = $1 AND address <> $2 AND expiry < now() - interval '1h')
INSERT INTO gcs_standbys
SELECT $1, $2, $3, now() + interval '3s' FROM gcs_heads WHERE namespace = $1 AND format = $4
ON CONFLICT (namespace, address) DO UPDATE SET revision = $3, expiry = excluded.expiry)sql";

inline constexpr char kReadSnapshot[] =
    "SELECT generation, pages, base, revision FROM gcs_heads WHERE namespace = $1";

// These two return rows until they have 8 MiB. $2: the revision after which it starts.
inline constexpr char kReadLog[] = R"sql(
SELECT previous, previous_writer, revision, writer, batch FROM (
  SELECT *, sum(length(batch)) OVER (ORDER BY revision) - length(batch) AS bytes
  FROM gcs_log
  WHERE namespace = $1
    AND revision > greatest($2, (SELECT log_start FROM gcs_heads WHERE namespace = $1))
  ORDER BY revision LIMIT 256) page
WHERE bytes < 8 << 20 ORDER BY revision)sql";

// $2: the generation. $3: the number of the first page.
inline constexpr char kReadPages[] = R"sql(
SELECT number, batch FROM (
  SELECT *, sum(length(batch)) OVER (ORDER BY number) - length(batch) AS bytes
  FROM gcs_pages WHERE namespace = $1 AND generation = $2 AND number >= $3
  ORDER BY number LIMIT 256) page
WHERE bytes < 8 << 20 ORDER BY number)sql";

// In these two, $4 to $8 are the address, lease, lineage, process id and format.
// A new store passes over the pages of one whose head was deleted, and deletes its log.
inline constexpr char kFound[] = R"sql(
WITH head AS (
  INSERT INTO gcs_heads (namespace, epoch, holder, address, lease_ms, lineage, server, format,
                         generation, staging)
  SELECT $1, $2, $3, $4, $5, $6, $7, $8, last + 1, last + 2
  FROM coalesce((SELECT max(generation) FROM gcs_pages WHERE namespace = $1), 0) AS last
  ON CONFLICT DO NOTHING RETURNING true
), log AS (
  DELETE FROM gcs_log WHERE namespace = $1 AND EXISTS (SELECT FROM head)
)
SELECT FROM head)sql";

// $9 to $12: the expected epoch's number and holder, beat and revision.
inline constexpr char kTake[] = R"sql(
UPDATE gcs_heads
SET epoch = $2, holder = $3, address = $4, lease_ms = $5, lineage = $6, server = $7, format = $8,
    staging = staging + 1, staged_pages = 0, staged_bytes = 0
WHERE namespace = $1 AND epoch = $9 AND holder = $10 AND beat = $11 AND revision = $12
RETURNING true)sql";

// Ends a backend that holds the head while it waits for the last bytes of a transaction, as it
// would for hours if the sender had frozen or been cut off just then.
inline constexpr char kEndStuckWriter[] = R"sql(
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE backend_xid = (SELECT xmax FROM gcs_heads WHERE namespace = $1) AND usename = current_user
  AND state = 'active' AND wait_event = 'ClientRead')sql";

// These two return how much the log since the snapshot has, and how much that has.
// $4: the process id. $5: the revision that the store must have reached.
inline constexpr char kRenew[] = R"sql(
UPDATE gcs_heads SET beat = beat + 1, server = $4
WHERE namespace = $1 AND epoch = $2 AND holder = $3 AND revision >= $5
RETURNING logged - base_logged, bytes)sql";

// $4: the process id. $5 to $10: arrays with the columns of the log's new rows, in which `logged`
// counts from the first.
inline constexpr char kAppend[] = R"sql(
WITH head AS (
  UPDATE gcs_heads
  SET beat = beat + 1, server = $4, revision = $5[cardinality($5)], writer = $6[cardinality($6)],
      logged = logged + $9[cardinality($9)]
  WHERE namespace = $1 AND epoch = $2 AND holder = $3 AND revision = $7[1]
  RETURNING logged - $9[cardinality($9)] AS logged, logged - base_logged AS since, bytes
), log AS (
  INSERT INTO gcs_log
  SELECT $1, revision, writer, previous, previous_writer, head.logged + added, batch
  FROM head, unnest($5, $6, $7, $8, $9, $10)
    AS entry (revision, writer, previous, previous_writer, added, batch)
)
SELECT since, bytes FROM head)sql";

// $4: the page's number. $5: the page.
inline constexpr char kStage[] = R"sql(
WITH head AS (
  UPDATE gcs_heads
  SET beat = beat + 1, staged_pages = staged_pages + 1, staged_bytes = staged_bytes + length($5)
  WHERE namespace = $1 AND epoch = $2 AND holder = $3 AND staged_pages = $4 RETURNING staging
)
INSERT INTO gcs_pages SELECT $1, staging, $4, $5 FROM head RETURNING true)sql";

// In these two, $4 is the number of pages and $5 their revision. $6: its writer.
inline constexpr char kReplace[] = R"sql(
WITH head AS (
  UPDATE gcs_heads
  SET beat = beat + 1, revision = $5, writer = $6, log_start = $5, base = $5, base_logged = logged,
      generation = staging, pages = $4, bytes = staged_bytes,
      staging = staging + 1, staged_pages = 0, staged_bytes = 0
  WHERE namespace = $1 AND epoch = $2 AND holder = $3 AND staged_pages = $4 RETURNING true
), log AS (
  DELETE FROM gcs_log WHERE namespace = $1 AND revision > $5 AND EXISTS (SELECT FROM head)
)
SELECT FROM head)sql";

inline constexpr char kRebase[] = R"sql(
UPDATE gcs_heads
SET beat = beat + 1, base = $5, base_logged = entry.logged,
    generation = staging, pages = $4, bytes = staged_bytes,
    staging = staging + 1, staged_pages = 0, staged_bytes = 0
FROM (SELECT logged FROM gcs_log WHERE namespace = $1 AND revision = $5) entry
WHERE namespace = $1 AND epoch = $2 AND holder = $3 AND staged_pages = $4 AND base <= $5
RETURNING true)sql";

inline constexpr char kRelease[] =
    "UPDATE gcs_heads SET lease_ms = 0 WHERE namespace = $1 AND epoch = $2 AND holder = $3";

// Deletes up to 8 MiB each of what will never be read again: the log before the snapshot, except
// for the latest 32 MiB, and the pages of other generations. Returns how many rows that was. It
// needs no epoch.
inline constexpr char kSweep[] = R"sql(
WITH head AS (
  SELECT generation, staging, base, logged FROM gcs_heads WHERE namespace = $1
), old AS (
  SELECT ctid, logged, sum(length(batch)) OVER (ORDER BY revision) - length(batch) AS bytes
  FROM gcs_log WHERE namespace = $1 AND revision <= (SELECT base FROM head)
  ORDER BY revision LIMIT 4096
), log AS (
  DELETE FROM gcs_log WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM old WHERE bytes < 8 << 20 AND logged < (SELECT logged FROM head) - (32 << 20)))
  RETURNING true
), unused AS (
  (SELECT ctid, length(batch) AS size FROM gcs_pages
   WHERE namespace = $1 AND generation < (SELECT generation FROM head))
  UNION ALL
  (SELECT ctid, length(batch) FROM gcs_pages
   WHERE namespace = $1 AND generation > (SELECT generation FROM head)
     AND generation < (SELECT staging FROM head))
  LIMIT 256
), pages AS (
  DELETE FROM gcs_pages WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM (SELECT ctid, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes
                      FROM unused) page
    WHERE bytes < 8 << 20))
  RETURNING true
)
SELECT (SELECT count(*) FROM log) + (SELECT count(*) FROM pages))sql";

}  // namespace gcs::storage::sql

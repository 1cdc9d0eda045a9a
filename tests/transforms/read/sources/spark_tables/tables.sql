-- tables.tar.gz holds the tables that these statements leave, without their .crc files. They ran
-- on Spark 3.5 with Delta Lake 3.3.2, and with Iceberg 1.10.0 as the Hadoop catalog `ice`.
-- Deletion vectors and delete files are beyond what the Python libraries write.
CREATE TEMPORARY VIEW source AS SELECT /*+ COALESCE(1) */
  CAST(id AS STRING) AS document_id, TIMESTAMP '2026-03-02 23:30:00Z' AS processed_at,
  IF(id < 4, 'a b/c%', NULL) AS model_version, CAST(id * 10 AS STRING) AS amount, 'old' AS note,
  ARRAY(NAMED_STRUCT('code', CONCAT('A', id), 'gone', 'x')) AS line_items
FROM RANGE(0, 8, 1, 1);

CREATE TABLE delta USING delta PARTITIONED BY (model_version) LOCATION '/tmp/warehouse/delta'
TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name',
  'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = '4') AS SELECT * FROM source;
CREATE TABLE ice.iceberg2 USING iceberg PARTITIONED BY (model_version)
TBLPROPERTIES ('format-version' = '2', 'write.delete.mode' = 'merge-on-read',
  'write.update.mode' = 'merge-on-read') AS SELECT * FROM source;
CREATE TABLE ice.iceberg3 USING iceberg PARTITIONED BY (model_version)
TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read',
  'write.update.mode' = 'merge-on-read') AS SELECT * FROM source;

-- Then for each of the three, as ${t}:
DELETE FROM ${t} WHERE document_id IN ('1', '7');
UPDATE ${t} SET amount = '21' WHERE document_id = '2';
ALTER TABLE ${t} RENAME COLUMN amount TO total;
ALTER TABLE ${t} RENAME COLUMN line_items.element.code TO article;
ALTER TABLE ${t} DROP COLUMN line_items.element.gone;
ALTER TABLE ${t} DROP COLUMN note;
ALTER TABLE ${t} ADD COLUMN note STRING;
INSERT INTO ${t} VALUES
  ('8', TIMESTAMP '2026-03-03 12:00:00Z', 'v2', '80', ARRAY(NAMED_STRUCT('article', 'A8')), 'new');
DELETE FROM ${t} WHERE document_id = '4';

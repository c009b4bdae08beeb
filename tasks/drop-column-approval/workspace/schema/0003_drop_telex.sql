ALTER TABLE customers DROP COLUMN telex;

"""From a frame of records to entries in the store, with an outcome for every row."""

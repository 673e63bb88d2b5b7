"""From users' files and tables to the columns that the engine takes."""

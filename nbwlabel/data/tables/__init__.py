"""Understanding tables: files of cells, and DataFrames."""

"""Reading tables from files and data frames, parsing their cells, and writing results."""

"""Problems from files: one module for each format."""

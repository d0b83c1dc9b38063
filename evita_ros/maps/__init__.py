"""Maps of every format, read into one road model."""

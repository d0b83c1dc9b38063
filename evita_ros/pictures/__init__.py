"""Maps and runs as pictures and animations."""

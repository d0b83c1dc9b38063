"""Reading what people write, and writing files whole."""

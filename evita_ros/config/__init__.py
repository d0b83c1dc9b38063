"""The settings that users type, as each layer needs them, and the code that they may name."""

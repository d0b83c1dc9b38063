"""DoppelTest's search (Huai et al., ICSE 2023). docs/method.md lists the differences."""

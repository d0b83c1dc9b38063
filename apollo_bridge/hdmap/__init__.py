"""Apollo HD maps."""

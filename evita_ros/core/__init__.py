"""Plain data and geometry that every other layer shares. SI units and radians throughout."""

"""The road users beside the AVs, as genes that every search shares."""

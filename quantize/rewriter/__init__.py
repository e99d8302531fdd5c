"""Tunes a small language model for sentence edits, and exports it as a GGUF."""

"""Offline model work: train, export and quantize the networks that the binary embeds."""

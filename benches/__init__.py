"""Overread's speed beside its peers. `python -m benches` runs every comparison."""

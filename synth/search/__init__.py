"""Continuing a melody with fragments of a corpus (Kothinti, Skerritt-Davis, Nair & Elhilali 2020).

docs/generate.md describes the method.
"""

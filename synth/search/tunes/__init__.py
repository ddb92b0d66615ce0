"""Composing tunes to order: a form, a rhythm for it, and a beam search for the pitches under any listener.

Written time is in quarter notes from the first note. docs/compose.md describes the method.
"""
